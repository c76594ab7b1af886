package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"autobuild/internal/proc"
	"autobuild/internal/testkit/fleettest"
	"autobuild/internal/testkit/giteatest"
	"autobuild/internal/testkit/world"
)

func TestMain(m *testing.M) {
	defer fleettest.Stop()
	defer giteatest.Stop()
	world.Main(m)
}

type fixture struct {
	*fleettest.Fleet
	t *testing.T
}

// impatient is for the tests that wait for a worker to be given up.
const impatient = " heartbeat_timeout_seconds: 10"

// newFleet makes a project whose own machine has no agent.
func newFleet(t *testing.T, settings ...string) fixture {
	f := fixture{fleettest.New(t, world.NewIn(t, t.TempDir(), world.FastBinary(t))), t}
	if !slices.Contains(settings, impatient) {
		settings = append(settings, " heartbeat_timeout_seconds: 30")
	}
	f.Config(append(settings, "claude_cmd: /nowhere/claude", "kill_grace_seconds: 2", " snapshot_seconds: 2")...)
	return f
}

func (f fixture) contains(got string, wants ...string) {
	f.t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			f.t.Fatalf("want %q in:\n%s", want, got)
		}
	}
}

func (f fixture) awaitMark(name string) {
	f.t.Helper()
	f.Await(name, func() bool { return f.Marked(name) })
}

func (f fixture) awaitText(log *proc.Tail, want string) {
	f.t.Helper()
	f.t.Cleanup(func() {
		if f.t.Failed() {
			f.t.Logf("while waiting for %q:\n%s", want, log)
		}
	})
	f.Await(want, func() bool { return strings.Contains(log.String(), want) })
}

// awaitPushed waits until a commit that some job on the remote reaches has the file.
func (f fixture) awaitPushed(file string) {
	f.t.Helper()
	f.Await(file+" on the remote", func() bool {
		return f.onRemote("log", "--all", "--full-history", "--format=%H", "--", file) != ""
	})
}

// onRemote asks git about the remote, whose refs may go while it looks.
func (f fixture) onRemote(args ...string) string {
	cmd := proc.Cmd{Argv: append([]string{"git"}, args...), Dir: f.Remote, Env: f.Env}
	out, _ := proc.Output(context.Background(), cmd)
	return string(out)
}

// landed asserts that each task landed once in one attempt, and that no job is left.
func (f fixture) landed(ids ...string) {
	f.t.Helper()
	rows := f.Tasks()
	trailers := strings.Fields(f.Git("log", "--format=%(trailers:key=Autobuild-Task,valueonly)", "main"))
	for _, id := range ids {
		if row := rows[id]; row.State != "done" || row.Attempts != 1 {
			f.t.Errorf("want done in one attempt, got %+v", row)
		}
	}
	slices.Sort(trailers)
	if !slices.Equal(trailers, slices.Sorted(slices.Values(ids))) {
		f.t.Errorf("want each of %v to land once, got %v", ids, trailers)
	}
	left := f.Git("ls-remote", "origin", "refs/autobuild/*") + f.Git("for-each-ref", "refs/autobuild/fleet")
	if left != "" {
		f.t.Errorf("jobs are left:\n%s", left)
	}
}

func (f fixture) sessions() (sessions []struct{ Task, Worker, Activity string }) {
	f.JSON(&struct{ Sessions any }{&sessions}, "status")
	return sessions
}

const (
	// trap catches the first session on a worker, with a file that is not committed, until the mark free-WORKER.
	trap = "if " + firstOnWorker + "; then\n\t" + waitUntilFreed + "; " + workLate + "\nfi"

	firstOnWorker = `[ -e "$WORLD/trap-$WORKER" ] && [ ! -e "caught-$WORKER" ] && ` +
		`mkdir "$WORLD/caught-$WORKER" 2>/dev/null`
	waitUntilFreed = `write "caught-$WORKER" "$ID"; trap 'mark "ended-$WORKER"; exit 1' INT TERM; await "free-$WORKER"`
	workLate       = `write "late-$WORKER"; commit; mark "late-$WORKER"`
)

