package main

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"syscall"
	"testing"

	"autobuild/internal/testkit/podmantest"
	"autobuild/internal/testkit/tools"
	"autobuild/internal/testkit/world"
)

func TestBudgetHoldsAcrossWorkers(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "run_budget_usd: 2", "max_parallel: 2")
	for _, id := range []string{"a", "b", "c"} {
		f.Task(id, `grep -A1 -e --max-budget-usd "$DIR/argv" >"$ID"; cost=1`)
	}
	f.Commit()
	f.Worker("one", "--slots=1")
	f.Worker("two", "--slots=1")
	f.contains(f.Run(3, "run"), "run_budget_usd of $2.00 is used up")
	f.Expect("a=done", "b=done", "c=todo")
	f.contains(f.Read("a"), "--max-budget-usd\n1")
}

func TestLostWorkersCostIsCounted(t *testing.T) {
	t.Parallel()
	f := newFleet(t, impatient, "task_budget_usd: 0.5")
	f.Task("a", `echo '{"type":"result","subtype":"success","total_cost_usd":0.75}'; sleep 1; write spent; await never`)
	f.Commit()
	worker := f.Worker("w")
	run := f.Start("run")
	f.awaitPushed("spent")
	worker.Signal(syscall.SIGKILL)
	f.contains(run.Exits(3), "task_budget_usd", "fell silent (worker w)")
	f.Worker("w") // its clone is fit for use again
	if row := f.Tasks()["a"]; row.CostUSD != 0.75 || row.Attempts != 0 || len(f.Starts()) != 1 {
		t.Errorf("want the snapshot's cost, and no attempt used; got %+v after %v", row, f.Starts())
	}
}

func TestPauseRecallsWaitingSessions(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	const liftsInAnHour = `echo '{"type":"rate_limit_event",` +
		`"rate_limit_info":{"status":"rejected","resetsAt":'$(($(date +%s) + 3600))'}}'`
	limit := "await go; " + liftsInAnHour + "\n" + world.EndAtLimit
	for _, id := range []string{"a", "b", "c"} {
		f.Task(id, limit)
	}
	f.Commit()
	f.Worker("w", "--slots=1")
	run := f.Start("run", "--set", "fleet.heartbeat_timeout_seconds=120")
	f.Await("three jobs", func() bool { return strings.Count(f.onRemote("for-each-ref"), "\n") == 3 })
	f.Mark("go")
	f.awaitText(run.Stderr, "paused by a usage limit")
	f.Await("all to be ready again", func() bool { return f.Mismatch("a=todo", "b=todo", "c=todo") == "" })
	run.Signal(syscall.SIGINT)
	run.Exits(130)
	var status struct{ Run struct{ Sessions int } }
	f.JSON(&status, "status")
	if len(f.Starts()) != 1 || status.Run.Sessions != 1 {
		t.Errorf("want one session, got %v and a count of %d", f.Starts(), status.Run.Sessions)
	}
	for _, row := range f.Tasks() {
		if row.Attempts != 0 {
			t.Errorf("an attempt was used: %+v", row)
		}
	}
}

func TestStop(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	ids := []string{"a", "b"}
	for _, id := range ids {
		f.Task(id, `write "$ID-$N"; mark "$ID-$N"; await go`)
	}
	f.Commit()
	saved := func(file string) {
		f.t.Helper()
		f.Git("cat-file", "-e", "autobuild/"+file[:1]+":"+file)
	}

	run := f.Start("run")
	f.Await("sessions that wait", func() bool { return strings.Count(f.Run(0, "status"), "waiting for a worker") == 2 })
	f.Run(0, "stop")
	run.Exits(143)
	f.Expect("a=todo", "b=todo")
	f.contains(f.Run(1, "logs", "a"), "has had no session")

	f.Worker("w")
	run = f.Start("run")
	f.awaitMark("a-1")
	f.awaitMark("b-1")
	f.Run(0, "stop", "a")
	saved("a-1")
	f.Await("the hold", func() bool { return f.Mismatch("a=held", "b=in-progress") == "" })
	f.Run(0, "stop")
	run.Exits(143)
	saved("b-1")

	run = f.Start("run")
	f.awaitMark("b-2")
	run.Signal(syscall.SIGKILL)
	run.Code()
	f.contains(f.Run(0, "stop"), "The run is stopped")
	saved("b-2")

	f.Mark("go")
	f.Run(0, "retry", "a")
	f.Run(0, "run")
	f.landed(ids...)
}

