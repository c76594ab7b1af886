package scheduler

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"

	"autobuild/backlog"
	"autobuild/integrate"
	"autobuild/internal/crash"
	"autobuild/internal/event"
	"autobuild/internal/proc"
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
	// Landed are the ids of the tasks that became done during the run.
	Landed []string              `json:"landed"`
	Tasks  []status.Row          `json:"tasks"` // all, or those that were asked for
	Counts map[backlog.State]int `json:"counts"`
}

// ExitWorkLeft is the exit code of a run that leaves work.
const ExitWorkLeft = 3

// close ends the run, unless a signal leaves it open, and sums it up.
func (l *loop) close(ctx context.Context) (*Summary, error) {
	defer l.jobs.Wait()
	if err := l.sweep(ctx, true); err != nil {
		l.Events.Say(event.Warning, "", "a worktree could not be removed: "+err.Error())
	}
	l.p.BreakStaleLocks()
	l.warnOfStrayFiles(ctx)
	overview, err := status.Read(ctx, l.p, false)
	if err != nil {
		return nil, err
	}
	l.base = overview.Snapshot
	s := l.summarise(overview)
	if l.signal == 0 && !l.ReapOnly {
		l.run.End, l.run.Ending = s.Ended, s.Ending
		crash.Point("run-closing")
		if err := errors.Join(l.saveRun(), os.RemoveAll(integrate.PassesDir(l.p))); err != nil {
			return nil, err
		}
	}
	if l.signal == 0 {
		l.pack(ctx)
	}
	if l.ReapOnly || l.Part {
		return s, nil
	}
	data, err := json.MarshalIndent(s, "", "  ")
	if err := errors.Join(err, workspace.WriteFile(l.p.Path(workspace.SummaryFile), append(data, '\n'))); err != nil {
		l.Events.Say(event.Warning, "", "the summary could not be written: "+err.Error())
	}
	if s.Halted {
		l.notify(ctx, notifyHalt, s.Headline())
	} else if l.signal == 0 {
		l.notify(ctx, notifyDone, s.Headline())
	}
	return s, nil
}

// warnOfStrayFiles names the files that changed in the checkout while sessions that could reach it ran.
func (l *loop) warnOfStrayFiles(ctx context.Context) {
	if !l.startedSessions || l.p.Pool.Sandbox().On() {
		return
	}
	files, err := runner.ChangedInCheckout(ctx, l.p.Repo, l.began)
	files = slices.DeleteFunc(files, l.p.Tasks.Holds)
	switch {
	case err != nil:
		l.Events.Say(event.Warning, "", "your checkout could not be looked at: "+err.Error())
	case len(files) > 0:
		l.Events.Say(event.Warning, "", "your checkout has uncommitted changes from during the run, to "+text.List(files)+
			"; if they are not yours, a session wrote them there, and they have not landed")
	}
}

func (l *loop) summarise(overview *status.Overview) *Summary {
	s := &Summary{
		Version: workspace.JSONVersion, Run: l.run.ID, Base: overview.Base, Mode: overview.Mode, Started: l.run.Start, Ended: time.Now().UTC(),
		Ending: l.ending(), Halted: l.halt != "", Landed: []string{}, Tasks: []status.Row{}, Counts: map[backlog.State]int{},
	}
	if run := overview.Run; run != nil && run.ID == l.run.ID {
		s.Sessions, s.CostUSD, s.Estimate, s.Unpriced = run.Sessions, run.CostUSD, run.Estimate, run.Unpriced
	}
	wanted := l.wanted()
	for i, row := range overview.Tasks {
		if wanted != nil && !wanted[i] {
			continue
		}
		s.Tasks = append(s.Tasks, row)
		s.Counts[row.State]++
		if r := row.Record; row.State == backlog.StateDone && r != nil && r.Landed != "" && r.Reason == "" && r.Time.After(l.run.Start) {
			s.Landed = append(s.Landed, row.ID)
		}
		if row.Unfinished() {
			s.ExitCode = ExitWorkLeft
		}
	}
	if l.signal != 0 {
		s.ExitCode = 128 + int(l.signal)
	} else if s.Halted {
		s.ExitCode = ExitWorkLeft
	}
	return s
}

// Headline is the summary in one sentence.
func (s *Summary) Headline() string {
	line := text.Count(len(s.Landed), "task") + " landed on " + s.Base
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
		line += fmt.Sprintf(" (%s, %s, %s)", text.Count(s.Sessions, "session"), text.Spend(s.CostUSD, s.Estimate, s.Unpriced), s.Ended.Sub(s.Started).Round(time.Second))
	}
	if s.Ending != "" {
		line += ". " + map[bool]string{true: "Halted", false: "Ended early"}[s.Halted] + ": " + s.Ending
	}
	return line
}

// The values of AUTOBUILD_EVENT.
const (
	notifyDone  = "done"
	notifyHalt  = "halt"
	notifyHuman = "needs_human"
)

// notify runs notify_command in the background.
func (l *loop) notify(ctx context.Context, kind, message string) {
	if l.p.Config.NotifyCommand != "" {
		l.jobs.Go(func() { Notify(ctx, l.p, l.Events, kind, message) })
	}
}

// Notify runs notify_command, if there is one. The message reaches it only through the environment.
func Notify(ctx context.Context, p *workspace.Project, events event.Sink, kind, message string) {
	const timeout = 30 * time.Second
	if p.Config.NotifyCommand == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
	defer cancel()
	env := append(os.Environ(), "AUTOBUILD_EVENT="+kind, "AUTOBUILD_MESSAGE="+text.Head(text.Plain(message), 4<<10), p.Owner.Env())
	if err := proc.Run(ctx, proc.Cmd{Argv: []string{"sh", "-c", p.Config.NotifyCommand}, Dir: p.Repo.Dir, Env: env}); err != nil {
		events.Say(event.Warning, "", "notify_command failed: "+text.Redact(err.Error()))
	}
}

// Interrupts are the signals that Options.Signals should carry.
var Interrupts = []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP}
