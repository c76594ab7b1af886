package upgrade

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/edit"
	"autobuild/backlog/store"
	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
)

// summary marks the records that a takeover writes.
const summary = "Work by the Python autobuild."

// Migrate takes over what the Python program left, and tells say each step.
// Each step can be repeated, so a takeover that is cut short is simply run again.
func Migrate(ctx context.Context, p *workspace.Project, say func(format string, args ...any)) error {
	found, err := Leftovers(ctx, p)
	if err != nil || len(found) == 0 && !marked(p) {
		return err
	}
	base := p.Config.BaseBranch
	current, err := p.Repo.CurrentBranch(ctx)
	if err != nil {
		return err
	}
	if current != base && len(found) > 0 {
		return workspace.Refuse("the Python autobuild's statuses must be committed on %s; type: git switch %s && autobuild init", base, text.Quote(base))
	}
	theirs, err := store.LockAt(p.Path(runLock)).Take(time.Second)
	if errors.Is(err, store.ErrHeld) {
		return ErrRunning
	} else if err != nil {
		return err
	}
	defer theirs.Abandon()
	ours, err := p.Committing().Take(2 * time.Minute)
	if err != nil {
		return err
	}
	defer ours.Release()

	say("\nTaking over from the Python autobuild:")
	complete := completed(p)
	for _, tree := range worktrees(p) {
		if err := retire(ctx, p, tree, say); err != nil {
			return fmt.Errorf("saving the work in %s: %w", tree.Dir, err)
		}
	}
	branches, err := unmerged(ctx, p)
	if err != nil {
		return err
	}
	for _, b := range branches {
		outcome, err := b.record(p, complete[b.task.ID])
		if err != nil {
			return fmt.Errorf("%s: %w", b.task.Path, err)
		}
		say("  %s: %s", b.task.ID, outcome)
	}
	if err := commit(ctx, p, say); err != nil {
		return err
	}
	if err := os.Remove(p.Path(worktreesDir)); err != nil && git.Exists(p.Path(worktreesDir)) {
		aside := fmt.Sprintf("%s-%d", worktreesDir, time.Now().Unix())
		if err := os.Rename(p.Path(worktreesDir), p.Path(aside)); err != nil {
			return err
		}
		say("  moved folders that git does not know to %s", aside)
	}
	ignored, err := p.Repo.Ignores(ctx, ".autobuild/config.yml")
	if err != nil {
		return err
	}
	if ignored {
		say("  git ignores the settings; to share them, type: git add -f .autobuild/config.yml .autobuild/.gitignore")
	}
	say("  finished; the differences are in docs/guides/upgrading-from-python.md of autobuild's source")
	return errors.Join(os.RemoveAll(p.Path(backlogLock)), os.Remove(p.Path(runLock)))
}

// completed tells, by task, whether its latest session reported COMPLETE. A killed run did not get to read that.
func completed(p *workspace.Project) map[string]bool {
	complete := map[string]bool{}
	entries, _ := os.ReadDir(p.Path(".autobuild/sessions")) // named by the time at which they began
	for _, e := range entries {
		var session struct{ Task, Status string }
		for _, name := range []string{"meta.json", "result.json"} {
			data, _ := os.ReadFile(filepath.Join(p.Path(".autobuild/sessions"), e.Name(), name))
			_ = json.NewDecoder(strings.NewReader(string(data))).Decode(&session) // in doubt it is unfinished
		}
		complete[session.Task] = session.Status == "COMPLETE"
	}
	return complete
}

// retire commits what a session left in its worktree, and removes the worktree.
func retire(ctx context.Context, p *workspace.Project, tree git.Checkout, say func(string, ...any)) error {
	git.BreakLock(filepath.Join(tree.GitDir, "index.lock")) // its run is over
	status, err := tree.Status(ctx)
	if err != nil {
		return err
	}
	var steps [][]string
	if status.Branch == "" {
		status.Branch = "autobuild-saved/" + filepath.Base(tree.Dir)
		steps = append(steps, []string{"branch", "--force", status.Branch}, []string{"symbolic-ref", "HEAD", "refs/heads/" + status.Branch})
	}
	if len(status.Dirty) > 0 {
		steps = append(steps, []string{"add", "--all"}, []string{"commit", "--quiet", "--allow-empty", "--message=Save unfinished work"})
	}
	for _, step := range steps {
		if _, err := tree.Run(ctx, step...); err != nil {
			return err
		}
	}
	say("  removed the worktree %s; its work is on %s", filepath.Base(tree.Dir), status.Branch)
	return p.Repo.ChangeWorktrees(func() error {
		if _, err := p.Repo.Run(ctx, "worktree", "repair", tree.Dir); err != nil { // the repository may have been moved
			return err
		}
		_, err := p.Repo.Run(ctx, "worktree", "remove", tree.Dir)
		return err
	})
}

// record makes the branch the task's work, and moves its state from the file into the record.
func (b *branch) record(p *workspace.Project, complete bool) (outcome string, err error) {
	t := b.task
	r := &store.Record{Task: t.ID, Base: p.Config.BaseBranch, Hash: t.Hash, Created: t.Created}
	r.Work, r.Fork, r.Summary = b.tip, b.fork, summary
	r.PR.Pushed, r.PR.Theirs, r.Session.End = b.pushed, b.theirs, time.Now().UTC() // work is queued in order of its end
	stuck := map[backlog.Status]backlog.State{backlog.Blocked: backlog.StateBlocked, backlog.Timeout: backlog.StateTimeout}[t.Status]
	switch {
	case t.Status == backlog.Done || t.Status == backlog.Todo && complete:
		r.Set(backlog.StateQueued, store.Complete, "")
		outcome = "finished but not merged; the next run checks and delivers its branch, with no new session"
	case stuck != "":
		r.Set(stuck, store.GaveUp, "the Python autobuild left it as "+string(t.Status))
		outcome = string(stuck) + "; to carry on from its branch, type: autobuild retry " + text.Quote(t.ID)
	default:
		r.Set(backlog.StateTodo, store.Stopped, "its session was cut short")
		outcome = "unfinished; its next session carries on from its branch"
	}
	if b.supersedes == nil {
		if err := p.Append(r, store.Steered, git.Update{Ref: store.BranchRef(t.ID), Old: b.local, New: b.tip}); err != nil {
			return "", err
		}
	}
	if t.Status.Held() && stuck == "" {
		return outcome, nil
	}
	data, err := os.ReadFile(p.Path(t.Path))
	if err != nil {
		return "", err
	}
	info, err := os.Stat(p.Path(t.Path))
	if err != nil {
		return "", err
	}
	if data, err = backlog.Stamp(data, string(backlog.Todo)); err != nil {
		return "", err
	}
	if err := workspace.WriteFile(p.Path(t.Path), data); err != nil {
		return "", err
	}
	return outcome, os.Chmod(p.Path(t.Path), info.Mode())
}

// commit commits the task files, which now say done only of what is merged.
func commit(ctx context.Context, p *workspace.Project, say func(string, ...any)) error {
	files, err := uncommitted(ctx, p)
	if err != nil || len(files) == 0 {
		return err
	}
	if err := edit.Commit(ctx, p, "Record the statuses and follow-ups of earlier runs", files...); err != nil {
		return fmt.Errorf("committing the task files: %w; fix that, then type: autobuild init", err)
	}
	say("  committed %s", text.List(files))
	return nil
}
