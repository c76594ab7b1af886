package doctor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"autobuild/integrate"
	"autobuild/integrate/queue"
	"autobuild/internal/event"
	"autobuild/internal/proc"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/reaper"
	"autobuild/session/worktree"
)

const (
	// shownLines is how much of a failure's output a finding holds.
	shownLines = 30
	// progressEvery is how often a trial that still runs says so.
	progressEvery = 10 * time.Second
)

// rehearsal is an exam that takes long enough to report its progress.
type rehearsal struct {
	exam
	progress event.Sink
	logs     string // the folder for the output of trials that fail
}

// Rehearse does all that a run does apart from starting an agent and moving a branch.
func Rehearse(ctx context.Context, p *workspace.Project, progress event.Sink) ([]Finding, error) {
	base, err := p.Snapshot()
	if err != nil || base.Base == "" {
		return nil, err
	}
	r := &rehearsal{exam: exam{p: p, base: base}, progress: progress, logs: p.Repo.Path("autobuild", "rehearsal")}
	_ = os.RemoveAll(r.logs) // an old log that stays does no harm
	alone := r.checksAlone(ctx)
	if alone.err == nil && alone.failure == nil {
		r.checksSideBySide(ctx)
	}
	r.taskChecks(ctx, alone)
	_ = os.Remove(r.logs) // only if it is empty
	r.commit(ctx)
	if p.RemoteURL != "" {
		r.push(ctx)
	}
	noRun := !p.Supervisor(p.Config.BaseBranch).Held()
	_, err = p.Pool.Sweep(noRun, false, func(proc.Owner) bool { return true })
	return r.findings, errors.Join(err, ctx.Err())
}

func (r *rehearsal) begin(name, doing string) {
	r.name = name
	r.say(doing)
}

func (r *rehearsal) say(message string) { r.progress.Say(event.Note, "", r.name+": "+message) }

func (r *rehearsal) checksAlone(ctx context.Context) trial {
	r.begin("trial checks", "running setup and the checks in a fresh worktree")
	start := time.Now()
	t := r.runChecks(ctx, reaper.Commands(r.p.Config), "checks.log")[0]
	switch {
	case t.err != nil:
		r.fail("no worktree could be made: %s", text.Line(t.err.Error()))
	case t.failure == nil:
		took := time.Since(start).Round(100 * time.Millisecond)
		r.pass("setup and the checks pass in a fresh worktree, in %s%s", took, testsCounted(t.steps))
	case len(t.failure.RefusedHosts) > 0:
		r.addFailure(Fail, "", t).suggest(r.p.Pool.AllowAdvice(t.failure))
	case t.failure.CouldNotStart() && !r.awaitsItsScript(t.failure.Command):
		r.addFailure(Fail, "", t).
			suggest("install what it needs, or add that to setup")
	default:
		const fix = "if it passes in your checkout, it needs setup or copy; " +
			"if base is meant to be red, tasks run one at a time until one fixes it"
		r.addFailure(Warn, "", t).suggest(fix + r.p.Pool.LocalPortAdvice())
	}
	return t
}

// awaitsItsScript reports whether a check starts a file of the project's that base lacks. A task may be to write it.
func (r *rehearsal) awaitsItsScript(command string) bool {
	program := firstProgram(command)
	atTop := strings.HasPrefix(program, "./") && !strings.Contains(program[2:], "/")
	return atTop && slices.Contains(r.p.Config.Checks, command) && !r.inWorktree(program[2:])
}

// testsCounted ends the sentence on checks that pass with what their runners said.
func testsCounted(steps []reaper.Step) string {
	if len(steps) == 0 {
		return ""
	}
	var runners []string
	tests := 0
	for _, step := range steps {
		runners = append(runners, step.Runners...)
		tests += len(step.Tests)
	}
	if len(runners) == 0 {
		return "; their runner cannot name its tests, so none are counted"
	}
	slices.Sort(runners)
	return "; " + text.Count(tests, "test") + " counted by " + text.List(slices.Compact(runners))
}