func TestSixtyTasksThroughEveryFailure(t *testing.T) {
	f := newFleet(t, impatient, "max_parallel: 6", `checks: ['test -n "$WORKER" && test ! -e broken']`)
	var ids []string
	for i := range 60 {
		script := "write out/$ID"
		front := []string{fmt.Sprint("priority: ", i)}
		switch {
		case i < 5:
			script += "\n" + trap
		case i == 5:
			script += "\nif [ -e broken ]; then rm broken; else write broken; fi"
		case i == 30:
			script += "\nmark midway; await restarted"
			front = append(front, "depends_on: [t00, t01, t02, t03, t04]")
		case i > 40:
			front = append(front, fmt.Sprintf("depends_on: [t%02d, t30]", i-10))
		}
		ids = append(ids, fmt.Sprintf("t%02d", i))
		f.Task(ids[i], script, front...)
	}
	f.Commit()
	f.Mark("trap-killed")
	f.Mark("trap-paused")
	killed := f.Worker("killed", "--slots=2")
	paused := f.Worker("paused", "--slots=2")
	run := f.Start("run", "--set", "max_parallel=5") // more than both hold, so each is caught
	f.awaitPushed("caught-killed")
	f.awaitPushed("caught-paused")
	f.Worker("steady", "--slots=3")

	killed.Signal(syscall.SIGKILL)
	f.awaitMark("ended-killed") // its agent spends no more
	paused.Signal(syscall.SIGSTOP)
	f.Mark("free-paused")
	f.awaitMark("late-paused")
	f.Await("the paused worker's task to land from another", func() bool { return f.Read("caught-paused") != "" })
	paused.Signal(syscall.SIGCONT)
	f.awaitText(paused.Log, "is dropped")

	f.awaitMark("midway")
	fleettest.KillServer()
	fleettest.StartServer(t)
	run.Signal(syscall.SIGKILL)
	run.Code()
	run = f.Start("run")
	f.awaitText(run.Stderr, "resuming run")
	f.Mark("restarted")
	for _, id := range ids { // each has its own time limit, which a slow machine can keep
		f.Await(id+" to land", func() bool { return f.Read("out/"+id) != "" })
	}
	run.Exits(0)

	if row := f.Tasks()["t05"]; row.Attempts != 2 {
		t.Errorf("want the broken task repaired once, got %+v", row)
	}
	rows := f.Tasks()
	trailers := f.Git("log", "--format=%(trailers:key=Autobuild-Task,valueonly)", "main")
	for _, id := range ids {
		extraAttempts := rows[id].Attempts != 1 && id != "t05"
		if strings.Count(trailers, id) != 1 || extraAttempts || f.Read("out/"+id) == "" {
			t.Errorf("%s landed %d times: %+v", id, strings.Count(trailers, id), rows[id])
		}
	}
	if red := f.Git("log", "--first-parent", "--format=%s", "main", "--", "broken"); red != "" {
		t.Errorf("base was red: %s", red)
	}
	if f.Read("caught-killed") == "" || f.Read("late-paused") != "" {
		files := f.Git("ls-files", ":!out", ":!tasks")
		t.Errorf("want the killed worker's snapshot on base, and nothing that the paused one did later:\n%s", files)
	}
	f.contains(f.Run(0, "show", strings.TrimSpace(f.Read("caught-killed"))), "worker killed")
	if left := f.Git("ls-remote", "origin"); left != "" {
		t.Errorf("jobs are left:\n%s", left)
	}
}

