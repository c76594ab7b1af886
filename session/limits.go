package session

import (
	"context"
	"errors"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"time"

	"autobuild/backlog/store"
	"autobuild/internal/proc"
	"autobuild/session/agent"
	"autobuild/session/sandbox"
	"autobuild/session/worktree"
)

// costGrace is how long an interrupted agent gets, at least and at most, to report its cost.
const minCostGrace, maxCostGrace = time.Second, 10 * time.Second

type counter struct{ atomic.Int64 }

func (c *counter) Write(p []byte) (int, error) {
	c.Add(int64(len(p)))
	return len(p), nil
}

// watch runs the agent until it exits or passes a limit, then ends all that it started.
func (j Job) watch(ctx context.Context, cmd *sandbox.Command, stream *agent.Stream) (Ending, error) {
	outLog, err1 := worktree.CreateLog(filepath.Join(j.Request.SessionDir, StreamFile))
	errLog, err2 := worktree.CreateLog(filepath.Join(j.Request.SessionDir, StderrFile))
	defer func() { _ = errors.Join(outLog.Close(), errLog.Close()) }()
	if err := errors.Join(err1, err2, ctx.Err()); err != nil {
		return Ending{}, err
	}
	lastWords, written, streamed := &proc.Tail{Limit: 4 << 10}, &counter{}, &counter{}
	stdout, err := proc.NewCapture(outLog, stream, written, streamed)
	if err != nil {
		return Ending{}, err
	}
	stderr, err := proc.NewCapture(errLog, lastWords, written)
	if err != nil {
		stdout.Finish()
		return Ending{}, err
	}
	cmd.Stdout, cmd.Stderr = stdout.File, stderr.File
	var r Ending
	process, err := cmd.Start(ctx)
	if err == nil {
		r.Cut, r.Problem = j.limit(ctx, process.Process, stream, written)
		// SIGINT is what makes Claude Code report its cost.
		process.Stop(syscall.SIGINT, min(max(j.Grace, minCostGrace), maxCostGrace))
		process.Close()
		j.Place.EndProcesses()
	}
	stdout.Finish()
	stderr.Finish()
	if err != nil {
		return r, err
	}
	code := proc.ExitCode(process.Wait())
	r.Outcome = stream.Outcome(code, lastWords.String())
	r.ExitedWell = code == 0 && j.Agent.ResultOptional
	// An agent that streams its events always begins with one, unless it refuses its flags, its settings or this machine.
	refused := code > 0 && code < 126 && !j.Agent.ResultOptional && streamed.Load() == 0 && lastWords.String() != "" && r.Failure == agent.Crash
	if (code == 126 || code == 127 || refused) && r.Cut == "" && r.ToolCalls == 0 && !r.Final {
		r.Cut, r.Problem = store.CannotStart, r.Message
	}
	if code != 0 && (r.Cut == "" || r.Cut == store.CannotStart) && !r.Final {
		if fault := cmd.Fault(ctx); fault != nil {
			r.Cut, r.Problem = store.CannotStart, fault.Error()
		} else if sandbox.OutOfMemory(lastWords.String()) {
			r.Cut, r.Failure, r.Message = "", agent.Crash, "it ran out of memory; raise sandbox_memory_mb"
		}
	}
	return r, nil
}

// limit returns when the agent has exited, or must be stopped.
func (j Job) limit(ctx context.Context, process *proc.Process, stream *agent.Stream, written *counter) (cut store.Cause, problem string) {
	awake, beat := proc.NewStopwatch(), time.NewTicker(proc.Beat)
	defer beat.Stop()
	var (
		active, sampled, reported time.Duration // when it last showed life, its CPU was read, and its result appeared
		output                    int64
		cpu                       time.Duration
	)
	for {
		select {
		case <-process.Done():
			return "", ""
		case <-ctx.Done():
			return store.Stopped, "its session was stopped"
		case <-beat.C:
		}
		now, progress := awake.Elapsed().Round(proc.Beat), stream.Progress()
		if j.OnProgress != nil {
			j.OnProgress(progress)
		}
		if n := written.Load(); n != output || progress.OpenTools > 0 {
			active, output = now, n
		} else if j.Stall > 0 && (now-max(active, sampled) >= j.Stall/4 || now-active >= j.Stall) {
			// Anything above the idling of a timer or a file watcher is work.
			used := j.Owner.CPU(process.PID())
			if (used - cpu).Abs() > (now-sampled)/50 {
				active = now
			}
			cpu, sampled = used, now
		}
		done := progress.Final
		if j.Reported != nil {
			done = j.Reported()
		}
		if !done {
			reported = 0
		} else if reported == 0 {
			reported = now
		}
		switch {
		case reported > 0 && now-reported >= j.Grace:
			return "", ""
		case j.Timeout > 0 && now >= j.Timeout:
			return store.Deadline, "the session passed its time limit of " + j.Timeout.String()
		case j.Stall > 0 && now-active >= j.Stall:
			return store.Stalled, "the agent showed no activity for " + j.Stall.String()
		case !j.Agent.KeepsLimits && j.Request.BudgetUSD > 0 && progress.CostUSD >= j.Request.BudgetUSD:
			return store.ShareSpent, "its session used up its share of the budget"
		}
	}
}
