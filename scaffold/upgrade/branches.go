package upgrade

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/workspace"
)

// branch is work that is neither on base nor in a record.
type branch struct {
	task          *backlog.Task
	tip, fork     string
	local, pushed string // the tips of the two branches, where they exist
	theirs        string // pushed, if a person has added to it there
	supersedes    *store.Record
}

// unmerged lists the branches to take over, dependencies first. Where the
// program's own files are gone, only a task that is wrongly done gives it away.
func unmerged(ctx context.Context, p *workspace.Project) (found []*branch, err error) {
	local, err := p.Repo.Refs(ctx, store.BranchRef(""))
	var pushed map[string]string
	isMarked := marked(p)
	if err == nil && isMarked {
		pushed, err = p.Repo.Refs(ctx, "refs/remotes/"+p.Config.Remote+"/"+store.Branch(""))
	}
	if err != nil || len(local)+len(pushed) == 0 {
		return nil, err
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
	for _, i := range tasks.Needs(all...) {
		t := tasks.Tasks[i]
		b := &branch{task: t, tip: local[t.ID], local: local[t.ID], pushed: pushed[t.ID], supersedes: records[t.ID]}
		if err := b.compare(ctx, p); err != nil {
			return nil, err
		}
		// A takeover that was cut short has written the record, but not yet the file.
		r := b.supersedes
		ours := r != nil && (!isMarked || r.Seq > 1 || r.Summary != summary || t.Status == backlog.Todo)
		if b.tip == "" || ours || !isMarked && t.Status != backlog.Done {
			continue
		}
		if wanted, err := b.locate(ctx, p); err != nil {
			return nil, err
		} else if wanted {
			found = append(found, b)
		}
	}
	return found, nil
}

// compare takes the pushed branch into account. Only a tip that is part of the work may be replaced by a push.
func (b *branch) compare(ctx context.Context, p *workspace.Project) error {
	if b.local == "" || b.pushed == "" || b.local == b.pushed {
		b.tip = cmp.Or(b.local, b.pushed)
		return nil
	}
	ahead, err1 := p.Repo.Contains(ctx, b.pushed, b.local)
	behind, err2 := p.Repo.Contains(ctx, b.local, b.pushed)
	if ahead {
		b.tip, b.theirs = b.pushed, b.pushed
	} else if !behind {
		b.pushed = ""
	}
	return errors.Join(err1, err2)
}

// locate finds where the branch forked, and reports whether it holds the Python program's unmerged work.
func (b *branch) locate(ctx context.Context, p *workspace.Project) (bool, error) {
	if file, err := p.Repo.ReadFile(b.tip, b.task.Path); err != nil || !marked(p) && backlog.Parse(b.task.Path, file).Status == backlog.Done {
		return false, err // a stamped branch is ours, from another clone
	}
	for _, ref := range []string{"refs/remotes/" + p.Config.Remote + "/" + p.Config.BaseBranch, p.LocalRef()} {
		base, err := p.Repo.Resolve(ref)
		if err != nil {
			return false, err
		} else if base == "" {
			continue
		}
		b.fork, err = p.Repo.MergeBase(ctx, base, b.tip)
		if err != nil || b.fork == b.tip {
			return false, err
		}
		if squashed, err := b.squashedInto(ctx, p, base); squashed || err != nil {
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
	for commits, i := []string{base}, 0; i < len(commits); i++ {
		c, err := p.Repo.ReadCommit(commits[i])
		if err != nil {
			return false, err
		}
		m, err := p.Repo.Merge(ctx, c.ID, b.tip, b.fork)
		if err != nil || m.Tree == c.Tree && len(m.Conflicts) == 0 {
			return err == nil, err
		}
		if i == 0 && len(m.Conflicts) > 0 {
			out, err := p.Repo.Run(ctx, append([]string{"--literal-pathspecs", "rev-list", "--reverse", b.fork + ".." + base, "--"}, m.Conflicts...)...)
			if err != nil {
				return false, err
			}
			commits = append(commits, strings.Fields(out)...)
		}
	}
	return false, nil
}
