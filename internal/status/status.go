// Package status reads the state of the tasks and of the run, as every command shows it.
package status

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/reaper"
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

	CarryOn  string             `json:"-"` // the command that drains them
	Snapshot workspace.Snapshot `json:"-"` // its Tasks line up with Tasks
}

// Row is one task.
type Row struct {
	ID        string        `json:"id"`
	Title     string        `json:"title"`
	State     backlog.State `json:"state"`
	Reason    string        `json:"reason"`
	Priority  int           `json:"priority"`
	DependsOn []string      `json:"depends_on"`
	Attempts  int           `json:"attempts"`
	CostUSD   float64       `json:"cost_usd"`
	Branch    string        `json:"branch"`
	PRURL     string        `json:"pr_url"`

	Estimate    bool        `json:"cost_estimated,omitempty"`
	Unpriced    int64       `json:"unpriced_tokens,omitempty"` // of the sessions that reported no cost
	Cause       store.Cause `json:"cause,omitempty"`
	Uncommitted bool        `json:"uncommitted,omitempty"` // a run does not see its file as it is in the checkout
	Next        string      `json:"next,omitempty"`        // the command that would move it on

	Task   *backlog.Task `json:"-"`
	Record *store.Record `json:"-"` // nil if it was never tried on this base
}

// LiveSession is a session that is running now.
type LiveSession struct {
	Task     string    `json:"task"`
	Attempt  int       `json:"attempt"`
	Agent    string    `json:"agent"`
	PID      int       `json:"pid"` // of its runner
	Slot     int       `json:"slot"`
	Started  time.Time `json:"started"`
	Dir      string    `json:"dir"`
	Activity string    `json:"activity"`
	CostUSD  float64   `json:"cost_usd"`
	Unpriced int64     `json:"unpriced_tokens,omitempty"`
	Worker   string    `json:"worker,omitempty"` // on a fleet
}

// Doing is what the session is doing, and on which worker.
func (s LiveSession) Doing() string {
	if s.Worker == "" {
		return s.Activity
	}
	return strings.TrimSuffix("on "+s.Worker+": "+s.Activity, ": ")
}

// Run is the latest run.
type Run struct {
	ID          string    `json:"id"`
	Active      bool      `json:"active"` // a supervisor is at work
	Started     time.Time `json:"started"`
	Ended       time.Time `json:"ended,omitzero"`
	Ending      string    `json:"ending,omitempty"` // why it ended with work left
	Sessions    int       `json:"sessions"`
	CostUSD     float64   `json:"cost_usd"`
	Estimate    bool      `json:"cost_estimated,omitempty"`
	Unpriced    int64     `json:"unpriced_tokens,omitempty"`
	BudgetUSD   float64   `json:"budget_usd,omitempty"`
	PausedUntil time.Time `json:"paused_until,omitzero"`
	PauseReason string    `json:"pause_reason,omitempty"`
	Until       time.Time `json:"until,omitzero"` // nothing starts after it
	Only        []string  `json:"only,omitempty"` // the tasks that it was asked for, if not all
	Parallel    int       `json:"max_parallel,omitempty"`
}

// Read reads the state of every task. With checkout, task files that are not on base yet are included, and marked.
func Read(ctx context.Context, p *workspace.Project, checkout bool) (*Overview, error) {
	return read(ctx, p, checkout, func() (map[string]*store.Record, error) { return p.Records(ctx, nil) })
}

// Follow returns a function that reads the status of the committed tasks again and again.
// While no record is written, a call starts no process. It is for one goroutine.
func Follow(ctx context.Context, p *workspace.Project) func() (*Overview, error) {
	const (
		coarse  = 2 * time.Second  // the most by which a file's time may lag
		refresh = 30 * time.Second // for a file system whose clock is not ours
	)
	var (
		known  map[string]*store.Record
		readAt time.Time
	)
	written := func(name string) bool {
		info, err := os.Stat(p.Repo.Path(name))
		return err == nil && info.ModTime().After(readAt.Add(-coarse))
	}
	records := func() (map[string]*store.Record, error) {
		if time.Since(readAt) > refresh || slices.ContainsFunc([]string{"refs/autobuild/tasks", "packed-refs", "reftable"}, written) {
			now := time.Now()
			fresh, err := p.Records(ctx, known)
			if err != nil {
				return nil, err
			}
			known, readAt = fresh, now
		}
		return known, nil
	}
	return func() (*Overview, error) { return read(ctx, p, false, records) }
}

