package doctor

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"autobuild/internal/text"
	"autobuild/reaper"
	"autobuild/reaper/proof"
	"autobuild/session/worktree"
)

const (
	// shownLines is how much of a failure's output a finding holds.
	shownLines = 30
	// progressEvery is how often a trial that still runs says so.
	progressEvery = 10 * time.Second
)

// trial is one run of setup and the checks on base.
type trial struct {
	log     string
	failure *worktree.Failure // the first
	steps   []reaper.Step
	err     error
}

// setupFailed reports whether something failed before any check could run.
func (t trial) setupFailed() bool { return t.failure != nil && len(t.steps) == 0 }

// failures lists setup's failure, or that of each check.
func (t trial) failures() (all []*worktree.Failure) {
	if t.setupFailed() {
		return []*worktree.Failure{t.failure}
	}
	for _, step := range t.steps {
		if step.Failure != nil {
			all = append(all, step.Failure)
		}
	}
	return all
}

// outcomeOf says whether a check passed. That is not known of one that did not run.
func (t trial) outcomeOf(command string) (passed, known bool) {
	at := slices.IndexFunc(t.steps, func(step reaper.Step) bool { return step.Command == command })
	return at >= 0 && t.steps[at].Failure == nil, at >= 0
}

// gotPast reports whether t passed the command that failed in an earlier trial.
func (t trial) gotPast(earlier trial, failure *worktree.Failure) bool {
	if earlier.setupFailed() {
		return t.err == nil && !t.setupFailed()
	}
	return t.passed(failure.Command)
}

func (t trial) passed(command string) bool {
	passed, _ := t.outcomeOf(command)
	return passed
}

// onBase runs all of the project's checks as a proof runs them on base, so that the first proof need not.
func (r *rehearsal) onBase(ctx context.Context, logName string) trial {
	prover := proof.New(r.p, reaper.Local{Pool: r.p.Pool}, reaper.Passes{})
	return r.run(reaper.Commands(r.p.Config), logName, func(c reaper.Check) (reaper.Result, error) {
		_, result, err := prover.Check(ctx, c)
		return result, err
	})
}

// runChecks runs commands on base in a worktree.
func (r *rehearsal) runChecks(ctx context.Context, commands []string, logName string) trial {
	return r.run(commands, logName, func(c reaper.Check) (reaper.Result, error) {
		return reaper.Local{Pool: r.p.Pool}.Check(ctx, c)
	})
}

// run makes a trial. If it fails, its log is kept.
func (r *rehearsal) run(commands []string, logName string, check func(reaper.Check) (reaper.Result, error)) trial {
	t := trial{log: filepath.Join(r.logs, logName)}
	r.await(t.log, func() {
		result, err := check(reaper.Check{Commit: r.base.Base, Commands: commands, Log: t.log, KeepGoing: true})
		t.failure, t.steps, t.err = result.Failure, result.Steps, err
	})
	if t.failure == nil {
		_ = os.Remove(t.log) // the next rehearsal removes it otherwise
	}
	return t
}

// await does some work, and now and then says that it goes on, with the last line of its log if it has one.
func (r *rehearsal) await(log string, work func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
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

// addFailure adds a finding that holds the end of a failure's output.
func (r *rehearsal) addFailure(level Level, message string, failure *worktree.Failure, log string) *Finding {
	f := r.add(level, "%s", message)
	f.Output = lastLines(failure.Output, shownLines)
	f.Log = log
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
