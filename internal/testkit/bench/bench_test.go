// Package bench holds the benchmarks that `make bench` runs. Each takes its
// measurement beside its baseline; docs/internals/performance.md gives the method.
package bench

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"autobuild/internal/proc"
	"autobuild/internal/testkit/world"
)

func TestMain(m *testing.M) { world.Main(m) }

// benchAgent does as little as an agent can, so that what is measured is autobuild.
const benchAgent = `#!/bin/sh
case " $* " in *" -p "*) ;; *) echo '{"loggedIn":true}' && exit ;; esac
ID=$AUTOBUILD_TASK_ID
echo "$ID $(date +%s%N)" >>"$WORLD/starts"
while IFS= read -r line; do case $line in '$ '*) eval "${line#??}" ;; esac; done <"$AUTOBUILD_TASK_FILE"
echo "$ID $$" >"out/$ID"
git add -A && git commit -qm "$ID"
echo '{"status":"COMPLETE"}' >"$AUTOBUILD_SESSION_DIR/result.json"
echo "$ID $(date +%s%N)" >>"$WORLD/ends"
`

// plainLoop is the baseline: the git and agent work of a run, one task at a time, with no checks and no records.
const plainLoop = `set -e
for id do
	git worktree add -q -b task "$WORLD/tree" main
	(cd "$WORLD/tree" && AUTOBUILD_TASK_ID=$id AUTOBUILD_TASK_FILE=tasks/$id.md AUTOBUILD_SESSION_DIR=$TMPDIR claude -p)
	git merge -q --no-ff -m "$id" task
	git worktree remove "$WORLD/tree"
	git branch -q -d task
done`

func benchWorld(b *testing.B, settings ...string) *world.World {
	w := world.NewIn(b, b.TempDir(), world.Build(b, "autobuild"))
	w.Script("claude", benchAgent)
	w.Config(append(settings, "kill_grace_seconds: 1")...)
	w.Write("out/.keep", "")
	return w
}

func addTasks(w *world.World, prefix string, n int, script string, front ...string) (ids []string) {
	for i := range n {
		ids = append(ids, fmt.Sprintf("%s-%05d", prefix, i))
		w.Task(ids[i], script, front...)
	}
	return ids
}

func timed(f func()) float64 {
	syscall.Sync() // or the first fsync that is timed pays for writing out the setup
	start := time.Now()
	f()
	return time.Since(start).Seconds()
}

func median(all []float64) float64 { return slices.Sorted(slices.Values(all))[len(all)/2] }

// inTurns takes two measurements n times, one after the other, so that a slow minute weighs on both.
// It gives their medians.
func inTurns(n int, f, g func() float64) (float64, float64) {
	var fs, gs []float64
	for range n {
		fs = append(fs, f())
		gs = append(gs, g())
	}
	return median(fs), median(gs)
}

// commitAndRehearse leaves the next run with no rehearsal to make, as every run but the first is.
func commitAndRehearse(w *world.World) {
	w.Commit()
	w.Run(0, "doctor", "--rehearse")
}

// drainSeconds commits the backlog and times a run, which must land all of it.
func drainSeconds(w *world.World) float64 {
	commitAndRehearse(w)
	return timed(func() {
		run := w.Start("run")
		<-run.Done()
		run.Exits(0)
	})
}

func perTask(b *testing.B, n int) float64 {
	w := benchWorld(b, "checks: ['true']", "max_parallel: 4")
	addTasks(w, "t", n, ":")
	return drainSeconds(w) / float64(n)
}

func plainPerTask(b *testing.B, n int) float64 {
	w := benchWorld(b)
	ids := addTasks(w, "t", n, ":")
	w.Commit()
	loop := w.Cmd(append([]string{"sh", "-c", plainLoop, "sh"}, ids...)...)
	seconds := timed(func() { w.Must(proc.Run(context.Background(), loop)) })
	return seconds / float64(n)
}