func (r *rehearsal) checksSideBySide(ctx context.Context) {
	r.begin("checks side by side", "running them twice at once")
	for _, t := range r.runChecks(ctx, reaper.Commands(r.p.Config), "side-by-side-1.log", "side-by-side-2.log") {
		if t.err != nil {
			r.fail("%s", text.Line(t.err.Error()))
			return
		}
		if t.failure != nil {
			r.addFailure(Warn, "they clash when run twice at once: ", t).
				suggest("derive ports and shared files from $AUTOBUILD_SLOT, or set max_parallel_checks: 1")
			return
		}
	}
	r.pass("they also pass twice at once")
}

func (r *rehearsal) commit(ctx context.Context) {
	r.begin("trial commit", "committing with your hooks and signing")
	err := queue.RehearseCommit(ctx, r.p, r.base.Base)
	if err != nil {
		r.fail("%s", text.Line(err.Error())).
			suggest("fix the hook or the signing, or set commit_message to suit them")
		return
	}
	r.pass("your hooks and signing accept a landing commit")
}

func (r *rehearsal) push(ctx context.Context) {
	r.begin("trial push", "trying a dry-run push to "+r.p.Config.Remote)
	err := integrate.RehearsePush(ctx, r.p, r.base.Base)
	if err != nil {
		r.fail("%v", err).
			suggest("make git push work with no prompt")
		return
	}
	r.pass("%s accepts a dry-run push", r.p.Config.Remote)
}

// trial is one run of setup and the checks.
type trial struct {
	log     string
	failure *worktree.Failure
	steps   []reaper.Step
	err     error
}

// runChecks runs a trial for each log's name, all at once. It keeps the logs of those that fail.
func (r *rehearsal) runChecks(ctx context.Context, commands []string, logs ...string) []trial {
	checker := reaper.Local{Pool: r.p.Pool}
	trials := make([]trial, len(logs))
	var running sync.WaitGroup
	for i, name := range logs {
		t := &trials[i]
		t.log = filepath.Join(r.logs, name)
		running.Go(func() {
			check := reaper.Check{Commit: r.base.Base, Commands: commands, Log: t.log}
			result, err := checker.Check(ctx, check)
			t.failure, t.steps, t.err = result.Failure, result.Steps, err
			if t.failure == nil {
				_ = os.Remove(t.log) // the next rehearsal removes it otherwise
			}
		})
	}
	r.await(&running, trials[0].log)
	return trials
}

// await waits for trials, and now and then quotes the last line of a log.
func (r *rehearsal) await(running *sync.WaitGroup, log string) {
	done := make(chan struct{})
	go func() {
		running.Wait()
		close(done)
	}()
	start := time.Now()
	ticker := time.NewTicker(progressEvery)
	defer ticker.Stop()
	for {
		select {
		case <-done:
			return
		case <-ticker.C:
			waited := time.Since(start).Round(time.Second)
			latest := text.Head(lastLines(endOf(log), 1), 100)
			r.say(strings.TrimSuffix(fmt.Sprintf("still running after %s: %s", waited, latest), ": "))
		}
	}
}

// addFailure adds a finding that holds the end of a failed trial's output.
func (r *rehearsal) addFailure(level Level, prefix string, t trial) *Finding {
	f := r.add(level, "%s", prefix+t.failure.String())
	f.Output = lastLines(t.failure.Output, shownLines)
	f.Log = t.log
	return f
}

// endOf reads the last few lines of a file, if it can.
func endOf(path string) string {
	const size = 4 << 10
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	_, _ = file.Seek(-size, io.SeekEnd)               // a shorter file is read from its start
	data, _ := io.ReadAll(io.LimitReader(file, size)) // any part of it will do
	return string(data)
}

// lastLines is the last n lines of output that are not blank, with secrets hidden.
func lastLines(output string, n int) string {
	lines := strings.Split(text.Redact(output), "\n")
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.TrimSpace(line) == "" })
	return strings.Join(lines[max(0, len(lines)-n):], "\n")
}