func read(ctx context.Context, p *workspace.Project, checkout bool, readRecords func() (map[string]*store.Record, error)) (*Overview, error) {
	var (
		wg                     sync.WaitGroup
		records                map[string]*store.Record
		pending                map[string]string
		recordsErr, pendingErr error
	)
	wg.Go(func() { records, recordsErr = readRecords() })
	if checkout {
		wg.Go(func() { pending, pendingErr = p.Pending(ctx) })
	}
	snapshot, err := p.Snapshot()
	wg.Wait()
	run, runErr := p.Run(p.Config.BaseBranch)
	if err := errors.Join(err, recordsErr, pendingErr, runErr); err != nil {
		return nil, err
	}
	committed := snapshot
	if snapshot.Backlog, err = p.Overlay(snapshot.Backlog, pending); err != nil {
		return nil, err
	}
	s := &Overview{
		Version: workspace.JSONVersion, Base: p.Config.BaseBranch, Mode: p.Config.Integration, Snapshot: snapshot, CarryOn: p.CarryOn(),
		Tasks: make([]Row, len(snapshot.Tasks)), Sessions: []LiveSession{}, Counts: map[backlog.State]int{},
	}
	live := func(task string) bool { return p.Claim(task).Held() }
	standings := p.Standings(snapshot.Backlog, records, live)
	if len(pending) > 0 { // an edit changes no state until a run can see it
		for i, standing := range p.Standings(committed.Backlog, records, live) {
			if j, ok := snapshot.Index(committed.Tasks[i].ID); ok && standings[j].State != backlog.StateInvalid {
				standings[j] = standing
			}
		}
	}
	for i, t := range snapshot.Tasks {
		r := p.Own(records[t.ID])
		if r != nil && !r.Of(t) && r.Kind != store.Started {
			r = nil
		}
		s.Tasks[i] = newRow(p, t, standings[i], r, pending[t.Path])
		s.Counts[standings[i].State]++
		if r != nil && r.Kind == store.Started && (live(t.ID) || r.OnFleet()) {
			news := p.Claim(t.ID).Holder()
			s.Sessions = append(s.Sessions, LiveSession{
				t.ID, r.Attempts, r.Session.Agent, r.Session.Runner.PID, r.Session.Slot, r.Session.Start, r.Session.Dir, news.Activity, news.CostUSD, Unpriced(news.CostUSD, news.Tokens),
				news.Worker,
			})
		}
	}
	s.Run = OfRun(p, run, records)
	s.Queue = readQueue(p, s)
	return s, nil
}

// OfRun describes a run, or is nil for none.
func OfRun(p *workspace.Project, run *store.Run, records map[string]*store.Record) *Run {
	if run.ID == "" {
		return nil
	}
	spend := run.Spend(records)
	s := &Run{
		ID: run.ID, Active: p.Supervisor(run.Base).Held(), Started: run.Start, Ended: run.End, Ending: run.Ending,
		Sessions: spend.Sessions, CostUSD: spend.CostUSD, Estimate: spend.Estimate, Unpriced: spend.Unpriced,
		BudgetUSD: run.BudgetUSD, Until: run.Until, Only: run.Only, Parallel: run.Parallel,
	}
	if run.Open() && time.Now().Before(run.PausedUntil) {
		s.PausedUntil, s.PauseReason = run.PausedUntil, run.PauseReason
	}
	return s
}

// Unpriced is a session's tokens if it reported no cost, else 0.
func Unpriced(costUSD float64, tokens int64) int64 {
	if costUSD > 0 {
		return 0
	}
	return tokens
}

var noIDs = []string{}

func newRow(p *workspace.Project, t *backlog.Task, standing backlog.Standing, r *store.Record, pending string) Row {
	row := Row{ID: t.ID, Title: t.Title, State: standing.State, Reason: standing.Reason, Priority: t.Priority, DependsOn: t.DependsOn, Task: t, Record: r}
	if row.DependsOn == nil {
		row.DependsOn = noIDs
	}
	if r != nil {
		row.Attempts, row.CostUSD, row.Estimate, row.PRURL = r.Attempts, r.CostUSD, r.Estimate, r.PR.URL
		row.Unpriced = r.Unpriced
		if r.State == row.State && r.State != backlog.StateDone && r.Cause != store.Complete {
			row.Cause = r.Cause
		}
		if r.State != backlog.StateDone && (r.HasWork() || r.Kind == store.Started) {
			row.Branch = r.Branch()
		}
		if row.State == backlog.StateDone && (r.Undo || r.State == backlog.StateDone) {
			row.Reason = r.Reason
		}
	}
	row.Next = nextCommand(p, row)
	if pending != "" {
		row.Uncommitted = true
		if row.Reason != "" {
			pending += "; " + row.Reason
		}
		row.Reason = pending
	}
	return row
}

// nextCommand is what a person would type to move a task on.
func nextCommand(p *workspace.Project, row Row) string {
	id := text.Quote(row.ID)
	switch row.State {
	case backlog.StateTodo, backlog.StateWaiting, backlog.StateDone:
		return ""
	case backlog.StateInvalid:
		return "autobuild lint"
	}
	remedy := reaper.PolicyFor(row.Cause).Remedy
	stoppedByPerson := row.State == backlog.StateHeld && !row.Task.Status.Held()
	switch {
	case remedy == reaper.Answer:
		return "autobuild answer " + id + ` "your answer"`
	case row.Cause == store.Refused && p.Config.Push: // a session can take out what the remote refuses
		return "autobuild retry " + id
	case remedy == reaper.Approve && row.State.Failed():
		return "autobuild approve " + id
	case row.State.Failed(), stoppedByPerson:
		return "autobuild retry " + id
	case row.State == backlog.StateReview && p.Config.Integration == config.ModeBranch:
		return "git merge " + text.Quote(row.Branch)
	case row.State == backlog.StateQueued, row.State == backlog.StateReview && !row.Record.Published():
		return p.CarryOn()
	}
	return ""
}

// Row finds the task that a person named.
func (s *Overview) Row(name string) (Row, error) {
	found, err := s.Snapshot.Find(name)
	if err != nil {
		return Row{}, err
	}
	return s.Tasks[found[0]], nil
}

// NeedsPerson reports whether the task has gone wrong, or its finished work is held up, until a person acts.
func (r Row) NeedsPerson() bool {
	heldUp := reaper.PolicyFor(r.Cause).HoldsUp
	return r.State.Failed() || r.State == backlog.StateQueued && heldUp
}

// Unfinished reports whether a run that ends with the task like this has left work.
func (r Row) Unfinished() bool {
	switch r.State {
	case backlog.StateDone, backlog.StateHeld, backlog.StateWaiting: // what a task waits on speaks for it
		return r.Record != nil && r.Record.Undo && r.Record.State == backlog.StateQueued
	case backlog.StateReview:
		return r.Next == workspace.RunAgain
	}
	return true
}
