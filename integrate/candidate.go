package integrate

import (
	"context"
	"errors"
	"strings"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/crash"
	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/reaper"
)

// The trailers of the commits that land a task and that undo one.
const (
	taskTrailer = "Autobuild-Task: "
	undoTrailer = "Autobuild-Undo: "
)

// candidate is the commit that would land a task.
type candidate struct {
	task         *backlog.Task
	onto         string
	branchTip    string // where the task's branch was when it was built
	merged       string // the tree that git merged, before the task files were put right
	commit, tree string
	followups    []string // ids
	unfiled      []string // follow-ups that could not be filed, and why
}

// merge applies a task's work to onto, and the guards to the result. A *reaper.Finding says why it may not land.
func (q *Queue) merge(ctx context.Context, base workspace.Snapshot, r *store.Record, onto string) (*candidate, error) {
	task := base.Task(r.Task)
	switch {
	case task == nil || task.Status.Held() || (task.Status == backlog.Done) != r.Undo:
		return nil, reaper.Find(store.Withdrawn, "it is no longer wanted")
	case task.Hash != r.Hash && !r.Undo:
		return nil, reaper.TextChanged()
	}
	m, err := q.p.Repo.Merge(ctx, onto, r.Work, r.Fork)
	if err != nil {
		return nil, err
	}
	conflicts, tree, err := q.p.Tasks.KeepTasks(onto, m)
	if err != nil {
		return nil, err
	} else if len(conflicts) > 0 {
		f := reaper.Find(store.Conflict, "it conflicts with newer work in "+text.List(conflicts), conflicts...)
		f.Evidence = text.Head(m.Messages, 4<<10)
		return nil, f
	}
	changes, err := q.p.Repo.Diff(onto, tree)
	if err != nil {
		return nil, err
	}
	work := reaper.Work{Task: task, Record: r, Changes: changes, Config: q.p.Config, Repo: q.p.Repo, Pool: q.p.Pool}
	finding, err := reaper.Inspect(ctx, q.gates, work)
	if finding != nil {
		return nil, finding
	}
	return &candidate{task: task, onto: onto, merged: m.Tree, tree: tree}, err
}

// candidate builds the commit that lands r's work on onto, with the task stamped and its follow-ups filed.
func (q *Queue) candidate(ctx context.Context, base workspace.Snapshot, r *store.Record, onto string) (*candidate, error) {
	var tip string
	var err error
	if !r.Undo {
		tip, err = q.p.TakeBranch(ctx, r)
	}
	if err != nil {
		return nil, err
	}
	c, err := q.merge(ctx, base, r, onto)
	if err != nil {
		return nil, err
	}
	c.branchTip = tip
	commit := git.Commit{Message: q.message(c.task, r.Undo)}
	if commit.Tree, err = q.stamp(base, c, r); err != nil {
		return nil, err
	}
	if commit.Parents, err = q.parents(ctx, base.Base, c, r); err != nil {
		return nil, err
	}
	if theirs := r.PR.Theirs; theirs == commit.Parents[0] { // a person's push that needs nothing more is checked as it is
		if tip, err := q.p.Repo.ReadCommit(theirs); err != nil || tip.Tree == commit.Tree {
			c.commit, c.tree = theirs, tip.Tree
			return c, err
		}
	}
	if len(q.hooks) > 0 {
		if commit, err = q.runHooks(ctx, commit, onto, r); err != nil {
			return nil, err
		}
	}
	if len(commit.Parents) > 1 {
		if commit.Parents, err = q.rebaseProofParents(ctx, c, commit); err != nil {
			return nil, err
		}
	}
	if c.commit, err = q.author.Commit(ctx, commit); err != nil {
		return nil, refusedCommit(err)
	}
	c.tree = commit.Tree
	crash.Point("candidate-built")
	return c, nil
}

func refusedCommit(err error) error {
	if err == nil || git.Killed(err) {
		return err
	}
	return reaper.Haltf("cannot commit as you: %w; test it with: autobuild doctor --rehearse", err)
}

func (q *Queue) message(task *backlog.Task, undo bool) string {
	title := text.Head(text.Line(task.Title), 500)
	if undo {
		return "Revert \"" + title + "\"\n\n" + undoTrailer + task.ID + "\n"
	}
	return landingMessage(q.p.Config.CommitMessage, task.ID, title)
}

// formatMessage fills in commit_message.
func formatMessage(format, id, title string) string {
	return strings.TrimSpace(strings.NewReplacer("{id}", id, "{title}", title).Replace(format)) + "\n"
}

func landingMessage(format, id, title string) string {
	return formatMessage(format, id, title) + "\n" + taskTrailer + id + "\n"
}

// squashes reports whether the work lands as one commit, without its own.
func (q *Queue) squashes(ctx context.Context, r *store.Record, base, onto string) (bool, error) {
	switch {
	case r.PR.Theirs != "" && q.forReview(): // a branch that a person has pushed to is only added to
		return false, nil
	case r.Undo || r.Squash || q.p.Config.MergeStyle == "squash":
		return true, nil
	case r.Fork == "" || q.trail.leadsTo(base, r.Fork):
		return false, nil
	}
	// What the work stood on may have been rebased, squashed or purged since, and must not come along.
	remains, err := q.p.Repo.Contains(ctx, onto, r.Fork)
	return !remains, err
}

// parents gives the landing commit's parents. For review it is no merge commit,
// since a forge's rebase would drop one, and the stamp with it.
func (q *Queue) parents(ctx context.Context, base string, c *candidate, r *store.Record) ([]string, error) {
	squash, err := q.squashes(ctx, r, base, c.onto)
	if squash || err != nil {
		return []string{c.onto}, err
	}
	work := r.Work
	if len(r.Leftovers) > 0 {
		if work, err = q.author.Adopt(ctx, work); err != nil {
			return nil, refusedCommit(err)
		}
	}
	if !q.forReview() {
		return []string{c.onto, work}, nil
	}
	if current, err := q.p.Repo.Contains(ctx, work, c.onto); current || err != nil {
		return []string{work}, err
	}
	message := "Merge " + r.Base + " into " + r.Branch() + "\n"
	work, err = q.author.Commit(ctx, git.Commit{Tree: c.tree, Parents: []string{work, c.onto}, Message: message})
	return []string{work}, refusedCommit(err)
}

// rebaseProofParents gives a merge parents that leave it nothing of its own, since `git pull --rebase` drops merges.
// The stamp, the follow-ups and what hooks changed become a commit on the work. If they do
// not fit there, it is squashed.
func (q *Queue) rebaseProofParents(ctx context.Context, c *candidate, merge git.Commit) ([]string, error) {
	repo := q.p.Repo
	work, err1 := repo.ReadCommit(merge.Parents[1])
	additions, err2 := repo.Diff(c.merged, merge.Tree)
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	edits := map[string]git.Entry{}
	for _, change := range additions {
		before, err := repo.Lookup(work.Tree, change.Path)
		if err != nil || before.ID != change.Old.ID {
			return []string{c.onto}, err
		}
		edits[change.Path] = change.New
	}
	tree := merge.Tree
	if work.Tree != c.merged {
		if tree, err1 = repo.Edit(work.Tree, edits); err1 != nil {
			return nil, err1
		}
	}
	message := formatMessage(q.p.Config.CommitMessage, c.task.ID, "Mark "+c.task.ID+" done")
	stamp, err := q.author.Commit(ctx, git.Commit{Tree: tree, Parents: []string{work.ID}, Message: message})
	return []string{c.onto, stamp}, refusedCommit(err)
}
