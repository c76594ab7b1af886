package pr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/integrate"
	"autobuild/integrate/forge"
	"autobuild/internal/event"
	"autobuild/internal/status"
	"autobuild/internal/text"
)

// adoptRemoteWork gives a record to each unfinished task that has work on the remote
// and no record here. Records are not cloned, and such a task has been paid for.
func (s *syncRound) adoptRemoteWork(ctx context.Context) error {
	var untried []int
	for i, t := range s.base.Tasks {
		if s.isUntried(t) || s.mayHaveAmendment(t) {
			untried = append(untried, i)
		}
	}
	named, _ := s.base.Find(s.only...) // one that has been deleted since is not wanted
	named = s.base.Needs(named...)
	for _, i := range s.base.Needs(untried...) { // parents first
		t := s.base.Tasks[i]
		isInRun := len(s.only) == 0 || slices.Contains(named, i)
		if !s.isWorthAsking(t, isInRun) {
			continue
		}
		if err := s.adopt(ctx, t); err != nil {
			return err
		}
	}
	return nil
}

func (s *syncRound) isUntried(t *backlog.Task) bool {
	return t.Status != backlog.Done && s.records[t.ID] == nil
}

// mayHaveAmendment reports whether a done task has a branch on the remote of which no record tells.
func (s *syncRound) mayHaveAmendment(t *backlog.Task) bool {
	return t.Status == backlog.Done && s.records[t.ID] == nil && s.tips[t.ID] != ""
}

// isWorthAsking reports whether the remote may have work for a task that we do not know of.
func (s *syncRound) isWorthAsking(t *backlog.Task, isInRun bool) bool {
	tip := s.tips[t.ID]
	askedAt, asked := s.noWorkAt[t.ID]
	isUnknown := s.isUntried(t) || s.mayHaveAmendment(t)
	if !isUnknown || asked && askedAt == tip {
		return false
	}
	if tip != "" {
		return true
	}
	// A pull request outlives its branch. But asking costs a request.
	mayHaveHadOne := s.forge != nil && !slices.ContainsFunc(s.dependencies(t.ID), s.isUntried)
	willRun := isInRun && !t.Status.Held()
	return mayHaveHadOne && willRun
}

// adopt records a task's finished work on the remote, if it has any.
func (s *syncRound) adopt(ctx context.Context, t *backlog.Task) error {
	find := s.recordFromRemote
	if t.Status == backlog.Done {
		find = s.amendmentFromRemote
	}
	r, err := find(ctx, t)
	if err != nil {
		return fmt.Errorf("%s: %w", t.ID, err)
	}
	if r == nil {
		s.noWorkAt[t.ID] = s.tips[t.ID]
		return nil
	}
	err = s.save(r)
	if errors.Is(err, store.ErrStale) { // it has got a record meanwhile
		return nil
	}
	if err != nil {
		return err
	}
	s.records[t.ID] = r
	where := cmp.Or(r.PR.URL, store.Branch(t.ID))
	s.Events.Say(event.Note, t.ID, "found its work on the remote: "+text.Line(where))
	return nil
}

