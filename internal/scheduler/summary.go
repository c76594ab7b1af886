package scheduler

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/integrate/queue"
	"autobuild/internal/crash"
	"autobuild/internal/status"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/session/runner"
)

// Summary is how a run ended.
type Summary struct {
	Version  int       `json:"version"`
	Run      string    `json:"run"`
	Base     string    `json:"base"`
	Mode     string    `json:"integration"`
	Started  time.Time `json:"started"`
	Ended    time.Time `json:"ended"`
	Ending   string    `json:"ending,omitempty"` // why it ended early
	Halted   bool      `json:"halted"`
	ExitCode int       `json:"exit_code"`
	Sessions int       `json:"sessions"`
	CostUSD  float64   `json:"cost_usd"`
	Estimate bool      `json:"cost_estimated,omitempty"`
	Unpriced int64     `json:"unpriced_tokens,omitempty"`
	// Landed are the ids of the tasks whose work reached base during the run.
	Landed []string `json:"landed"`
	// Unchanged are those of the tasks that it closed with nothing to change.
	Unchanged []string `json:"unchanged"`

	Tasks  []status.Row          `json:"tasks"` // all, or those that were asked for
	Counts map[backlog.State]int `json:"counts"`

	OutOfBudget bool `json:"-"` // it ended early because run_budget_usd is used up

	Flags workspace.Flags `json:"-"`
}

// ExitWorkLeft is the exit code of a run that leaves work.
const ExitWorkLeft = 3

// close ends the run, unless a signal leaves it open, and sums it up.
func (l *loop) close(ctx context.Context) (*Summary, error) {
	defer l.jobs.Wait()
	if err := l.sweep(ctx); err != nil {
		l.warn("a worktree could not be removed: " + err.Error())
	}
	l.p.BreakStaleLocks()
	l.warnOfStrayFiles(ctx)
	overview, err := status.Read(ctx, l.p, false)
	if err != nil {
		return nil, err
	}
	l.base = overview.Snapshot
	s := l.summarise(overview)
	if l.shutdown.signal == 0 && !l.ReapOnly {
		l.run.End, l.run.Ending = s.Ended, s.Ending
		crash.Point("run-closing")
		if err := errors.Join(l.saveRun(), os.RemoveAll(queue.PassesDir(l.p))); err != nil {
			return nil, err
		}
	}
	if l.shutdown.signal == 0 {
		l.pack(ctx)
	}
	if l.ReapOnly || l.Part {
		return s, nil
	}
	if err := s.write(l.p.Path(workspace.SummaryFile)); err != nil {
		l.warn("the summary could not be written: " + err.Error())
	}
	if s.Halted {
		l.notify(ctx, notifyHalt, s.Headline())
	} else if l.shutdown.signal == 0 {
		l.notify(ctx, notifyDone, s.Headline())
	}
	return s, nil
}

func (s *Summary) write(path string) error {
	data, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		return err
	}
	return workspace.WriteFile(path, append(data, '\n'))
}

// warnOfStrayFiles names the files that changed in the checkout while sessions that could reach it ran.
func (l *loop) warnOfStrayFiles(ctx context.Context) {
	if !l.attempts.any || l.p.Pool.Sandbox().On() {
		return
	}
	files, err := runner.ChangedInCheckout(ctx, l.p.Repo, l.began)
	files = slices.DeleteFunc(files, l.p.Tasks.Holds)
	switch {
	case err != nil:
		l.warn("your checkout could not be looked at: " + err.Error())
	case len(files) > 0:
		l.warn("your checkout has uncommitted changes from during the run, to " + text.List(files) +
			"; if they are not yours, a session wrote them there, and they have not landed")
	}
}

func (l *loop) summarise(overview *status.Overview) *Summary {
	s := &Summary{
		Version:     workspace.JSONVersion,
		Run:         l.run.ID,
		Base:        overview.Base,
		Mode:        overview.Mode,
		Started:     l.run.Start,
		Ended:       time.Now().UTC(),
		Ending:      l.shutdown.reason(),
		Halted:      l.shutdown.halted != "",
		OutOfBudget: l.shutdown.outOfBudget(),
		Flags:       l.p.Flags,
		Landed:      []string{},
		Unchanged:   []string{},
		Tasks:       []status.Row{},
		Counts:      map[backlog.State]int{},
	}
	if run := overview.Run; run != nil && run.ID == l.run.ID {
		s.Sessions = run.Sessions
		s.CostUSD, s.Estimate = run.CostUSD, run.Estimate
		s.Unpriced = run.Unpriced
	}
	wanted := wantedTasks(l.base, l.Only)
	for i, row := range overview.Tasks {
		if !wanted.has(i) {
			continue
		}
		s.Tasks = append(s.Tasks, row)
		s.Counts[row.State]++
		switch {
		case !landedSince(row, l.run.Start):
		case row.Grade == store.Unchanged:
			s.Unchanged = append(s.Unchanged, row.ID)
		default:
			s.Landed = append(s.Landed, row.ID)
		}
		if row.Unfinished() {
			s.ExitCode = ExitWorkLeft
		}
	}
	if l.shutdown.signal != 0 {
		s.ExitCode = 128 + int(l.shutdown.signal)
	} else if s.Halted {
		s.ExitCode = ExitWorkLeft
	}
	return s
}

func landedSince(row status.Row, since time.Time) bool {
	r := row.Record
	if row.State != backlog.StateDone || r == nil || row.ClosedByHand {
		return false
	}
	// A task that is done has a reason only if an undo of it failed.
	return r.Landed != "" && !r.Undo && r.Reason == "" && r.Time.After(since)
}

// Headline is the summary in one sentence.
func (s *Summary) Headline() string {
	line := text.Count(len(s.Landed), "task") + " landed on " + s.Base
	if n := len(s.Unchanged); n > 0 {
		line += fmt.Sprintf(", %d needed no change", n)
	}
	if n := s.Counts[backlog.StateReview]; n > 0 {
		line += fmt.Sprintf(", %d in review", n)
	}
	stuck := 0
	for state, n := range s.Counts {
		if state.Failed() {
			stuck += n
		}
	}
	if stuck > 0 {
		line += fmt.Sprintf(", %d in need of you", stuck)
	}
	if s.Sessions > 0 {
		spend := text.Spend(s.CostUSD, s.Estimate, s.Unpriced)
		took := s.Ended.Sub(s.Started).Round(time.Second)
		line += fmt.Sprintf(" (%s, %s, %s)", text.Count(s.Sessions, "session"), spend, took)
	}
	switch {
	case s.Halted:
		line += ". Halted: " + s.Ending
	case s.Ending != "":
		line += ". Ended early: " + s.Ending
	}
	return line
}
