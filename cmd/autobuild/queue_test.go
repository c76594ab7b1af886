package main

import (
	"fmt"
	"strings"
	"testing"

	"autobuild/internal/testkit/world"
)

// passInRehearsal begins a check's script, for a test of what happens once a session has begun.
const passInRehearsal = `[ -s "$WORLD/starts" ] || exit 0` + "\n"

// gatedCheck logs which tasks' files it sees, waits for the mark "go", and fails on the file broken.
const gatedCheck = passInRehearsal + `echo $(ls *.txt) >>"$WORLD/checked"
while [ ! -e "$WORLD/go" ]; do sleep 0.02; done
test ! -e broken
`

func checked(w *world.World) []string {
	return strings.FieldsFunc(w.Read("../checked"), func(r rune) bool { return r == '\n' })
}

// lineUp starts a run whose tasks reach the queue one after another, in the order of ids, while no check can end.
func lineUp(w *world.World, scripts map[string]string, ids ...string) *world.Command {
	w.Write("check.sh", gatedCheck)
	w.Write("0.txt", "")
	for _, id := range ids {
		w.Task(id, "await turn-"+id+"; write "+id+".txt; "+scripts[id])
	}
	w.Commit()
	run := w.Start("run", "--set", fmt.Sprint("max_parallel=", len(ids)))
	for _, id := range ids {
		w.Mark("turn-" + id)
		w.Await(id+" to finish", func() bool { return strings.Contains(run.Output(), id+"  session ended") })
	}
	return run
}

func TestCandidatesAreCheckedSideBySideAndInBatches(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.Config("checks: [sh check.sh]", "max_parallel_checks: 2")
	run := lineUp(w, nil, "a", "b", "c", "d", "e", "f")
	w.Await("two checks at once", func() bool { return len(checked(w)) == 2 })
	w.Mark("go")
	run.Exits(0)

	runs := checked(w)
	if len(runs) >= 6 || !strings.Contains(w.Read("../checked"), "a.txt b.txt c.txt d.txt e.txt f.txt") {
		t.Errorf("six tasks were checked as %q", runs)
	}
	got := w.Git("log", "--first-parent", "-6", "--reverse", "--format=%s")
	if got != "Do a\nDo b\nDo c\nDo d\nDo e\nDo f" {
		t.Errorf("the landings are:\n%s", got)
	}
}

func TestWorkJoinsACheckThatHasJustBegun(t *testing.T) {
	t.Parallel()
	// A machine too busy for c to arrive in time gets slower checks.
	for _, seconds := range []string{"2", "8", "48"} {
		w := world.New(t)
		w.Config("checks: [sh check.sh "+seconds+"]", "max_parallel_checks: 1")
		w.Write("check.sh", passInRehearsal+`[ -e b.txt ] || exec sleep $1
[ -e c.txt ] || { : >"$WORLD/begun"; sleep $1 && : >"$WORLD/finished"; }`)
		w.Task("a", "write a.txt")
		w.Task("b", "write b.txt", "depends_on: a")
		w.Task("c", "await begun; write c.txt", "depends_on: a")
		w.Commit()
		w.Run(0, "run")
		w.Expect("a=done", "b=done", "c=done")
		if !w.Marked("finished") {
			return
		}
	}
	t.Error("c always waited for the check of b alone")
}

func TestOnlyTheCulpritOfAFailedBatchIsBlamed(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.Config("checks: [sh check.sh]", "max_parallel_checks: 1", "max_repairs: 0")
	run := lineUp(w, map[string]string{"d": "write broken"}, "a", "b", "c", "d", "e", "f")
	w.Mark("go")
	run.Exits(3)

	w.Expect("a=done", "b=done", "c=done", "d=blocked", "e=done", "f=done")
	if len(w.Starts()) != 6 {
		t.Errorf("sessions were started for %v", w.Starts())
	}
	if log := w.Git("log", "--format=", "--name-only", "main"); strings.Contains(log, "broken") {
		t.Errorf("the broken work is in base's history:\n%s", log)
	}
	seen := map[string]bool{}
	for _, tree := range checked(w) {
		inRecheck := strings.Contains(tree, "d.txt") || tree == "0.txt a.txt b.txt c.txt"
		if seen[tree] && !inRecheck {
			t.Errorf("%q passed, and was checked again", tree)
		}
		seen[tree] = true
	}
}

func TestAPersonsCommitRebuildsTheQueueAndBlamesNoOne(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.Config("checks: [sh check.sh]")
	run := lineUp(w, nil, "a", "b")
	w.Await("the checks to start", func() bool { return len(checked(w)) > 0 })
	w.Write("mine.txt", "by hand")
	w.Commit()
	w.Mark("go")
	run.Exits(0)

	if len(w.Starts()) != 2 || !strings.Contains(w.Read("../checked"), "a.txt b.txt mine.txt") {
		t.Errorf("sessions %v, checks %q", w.Starts(), checked(w))
	}
}

func TestATasksOwnChecksRunInABatch(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.Config("checks: [sh check.sh]", "max_parallel_checks: 1", "max_repairs: 0", "max_parallel: 1")
	w.Write("check.sh", gatedCheck)
	w.Task("a", "write a.txt")
	w.Task("b", "write b.txt", "checks: test -e promised")
	w.Task("c", "write c.txt")
	w.Commit()
	run := w.Start("run")
	// That c runs at all, while a's check is held, shows that a session's slot is free once its agent exits.
	w.Await("c to finish", func() bool { return strings.Contains(run.Output(), "c  session ended") })
	w.Mark("go")
	run.Exits(3)
	w.Expect("a=done", "b=blocked", "c=done")
}

func TestChecksThatClashFallBackToOneAtATime(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	// The folder stands for a port. Whoever has it keeps it until another check has failed to get it.
	w.Write("port.sh", passInRehearsal+`mkdir "$WORLD/port" || { : >"$WORLD/clash"; exit 1; }
while [ ! -e "$WORLD/clash" ]; do sleep 0.02; done
rmdir "$WORLD/port"`)
	w.Config("checks: [sh port.sh]")
	w.Task("a", "write a.txt")
	w.Task("b", `while [ ! -d "$WORLD/port" ]; do sleep 0.02; done; write b.txt`)
	w.Commit()
	if out := w.Run(0, "run"); !strings.Contains(out, "one at a time") || !strings.Contains(out, "AUTOBUILD_SLOT") {
		t.Errorf("the clash is not explained:\n%s", out)
	}
	if len(w.Starts()) != 2 {
		t.Errorf("sessions were started for %v", w.Starts())
	}
}

func TestSixtyFourSessionsRunAtOnce(t *testing.T) {
	t.Parallel()
	const n = 64
	w := world.NewIn(t, t.TempDir(), world.FastBinary(t))
	w.Config("checks: [test ! -e broken]", fmt.Sprint("max_parallel: ", n), "max_parallel_checks: 4")
	for i := range n {
		w.Task(fmt.Sprint("t", i), `while [ ! -e "$WORLD/go" ]; do sleep 1; done; write out/$AUTOBUILD_SLOT`)
	}
	w.Commit()
	run := w.Start("run")
	w.Await("every agent to start", func() bool { return len(w.Starts()) == n })
	w.Mark("go")
	run.Exits(0)
	if slots := strings.Fields(w.Git("ls-files", "out")); len(slots) != n || len(w.Starts()) != n {
		t.Errorf("%d sessions had %d slots", len(w.Starts()), len(slots))
	}
}
