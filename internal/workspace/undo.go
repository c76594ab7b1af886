package workspace

import (
	"autobuild/backlog"
	"autobuild/backlog/store"
)

// DoneAt is a task as a commit has it, or nil unless it is done there.
func (p *Project) DoneAt(commit, task string) (*backlog.Task, error) {
	b, err := p.Tasks.At(commit)
	if err != nil {
		return nil, err
	}
	i, found := b.Index(task)
	if !found || b.Tasks[i].Status != backlog.Done {
		return nil, nil
	}
	return b.Tasks[i], nil
}

// waitForUndos keeps a task from starting while the revert of one that it depends on is queued or in review.
func (p *Project) waitForUndos(b *backlog.Backlog, records map[string]*store.Record, all []backlog.Standing) {
	leaving := map[string]bool{}
	for _, r := range records {
		if p.Own(r) == nil || !r.Undo || p.isTurnedDown(r) {
			continue
		}
		for _, id := range r.Undoes() {
			leaving[id] = true
		}
	}
	if len(leaving) == 0 {
		return
	}
	for i := range all {
		for _, d := range b.Dependencies(i) {
			t := b.Tasks[d]
			if all[i].State == backlog.StateTodo && t.Status == backlog.Done && leaving[t.ID] {
				all[i].State, all[i].Reason = backlog.StateWaiting, "waits on "+t.ID+", which is being reverted"
			}
		}
	}
}

// isTurnedDown reports whether a person has deleted the branch on which an undo waited, with no pull request to close.
func (p *Project) isTurnedDown(r *store.Record) bool {
	if r.State != backlog.StateReview || r.PR.Pushed != "" {
		return false
	}
	tip, err := p.Repo.Resolve(r.BranchRef())
	return tip == "" && err == nil
}
