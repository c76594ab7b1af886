package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"autobuild/internal/scheduler"
)

// interrupts catches the signals that end a command.
func interrupts() chan os.Signal {
	signals := make(chan os.Signal, 4)
	for _, sig := range scheduler.Interrupts {
		underNohup := sig == syscall.SIGHUP && signal.Ignored(sig)
		if !underNohup {
			signal.Notify(signals, sig)
		}
	}
	return signals
}

// runSignals is interrupts for a command that logs as it works. A closed pipe then ends the log, not the work.
func runSignals() chan os.Signal {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return interrupts()
}

// untilSignal returns a context that the first of the signals ends. stop returns that signal's exit code, or nil.
func untilSignal(parent context.Context, signals chan os.Signal) (ctx context.Context, stop func() error) {
	ctx, cancel := context.WithCancelCause(parent)
	go func() {
		select {
		case sig := <-signals:
			cancel(exitCode(128 + sig.(syscall.Signal)))
		case <-ctx.Done():
		}
	}()
	return ctx, func() error {
		defer cancel(nil)
		signal.Stop(signals)
		return context.Cause(ctx)
	}
}

// interruptSelf stands in for Ctrl-C, which the live view reads as a key.
func interruptSelf() {
	_ = syscall.Kill(os.Getpid(), syscall.SIGINT) // a process can always signal itself
}
