// Package status reads the state of the tasks and of the run, as every command shows it.
package status

import (
	"context"
	"errors"
	"sync"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/workspace"
)

// Overview is every task's state, as `status --json` prints it.
type Overview struct {
	Version  int                   `json:"version"`
	Base     string                `json:"base"`
	Mode     string                `json:"integration"`
	Tasks    []Row                 `json:"tasks"`
	Sessions []LiveSession         `json:"sessions"`
	Queue    []Queued              `json:"queue"`
	Counts   map[backlog.State]int `json:"counts"`
	Run      *Run                  `json:"run,omitempty"`

	CarryOn  string             `json:"-"` // the command that runs them
	Snapshot workspace.Snapshot `json:"-"` // its Tasks line up with Tasks
}

// Read reads the state of every task. With checkout, task files that are not on base yet are included, and marked.
func Read(ctx context.Context, p *workspace.Project, checkout bool) (*Overview, error) {
	records := func(ctx context.Context) (map[string]*store.Record, error) { return p.Records(ctx, nil) }
	return read(ctx, p, checkout, records)
}

// recordReader returns each task's latest record.
type recordReader func(context.Context) (map[string]*store.Record, error)

func read(ctx context.Context, p *workspace.Project, checkout bool, readRecords recordReader) (*Overview, error) {
	var (
		wg                     sync.WaitGroup
		records                map[string]*store.Record
		pending                map[string]string
		recordsErr, pendingErr error
	)
	wg.Go(func() { records, recordsErr = readRecords(ctx) })
	if checkout {
		wg.Go(func() { pending, pendingErr = p.Pending(ctx) })
	}
	snapshot, err := p.Snapshot()
	wg.Wait()
	run, runErr := p.Run(p.Config.BaseBranch)
	if err := errors.Join(err, recordsErr, pendingErr, runErr); err != nil {
		return nil, err
	}

	committed := snapshot.Backlog
	snapshot.Backlog, err = p.Overlay(committed, pending)
	if err != nil {
		return nil, err
	}
	claimed := func(task string) bool { return p.Claim(task).Held() }
	standings := p.Standings(snapshot.Backlog, records, claimed)
	if len(pending) > 0 { // an edit changes no state until a run can see it
		for i, standing := range p.Standings(committed, records, claimed) {
			if j, ok := snapshot.Index(committed.Tasks[i].ID); ok && standings[j].State != backlog.StateInvalid {
				standings[j] = standing
			}
		}
	}

	s := &Overview{
		Version:  workspace.JSONVersion,
		Base:     p.Config.BaseBranch,
		Mode:     p.Config.Integration,
		Tasks:    make([]Row, len(snapshot.Tasks)),
		Sessions: []LiveSession{},
		Counts:   map[backlog.State]int{},
		Run:      OfRun(p, run, records),
		CarryOn:  p.CarryOn(),
		Snapshot: snapshot,
	}
	for i, t := range snapshot.Tasks {
		r := recordOf(p, t, records)
		s.Tasks[i] = newRow(p, t, standings[i], r, pending[t.Path])
		s.Counts[standings[i].State]++
		if session, ok := liveSession(p, r); ok {
			s.Sessions = append(s.Sessions, session)
		}
	}
	s.Queue = readQueue(p, s)
	return s, s.noteOpened(ctx, p)
}

// recordOf is the task's record on this base, or nil. That of an earlier task with
// the same id counts only while its session lasts.
func recordOf(p *workspace.Project, t *backlog.Task, records map[string]*store.Record) *store.Record {
	r := p.Own(records[t.ID])
	if r != nil && !r.Of(t) && r.Kind != store.Started {
		return nil
	}
	return r
}

// Row finds the task that a person named.
func (s *Overview) Row(name string) (Row, error) {
	found, err := s.Snapshot.Find(name)
	if err != nil {
		return Row{}, err
	}
	return s.Tasks[found[0]], nil
}