func BenchmarkSlowChecks(b *testing.B) {
	const limit = 12/4*1 + 2 // all the agents, then one check
	w := benchWorld(b, "checks: [sleep 2]", "max_parallel: 4")
	addTasks(w, "t", 12, "sleep 1")
	wall := drainSeconds(w)
	b.ReportMetric(wall, "s")
	score(b, "Slow checks: wall time ÷ limit", wall/limit, 1.5, "x")
}

func BenchmarkOverhead(b *testing.B) {
	ours, plain := inTurns(3, func() float64 { return perTask(b, 100) }, func() float64 { return plainPerTask(b, 100) })
	b.ReportMetric(1000*ours, "ms/task")
	b.ReportMetric(1000*plain, "loop-ms/task")
	score(b, "100 tasks ÷ a plain shell loop", ours/plain, 0.9, "x")
}

func stamps(w *world.World, file string) map[string]float64 {
	times := map[string]float64{}
	for line := range strings.Lines(w.Read("../" + file)) {
		id, nanos, _ := strings.Cut(strings.TrimSpace(line), " ")
		times[id], _ = strconv.ParseFloat(nanos, 64)
	}
	return times
}

// handOff is the median time from an agent's end to its dependent's start, in a chain of n.
func handOff(b *testing.B, n int) float64 {
	w := benchWorld(b, "checks: ['true']", "max_parallel: 4")
	w.Task("bystander", fmt.Sprintf(`until grep -q '^t%d ' "$WORLD/ends"; do sleep 0.5; done`, n))
	w.Task("t0", ":")
	for i := range n {
		w.Task(fmt.Sprint("t", i+1), ":", fmt.Sprint("depends_on: t", i))
	}
	drainSeconds(w)
	starts := stamps(w, "starts")
	ends := stamps(w, "ends")
	gaps := make([]float64, n)
	for i := range gaps {
		gaps[i] = (starts[fmt.Sprint("t", i+1)] - ends[fmt.Sprint("t", i)]) / 1e9
	}
	return median(gaps)
}

func BenchmarkHandOff(b *testing.B) {
	gap, plain := inTurns(5, func() float64 { return handOff(b, 20) }, func() float64 { return plainPerTask(b, 20) })
	b.ReportMetric(1000*gap, "ms")
	b.ReportMetric(1000*plain, "loop-ms/task")
	score(b, "Hand-off ÷ the loop's time per task", gap/plain, 1.5, "x")
}

func BenchmarkScale(b *testing.B) {
	small, large := inTurns(3, func() float64 { return perTask(b, 100) }, func() float64 { return perTask(b, 1000) })
	b.ReportMetric(1000*small, "ms/task@100")
	b.ReportMetric(1000*large, "ms/task@1000")
	score(b, "Time per task: 1,000 tasks ÷ 100", large/small, 1.5, "x")
}

func BenchmarkSixtyFourSessions(b *testing.B) {
	w := benchWorld(b, "checks: ['true']", "max_parallel: 64", "max_parallel_checks: 4")
	addTasks(w, "t", 64, "sleep 10")
	b.ReportMetric(drainSeconds(w), "s")
}

