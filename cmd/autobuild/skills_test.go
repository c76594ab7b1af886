package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/google/shlex"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/eval"
	"autobuild/internal/proc"
	"autobuild/internal/request"
	"autobuild/internal/status"
	"autobuild/internal/status/review"
	"autobuild/internal/testkit/modelapi"
	"autobuild/skills"
)

func TestPluginValidatesInstallsAndRuns(t *testing.T) {
	w, api := withModel(t, modelapi.Steps(modelapi.Step{Text: "Done."}), "claude")
	claude := func(args ...string) string {
		t.Helper()
		out, err := proc.Output(context.Background(), w.Cmd(append([]string{"env", "claude"}, args...)...))
		if err != nil {
			t.Fatalf("claude %v: %v\n%s", args, err, out)
		}
		return string(out)
	}
	top, err := filepath.Abs("../..")
	w.Must(err)
	validated := claude("plugin", "validate", "--strict", top)

	// An install copies the whole folder, and a checkout may hold the test tools.
	for _, name := range []string{".claude-plugin", "skills"} {
		w.Must(os.CopyFS(filepath.Join(w.Root, "source", name), os.DirFS(filepath.Join(top, name))))
	}
	claude("plugin", "marketplace", "add", w.Root+"/source")
	claude("plugin", "install", "autobuild@autobuild")
	claude("-p", "/autobuild:autobuild-do add a /healthz endpoint")
	requests := api.Requests()
	const filledIn = "The person's request: add a /healthz endpoint"
	if len(requests) == 0 || !strings.Contains(string(requests[0].Body), filledIn) {
		t.Fatalf("the skill did not reach the model in %d requests", len(requests))
	}
	all, _ := fs.ReadDir(skills.FS(), ".")
	for _, skill := range all {
		spends := slices.Contains([]string{"autobuild-do", "autobuild-judge", "autobuild-tune"}, skill.Name())
		offered := strings.Contains(string(requests[0].Body), "- autobuild:"+skill.Name()+":")
		if offered == spends || !strings.Contains(validated, "autobuild:"+skill.Name()) {
			t.Errorf("%s spends money: %v; is offered to the model: %v\n%s", skill.Name(), spends, offered, validated)
		}
	}
}

// vocabulary is every command, flag, setting, choice, task key, state, JSON key and skill that there is.
func vocabulary(t *testing.T) map[string]bool {
	known := map[string]bool{"autobuild": true}
	add := func(words ...string) {
		for _, word := range words {
			known[word] = true
		}
	}
	_ = kong.Visit(parser(t).Model, func(v kong.Visitable, next kong.Next) error {
		switch v := v.(type) {
		case *kong.Node:
			add(v.Name)
		case *kong.Flag:
			add("--" + v.Name)
		}
		return next(nil)
	})
	var schema struct {
		Properties map[string]struct{ Enum []any }
	}
	if data, err := config.Schema(); err != nil || json.Unmarshal(data, &schema) != nil {
		t.Fatal(err)
	}
	for key, setting := range schema.Properties {
		add(append(strings.Fields(strings.Trim(fmt.Sprint(setting.Enum), "[]")), key)...)
	}
	var keys func(reflect.Type)
	keys = func(of reflect.Type) {
		if of.Kind() == reflect.Pointer || of.Kind() == reflect.Slice {
			keys(of.Elem())
		} else if of.Kind() == reflect.Struct {
			for f := range of.Fields() {
				if key, _, _ := strings.Cut(f.Tag.Get("json"), ","); key != "-" && (key != "" || f.Anonymous) {
					add(key)
					keys(f.Type)
				}
			}
		}
	}
	add("items")
	for _, printed := range []any{
		status.Overview{}, request.Summary{}, eval.Judgement{}, eval.Tuning{}, review.ForScripts(nil, 0),
	} {
		keys(reflect.TypeOf(printed))
	}
	for _, item := range eval.Rubric {
		add(item.Name)
		for _, f := range item.Failures {
			add(f.Name)
		}
	}
	for _, state := range []backlog.State{
		backlog.StateTodo, backlog.StateWaiting, backlog.StateInProgress, backlog.StateQueued,
		backlog.StateReview, backlog.StateDone, backlog.StateBlocked, backlog.StateNeedsHuman,
		backlog.StateTimeout, backlog.StateHeld, backlog.StateInvalid,
	} {
		add(string(state))
	}
	all, _ := fs.ReadDir(skills.FS(), ".")
	for _, skill := range all {
		add(skill.Name())
	}
	add(eval.Kinds()...)
	add(string(store.Tested), string(store.TestsWeakened), string(store.Credential), string(store.KeyShaped))
	add(string(store.Unchanged), string(store.NoDiff), string(store.Unmet), string(store.HeldForReview))
	add("gofmt", "jwt", "tag", "null", "pytest") // of the examples' imaginary projects
	return known
}