func TestLostDatabaseLosesNoWork(t *testing.T) {
	f := newFleet(t, impatient, "checks: ['true']")
	f.Task("finished", "write one; mark one; await go")
	f.Task("running", `if [ -e two ]; then write three; else write two; mark two; await never; fi`)
	f.Task("waiting", "write four", "priority: 1000")
	f.Commit()
	worker := f.Worker("w", "--slots=2")
	run := f.Start("run", "finished", "running")
	f.awaitMark("one")
	f.awaitMark("two")
	run.Signal(syscall.SIGKILL)
	run.Code()
	f.Mark("go")
	f.awaitText(worker.Log, "session ended (complete)")
	fleettest.LoseDatabase()
	fleettest.StartServer(t)
	f.Run(0, "run")
	f.landed("finished", "running", "waiting")
	if starts := strings.Join(f.Starts(), " "); strings.Count(starts, "finished") != 1 || f.Read("three") == "" {
		t.Errorf("want the finished session believed, and the running one carried on: %s", starts)
	}

	// The same under a supervisor, with the server away for so long that the worker gives up.
	f.Task("outage", `if [ -e five ]; then write six; else write five; mark five; await never; fi`)
	f.Commit()
	run = f.Start("run", "--set", "fleet.snapshot_seconds=3600")
	f.awaitMark("five")
	fleettest.LoseDatabase()
	f.awaitText(run.Stderr, "its session was stopped")
	fleettest.StartServer(t)
	run.Exits(0)
	f.landed("finished", "running", "waiting", "outage")
	if f.Read("six") == "" {
		t.Error("the session did not carry on from its work")
	}
}

func TestResultOutlastsTheRemoteAndIsReaped(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "checks: ['true']")
	f.Task("a", "write a; mark a; await go")
	f.Commit()
	worker := f.Worker("w")
	run := f.Start("run")
	f.awaitMark("a")
	run.Signal(syscall.SIGHUP)
	run.Exits(129)
	f.Run(3, "reap")
	f.Expect("a=in-progress")
	f.Must(os.Rename(f.Remote, f.Remote+".away"))
	f.Mark("go")
	f.awaitText(worker.Log, "trying again")
	f.Must(os.Rename(f.Remote+".away", f.Remote))
	f.awaitText(worker.Log, "session ended (complete)")
	f.Run(0, "reap")
	f.landed("a")
}

func TestRemoteSessionsAreSeenAndAdopted(t *testing.T) {
	t.Parallel()
	f := newFleet(t, `checks: ['echo "checked on $WORKER"']`)
	f.Env = append(f.Env, "SOME_API_KEY=hunter2-hunter2-hunter2")
	f.Task("a", `write a; tool; echo "$SOME_API_KEY" >&2; await go; tool_done; cost=0.25`)
	f.Commit()
	f.Worker("oslo")
	run := f.Start("run")
	f.Await("the worker's news", func() bool {
		s := f.sessions()
		return len(s) == 1 && strings.Contains(s[0].Activity, "make")
	})
	f.contains(f.Run(0, "status"), "on oslo: ")
	f.Await("the log", func() bool { return strings.Contains(f.Run(0, "logs", "a"), "make") })
	f.contains(f.Run(0, "logs", "a"), "claude on oslo", "still running")
	f.Await("the errors", func() bool { return f.Read(".autobuild/sessions/a-1/session.err") != "" })
	sent := f.onRemote("cat-file", "--batch-all-objects", "--batch")
	if strings.Contains(sent, "hunter2") || !strings.Contains(sent, "[secret]") {
		t.Errorf("want the secret masked, and nowhere on the remote")
	}
	job := f.onRemote("for-each-ref", "--format=%(contents)")
	if strings.Contains(job, "/nowhere") || strings.Contains(job, f.Repo) || !strings.Contains(job, "checked on") {
		t.Errorf("want the project's settings in the job, and none of this machine's:\n%s", job)
	}

	run.Signal(syscall.SIGKILL)
	run.Code()
	f.Expect("a=in-progress")
	f.contains(f.Run(0, "show", "a"), "running on oslo")
	f.contains(f.Run(0, "logs", "a"), "It is on the fleet")
	f.contains(f.Run(0, "clean", "--all", "--dry-run", "--json"), `"work": []`, `"logs": []`)
	f.contains(f.Run(1, "run", "--set", "fleet.address="), "its session is on a fleet")
	run = f.Start("run")
	f.awaitText(run.Stderr, "adopted")
	f.Mark("go")
	f.contains(run.Exits(0), "$0.25")
	f.landed("a")
	f.contains(f.Read(".autobuild/sessions/a-1/checks.log"), "checked on oslo")
	f.contains(f.Read(".autobuild/sessions/a-1/trajectory.json"), "make")
	if log := f.Read(".autobuild/sessions/a-1/session.out"); len(f.Starts()) != 1 || strings.Count(log, `"init"`) != 1 {
		t.Errorf("want one session with its log once, got %v and:\n%s", f.Starts(), log)
	}
}