// recordFromRemote makes a record of a task's finished work on the remote, or gives nil.
func (s *syncRound) recordFromRemote(ctx context.Context, t *backlog.Task) (*store.Record, error) {
	tip := s.tips[t.ID]
	hasBranch := tip != ""
	pr, err := Find(ctx, s.forge, store.Branch(t.ID))
	if err != nil || !hasBranch && pr.Number == 0 {
		return nil, err
	}
	r := s.recordOfPR(t, pr, hasBranch)
	if !hasBranch {
		if !s.fetchHead(ctx, pr) {
			return r, nil // its work is out of reach, but a person decides whether to pay again
		}
		tip = pr.HeadSHA
	}
	tasksThere, err := s.p.Tasks.At(tip)
	if err != nil {
		return nil, err
	}
	i, found := tasksThere.Index(t.ID)
	if !found {
		return nil, nil
	}
	there := tasksThere.Tasks[i]
	r.Hash, r.Created = there.Hash, there.Created
	isForOldText := !hasBranch && r.Hash != t.Hash
	isUnfinished := there.Status != backlog.Done && pr.Number == 0
	if !r.Of(t) || isForOldText || isUnfinished {
		return nil, nil
	}
	r.Fork, err = s.forkOf(ctx, tip, readMark(pr.Body).Fork)
	if err != nil {
		return nil, err
	}
	r.Work = tip
	r.Landed, r.Onto = tip, r.Fork
	r.PR.Pushed, r.PR.Theirs, r.PR.Fork = tip, tip, r.Fork
	changes, err := s.p.Changes(r.Fork, tip)
	r.NoChange = len(changes) == 0 // so it needs a second look here, and no session
	return r, err
}

// amendmentFromRemote makes a record of the amendment that waits on a done task's branch, or gives nil.
func (s *syncRound) amendmentFromRemote(ctx context.Context, t *backlog.Task) (*store.Record, error) {
	file, err := s.p.Repo.ReadFile(s.tips[t.ID], t.Path)
	amendment := backlog.Parse(t.Path, file).Amended
	isNewer := amendment > t.Amended // they are named by their times
	if err != nil || !isNewer || !t.Awaits(amendment) {
		return nil, err
	}
	landed, err := status.DeliveryInHistory(ctx, s.p, t.ID)
	if err != nil || landed.Landed == "" {
		return nil, err
	}
	r, err := s.recordFromRemote(ctx, t)
	if r == nil || r.State != backlog.StateQueued { // a person has turned it down
		return nil, err
	}
	r.Reopened = amendment
	latest := store.Landing{Onto: landed.Onto, Landed: landed.Landed, Receipt: landed.Receipt}
	r.Earlier = slices.Concat(landed.Earlier, []store.Landing{latest})
	return r, err
}

// recordOfPR is as much of a record as a pull request tells. pr is zero if there is only a branch.
func (s *syncRound) recordOfPR(t *backlog.Task, pr forge.PR, hasBranch bool) *store.Record {
	m := readMark(pr.Body)
	r := &store.Record{Task: t.ID, Base: s.p.Config.BaseBranch, Hash: t.Hash, Created: t.Created}
	r.Attempts, r.CostUSD = m.Attempts, m.CostUSD
	r.PR = store.PR{Number: pr.Number, URL: pr.URL, Base: pr.Base, Time: time.Now().UTC(), Reasons: m.Reasons}
	switch {
	case pr.State == forge.StateMerged && pr.Base == r.Base:
		r.Set(backlog.StateDone, "", "")
	case pr.State == forge.StateMerged:
		r.Set(backlog.StateBlocked, store.Closed, mergedElsewhere(pr, r, t))
	case pr.State == forge.StateClosed || !hasBranch:
		r.Set(backlog.StateBlocked, store.Closed, closedReason(r))
	default:
		r.Set(backlog.StateQueued, store.Complete, "")
	}
	return r
}

// forkOf is what the work at tip stands on: the commit that its pull request names, if the work has that one,
// else where it parted from base.
func (s *syncRound) forkOf(ctx context.Context, tip, named string) (string, error) {
	repo := s.p.Repo
	if isCommitID(named) && named != tip {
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

// fetchHead reports whether it got a pull request's head, which a forge keeps when the branch is deleted.
func (s *syncRound) fetchHead(ctx context.Context, pr forge.PR) bool {
	if !isCommitID(pr.HeadSHA) {
		return false
	}
	if integrate.FetchObjects(ctx, s.p, fmt.Sprintf("refs/pull/%d/head", pr.Number)) != nil {
		return false
	}
	_, err := s.p.Repo.ReadCommit(pr.HeadSHA)
	return err == nil
}
