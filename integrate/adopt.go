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
	"autobuild/integrate/forge"
	"autobuild/internal/event"
	"autobuild/internal/text"
)

// survey gives a record to each unfinished task that has work on the remote
// and no record here. Records are not cloned, and such a task has been paid for.
func (s *syncRound) survey(ctx context.Context) error {
	var all []int
	for i, t := range s.base.Tasks {
		if t.Status != backlog.Done && s.records[t.ID] == nil {
			all = append(all, i)
		}
	}
	named, _ := s.base.Find(s.only...)
	named = s.base.Needs(named...)
	untried := func(i int) bool { t := s.base.Tasks[i]; return t.Status != backlog.Done && s.records[t.ID] == nil }
	for _, i := range s.base.Needs(all...) {
		t := s.base.Tasks[i]
		tip := s.tips[t.ID]
		if last, asked := s.unpaid[t.ID]; !untried(i) || asked && last == tip {
			continue
		}
		// A pull request outlives its branch. Asking costs a request, so pass over what cannot have had one, or will not run.
		if tip == "" && (s.forge == nil || t.Status.Held() || slices.ContainsFunc(s.base.Dependencies(i), untried) || len(s.only) > 0 && !slices.Contains(named, i)) {
			continue
		}
		switch r, err := s.find(ctx, t, tip); {
		case err != nil:
			return fmt.Errorf("%s: %w", t.ID, err)
		case r == nil:
			s.unpaid[t.ID] = tip
		default:
			if err := s.save(r); errors.Is(err, store.ErrStale) {
				continue
			} else if err != nil {
				return err
			}
			s.records[t.ID] = r
			s.events.Say(event.Note, t.ID, "found its work on the remote: "+text.Line(cmp.Or(r.PR.URL, store.Branch(t.ID))))
		}
	}
	return nil
}

// find makes a record of a task's finished work on the remote, or gives nil. tip is its branch there, if it has one.
func (s *syncRound) find(ctx context.Context, t *backlog.Task, tip string) (r *store.Record, err error) {
	var pr forge.PR
	if s.forge != nil {
		if pr, err = s.forge.FindPR(ctx, store.Branch(t.ID)); err != nil && !errors.Is(err, forge.ErrNotFound) {
			return nil, err
		}
	}
	if tip == "" && pr.Number == 0 {
		return nil, nil
	}
	m := readMark(pr.Body)
	r = &store.Record{Task: t.ID, Base: s.p.Config.BaseBranch, Hash: t.Hash, Created: t.Created}
	r.Attempts, r.CostUSD = m.Attempts, m.CostUSD
	r.PR = store.PR{Number: pr.Number, URL: pr.URL, Base: pr.Base, Time: time.Now().UTC()}
	switch {
	case pr.State == forge.StateMerged && pr.Base == r.Base:
		r.Set(backlog.StateDone, "", "")
	case pr.State == forge.StateMerged:
		r.Set(backlog.StateBlocked, store.Closed, mergedElsewhere(pr, r, t))
	case pr.State == forge.StateClosed || tip == "":
		r.Set(backlog.StateBlocked, store.Closed, closedReason(t))
	default:
		r.Set(backlog.StateQueued, store.Complete, "")
	}
	deleted := tip == ""
	if deleted {
		if tip = pr.HeadSHA; !isID(tip) || !s.fetchPull(ctx, pr) {
			return r, nil // its work is out of reach, but a person decides whether to pay again
		}
	}
	shelf, err := s.p.Tasks.At(tip)
	if err != nil {
		return nil, err
	}
	i, found := shelf.Index(t.ID)
	if !found {
		return nil, nil
	}
	there := shelf.Tasks[i]
	r.Hash, r.Created = there.Hash, there.Created
	if !r.Of(t) || deleted && r.Hash != t.Hash || there.Status != backlog.Done && pr.Number == 0 {
		return nil, nil // it is for another task or another text, or is unfinished
	}
	r.Fork, err = s.forkOf(ctx, tip, m.Fork)
	if err != nil {
		return nil, err
	}
	r.Work, r.Landed, r.Onto = tip, tip, r.Fork
	r.PR.Pushed, r.PR.Theirs, r.PR.Fork = tip, tip, r.Fork
	return r, nil
}

// forkOf is what the work at tip stands on: the commit that its pull request names, if the work has that one,
// else where it parted from base.
func (s *syncRound) forkOf(ctx context.Context, tip, named string) (string, error) {
	repo := s.p.Repo
	if isID(named) && named != tip {
		commit, err := repo.Resolve(named + "^{commit}")
		if err != nil {
			return "", err
		}
		if commit == named {
			within, err := repo.Contains(ctx, tip, named)
			if within || err != nil {
				return named, err
			}
		}
	}
	return repo.MergeBase(ctx, s.base.Base, tip)
}

// fetchPull reports whether it got a pull request's head, which a forge keeps when the branch is deleted.
func (s *syncRound) fetchPull(ctx context.Context, pr forge.PR) bool {
	err := network(ctx, s.p, s.p.Config.BaseBranch, func(ctx context.Context) error {
		_, err := s.p.Repo.Run(ctx, slices.Concat(fetchArgs, []string{"--refmap=", "--", s.p.Config.Remote, fmt.Sprintf("refs/pull/%d/head", pr.Number)})...)
		return err
	})
	if err == nil {
		_, err = s.p.Repo.ReadCommit(pr.HeadSHA)
	}
	return err == nil
}
