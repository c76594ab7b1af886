package main_test

import (
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestFirstInterruptLetsSessionsFinish(t *testing.T) {
	t.Parallel()
	n := newNight(t, "max_parallel: 1")
	n.task("a", "mark there; await go")
	n.task("b", "")
	n.begin()
	run := n.Start("run")
	n.await("there")
	run.Signal(syscall.SIGINT)
	n.awaitOutput(run, "starting nothing more")
	n.Mark("go")
	run.Exits(130)
	n.Expect("a=done", "b=todo")
	n.started("a")
	n.contains(n.finish(), "resuming run")
}

func TestInterruptDuringPreflightStartsNothing(t *testing.T) {
	t.Parallel()
	n := newNight(t, "claude_cmd: slow-claude")
	n.Script("slow-claude", `#!/bin/sh
: >"$WORLD/there"; `+untilGo+`
exec claude "$@"
`)
	n.task("a", "")
	n.begin()
	run := n.Start("run")
	n.await("there")
	run.Signal(syscall.SIGINT)
	n.Mark("go")
	run.Exits(130)
	n.started("")
}

func TestStoppingSavesTheWork(t *testing.T) {
	t.Parallel()
	for name, signals := range map[string][]syscall.Signal{
		"second Ctrl-C": {syscall.SIGINT, syscall.SIGINT},
		"SIGTERM":       {syscall.SIGTERM},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := newNight(t, "kill_grace_seconds: 1")
			n.task("a", `[ $N != 1 ] || { trap '' INT TERM; mark there; sleep 600; }`)
			n.begin()
			run := n.Start("run")
			n.await("there")
			for i, sig := range signals {
				run.Signal(sig)
				if i+1 < len(signals) {
					n.awaitOutput(run, "press Ctrl-C again")
				}
			}
			run.Exits(128 + int(signals[0]))
			if n.running("sleep 600") {
				t.Error("the session outlived the run")
			}
			n.contains(n.Git("show", "autobuild/a:work/a.1"), "a session 1")
			n.Expect("a=todo")
			n.finish()
			n.oneAttempt("a")
		})
	}
}

// suspend stops everything for a while, as a laptop's lid does.
func (n *night) suspend(d time.Duration) {
	n.signalAll(syscall.SIGSTOP)
	time.Sleep(d)
	n.signalAll(syscall.SIGCONT)
}

func TestTimeSuspendedCountsForNothing(t *testing.T) {
	t.Parallel()
	n := newNight(t, "task_timeout_seconds: 12", "stall_timeout_seconds: 12", "check_timeout_seconds: 12")
	n.Write("../on-check", `: >"$WORLD/checking"; while [ ! -e "$WORLD/go" ]; do sleep 0.05; done; sleep 1.2`)
	n.task("checked", "")
	n.task("working", "mark there; await go; sleep 1.2")
	n.begin()
	run := n.Start("run")
	n.await("there", "checking")
	n.suspend(13 * time.Second)
	n.Mark("go")
	if out := run.Exits(0); strings.Contains(out, "timed out") {
		t.Error(out)
	}
	n.started("checked working")
}

func TestPauseThatEndsWhileSuspended(t *testing.T) {
	t.Parallel()
	n := newNight(t)
	n.task("a", `[ $N != 1 ] || { `+usageLimit(3)+`; }`)
	n.begin()
	run := n.Start("run")
	n.awaitOutput(run, "no attempt is used")
	n.suspend(7 * time.Second)
	run.Exits(0)
	n.kept()
}
