package scheduler

import (
	"context"
	"syscall"

	"autobuild/backlog"
	"autobuild/internal/doctor"
)

// Interrupted is the error of a run that a signal ended before it began.
type Interrupted struct{ Signal syscall.Signal }

func (i Interrupted) Error() string { return "interrupted: " + i.Signal.String() }

// rehearse proves the environment before the run pays for a session. Any signal ends it at once.
func (l *loop) rehearse(ctx context.Context) error {
	if l.ReapOnly || l.Part || !l.mayStartTask() { // the whole has rehearsed for its parts
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	proved := make(chan error)
	go func() { proved <- doctor.Prove(ctx, l.p, l.Events) }()
	select {
	case err := <-proved:
		return err
	case sig := <-l.Signals:
		cancel()
		<-proved
		return Interrupted{sig.(syscall.Signal)}
	}
}

// mayStartTask reports whether a task is ready, or will be once work that is on its way has landed.
func (l *loop) mayStartTask() bool {
	wanted := wantedTasks(l.base, l.Only)
	has := map[backlog.State]bool{}
	for i, s := range l.p.Standings(l.base.Backlog, l.records, l.attempts.place.Live) {
		if wanted.has(i) {
			has[s.State] = true
		}
	}
	onItsWay := has[backlog.StateInProgress] || has[backlog.StateQueued] || has[backlog.StateReview]
	return l.Wait || has[backlog.StateTodo] || has[backlog.StateWaiting] && onItsWay
}
