package scheduler

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"autobuild/backlog/store"
	"autobuild/internal/budget"
	"autobuild/internal/event"
	"autobuild/internal/text"
)

// shutdown is why a run starts nothing more, if it does not.
type shutdown struct {
	halted   string // a fault that a person must fix
	limit    error  // the limit that keeps ready tasks from starting; each decision works it out anew
	signal   syscall.Signal
	stopping bool // running sessions are being stopped too

	stopBackground context.CancelFunc // ends the queue, the gates and the polling
}

// begun reports whether the run has halted, or has been interrupted.
func (s *shutdown) begun() bool { return s.halted != "" || s.signal != 0 }

// interrupt acts on a signal. The run stays open, whichever it is.
func (s *shutdown) interrupt(sig os.Signal, events event.Sink) {
	gentle := sig == syscall.SIGINT && s.signal == 0
	s.signal = sig.(syscall.Signal)
	switch {
	case gentle:
		events.Say(event.Note, "",
			"starting nothing more, and finishing what is running; press Ctrl-C again to stop that too")
	case sig == syscall.SIGHUP: // the next run adopts the sessions
		s.stopBackground()
	case !s.stopping:
		s.stopping = true
		s.stopBackground()
		events.Say(event.Note, "", "stopping the sessions and saving their work")
	}
}

// reason is why the run ends with work that it could have started, or "".
func (s *shutdown) reason() string {
	switch {
	case s.signal != 0:
		return "interrupted"
	case s.halted != "":
		return s.halted
	case s.limit != nil:
		return s.limit.Error()
	}
	return ""
}

// outOfBudget reports whether that reason is run_budget_usd.
func (s *shutdown) outOfBudget() bool {
	_, exhausted := errors.AsType[*budget.Exhausted](s.limit)
	return exhausted && !s.begun()
}

// halt starts nothing more. What is running still finishes, and lands if it can.
func (l *loop) halt(reason string) {
	if l.shutdown.halted == "" {
		l.shutdown.halted = reason
		l.Events.Say(event.Halted, "", reason)
	}
}

func (l *loop) haltOnRedBase() {
	l.halt(l.p.Config.BaseBranch + " fails the checks by itself, and no task could fix that; " +
		"fix it and run again: the finished work is kept" + l.p.Pool.LocalPortAdvice())
}

func (l *loop) haltOnRefusals(refused []*store.Record) {
	var tasks []string
	for _, r := range refused {
		tasks = append(tasks, r.Task)
	}
	l.halt(fmt.Sprintf("cannot push %s with %s: %s; the finished work is kept",
		l.p.Config.BaseBranch, text.List(tasks), refused[0].Reason))
}

// overtime names the time limit that has passed by then, or is nil.
func (l *loop) overtime(then time.Time) error {
	seconds := l.p.Config.RunBudgetSeconds
	if seconds > 0 && then.Sub(l.run.Start) >= time.Duration(seconds)*time.Second {
		return fmt.Errorf("the run_budget_seconds of %d leave no time for more", seconds)
	}
	if until := l.run.Until; !until.IsZero() && !then.Before(until) {
		return fmt.Errorf("nothing starts after %s (--until)", until.Local().Format("15:04"))
	}
	return nil
}
