package upgrade

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/edit"
	"autobuild/backlog/store"
	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
)

// takeoverSummary marks the records that a takeover writes.
const takeoverSummary = "Work by the Python autobuild."

// sessionsDir holds a folder for each session, of the Python program as of this one.
const sessionsDir = ".autobuild/sessions"

// takeover is one call of Migrate.
type takeover struct {
	p   *workspace.Project
	say func(format string, args ...any)
}

// Migrate takes over what the Python program left, and tells say each step.
// Each step can be repeated, so a takeover that is cut short is simply run again.
func Migrate(ctx context.Context, p *workspace.Project, say func(format string, args ...any)) error {
	found, err := Leftovers(ctx, p)
	if err != nil {
		return err
	}
	if len(found) == 0 && !hasPythonFiles(p) {
		return nil
	}
	base := p.Config.BaseBranch
	current, err := p.Repo.CurrentBranch(ctx)
	if err != nil {
		return err
	}
	if current != base && len(found) > 0 {
		command := "git switch " + text.Quote(base) + " && autobuild init"
		return workspace.Refuse("the Python autobuild's statuses must be committed on %s; type: %s", base, command)
	}
	theirs, err := store.LockAt(p.Path(runLock)).Take(time.Second)
	if errors.Is(err, store.ErrHeld) {
		return ErrRunning
	}
	if err != nil {
		return err
	}
	defer theirs.Abandon()
	ours, err := p.Committing().Take(2 * time.Minute)
	if err != nil {
		return err
	}
	defer ours.Release()
	return takeover{p, say}.run(ctx)
}

// run takes the steps. The caller holds the locks.
func (t takeover) run(ctx context.Context) error {
	t.say("\nTaking over from the Python autobuild:")
	for _, tree := range worktrees(t.p) {
		if err := t.removeWorktree(ctx, tree); err != nil {
			return fmt.Errorf("saving the work in %s: %w", tree.Dir, err)
		}
	}
	if err := t.adoptBranches(ctx); err != nil {
		return err
	}
	if err := t.commitTasks(ctx); err != nil {
		return err
	}
	if err := t.clearWorktreesDir(); err != nil {
		return err
	}
	ignored, err := t.p.Repo.Ignores(ctx, ".autobuild/config.yml")
	if err != nil {
		return err
	}
	if ignored {
		t.say("  git ignores the settings; to share them, type: git add -f .autobuild/config.yml .autobuild/.gitignore")
	}
	t.say("  finished; the differences are in docs/guides/upgrading-from-python.md of autobuild's source")
	return errors.Join(os.RemoveAll(t.p.Path(backlogLock)), os.Remove(t.p.Path(runLock)))
}

// removeWorktree commits what a session left in its worktree, and removes the worktree.
func (t takeover) removeWorktree(ctx context.Context, tree git.Checkout) error {
	git.BreakLock(filepath.Join(tree.GitDir, "index.lock")) // its run is over
	status, err := tree.Status(ctx)
	if err != nil {
		return err
	}
	name := filepath.Base(tree.Dir)
	branch := status.Branch
	var steps [][]string
	if branch == "" {
		branch = "autobuild-saved/" + name
		steps = append(steps,
			[]string{"branch", "--force", branch},
			[]string{"symbolic-ref", "HEAD", "refs/heads/" + branch},
		)
	}
	if len(status.Dirty) > 0 {
		steps = append(steps,
			[]string{"add", "--all"},
			[]string{"commit", "--quiet", "--allow-empty", "--message=Save unfinished work"},
		)
	}
	for _, step := range steps {
		if _, err := tree.Run(ctx, step...); err != nil {
			return err
		}
	}
	t.say("  removed the worktree %s; its work is on %s", name, branch)
	repo := t.p.Repo
	return repo.ChangeWorktrees(func() error {
		// The repository may have been moved.
		if _, err := repo.Run(ctx, "worktree", "repair", tree.Dir); err != nil {
			return err
		}
		_, err := repo.Run(ctx, "worktree", "remove", tree.Dir)
		return err
	})
}

