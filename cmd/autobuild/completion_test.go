package main

import (
	"regexp"
	"strings"
	"testing"

	"autobuild/internal/testkit/tools"
	"autobuild/internal/testkit/world"
	"autobuild/internal/ui/completion"
)

const oddID = "odd$(>ran)`>ran`;'\"&!"

func completionWorld(t *testing.T) *world.World {
	w := world.NewIn(t, t.TempDir(), world.FastBinary(t))
	w.Task("task-1", "")
	w.Task("task-2", "", "status: done")
	w.Write("tasks/"+oddID+".md", "# Odd\n")
	const hostileTitle = "$(touch ran) `touch ran` (touch ran) \\e]2;pwned\\a\\nsecond\\tline"
	w.Write("tasks/odder.md", "---\ntitle: \""+hostileTitle+"\"\n---\n")
	w.Write("some notes.md", "")
	w.Commit()
	return w
}

func TestCompletionChoices(t *testing.T) {
	t.Parallel()
	w := completionWorld(t)
	for line, want := range map[string]string{
		"rep":                                 "report",
		"config s":                            "show schema",
		"-C . --set max_parallel=2 logs --fo": "--follow",
		"report --format ":                    "text markdown html",
		"report --json --format=h":            "--format=html",
		"completion ":                         "bash zsh fish",
		"exec -a co":                          "codex command",
		"run --set merge_st":                  "merge_style=",
		"run --set=merge_style=s":             "--set=merge_style=squash",
		"run --set pr_draft=":                 "pr_draft=true pr_draft=false",
		"show t":                              "task-1 task-2",
		"show 'ta":                            "task-1 task-2",
		"show task-1 ":                        "",
		"answer task-1 t":                     "",
		"retry --note 'a b' task-1 --fresh t": "task-2",
		"undo --with-dependents task-2 t":     "task-1",
		"approve task-1 t":                    "task-2",
		"review --accept task-1 t":            "task-2",
		"amend t":                             "task-1 task-2",
		"amend task-1 t":                      "",
		"add x --depends-on task-1,odde":      "task-1,odder",
		"-C ../home show ":                    "",
		"-C ~/../repo show t":                 "task-1 task-2",
		"--set max_parallel=x show ":          "",
		"nonsense ":                           "",
	} {
		c := w.Start(completion.Command, "autobuild "+line)
		c.Exits(0)
		var got []string
		for _, choice := range strings.Split(c.Stdout.String(), "\n")[1:] {
			word, _, _ := strings.Cut(choice, "\t")
			got = append(got, word)
		}
		if strings.TrimSpace(strings.Join(got, " ")) != want || c.Stderr.String() != "" {
			t.Errorf("%q: want %q, got:\n%s", line, want, c.Output())
		}
	}
}

func TestCompletionInRealShells(t *testing.T) {
	t.Parallel()

	const fishPrompt = `function fish_prompt; echo '> '; end; set fish_autosuggestion_enabled 0`
	for shell, start := range map[string]struct{ flag, setup string }{
		"bash": {"--norc", `PS1='> '; eval "$(autobuild completion bash)"`},
		"zsh":  {"-f", `PS1='> '; bindkey -e; autoload compinit; compinit -uD; eval "$(autobuild completion zsh)"`},
		"fish": {"--no-config", fishPrompt + `; autobuild completion fish | source`},
	} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			w := completionWorld(t)
			// Put in front of a line, it shows the words that the shell makes of it.
			w.Script("args", "#!/bin/sh\nprintf '[%s]' \"$@\"; echo\n")
			term := openTerminal(t, w, shell, tools.Path(t, shell)+" "+start.flag)
			term.press(start.setup+"; args ready", "Enter")
			term.shows(`\[ready\]\n>`)
			for typed, want := range map[string]string{
				"repo\t--form\tma\t":         "[report][--format][markdown]",
				"graph --format=me\t":        "[graph][--format=mermaid]",
				"run --set merge_st\tsq\t":   "[run][--set][merge_style=squash]",
				"retry task-1 t\t":           "[retry][task-1][task-2]",
				"show odd\\$\t":              "[show][" + oddID + "]",
				"import som\t":               "[import][some notes.md]",
				"-C ../home show ta\t --x":   "[-C][../home][show][ta][--x]",
				"--directory ../bi\tx":       "[--directory][../bin/x]",
				"-C '../repo' show \"odde\t": "[-C][../repo][show][odder]",
			} {
				term.press("autobuild "+typed, "C-a", "args ", "Enter")
				term.shows(regexp.QuoteMeta("[autobuild]"+want) + `\n>`)
			}
			term.press("autobuild show odd\t\t")
			term.shows(`odder`, `odd\\?\$`)
			if shell != "bash" {
				term.shows(`odder .*todo: \$\(touch ran\)`)
			}
			if w.Marked("repo/ran") || strings.Contains(term.tmux("display-message", "-p", "#{pane_title}"), "pwned") {
				t.Error("an id or a title was not kept as text")
			}
		})
	}
}
