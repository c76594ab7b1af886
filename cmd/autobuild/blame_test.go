package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"autobuild/internal/testkit/world"
)

func awaitOutput(w *world.World, run *world.Command, want string) {
	w.Await(want, func() bool { return strings.Contains(run.Output(), want) })
}

func wantStarts(t *testing.T, w *world.World, n int) {
	t.Helper()
	if len(w.Starts()) != n {
		t.Errorf("sessions were started for %v, and not %d in all", w.Starts(), n)
	}
}

const needsDatabase = `checks: ["[ ! -e $WORLD/down ] || { echo connection refused; exit 1; }"]`

func TestAnOutageIsWaitedOutAndBlamesNoOne(t *testing.T) {
	t.Parallel()
	for mode, delivered := range map[string]string{"auto-merge": "done", "branch": "review"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			w := world.New(t)
			w.Config(needsDatabase, "integration: "+mode, "max_parallel: 2")
			w.Task("a", "write a.txt")
			w.Task("b", "await down; write b.txt")
			w.Commit()
			run := w.Start("run")
			w.Await("a to be delivered", func() bool { return w.Mismatch("a="+delivered) == "" })
			w.Mark("down")
			awaitOutput(w, run, "no task is blamed")
			w.Task("c", "write c.txt")
			w.Commit()
			w.Await("another try", func() bool { return w.Mismatch("b=queued", "c=todo") == "" })
			wantStarts(t, w, 2)

			w.Must(os.Remove(w.Root + "/down"))
			if out := run.Exits(0); strings.Contains(out, "flaky") || !strings.Contains(out, "connection refused") {
				t.Errorf("the outage is not told as one:\n%s", out)
			}
			w.Expect("b="+delivered, "c="+delivered)
			wantStarts(t, w, 3)
		})
	}
}

func TestAnOutageHaltsARunThatCannotWait(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.Config(needsDatabase)
	w.Task("a", "write a.txt")
	w.Task("b", "write b.txt")
	w.Commit()
	w.Run(0, "run", "a")
	w.Mark("down")
	run := w.Start("run")
	awaitOutput(w, run, "no task is blamed")
	w.Run(0, "stop")
	run.Exits(143)
	if out := w.Run(3, "reap"); !strings.Contains(out, "base-checks.log") {
		t.Errorf("the halt does not name the log:\n%s", out)
	}
	w.Expect("b=queued")

	w.Must(os.Remove(w.Root + "/down"))
	w.Run(0, "run")
	wantStarts(t, w, 2)
}

func TestWorkThatFixesAnOutageLands(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.Config(`checks: ["test ! -e $WORLD/upgraded || test -e adapted"]`)
	w.Task("a", "write a.txt")
	w.Task("b", "mark upgraded; write b.txt", "depends_on: a")
	w.Task("fix", "await go; write adapted", "depends_on: a")
	w.Commit()
	run := w.Start("run")
	awaitOutput(w, run, "no task is blamed")
	w.Mark("go")
	run.Exits(0)
	wantStarts(t, w, 3)
}

func TestAnOutageOfACheckThatTasksShareBlamesNoOne(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	const own = `checks: "test ! -e $WORLD/down"`
	w.Task("a", "write a.txt", own)
	w.Task("b", "mark down; write b.txt", own, "depends_on: a")
	w.Commit()
	run := w.Start("run")
	awaitOutput(w, run, "no task is blamed")
	w.Must(os.Remove(w.Root + "/down"))
	run.Exits(0)
	wantStarts(t, w, 2)
}

func TestACheckThatClashesWithASessionWaitsForIt(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.Config(`checks: ["test ! -e $WORLD/port"]`)
	w.Task("a", "await port; write a.txt")
	w.Task("b", `mark port; await go; rm "$WORLD/port"; write b.txt`)
	w.Commit()
	run := w.Start("run")
	awaitOutput(w, run, "while sessions were running")
	w.Mark("go")
	if out := run.Exits(0); strings.Contains(out, "alone") {
		t.Errorf("a check beside a session is said to be alone:\n%s", out)
	}
	wantStarts(t, w, 2)
}

func TestACheckThatHasProvedFlakyGetsMoreTries(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	// It fails twice on a's work and, in a later run, four times on b's.
	w.Write("flaky.sh", `last=$(ls *.txt | tail -1)
echo >>"$WORLD/tries-$last"
[ $(wc -l <"$WORLD/tries-$last") -gt $(cat $last) ]`)
	w.Write("0.txt", "0")
	w.Config("checks: [sh flaky.sh]", "max_repairs: 0")
	w.Task("a", "write a.txt 2")
	w.Task("b", "write b.txt 4")
	w.Commit()
	w.Run(0, "run", "a")
	if out := w.Run(0, "run", "b"); !strings.Contains(out, "it is flaky") {
		t.Errorf("the check is not called flaky:\n%s", out)
	}
}

func TestAHangIsCheckedAgainOnlyOnce(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.Write("check.sh", `[ ! -e hang ] || { echo hung >>"$WORLD/hangs"; exec sleep 600; }`)
	w.Config("checks: [sh check.sh]", "check_timeout_seconds: 3", "max_repairs: 1")
	w.Task("a", "write hang")
	w.Commit()
	w.Run(3, "run")
	w.Expect("a=blocked")
	if hangs := strings.Count(w.Read("../hangs"), "hung"); hangs != 3 {
		t.Errorf("two sessions cost %d timeouts", hangs)
	}
}

func TestEachLandedTaskShowsTheRunThatLetItLand(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.Config("checks: [sh check.sh && echo GREEN$((6*7))]", "max_parallel_checks: 1", "max_repairs: 0")
	run := lineUp(w, map[string]string{"a": "write broken"}, "a", "b", "c", "d")
	w.Mark("go")
	run.Exits(3)

	grouped := 0
	for _, id := range []string{"b", "c", "d"} {
		var shown struct {
			Landed string
			Proof  struct {
				Commit string
				Group  []string
			}
		}
		w.JSON(&shown, "show", id)
		w.Git("merge-base", "--is-ancestor", shown.Landed, shown.Proof.Commit)
		want := fmt.Sprintf("passed on %.7s", shown.Proof.Commit)
		logs, show := w.Run(0, "logs", id), w.Run(0, "show", id)
		if !strings.Contains(logs, "GREEN42") || !strings.Contains(logs, want) || !strings.Contains(show, want) {
			t.Errorf("%s does not show that its checks %s:\n%s\n%s", id, want, logs, show)
		}
		if len(shown.Proof.Group) > 1 && strings.Contains(logs, "in a group with") {
			grouped++
		}
	}
	if grouped < 2 {
		t.Errorf("only %d tasks say that they were checked in a group", grouped)
	}
}

func TestTwoTasksThatWaitLetTheRunEnd(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.Task("a", "await go; write a.txt")
	w.Task("b", "await go; sleep 2.5; write b.txt") // so that their tries would take turns
	w.Commit()
	run := w.Start("run")
	w.Await("both to start", func() bool { return len(w.Starts()) == 2 })
	w.Write(".git/index.lock", "")
	w.Mark("go")
	run.Exits(3)
	w.Expect("a=queued", "b=queued")
}
