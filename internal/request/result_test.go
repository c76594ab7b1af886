package request

import (
	"strings"
	"testing"

	"autobuild/internal/event"
	"autobuild/internal/git"
	"autobuild/internal/request/plan"
	"autobuild/internal/testkit/gittest"
	"autobuild/internal/workspace"
)

// newEngine has the run branch of a request "a" with one task, in a repository with one commit.
func newEngine(t *testing.T) *engine {
	repo := gittest.New(t)
	gittest.Run(t, repo, "commit", "--quiet", "--allow-empty", "--message=Start")
	p, err := workspace.OpenRepo(t.Context(), repo.Dir)
	gittest.Must(t, err)
	t.Cleanup(p.Close)
	r := &Record{Request: Request{ID: "a", Kind: KindDo, Prompt: "Add it", NoPush: true}}
	r.Tasks = []plan.Task{plan.SingleTask("", r.Prompt)}
	e := &engine{Options: Options{Events: func(event.Event) {}}, p: p, r: r}
	gittest.Must(t, e.configure(t.Context()))
	gittest.Must(t, e.openBranch(t.Context()))
	return e
}

// addFile commits a file on top of parent, and points a branch at that.
func addFile(t *testing.T, e *engine, branch, parent, name string) {
	t.Helper()
	repo := e.p.Repo
	c, err := repo.ReadCommit(parent)
	gittest.Must(t, err)
	blob, err := repo.Write("blob", []byte(name))
	gittest.Must(t, err)
	tree, err := repo.Edit(c.Tree, map[string]git.Entry{name: {Mode: git.ModeFile, ID: blob}})
	gittest.Must(t, err)
	commit, err := repo.WriteCommit(git.Commit{Tree: tree, Parents: []string{c.ID}, Message: "Add " + name + "\n"})
	gittest.Must(t, err)
	gittest.Must(t, repo.SetRef("refs/heads/"+branch, commit))
}

// wantHistory checks the subject and the files of each commit since the start, newest first.
func wantHistory(t *testing.T, e *engine, tip, want string) {
	t.Helper()
	out, err := e.p.Repo.Run(t.Context(), "log", "--format=%s:", "--name-only", e.r.Start+".."+tip, "--")
	gittest.Must(t, err)
	if got := strings.Join(strings.Fields(out), " "); got != want {
		t.Errorf("%s has %q, want %q", tip, got, want)
	}
}

func TestTheResultHasTheWorkAndNoTaskFiles(t *testing.T) {
	e, ctx := newEngine(t), t.Context()
	run, result := RunBranch("a"), ResultBranch("a")
	gittest.Must(t, e.stage(ctx))
	gittest.Must(t, e.stage(ctx))
	wantHistory(t, e, run, "Plan 1 task: .autobuild-run/a/a-t1.md")

	for _, name := range []string{"one", "two"} {
		addFile(t, e, run, run, name)
		gittest.Must(t, e.copyResult(ctx))
		gittest.Must(t, e.showResult(ctx))
	}
	wantHistory(t, e, result, "Add two: two Add one: one")

	// A rewritten run branch is copied anew, and the result branch loses no commit for it.
	addFile(t, e, run, run+"~2", "three")
	gittest.Must(t, e.copyResult(ctx))
	wantHistory(t, e, e.r.Head, "Add three: three")
	wantError(t, "showResult", e.showResult(ctx), "has other commits")
	wantHistory(t, e, result, "Add two: two Add one: one")

	stored, err := Read(e.p.Store, "a")
	if err != nil || stored.Head != e.r.Head {
		t.Errorf("stored %+v, %v", stored, err)
	}
}

func TestANewRequestTakesOverOnlyAnUnusedBranch(t *testing.T) {
	e := newEngine(t)
	wantError(t, "unused", e.openBranch(t.Context()), "")
	addFile(t, e, RunBranch("a"), "main", "one")
	wantError(t, "used", e.openBranch(t.Context()), "exists already")
}
