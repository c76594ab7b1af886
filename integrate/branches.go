package integrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/crash"
	"autobuild/internal/event"
	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/reaper"
)

// remotePrefix holds the remote's task branches as they were last fetched.
// They are kept apart from git's own, which a person's fetch could move during a pass.
const remotePrefix = "refs/autobuild/remote/"

var errUnreachable = errors.New("cannot fetch from the remote")

// fetchBranches fetches base and every task's branch in one exchange, and returns their tips by task.
func fetchBranches(ctx context.Context, p *workspace.Project) (map[string]string, error) {
	base := p.Config.BaseBranch
	args := slices.Concat(fetchArgs, []string{
		"--prune", "--no-prune-tags", "--refmap=", "--", p.Config.Remote,
		"+refs/heads/" + base + ":" + trackingRef(p, base), "+" + store.BranchRef("*") + ":" + remotePrefix + "*",
	})
	err := retrying(ctx, p, func() (bool, error) {
		return true, network(ctx, p, base, func(ctx context.Context) error {
			return p.Covered(base, []string{"packed-refs"}, func() error {
				_, err := p.Repo.Run(ctx, args...)
				return err
			})
		})
	})
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errUnreachable, err)
	}
	return p.Repo.Refs(ctx, remotePrefix)
}

// pushWork pushes a task's work, with a lease on the branch as this pass found it.
func (s *syncRound) pushWork(ctx context.Context, r *store.Record) error {
	branch, old := store.Branch(r.Task), s.tips[r.Task]
	failure := retrying(ctx, s.p, func() (bool, error) { return true, push(ctx, s.p, branch, old, r.Work) })
	if failure != nil {
		// Git says the same for a lost reply, a lost lease, an outage and a refusal, so look.
		tips, err := fetchBranches(ctx, s.p)
		switch {
		case err != nil:
			return err
		case tips[r.Task] == r.Work:
		case tips[r.Task] != old:
			return store.ErrStale
		case TrialPush(ctx, s.p, s.base.Base) != nil:
			return reaper.Haltf("%s refuses our pushes: %w; the work is kept: fix that, and test it with: autobuild doctor --rehearse", s.p.Config.Remote, failure)
		default:
			return reaper.Find(store.Refused, fmt.Sprintf("%s refuses the branch %s: %v", s.p.Config.Remote, branch, failure))
		}
	}
	s.tips[r.Task] = r.Work
	return nil
}

// overtaken reports whether a push of the work would drop a person's commits from the remote's branch, which is at tip.
func (s *syncRound) overtaken(ctx context.Context, w *trackedPR, tip string) (bool, error) {
	r := w.record
	if tip == "" || tip == r.Work || tip == r.PR.Pushed && r.PR.Theirs == "" {
		return false, nil
	}
	if tip != r.PR.Pushed && r.Published() {
		return true, nil // even if they took commits away
	}
	if kept, err := s.p.Repo.Contains(ctx, r.Work, tip); kept || err != nil {
		return false, err
	}
	history, err := s.history(w) // a push of ours may not have been recorded
	return r.PR.Theirs != "" || !slices.ContainsFunc(history, func(h *store.Record) bool { return h.State == backlog.StateReview && h.Work == tip }), err
}

// history lists the records that hold work of this task, and not of an earlier one with its id.
func (s *syncRound) history(w *trackedPR) ([]*store.Record, error) {
	all, err := s.p.History(w.task.ID)
	return slices.DeleteFunc(all, func(h *store.Record) bool { return !h.HasWork() || !h.Of(w.task) }), err
}

// foreign reports whether the remote's branch, at tip, grew from none of the task's work.
func (s *syncRound) foreign(ctx context.Context, w *trackedPR, tip string) (bool, error) {
	if w.record.PR.Pushed != "" {
		return false, nil
	}
	history, err := s.history(w)
	for _, h := range history {
		if ours, err := s.p.Repo.Contains(ctx, tip, h.Work); ours || err != nil {
			return false, err
		}
	}
	return true, err
}

// take makes what a person pushed part of the task's work. From then on the branch is only added to.
func (s *syncRound) take(ctx context.Context, w *trackedPR) error {
	r, repo, tip, ours := w.record, s.p.Repo, s.tips[w.task.ID], w.record.Work
	work, fork := tip, cmp.Or(r.PR.Fork, s.base.Base)
	inTheWay := s.p.Config.Remote + " already has a branch " + store.Branch(r.Task)
	if foreign, err := s.foreign(ctx, w, tip); err != nil {
		return err
	} else if foreign {
		return reaper.Find(store.Refused, inTheWay+" that holds other work; rename or delete it")
	}
	var clash []string
	if !r.Published() {
		m, err := repo.Merge(ctx, ours, tip, r.PR.Pushed)
		if clash = m.Conflicts; err == nil && len(clash) == 0 {
			message := "Merge " + s.p.Config.Remote + "/" + store.Branch(r.Task) + "\n"
			work, err = repo.Author(ctx).Commit(ctx, git.Commit{Tree: m.Tree, Parents: []string{ours, tip}, Message: message})
			fork = r.Fork
		}
		if err != nil {
			return err
		}
	}
	if r.PR.Pushed == "" && work == tip {
		return reaper.Find(store.Refused, inTheWay+" that conflicts with this work in "+text.List(clash)+"; rename or delete it")
	}
	r.Keep = append(r.Keep, ours)
	r.Work, r.Fork, r.OldWork = work, fork, ours
	r.PR.Pushed, r.PR.Theirs, r.PR.Time = tip, tip, time.Now().UTC()
	if len(clash) > 0 && r.Sessions != r.PR.Sessions {
		f := reaper.Find(store.ChangesAsked, "a person pushed commits that conflict with the last session's work in "+text.List(clash), clash...)
		f.Evidence = "The worktree holds their commits. The last session's work is in commit " + ours + ": bring over what is still needed.\n\n" + r.Session.For.Evidence
		return f
	}
	return s.requeue(w, "a person pushed "+git.Short(tip)+" to its branch")
}

// prune deletes the remote's branches whose work is merged, unless a person has
// added to them. A forge closes the pull requests that target a deleted branch, so those come first.
func (s *syncRound) prune(ctx context.Context) {
	targets := map[string]bool{}
	for _, r := range s.records {
		if t := s.base.Task(r.Task); r.State != backlog.StateDone && r.Cause != store.Closed && (t == nil || t.Status != backlog.Done) {
			targets[r.PR.Base] = true
			if i, ok := s.base.Index(r.Task); ok && r.PR.Number == 0 && s.tips[r.Task] != "" { // it may be open, and not recorded
				for _, d := range s.base.Dependencies(i) {
					targets[store.Branch(s.base.Tasks[d].ID)] = true
				}
			}
		}
	}
	for task, tip := range s.tips {
		r, t, branch := s.p.Own(s.records[task]), s.base.Task(task), store.Branch(task)
		if r == nil || t == nil || r.Undo || !r.Of(t) || t.Status != backlog.Done && r.State != backlog.StateDone || tip != r.PR.Pushed || targets[branch] || s.kept[task] {
			continue
		}
		err := s.p.Covered(r.Base, []string{"packed-refs"}, func() error { return push(ctx, s.p, branch, tip, "") })
		if s.kept[task] = err != nil; err != nil && ctx.Err() == nil {
			s.events.Say(event.Warning, task, fmt.Sprintf("%s is merged at %s, but could not be deleted: %v", branch, git.Short(tip), err))
		}
		crash.Point("branch-deleted")
	}
}