// BenchmarkGraph drains five layers of eight tasks, four of which fail once, in a repository of 5,000 files.
func BenchmarkGraph(b *testing.B) {
	const layers, width, agent, check = 5, 8, 2.0, 2.0
	var limit float64
	wall := func(window int) float64 {
		checks := fmt.Sprintf("checks: ['sleep %g; ! ls out | grep broken']", check)
		w := benchWorld(b, checks, "max_parallel: 8", fmt.Sprint("max_queue_window: ", window))
		for i := range 5000 {
			w.Write(fmt.Sprintf("src/%d/%d.txt", i/50, i), strings.Repeat(fmt.Sprintln("line", i), 40))
		}
		random := rand.New(rand.NewPCG(1, 1))
		finish := make([]float64, layers*width)
		for i := range finish {
			script := fmt.Sprintf("sleep %g", agent)
			cost := agent + check
			if i%10 == 5 {
				script += "; rm out/$ID.broken || : >out/$ID.broken"
				cost *= 2
			}
			var front []string
			if first := (i/width - 1) * width; first >= 0 {
				x, y := first+random.IntN(width), first+random.IntN(width)
				finish[i] = max(finish[x], finish[y])
				front = []string{fmt.Sprintf("depends_on: [t%d, t%d]", x, y)}
			}
			finish[i] += cost
			w.Task(fmt.Sprint("t", i), script, front...)
		}
		limit = slices.Max(finish)
		return drainSeconds(w)
	}
	wide, serial := wall(0), wall(1)
	b.ReportMetric(limit, "critical-path-s")
	b.ReportMetric(wide, "s")
	b.ReportMetric(serial, "window-of-one-s")
}

func BenchmarkStatus(b *testing.B) {
	w := benchWorld(b)
	addTasks(w, "t", 10_000, ":")
	w.Commit()
	status := func() float64 { return timed(func() { w.Run(0, "status") }) }
	first := status()
	ours, grep := inTurns(5, status, func() float64 {
		return timed(func() { w.Git("grep", "-c", "^id:", "main", "--", "tasks") })
	})
	b.ReportMetric(1000*ours, "ms")
	b.ReportMetric(1000*first, "first-ms")
	b.ReportMetric(1000*grep, "grep-ms")
	score(b, "status of 10,000 tasks ÷ git grep", ours/grep, 1, "x")
}

func BenchmarkIdle(b *testing.B) {
	const settle, window = 2 * time.Second, 20 * time.Second
	w := benchWorld(b, "max_parallel: 4")
	addTasks(w, "busy", 3, "sleep 300")
	addTasks(w, "old", 1000, ":", "status: done")
	commitAndRehearse(w)
	w.Start("run")
	w.Await("three sessions", func() bool { return len(stamps(w, "starts")) == 3 })
	time.Sleep(settle)
	before := w.Owner.CPU(0)
	time.Sleep(window)
	score(b, "Idle: share of a core", 100*float64(w.Owner.CPU(0)-before)/float64(window), 0.5, "%")
}

// peakMB is the most memory that a live process has had resident.
func peakMB(b *testing.B, pid int) (peak float64) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		b.Skip("needs /proc")
	}
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	if _, err := fmt.Sscan(line, &peak); err != nil {
		b.Fatal(err)
	}
	return peak * 1024 / 1e6
}

func BenchmarkSupervisorMemory(b *testing.B) {
	w := benchWorld(b, "checks: ['true']", "max_parallel: 4")
	addTasks(w, "t", 10_000, ":")
	commitAndRehearse(w)
	run := w.Start("run")
	w.Await("sixty landings", func() bool { return strings.Count(run.Output(), "landed on") >= 60 })
	score(b, "Supervisor's memory, 10,000 tasks", peakMB(b, run.PID()), 100, "MB")
	run.Stop(syscall.SIGTERM, time.Minute)
}

func BenchmarkRunnerMemory(b *testing.B) {
	w := benchWorld(b)
	words := strings.Repeat("word ", 800)
	event := `{"type":"assistant","message":{"content":[{"type":"text","text":"` + words + `"}]}}`
	w.Task("flood", "yes '"+event+`' | head -c 1000000000; echo $PPID >"$WORLD/runner"`)
	commitAndRehearse(w)
	run := w.Start("run", "--wait")
	w.Await("the landing", func() bool { return strings.Contains(run.Output(), "landed on") })
	pid, _ := strconv.Atoi(strings.TrimSpace(w.Read("../runner")))
	score(b, "Runner's memory, 1 GB of output", peakMB(b, pid), 25, "MB")
	run.Stop(syscall.SIGTERM, time.Minute)
}