func TestSigtermDrainsAWorker(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "checks: ['true']", "max_parallel: 2")
	f.Task("a", `write "a-$WORKER"; mark a; await go`)
	f.Task("b", `write "b-$WORKER"; mark b; [ $WORKER = new ] || await never`)
	f.Task("c", `write "c-$WORKER"`)
	f.Commit()
	old := f.Worker("old")
	run := f.Start("run", "--set", "fleet.snapshot_seconds=3600")
	f.awaitMark("a")
	f.awaitMark("b")
	old.Signal(syscall.SIGTERM)
	f.awaitText(old.Log, "draining")
	f.Worker("new")
	f.Mark("go")
	f.Await("c to land", func() bool { return f.Read("c-new")+f.Read("c-old") != "" })
	old.Signal(syscall.SIGTERM)
	if err := old.Wait(); err != nil {
		t.Errorf("the worker failed: %v", err)
	}
	run.Exits(0)
	f.landed("a", "b", "c")
	got := strings.Fields(f.Git("ls-files", "?-*"))
	if !slices.Equal(got, []string{"a-old", "b-new", "b-old", "c-new"}) {
		t.Errorf("want a finished, b handed over and c never taken by the old worker, got %v", got)
	}
}

func TestWorkersOwnSandbox(t *testing.T) {
	t.Parallel()
	for kind, program := range map[string]string{"bubblewrap": "bwrap", "podman": "podman"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			tools.Path(t, program)
			testSandbox(t, kind)
		})
	}
}

func testSandbox(t *testing.T, kind string) {
	demand := "sandbox: bubblewrap"
	if kind == "podman" {
		demand = "require_sandbox_for_bypass: true"
	}
	f := newFleet(t, impatient, demand)
	f.Env = append(f.Env, "AUTOBUILD_SANDBOX=")
	confined := []string{"--set", "sandbox=" + kind}
	if kind == "podman" {
		f.Env = append(f.Env, podmantest.Env(t)...)
		confined = append(confined,
			"--set", "sandbox_image="+podmantest.Image,
			"--set", "claude_cmd="+f.Root+"/bin/claude")
	}
	const firstSession = `write kept; commit; write loose "$(ls "$WORLD")"; sleep 600`
	f.Task("a", `if [ -e loose ]; then write more; else `+firstSession+`; fi`)
	f.Commit()
	bare := f.Worker("bare")
	bypass := fmt.Sprint("dangerously_bypass_permissions=", kind == "podman")
	f.contains(f.Run(3, "run", "--set", bypass), "worker bare: the project asks for a sandbox")
	bare.Signal(syscall.SIGTERM)
	f.Must(bare.Wait())

	boxed := f.Worker("boxed", confined...)
	run := f.Start("run")
	f.awaitPushed("loose")
	boxed.Signal(syscall.SIGKILL)
	f.Worker("next", confined...)
	run.Exits(0)
	f.landed("a")
	if f.Read("kept") == "" || f.Read("more") == "" || strings.Contains(f.Read("loose"), "remote.git") {
		t.Errorf("want a confined session's snapshot carried on; it saw:\n%s", f.Read("loose"))
	}
}

func TestProjectsConfinementHoldsOnWorkers(t *testing.T) {
	t.Parallel()
	tools.Path(t, "bwrap")
	server, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	connect := fmt.Sprintf("bash -c ': </dev/tcp/127.0.0.1/%d'", server.Addr().(*net.TCPAddr).Port)
	f := newFleet(t, "sandbox: bubblewrap", "sandbox_check_network: false", "checks:\n  - |\n    ! "+connect)
	f.Task("a", connect+" && write a")
	f.Commit()
	disposable := f.Worker("disposable")
	f.contains(f.Run(3, "run"), "worker disposable: the project's checks must have no network")
	disposable.Signal(syscall.SIGTERM)
	f.Must(disposable.Wait())
	f.Worker("boxed", "--set", "sandbox=bubblewrap", "--set", "sandbox_allow_hosts="+server.Addr().String())
	f.Run(0, "run")
	f.landed("a")
}

func TestUncommittedFilesStayWithTheirTask(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "max_parallel: 1")
	f.Task("a", `echo reading >&2; await go; write draft; report BLOCKED`)
	f.Task("b", "write b")
	f.Commit()
	f.Worker("w")
	run := f.Start("run")
	const stderr = ".autobuild/sessions/a-1/session.err"
	f.Await("a snapshot with no change in it", func() bool { return f.Read(stderr) != "" })
	f.Mark("go")
	run.Exits(3)
	f.Expect("a=blocked", "b=done")
	if f.Read("draft") != "" {
		t.Error("the blocked task's file landed with the next task in its worktree")
	}
}
