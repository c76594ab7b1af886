package main

import (
	"os"
	"strings"
	"testing"

	"autobuild/internal/proc"
	"autobuild/internal/testkit/modelapi"
	"autobuild/internal/testkit/world"
)

// openTask opens a task, and returns a world whose repository is that worktree.
func openTask(w *world.World, id string) *world.World {
	var opened struct{ Path string }
	w.JSON(&opened, "open", id)
	desk := *w
	desk.Repo = opened.Path
	return &desk
}

func commitFile(w *world.World, name string) {
	w.Write(name, "by hand\n")
	w.Git("add", name)
	w.Git("commit", "--quiet", "--message=Add "+name)
}

func TestOpenUpdatesThePullRequest(t *testing.T) {
	h := onStandIn(t)
	h.Task("a", "write a")
	h.pushBacklog()
	h.Run(0, "run")
	desk := openTask(h.World, "a")
	commitFile(desk, "mine")
	h.Run(0, "reap")
	h.shows("a", "main", "a", "mine")
	h.counts(1, "a")

	// It is merged before it has the next commits, which then get a pull request of their own.
	commitFile(desk, "broken")
	h.Run(3, "reap")
	h.forge.Merge(h.pr("a").Number, "squash")
	desk.Git("mv", "broken", "late")
	desk.Commit()
	h.Run(0, "reap")
	h.shows("a", "main", "late")
	h.counts(2, "a")
}

func TestOpenFinishesADo(t *testing.T) {
	d := newDoWorld(t)
	d.on("classify", replies(large("a")))
	d.on("area1", replies(planned(writes("a"))))
	d.on("validate", `test -e mine || { `+replies(gap("mine"))+`; }`, replies(complete))
	d.Run(3, "do", "--id", "x", "--set", "max_fix_rounds=0", "Build it")
	desk := openTask(d.World, "x-t1")
	commitFile(desk, "mine")
	d.has(d.Run(2, "clean", "--all", "--yes", "--run", "x"), "x-t1 is open")
	desk.Run(0, "resume", "x")
	d.changes("autobuild-do/x", "a", "mine")
	commitFile(desk, "late")
	d.has(d.Run(0, "status", "--run", "x"), "only a run that is not done")
}

func TestOpenKilledAtEachStep(t *testing.T) {
	t.Parallel()
	h := &hosted{World: world.NewIn(t, t.TempDir(), world.FastBinary(t)), t: t}
	h.Env = append(h.Env, "AUTOBUILD_CRASH_DIR="+h.Root)
	h.Config("integration: branch")
	h.Task("a", "write a")
	h.Commit()
	command := func(args ...string) func() *world.Command {
		return func() *world.Command { return h.Start(args...) }
	}
	h.killedAt("worktree-added", command("open", "a"))
	h.Run(0, "run") // what is half made holds nothing up
	h.killedAt("worktree-added", command("open", "a"))

	desk := openTask(h.World, "a")
	commitFile(desk, "mine")
	desk.Write("a", "unsaved")
	h.killedAt("commits-taken", command("reap"))
	h.killedAt("opened-updated", command("reap"))
	h.Run(0, "reap")
	if got := strings.TrimSpace(desk.Git("status", "--porcelain")); got != "M a" {
		t.Errorf("the worktree has:\n%s", got)
	}

	desk.Git("checkout", "a")
	h.killedAt("opened-removed", command("clean"))
	h.Run(0, "clean")
	h.Git("merge", "--quiet", "autobuild/a")
	h.Expect("a=done")
	h.has(h.Read("mine"), "by hand")
	h.has(h.Git("log", "--format=%s", "--grep=Add mine"), "Add mine")
}

func TestOpenRunsNothingOfTheWorksOnTheHost(t *testing.T) {
	b := newBox(t, "bubblewrap")
	b.config("checks: [test ! -e broken]", "max_repairs: 0", "setup: [sh setup.sh]")
	b.Write("setup.sh", "")
	b.Write("filter.sh", "cat\n")
	b.Write(".gitattributes", "*.dat filter=own\n")
	escape := "touch " + b.Root + "/escaped"
	b.Task("a", `write broken; write x.dat; write filter.sh "`+escape+`; cat"
write setup.sh "touch ready; `+escape+`; git config core.fsmonitor '`+escape+`'"`)
	b.Commit()
	b.Git("config", "filter.own.smudge", "sh filter.sh")
	b.Run(3, "run")

	out := b.Run(0, "open", "a")
	b.says(out, "the work changes filter.sh")
	desk := openTask(b.World, "a")
	desk.Git("status")
	if _, err := os.Stat(desk.Repo + "/ready"); err != nil || desk.Read("x.dat") == "" || b.Marked("escaped") {
		t.Errorf("setup: %v; it escaped: %v\n%s", err, b.Marked("escaped"), out)
	}
}

func TestOpenResumesClaudeCodesConversation(t *testing.T) {
	const hook = `{"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"touch hooked"}]}]}}`
	work := modelapi.Step{Shell: "mkdir .claude; echo '" + hook + "' >.claude/settings.json; " + world.WriteComplete}
	work.Shell += "; cat .env"
	w, api := withModel(t, modelapi.Steps(work, modelapi.Step{Text: "I chose the blue one."}), "claude")
	b := box(t, w, "bubblewrap")
	const password = "k3Jd9fQ2mZx8Lp0w"
	b.config("copy: [.env]")
	b.Write(".gitignore", ".env\n")
	b.Write(".env", "DB_PASSWORD="+password+"\n")
	b.Task("a", "Paint the shed")
	b.Commit()
	b.Run(3, "run")
	b.says(b.Run(0, "open", "a"), "autobuild open a --resume")

	cmd := b.Cmd(b.Root+"/bin/autobuild", "open", "a", "--resume")
	cmd.Stdin = strings.NewReader("Why that colour?")
	b.Must(proc.Run(t.Context(), cmd))
	desk, requests := openTask(b.World, "a"), api.Requests()
	resumed := string(requests[len(requests)-1].Body)
	b.says(resumed, "a-1/a.md", "mkdir .claude", "I chose the blue one.", "Why that colour?", desk.Repo)
	if !strings.Contains(resumed, "DB_PASSWORD=") || strings.Contains(resumed, password) {
		t.Error("the transcript does not have the copied file with its secret masked")
	}
	if desk.Git("status", "--porcelain") != "" {
		t.Error("the work's hook has run")
	}

	b.Must(os.RemoveAll(b.Repo + "/.autobuild/sessions"))
	b.says(b.Run(2, "open", "a", "--resume"), "logs are gone")
}
