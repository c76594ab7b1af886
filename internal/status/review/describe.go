package review

import (
	"context"
	"slices"
	"strings"
	"sync"

	"autobuild/backlog"
	"autobuild/internal/git"
	"autobuild/internal/status"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/reaper/reasons"
)

// Describe makes an item of each of some of an overview's tasks, with a fixed number of git processes.
func Describe(ctx context.Context, p *workspace.Project, s *status.Overview, rows []status.Row) ([]*Item, error) {
	marks, err := p.Marks(s.Base)
	if err != nil {
		return nil, err
	}
	items, err := readWhatCan(ctx, p, rows)
	if err != nil {
		return nil, err
	}
	if err := readBodies(p, s.Snapshot.Base, items); err != nil {
		return nil, err
	}
	var wg sync.WaitGroup
	for _, it := range items {
		it.Stage, it.Unblocks = stageOf(it.Row), waitingOn(s, it.ID)
		wg.Go(func() {
			it.Reasons = reasons.Find(it.work(p))
			it.Shown, it.NotShown = it.whatWasShown()
			it.NotShown = slices.Insert(it.NotShown, 0, it.MissingDiffs()...)
			it.putSuspectsFirst()
			it.mark = it.newMark()
			it.Read = it.isCoveredBy(marks.ByTask[it.ID])
		})
	}
	wg.Wait()
	return items, nil
}

// waitingOn lists the tasks that cannot start until this one is done.
func waitingOn(s *status.Overview, task string) []string {
	ids := []string{}
	i, _ := s.Snapshot.Index(task)
	if s.Tasks[i].Task.Status == backlog.Done { // nothing waits for an amendment
		return ids
	}
	for _, dependent := range s.Snapshot.BuiltOn(i) {
		if row := s.Tasks[dependent]; row.State == backlog.StateWaiting {
			ids = append(ids, row.ID)
		}
	}
	return ids
}

func readBodies(p *workspace.Project, base string, items []*Item) error {
	blobs := make([]string, len(items))
	for i, it := range items {
		file, err := p.Repo.Lookup(base, it.Path)
		if err != nil {
			return err
		}
		blobs[i] = file.ID
	}
	return p.Repo.ReadAll(blobs, backlog.MaxTaskBytes, func(i int, file git.Object) {
		items[i].Body = strings.TrimSpace(text.Plain(text.Redact(backlog.Body(file.Data))))
	})
}

func (it *Item) work(p *workspace.Project) reasons.Work {
	w := reasons.Work{Task: it.Task, Body: it.Body, Record: it.Record, Receipt: it.Receipt, Config: p.Config}
	for _, part := range it.Parts {
		w.Files = append(w.Files, part.Files...)
	}
	w.Conflicted = slices.ContainsFunc(it.Sessions, func(a status.Attempt) bool { return a.Merging })
	return w
}

// putSuspectsFirst sorts each part's files by the first reason that points at them.
func (it *Item) putSuspectsFirst() {
	urgency := map[string]int{}
	for i, reason := range it.Reasons {
		for _, name := range reason.Files {
			urgency[name] = max(urgency[name], len(it.Reasons)-i)
		}
	}
	for _, part := range it.Parts {
		slices.SortStableFunc(part.Files, func(a, b git.FilePatch) int { return urgency[b.Path] - urgency[a.Path] })
	}
}
