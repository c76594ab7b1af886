package upgrade

import (
	"cmp"
	"context"
	"strings"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/workspace"
)

// branch is work that is neither on base nor in a record.
type branch struct {
	task          *backlog.Task
	tip, fork     string
	local, pushed string        // the tips of the two branches, where they exist
	theirs        string        // pushed, if a person has added to it there
	record        *store.Record // the task's, if it has one
}

// unmergedBranches lists the branches to take over, dependencies first.
func unmergedBranches(ctx context.Context, p *workspace.Project) ([]*branch, error) {
	pythonFiles := hasPythonFiles(p)
	branches, err := taskBranches(ctx, p, pythonFiles)
	if err != nil {
		return nil, err
	}
	var found []*branch
	for _, b := range branches {
		if err := b.chooseTip(ctx, p); err != nil {
			return nil, err
		}
		if !b.mayBePythons(pythonFiles) {
			continue
		}
		unmerged, err := b.findFork(ctx, p, pythonFiles)
		if err != nil {
			return nil, err
		}
		if unmerged {
			found = append(found, b)
		}
	}
	return found, nil
}

// taskBranches lists the tasks that have a branch, dependencies first. A branch on the remote counts only withPushed.
func taskBranches(ctx context.Context, p *workspace.Project, withPushed bool) ([]*branch, error) {
	local, err := p.Repo.Refs(ctx, store.BranchRef(""))
	if err != nil {
		return nil, err
	}
	var pushed map[string]string
	if withPushed {
		pushed, err = p.Repo.Refs(ctx, remoteRef(p, store.Branch("")))
		if err != nil {
			return nil, err
		}
	}
	if len(local)+len(pushed) == 0 {
		return nil, nil
	}
	records, err := p.Records(ctx, nil)
	if err != nil {
		return nil, err
	}
	tasks, err := p.Tasks.Checkout()
	if err != nil {
		return nil, err
	}
	all := make([]int, len(tasks.Tasks))
	for i := range all {
		all[i] = i
	}
	var branches []*branch
	for _, i := range tasks.Needs(all...) {
		t := tasks.Tasks[i]
		b := &branch{task: t, local: local[t.ID], pushed: pushed[t.ID], record: records[t.ID]}
		if b.local != "" || b.pushed != "" {
			branches = append(branches, b)
		}
	}
	return branches, nil
}

func remoteRef(p *workspace.Project, branch string) string {
	return "refs/remotes/" + p.Config.Remote + "/" + branch
}

// chooseTip takes the pushed branch into account. Only a tip that is part of the work may be replaced by a push.
func (b *branch) chooseTip(ctx context.Context, p *workspace.Project) error {
	b.tip = cmp.Or(b.local, b.pushed)
	if b.pushed == "" || b.pushed == b.tip {
		return nil
	}
	pushedIsAhead, err := p.Repo.Contains(ctx, b.pushed, b.local)
	if err != nil {
		return err
	}
	if pushedIsAhead {
		b.tip = b.pushed
		b.theirs = b.pushed
		return nil
	}
	localIsAhead, err := p.Repo.Contains(ctx, b.local, b.pushed)
	if err != nil {
		return err
	}
	if !localIsAhead {
		b.pushed = ""
	}
	return nil
}

// mayBePythons reports whether the task's file and record allow that the Python program made the branch.
// Where that program's own files are gone, only a task that is wrongly done gives it away.
func (b *branch) mayBePythons(pythonFiles bool) bool {
	if !pythonFiles {
		return b.record == nil && b.task.Status == backlog.Done
	}
	if b.record == nil {
		return true
	}
	// A takeover that was cut short has written the record, but not yet the file.
	fromTakeover := b.record.Seq <= 1 && b.record.Summary == takeoverSummary
	return fromTakeover && b.task.Status != backlog.Todo
}

// findFork finds where the branch forked, and reports whether it holds the Python program's unmerged work.
func (b *branch) findFork(ctx context.Context, p *workspace.Project, pythonFiles bool) (bool, error) {
	file, err := p.Repo.ReadFile(b.tip, b.task.Path)
	if err != nil {
		return false, err
	}
	if !pythonFiles && backlog.Parse(b.task.Path, file).Status == backlog.Done {
		return false, nil // a stamped branch is ours, from another clone
	}
	for _, ref := range []string{remoteRef(p, p.Config.BaseBranch), p.LocalRef()} {
		base, err := p.Repo.Resolve(ref)
		if err != nil {
			return false, err
		}
		if base == "" {
			continue
		}
		b.fork, err = p.Repo.MergeBase(ctx, base, b.tip)
		if err != nil || b.fork == b.tip {
			return false, err
		}
		squashed, err := b.squashedInto(ctx, p, base)
		if err != nil || squashed {
			return false, err
		}
	}
	return b.fork != "", nil
}

// squashedInto reports whether merging the branch would add nothing to base,
// or to an earlier commit of base that changed the files now in conflict.
func (b *branch) squashedInto(ctx context.Context, p *workspace.Project, base string) (bool, error) {
	if b.fork == "" {
		return false, nil
	}
	addsNothing, conflicts, err := b.tryMerge(ctx, p, base)
	if err != nil || len(conflicts) == 0 {
		return addsNothing, err
	}
	args := []string{"--literal-pathspecs", "rev-list", "--reverse", b.fork + ".." + base, "--"}
	earlier, err := p.Repo.Run(ctx, append(args, conflicts...)...)
	if err != nil {
		return false, err
	}
	for commit := range strings.FieldsSeq(earlier) {
		addsNothing, _, err := b.tryMerge(ctx, p, commit)
		if err != nil || addsNothing {
			return addsNothing, err
		}
	}
	return false, nil
}

// tryMerge merges the branch onto a commit, and moves no ref.
func (b *branch) tryMerge(
	ctx context.Context, p *workspace.Project, onto string,
) (addsNothing bool, conflicts []string, err error) {
	c, err := p.Repo.ReadCommit(onto)
	if err != nil {
		return false, nil, err
	}
	m, err := p.Repo.Merge(ctx, c.ID, b.tip, b.fork)
	if err != nil {
		return false, nil, err
	}
	return m.Tree == c.Tree && len(m.Conflicts) == 0, m.Conflicts, nil
}