func TestConflictIsResolvedOnAWorker(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "checks: ['true']")
	f.Task("a", "mark a; await b; write same")
	f.Task("b", "mark b; await a; write same")
	f.Commit()
	f.Worker("w")
	f.contains(f.Run(0, "run"), "a session will resolve it")
	f.contains(f.Read("same"), "session 2")
}

func TestAdmissionsAndEvidenceComeFromAWorker(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "checks: ['true']")
	f.Task("a", `write a stub; [ $N = 2 ] || { fields='"unmet":["PDF"]'; echo shown >"$DIR/evidence/out"; }`)
	f.Commit()
	f.Worker("w")
	f.contains(f.Run(3, "run"), "is not met: PDF; it gets one repair", "autobuild approve a")
	f.Git("gc", "--quiet", "--prune=now")
	var shown struct{ Attachments []struct{ Blob string } }
	f.JSON(&shown, "show", "a")
	f.contains(f.Git("show", shown.Attachments[0].Blob), "shown")
}

func TestBasesTestsJudgeWorkOnAWorker(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "checks: [sh tests/run.sh]", "max_repairs: 0")
	f.Write("tests/run.sh", "test ! -e broken\n")
	f.Task("cheat", `write broken; write tests/run.sh "test -e broken"`)
	f.Task("honest", `write new; write tests/new.sh "test -e new"`, "checks: [sh tests/new.sh]")
	f.Commit()
	f.Worker("w")
	f.contains(f.Run(3, "run"), "`sh tests/run.sh` fails with base's tests")
	f.Expect("cheat=needs-human", "honest=done")
	f.contains(f.Run(0, "status", "--json"), `"grade": "tested"`)
}

func TestSupervisorKilledAtEachStep(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "checks: ['true']")
	f.Worker("w")
	f.Env = append(f.Env, "AUTOBUILD_CRASH_DIR="+f.Root)
	var ids []string
	for _, point := range []string{"fleet-started", "fleet-sent", "fleet-recorded", "check-passed"} {
		ids = append(ids, point)
		f.Task(point, "write $ID")
		f.Commit()
		f.Mark(point)
		f.Run(128+int(syscall.SIGKILL), "run")
		f.Run(0, "run")
	}
	f.landed(ids...)
	if !slices.Equal(f.Starts(), ids) {
		t.Errorf("want one session each, got %v", f.Starts())
	}
}

func TestWorkersCredentialDoesNotTravel(t *testing.T) {
	t.Parallel()
	const token = "Vq3" + "madeUp8Lw2Rz6Tn"
	f := newFleet(t, "checks: ['true']")
	f.Task("a", `write a; if [ $N = 1 ]; then env >debug.txt; else rm debug.txt; fi`)
	f.Commit()
	supervisors := f.Env
	f.Env = append(slices.Clone(supervisors), "WORKERS_TOKEN="+token)
	f.Worker("w")
	f.Env = supervisors
	f.contains(f.Run(0, "run"), "the value of WORKERS_TOKEN into debug.txt")
	if strings.Contains(f.onRemote("cat-file", "--batch-all-objects", "--batch"), token) {
		t.Error("the token is on the remote")
	}
}