// inTask reports whether a line of front matter is valid, and has an effect.
func inTask(line string) bool {
	with := backlog.Parse("a.md", []byte("---\n"+line+"\n---\nText"))
	without := backlog.Parse("a.md", []byte("---\n---\nText"))
	return len(with.Problems) == 0 && (!reflect.DeepEqual(with, without) || strings.HasPrefix(line, "status: "))
}

func inSettings(file string, overrides ...string) bool {
	loaded, err := config.Load("config.yml", []byte(file), overrides)
	return err == nil && len(loaded.Warnings) == 0
}

// unknownNames lists what a page's code names that does not exist.
func unknownNames(t *testing.T, page string, known map[string]bool) (unknown []string) {
	var (
		code    = regexp.MustCompile("(?s)```(\\w*)\n(.*?)```|`([^`\n]+)`")
		word    = regexp.MustCompile(`^(--[a-z-]+)(?: \S+)?$|^([a-z][a-z_-]*)$`)
		setting = regexp.MustCompile(`^[a-z_]+: \S+$`)
	)
	for _, match := range code.FindAllStringSubmatch(page, -1) {
		language := match[1]
		quoted := match[2] + match[3]
		ok := true
		switch name := word.FindStringSubmatch(quoted); {
		case language == "yaml":
			ok = inSettings(quoted)
		case language == "markdown":
			front, _, _ := strings.Cut(strings.TrimPrefix(quoted, "---\n"), "\n---\n")
			entries := strings.Split(strings.ReplaceAll(front, "\n  - ", " "), "\n")
			ok = !slices.ContainsFunc(entries, func(line string) bool { return !inTask(line) })
		case name != nil:
			ok = known[name[1]+name[2]] || inTask(quoted+": 1") || inTask("status: "+quoted)
		case setting.MatchString(quoted):
			ok = inSettings(quoted) || inTask(quoted)
		}
		for line := range strings.Lines(quoted) {
			for _, call := range invocation.FindAllStringSubmatch(line, -1) {
				args, err := shlex.Split(regexp.MustCompile(` N\b`).ReplaceAllString(call[1], " 1"))
				if err != nil || strings.HasPrefix(line, "notify_command") {
					continue
				}
				traced, err := kong.Trace(parser(t), args)
				ok = ok && err == nil && traced.Error == nil
				for i, arg := range args {
					ok = ok && (arg != "--set" || inSettings("", args[i+1]))
				}
			}
		}
		if !ok {
			unknown = append(unknown, quoted)
		}
	}
	return unknown
}

func TestSkillsNameOnlyWhatExists(t *testing.T) {
	t.Parallel()
	known := vocabulary(t)
	names, _ := fs.Glob(skills.FS(), "*/SKILL.md")
	if len(names) != 7 {
		t.Errorf("the skills are %v", names)
	}
	for _, name := range names {
		page, _ := fs.ReadFile(skills.FS(), name)
		if unknown := unknownNames(t, string(page), known); unknown != nil {
			t.Errorf("%s names %q", name, unknown)
		}
	}
	manual, err := os.ReadFile("../../docs/guides/verifier.md")
	// Values and template functions, which no table of the program's lists.
	const unlisted = "weakened-test stub unmet-requirement accepted rejected inconclusive " +
		"delivered replied refused overruled line fence join"
	for _, word := range strings.Fields(unlisted) {
		known[word] = true
	}
	if unknown := unknownNames(t, string(manual), known); unknown != nil || err != nil {
		t.Errorf("docs/guides/verifier.md names %q; %v", unknown, err)
	}
	for _, wrong := range []string{
		"`autobuild rerun`",
		"`autobuild status --fresh`",
		"`--colour`",
		"`max_repair`",
		"`sandbox: jail`",
		"`status: later`",
		"`autobuild-fix`",
		"`autobuild run --set budget=1`",
		"```yaml\nbudget: 1\n```",
		"```markdown\n---\nid: b\nowner: me\n---\n```",
		"```sh\ncd x\nautobuild do --fast x\n```",
	} {
		if unknownNames(t, wrong, known) == nil {
			t.Errorf("%s passes", wrong)
		}
	}
}
