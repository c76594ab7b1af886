package queue

import (
	"context"
	"errors"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/integrate"
	"autobuild/internal/crash"
	"autobuild/internal/git"
	"autobuild/internal/status"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/reaper"
)

// build makes the candidate of the entry at, or takes the entry out of the lane with a finding.
func (q *Queue) build(ctx context.Context, l *lane, at int) error {
	e := l.entries[at]
	onto, err := q.below(ctx, l, at)
	if err == nil {
		e.candidate, err = q.candidate(ctx, l.base, e.record, onto)
	}
	if _, found := errors.AsType[*reaper.Finding](err); found && at > 0 {
		// Only what is wrong with it on base itself is its fault.
		onto = l.onto
		_, err = q.merge(ctx, l.base, e.record, onto)
		if err == nil {
			e.stage = stuck
			return nil
		}
	}
	finding, found := errors.AsType[*reaper.Finding](err)
	switch {
	case found && finding.Cause == store.Withdrawn:
		q.remove(l, e, nil)
	case found:
		finding.Against = onto
		held, err := q.holdForProof(l, e, finding)
		if !held && err == nil {
			q.remove(l, e, finding)
		}
		return err
	case err != nil:
		return err
	default:
		e.stage = built
	}
	return nil
}

// below is the commit that the entry at is built on.
func (q *Queue) below(ctx context.Context, l *lane, at int) (commit string, err error) {
	if at > 0 {
		return l.entries[at-1].candidate.Commit, nil
	}
	if l.onto != "" {
		return l.onto, nil
	}
	l.base, err = q.p.Snapshot()
	if err != nil {
		return "", err
	}
	l.onto, err = q.Strategy.Onto(ctx, l.base, l.entries[0].record.Task)
	return l.onto, err
}

// merged is a task's work applied to a commit.
type merged struct {
	task    *backlog.Task
	onto    string
	gitTree string // as git merged it
	tree    string // with the task files taken from onto
}

// merge applies a task's work to onto, and puts the result through the gates.
// A *reaper.Finding says why it may not land.
func (q *Queue) merge(ctx context.Context, base workspace.Snapshot, r *store.Record, onto string) (*merged, error) {
	task := base.Task(r.Task)
	switch {
	case !r.WantedBy(task):
		return nil, reaper.Find(store.Withdrawn, "it is no longer wanted")
	case status.LacksChecks(q.p, task) && !r.Undo: // its last one has been taken out meanwhile
		return nil, reaper.Find(store.Withdrawn, status.NoChecks)
	case task.Hash != r.Hash && !r.Undo:
		return nil, reaper.TextChanged()
	}
	if err := integrate.CheckFoundation(ctx, q.p, base, r, onto); err != nil {
		return nil, err
	}
	m, err := integrate.Apply(ctx, q.p, r, onto)
	if err != nil {
		return nil, err
	}
	conflicts, tree, err := q.p.Tasks.KeepTasks(onto, m)
	if err != nil {
		return nil, err
	}
	if len(conflicts) > 0 {
		f := reaper.Find(store.Conflict, "it conflicts with newer work in "+text.List(conflicts), conflicts...)
		f.Evidence = text.Head(m.Messages, 4<<10)
		return nil, f
	}
	if err := q.inspect(ctx, reaper.Work{Task: task, Record: r, Onto: onto, Tree: tree}); err != nil {
		return nil, err
	}
	return &merged{task: task, onto: onto, gitTree: m.Tree, tree: tree}, nil
}

// inspect puts a tree through the gates. A *reaper.Finding says why it may not land.
func (q *Queue) inspect(ctx context.Context, w reaper.Work) (err error) {
	w.Config, w.Repo, w.Pool = q.p.Config, q.p.Repo, q.p.Pool
	w.Changes, err = q.p.Changes(w.Onto, w.Tree)
	if err != nil {
		return err
	}
	finding, err := reaper.Inspect(ctx, q.Gates, w)
	if finding != nil {
		return finding
	}
	return err
}