// clearWorktreesDir removes the folder of worktrees, or renames it if anything is left in it.
func (t takeover) clearWorktreesDir() error {
	dir := t.p.Path(worktreesDir)
	if err := os.Remove(dir); err == nil || !git.Exists(dir) {
		return nil
	}
	aside := fmt.Sprintf("%s-%d", worktreesDir, time.Now().Unix())
	if err := os.Rename(dir, t.p.Path(aside)); err != nil {
		return err
	}
	t.say("  moved folders that git does not know to %s", aside)
	return nil
}

func (t takeover) adoptBranches(ctx context.Context) error {
	branches, err := unmergedBranches(ctx, t.p)
	if err != nil {
		return err
	}
	complete := reportedComplete(t.p.Path(sessionsDir))
	for _, b := range branches {
		outcome, err := t.adopt(b, complete[b.task.ID])
		if err != nil {
			return fmt.Errorf("%s: %w", b.task.Path, err)
		}
		t.say("  %s: %s", b.task.ID, outcome)
	}
	return nil
}

// reportedComplete tells, by task, whether its latest session reported COMPLETE.
// A killed run did not get to read that. A session whose files cannot be read counts as unfinished.
func reportedComplete(sessions string) map[string]bool {
	complete := map[string]bool{}
	entries, _ := os.ReadDir(sessions) // named by the time at which they began
	for _, e := range entries {
		var session struct{ Task, Status string }
		for _, name := range []string{"meta.json", "result.json"} {
			data, _ := os.ReadFile(filepath.Join(sessions, e.Name(), name))
			_ = json.NewDecoder(bytes.NewReader(data)).Decode(&session)
		}
		complete[session.Task] = session.Status == "COMPLETE"
	}
	return complete
}

// adopt makes the branch the task's work, and moves its state from the file into the record.
func (t takeover) adopt(b *branch, complete bool) (outcome string, err error) {
	task := b.task
	r := &store.Record{Task: task.ID, Base: t.p.Config.BaseBranch, Hash: task.Hash, Created: task.Created}
	r.Work = b.tip
	r.Fork = b.fork
	r.Summary = takeoverSummary
	r.PR.Pushed = b.pushed
	r.PR.Theirs = b.theirs
	r.Session.End = time.Now().UTC() // work is queued in order of its end
	outcome = setState(r, task.Status, complete)
	if b.record == nil {
		moveBranch := git.Update{Ref: store.BranchRef(task.ID), Old: b.local, New: b.tip}
		if err := t.p.Append(r, store.Steered, moveBranch); err != nil {
			return "", err
		}
	}
	if task.Status.Held() && !r.State.Failed() {
		return outcome, nil // a person's hold stays in the file
	}
	return outcome, markTodo(t.p.Path(task.Path))
}

// setState gives a record the state that the status in its task's file stands for, and says what happens next.
func setState(r *store.Record, status backlog.Status, complete bool) (outcome string) {
	gaveUp := func(state backlog.State) string {
		r.Set(state, store.GaveUp, "the Python autobuild left it as "+string(status))
		return string(state) + "; to carry on from its branch, type: autobuild retry " + text.Quote(r.Task)
	}
	switch {
	case status == backlog.Done, status == backlog.Todo && complete:
		r.Set(backlog.StateQueued, store.Complete, "")
		return "finished but not merged; the next run checks and delivers its branch, with no new session"
	case status == backlog.Blocked:
		return gaveUp(backlog.StateBlocked)
	case status == backlog.Timeout:
		return gaveUp(backlog.StateTimeout)
	}
	r.Set(backlog.StateTodo, store.Stopped, "its session was cut short")
	return "unfinished; its next session carries on from its branch"
}

// markTodo sets the status in a task's file, and keeps the file's mode.
func markTodo(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	data, err = backlog.Stamp(data, string(backlog.Todo))
	if err != nil {
		return err
	}
	if err := workspace.WriteFile(path, data); err != nil {
		return err
	}
	return os.Chmod(path, info.Mode())
}

// commitTasks commits the task files, which now say done only of what is merged.
func (t takeover) commitTasks(ctx context.Context) error {
	files, err := uncommitted(ctx, t.p)
	if err != nil || len(files) == 0 {
		return err
	}
	if err := edit.Commit(ctx, t.p, "Record the statuses and follow-ups of earlier runs", files...); err != nil {
		return fmt.Errorf("committing the task files: %w; fix that, then type: autobuild init", err)
	}
	t.say("  committed %s", text.List(files))
	return nil
}
