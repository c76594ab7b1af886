package main

import (
	"strconv"
	"strings"
	"syscall"
	"testing"

	"autobuild/internal/testkit/forgetest"
)

const killed = 128 + int(syscall.SIGKILL)

func gap(name string) object {
	return object{"complete": false, "summary": "Not yet.", "gaps": []object{{
		"title":    "Add " + name,
		"evidence": "There is none.\n$ write " + name,
		"criteria": []string{name + " is there"},
	}}}
}

func TestDoKilledAtEachStep(t *testing.T) {
	d := hostedDoWorld(t)
	d.on("classify", replies(large("a")))
	d.on("area1", replies(planned(writes("a"))))
	d.on("validate", "[ -e b ] || { "+replies(gap("b"))+"; }", replies(complete))
	for _, point := range []string{
		"reply-received", "reply-received", "plan-stored",
		"tasks-staged", "candidate-built", "result-shown",
		"reply-received", "fixes-stored", "tasks-staged",
		"result-pushed", "request-proposed",
	} {
		d.Mark(point)
		d.Run(killed, "do", "--id", "x", "Build it")
		d.has(d.Run(0, "list"), "interrupted")
	}
	d.has(d.Run(0, "resume"), "is done (6 sessions, $1.00; planning: 2 sessions, $0.50)")
	d.asked("classify-1", "area1-1", "validate", "validate")
	d.counts(1, "x-t1", "x-t2")
	d.changes(d.forge.PRs()[0].HeadSHA, "a", "b")
}

func TestDoIsSteeredLikeARun(t *testing.T) {
	d := newDoWorld(t, "max_repairs: 0", `notify_command: 'echo "$AUTOBUILD_EVENT $AUTOBUILD_MESSAGE" >>"$WORLD/told"'`)
	d.on("classify", replies(large("a")))
	d.on("area1", replies(planned(
		proposal("a", `[ $N != 1 ] || report NEEDS_HUMAN "Which port?"; cp "$DIR/prompt.md" a`),
		proposal("b", `[ $N != 1 ] || report BLOCKED "no key"; write b`), writes("c"), writes("d", "b"),
	)))
	d.Write("../verifier.sh", `[ $ID != x-t3 ] || verdict false "c is a stub"; verdict true`)
	d.has(d.Run(10, "do", "--id", "x", "--no-push", "Build it"), "q1  x-t1: Which port?")
	d.has(d.Run(0, "status", "--run", "x"),
		"x-t2  blocked", "x-t3  needs-human", "Run x waits", "planning: 2 sessions, $0.50")
	d.has(d.Run(0, "show", "x-t3"), "c is a stub", "autobuild approve x-t3")
	d.has(d.Run(0, "show", "x-t4"), "Next: autobuild resume x")
	d.has(d.Run(0, "logs", "x-t2"), "no key")
	d.has(d.Run(2, "logs", "x"), "x is a run, so name it with --run")
	d.has(d.Run(0, "graph", "--run", "x"), "x-t4")

	d.Write("../answers.json", `{"q1": "Port 81"}`)
	d.has(d.Run(3, "resume", "--answers", "../answers.json"),
		"x-t2 is blocked: no key", "autobuild retry x-t2", "Next: autobuild resume x")
	d.has(d.Run(0, "retry", "--failed", "--run", "x"), "x-t2 will run again", "Next: autobuild resume x")
	d.Run(0, "approve", "x-t3")
	d.Run(0, "resume")
	d.changes("autobuild-do/x", "a", "b", "c", "d")
	d.has(d.Git("show", "autobuild-do/x:a"), "Port 81")
	d.has(d.Run(0, "report", "--run", "x"), "Add a", "Add b", "Add c", "Add d")
	told := d.Read("../told")
	if strings.Count("\n"+told, "\ndone ") != 1 || !strings.Contains(told, "done Many things (x): done") {
		t.Errorf("want one notice of the end:\n%s", told)
	}
}

func TestDoDropsACancelledTaskAndPushesToAPlainRemote(t *testing.T) {
	d := newDoWorld(t)
	d.Git("clone", "--quiet", "--bare", "--template=", ".", "../remote.git")
	d.Git("remote", "add", "origin", d.Root+"/remote.git")
	d.on("classify", replies(large("a")))
	d.on("area1", replies(planned(writes("a"), proposal("b", `report BLOCKED "no key"`))))
	d.Run(3, "do", "--id", "x", "Build it")
	d.cancel("x", "x-t2")
	d.has(d.Run(0, "resume"), "it is pushed, so open its pull request against main")
	d.changes("origin/autobuild-do/x", "a")
}

func TestDoIsStoppedInEachPhase(t *testing.T) {
	d := newDoWorld(t)
	const once = `[ $N != 1 ] || { echo $$ >"$WORLD/pid"; mark ${KIND:-task}; await never; }`
	d.on("classify", once, replies(small(proposal("a", once+"; write a"))))
	d.on("validate", once, replies(complete))
	for _, phase := range []string{"classify", "task", "validate"} {
		c := d.Start("do", "--id", "x", "--no-push", "Build it")
		d.Await(phase, func() bool { return d.Marked(phase) })
		d.has(d.Run(0, "stop"), "Nothing is running on main", "autobuild stop --run x")
		d.has(d.Run(0, "stop", "--run", "x"), "Carry on with: autobuild resume x")
		d.has(c.Exits(128+int(syscall.SIGTERM)), "Run x was interrupted")
		if pid, _ := strconv.Atoi(strings.TrimSpace(d.Read("../pid"))); syscall.Kill(pid, 0) == nil {
			t.Errorf("the %s session still runs", phase)
		}
		out := d.Run(0, "status", "--run", "x")
		if strings.Contains(out, "autobuild run") || strings.Contains(out, "autobuild add") {
			t.Errorf("the advice is for the backlog:\n%s", out)
		}
	}
	d.Run(0, "resume")
	d.asked("classify-1", "classify-2", "validate", "validate")
	d.changes("autobuild-do/x", "a")
}

func TestDoIsResumedAfterItsBudget(t *testing.T) {
	d := newDoWorld(t)
	d.on("classify", replies(large("a")))
	d.on("area1", replies(planned(proposal("a", "write a; cost=1"), proposal("b", "write b; cost=1", "a"))))
	d.has(d.Run(3, "do", "--no-push", "--set", "run_budget_usd=1", "--set", "verifier=false", "Build it"),
		"run_budget_usd of $1.00 is used up", "$1.50; planning")
	d.has(d.Run(3, "resume"), "run_budget_usd of $1.00 is used up", "$2.50; planning")
	d.asked("classify-1", "area1-1")
	if s := d.summary(0, "resume"); s.CostUSD != 2.75 || len(d.Starts()) != 2 || d.Marked("verifier-starts") {
		t.Errorf("$%v for %v", s.CostUSD, d.Starts())
	}
}

func TestDoIsResumedAfterTheForgeFails(t *testing.T) {
	d := hostedDoWorld(t, "integration_max_retries: 0")
	c := d.Start("do", "--id", "x", "--no-plan", "X\n$ mark began; await go; write x")
	d.Await("the session", func() bool { return d.Marked("began") })
	d.forge.Inject(forgetest.Fault{Method: "POST", Path: "/pulls", Status: 503})
	d.Mark("go")
	d.has(c.Exits(3), "is pushed, but its pull request could not be opened")
	d.forge.Heal()
	d.Run(0, "resume")
	d.asked("validate")
	d.counts(1, "x-t1")
}