// candidate builds the commit that delivers r's work on onto, with the task stamped and its follow-ups filed.
func (q *Queue) candidate(
	ctx context.Context, base workspace.Snapshot, r *store.Record, onto string,
) (_ *integrate.Candidate, err error) {
	c := &integrate.Candidate{Record: r, Onto: onto}
	if !r.Undo {
		c.BranchTip, err = q.takeBranch(ctx, r)
		if err != nil {
			return nil, err
		}
	}
	m, err := q.merge(ctx, base, r, onto)
	if err != nil {
		return nil, err
	}
	c.Task = m.task
	var commit git.Commit
	commit.Message, err = integrate.ClosingMessage(ctx, q.p, m.task, r, onto, m.tree)
	if err != nil {
		return nil, err
	}
	commit.Tree, err = q.stamp(base, c, m.tree)
	if err != nil {
		return nil, err
	}
	merge := integrate.Merge{Record: r, Base: base.Base, Onto: onto, Tree: m.tree, Author: q.author}
	work := reaper.Work{Task: m.task, Record: r, Repo: q.p.Repo, Onto: onto}
	merge.Tainted, err = reaper.SecretInHistory(ctx, work)
	if err == nil && !merge.Tainted {
		merge.Tainted, err = integrate.ClosesOthers(ctx, q.p, m.task, merge)
	}
	if err != nil {
		return nil, err
	}
	commit.Parents, err = q.Strategy.Parents(ctx, merge)
	if err != nil {
		return nil, err
	}
	if commit.Parents[0] == r.PR.Theirs {
		theirs, err := q.p.Repo.ReadCommit(r.PR.Theirs)
		if err != nil {
			return nil, err
		}
		if theirs.Tree == commit.Tree { // a person's push that needs nothing more is checked as it is
			c.Commit, c.Tree = r.PR.Theirs, theirs.Tree
			return c, nil
		}
	}
	if len(q.hooks) > 0 {
		stamped := commit.Tree
		commit, err = q.runHooks(ctx, commit, onto, r)
		if err != nil {
			return nil, err
		}
		commit.Tree, err = q.inspectHooked(ctx, m, r, stamped, commit.Tree)
		if err != nil {
			return nil, err
		}
	}
	if len(commit.Parents) > 1 {
		commit.Parents, err = q.rebaseProofParents(ctx, m, commit)
		if err != nil {
			return nil, err
		}
	}
	c.Commit, err = integrate.CommitAsUser(ctx, q.author, commit)
	if err != nil {
		return nil, err
	}
	c.Tree = commit.Tree
	crash.Point("candidate-built")
	return c, nil
}

// rebaseProofParents gives a merge parents that leave it nothing of its own, since `git pull --rebase` drops merges.
// The stamp, the follow-ups and what hooks changed become a commit on the work. If they do
// not fit there, it is squashed.
func (q *Queue) rebaseProofParents(ctx context.Context, m *merged, merge git.Commit) ([]string, error) {
	repo := q.p.Repo
	work, err := repo.ReadCommit(merge.Parents[1])
	if err != nil {
		return nil, err
	}
	additions, err := repo.Diff(m.gitTree, merge.Tree)
	if err != nil {
		return nil, err
	}
	edits := map[string]git.Entry{}
	for _, change := range additions {
		before, err := repo.Lookup(work.Tree, change.Path)
		if err != nil || before.ID != change.Old.ID {
			return []string{m.onto}, err
		}
		edits[change.Path] = change.New
	}
	mark := "done"
	if m.task.Status == backlog.Done {
		mark = "amended"
	}
	stamp := git.Commit{
		Tree:    merge.Tree,
		Parents: []string{work.ID},
		Message: integrate.Subject(q.p.Config, m.task.ID, "Mark "+m.task.ID+" "+mark),
	}
	if work.Tree != m.gitTree {
		stamp.Tree, err = repo.Edit(work.Tree, edits)
		if err != nil {
			return nil, err
		}
	}
	id, err := integrate.CommitAsUser(ctx, q.author, stamp)
	return []string{m.onto, id}, err
}
