package main_test

import (
	"fmt"
	"math"
	"strings"
	"syscall"
	"testing"
	"time"
)

// share is the --max-budget-usd that a session was given.
func (n *night) share(session string, want float64) {
	n.t.Helper()
	_, after, _ := strings.Cut(n.Read(".autobuild/sessions/"+session+"/argv"), "--max-budget-usd\n")
	var got float64
	if _, err := fmt.Sscan(after, &got); err != nil || math.Abs(got-want) > 1e-6 {
		n.t.Fatalf("%s was given $%v, not $%v (%v)", session, got, want, err)
	}
}

func TestBudgetSurvivesARestart(t *testing.T) {
	t.Parallel()
	n := newNight(t, "max_parallel: 1", "run_budget_usd: 5")
	n.task("a", "cost=2")
	n.task("b", "cost=2; mark there; await go")
	n.task("c", "cost=1")
	n.task("d", "cost=1")
	n.begin()
	run := n.Start("run")
	n.await("there")
	run.Signal(syscall.SIGKILL)
	run.Code()
	n.Mark("go")
	n.contains(n.Run(3, "run"), "run_budget_usd of $5.00 is used up", "3 sessions, $5.00")
	n.share("a-1", 5)
	n.share("b-1", 3)
	n.share("c-1", 1)
	n.started("a b c")
	n.finish() // that run is over, and this one has a budget of its own
	n.share("d-1", 5)
}

func TestParallelSessionsShareWhatIsUnreserved(t *testing.T) {
	t.Parallel()
	n := newNight(t, "max_parallel: 2", "run_budget_usd: 6")
	n.task("a", "cost=1; mark a; await go")
	n.task("b", "cost=3; mark b; await c")
	n.task("c", "cost=2; mark c")
	n.begin()
	run := n.Start("run")
	n.await("a", "b")
	run.Signal(syscall.SIGKILL) // an adopted session keeps its reservation
	run.Code()
	n.Mark("go")
	n.finish()
	n.share("a-1", 3)
	n.share("b-1", 3)
	n.share("c-1", 2)
}

func TestKilledSessionsCostIsEstimated(t *testing.T) {
	t.Parallel()
	const twoDollars = `echo '{"type":"assistant",` +
		`"message":{"id":"1","model":"claude-haiku-4-5","usage":{"input_tokens":2000000}}}'`
	const (
		claim  = ".git/autobuild/claims/a"
		stream = ".autobuild/sessions/a-1/session.out"
	)
	for name, upset := range map[string]func(*night){
		"agent":      func(n *night) { n.kill("--output-format") },
		"runner":     func(n *night) { n.kill("internal-runner") },
		"everything": func(n *night) { n.killAll() },
		"everything, and the log is lost": func(n *night) {
			n.Await("the claim to hold the cost", func() bool { return strings.Contains(n.Read(claim), "cost_usd") })
			n.killAll()
			n.Write(stream, "")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := newNight(t, "max_parallel: 1", "run_budget_usd: 5")
			n.task("a", `cost=1; [ $N != 1 ] || { `+twoDollars+`; sleep 600; }`)
			n.begin()
			run := n.Start("run")
			n.Await("the usage", func() bool { return strings.Contains(n.Read(stream), "usage") })
			upset(n)
			run.Code()
			n.contains(run.Output()+n.finish(), "2 sessions, about $3.00")
			n.share("a-2", 3)
			if row := n.Tasks()["a"]; !row.Estimate || row.CostUSD != 3 {
				t.Errorf("%+v", row)
			}
		})
	}
}

func TestTaskBudget(t *testing.T) {
	t.Parallel()
	n := newNight(t, "task_budget_usd: 3", "max_repairs: 9")
	n.task("dear", `cost=1.5; write broken-dear; [ $N -le 2 ] || rm broken-dear`)
	n.task("cheap", "cost=1")
	n.begin()
	n.contains(n.Run(3, "run"), "it has used its task_budget_usd of $3.00")
	n.Expect("dear=blocked", "cheap=done")
	n.started("cheap dear dear")
	n.share("dear-2", 1.5)
	n.Run(0, "retry", "dear")
	n.finish()
	n.share("dear-3", 3)
}

func TestTimeLimitsEndTheStarts(t *testing.T) {
	t.Parallel()
	const limit = 3 * time.Second
	for says, flag := range map[string]string{
		"(--until)":          "--until=" + limit.String(),
		"run_budget_seconds": "--set=run_budget_seconds=3",
	} {
		t.Run(says, func(t *testing.T) {
			t.Parallel()
			n := newNight(t, "max_parallel: 1")
			n.task("a", "await go")
			n.task("b", "")
			n.begin()
			run := n.Start("run", flag)
			n.awaitOutput(run, "starting run")
			time.Sleep(limit)
			n.Mark("go")
			n.contains(run.Exits(3), says)
			n.Expect("b=todo")
			if len(n.Starts()) > 0 { // on a busy machine, even a may come too late
				n.Expect("a=done")
			}
			n.finish()
		})
	}
}

func TestPausePastTheDeadlineEndsTheRun(t *testing.T) {
	t.Parallel()
	n := newNight(t)
	n.task("a", "mark there; await go; "+usageLimit(7200))
	n.begin()
	n.contains(n.Run(2, "run", "--until", "breakfast"), "write it as 07:00")
	run := n.Start("run", "--until", "1h")
	n.await("there")
	run.Signal(syscall.SIGKILL) // the deadline is the run's, not the process's
	run.Code()
	n.Mark("go")
	n.contains(n.Run(3, "run"), "paused by a usage limit", "(--until)")
	n.untouched("a")
}
