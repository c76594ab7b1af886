package pr

import (
	"context"
	"slices"
	"strings"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/integrate"
)

// stack is how work stands to base, and to the work in review that it is built on.
type stack struct {
	target    string // the branch against which its pull request shows the least of other work
	adrift    bool   // what it stands on was rewritten, or has moved on
	behind    bool   // it lacks base's tip
	conflicts bool   // with base's tip
}

// measureStack works out w.stack, unless nothing that it depends on has moved.
func (s *syncRound) measureStack(ctx context.Context, w *trackedPR) error {
	r := w.record
	parents, err := integrate.ParentsInReview(ctx, s.p, s.base, r.Task)
	if err != nil {
		return err
	}
	var parentTips []string
	for _, parent := range parents {
		parentTips = append(parentTips, parent.Landed)
	}
	key := r.Fork + s.base.Base + strings.Join(parentTips, "")
	if key == w.stackOf {
		return nil
	}
	hasBase, err := s.p.Repo.Contains(ctx, r.Work, s.base.Base)
	if err != nil {
		return err
	}
	st := stack{target: r.Base, behind: !hasBase}
	if len(parents) == 1 && r.Fork == parents[0].Landed {
		st.target = store.Branch(parents[0].Task)
	}
	if len(parents) > 0 {
		st.adrift, err = s.adriftOfParents(ctx, r, parentTips)
	} else {
		err = s.compareWithBase(ctx, r, &st)
	}
	if err != nil {
		return err
	}
	w.stack, w.stackOf = st, key
	return nil
}

// adriftOfParents reports whether work lacks a parent's tip, or stands on a commit that neither they nor base have.
func (s *syncRound) adriftOfParents(ctx context.Context, r *store.Record, parentTips []string) (bool, error) {
	// Merges are left out, since one that joins the parents is in none of them.
	listStray := []string{"rev-list", "--no-merges", "-1", r.Fork, "--not", s.base.Base}
	stray, err := s.p.Repo.Run(ctx, slices.Concat(listStray, parentTips, []string{"--"})...)
	if stray != "" || err != nil {
		return true, err
	}
	for _, tip := range parentTips {
		if has, err := s.p.Repo.Contains(ctx, r.Work, tip); !has || err != nil {
			return true, err
		}
	}
	return false, nil
}

// compareWithBase completes the stack of work that has no parent in review.
func (s *syncRound) compareWithBase(ctx context.Context, r *store.Record, st *stack) error {
	keepsFork, err := s.p.Repo.Contains(ctx, s.base.Base, r.Fork)
	st.adrift = !keepsFork
	if err != nil || st.adrift || !st.behind {
		return err
	}
	m, err := s.p.Repo.Merge(ctx, s.base.Base, r.Work, r.Fork)
	st.conflicts = len(m.Conflicts) > 0
	return err
}

// neededUpToDate marks the tasks below a task in review whose one parent lacks something that it needs of base.
// Until they are up to date, no branch shows that task's diff alone.
func (s *syncRound) neededUpToDate(ctx context.Context, tasks []*backlog.Task) (map[string]bool, error) {
	needed := map[string]bool{}
	for _, t := range tasks {
		if r := s.record(t.ID); r == nil || r.State != backlog.StateReview {
			continue
		}
		parents, err := integrate.ParentsInReview(ctx, s.p, s.base, t.ID)
		if err != nil {
			return nil, err
		}
		if len(parents) != 1 {
			continue
		}
		enough, err := integrate.ServesAlone(s.p, s.base, t.ID, parents[0].Landed)
		if err != nil {
			return nil, err
		}
		if enough {
			continue
		}
		i, _ := s.base.Index(t.ID) // it came from there
		for _, j := range s.base.Needs(s.base.Dependencies(i)...) {
			needed[s.base.Tasks[j].ID] = true
		}
	}
	return needed, nil
}
