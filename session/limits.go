package session

import (
	"context"
	"sync/atomic"
	"syscall"
	"time"

	"autobuild/backlog/store"
	"autobuild/internal/proc"
	"autobuild/session/agent"
	"autobuild/session/sandbox"
	"autobuild/session/worktree"
)

// How long an interrupted agent gets, at least and at most, to report its cost.
const minCostGrace, maxCostGrace = time.Second, 10 * time.Second

// A shell exits with these if a program cannot be executed, or is not there.
const exitNotExecutable, exitNotFound = 126, 127

// byteCounter counts what is written to it.
type byteCounter struct{ atomic.Int64 }

func (c *byteCounter) Write(p []byte) (int, error) {
	c.Add(int64(len(p)))
	return len(p), nil
}

// watch runs the agent until it exits or passes a limit, then ends all that it started.
func (j Job) watch(ctx context.Context, cmd *sandbox.Command, stream *agent.Stream) (Ending, error) {
	outLog, err := worktree.CreateLog(j.file(StreamFile))
	if err != nil {
		return Ending{}, err
	}
	defer outLog.Close()
	errLog, err := worktree.CreateLog(j.file(StderrFile))
	if err != nil {
		return Ending{}, err
	}
	defer errLog.Close()
	if err := ctx.Err(); err != nil {
		return Ending{}, err
	}
	var allOutput, stdoutOnly byteCounter
	lastWords := &proc.Tail{Limit: 4 << 10}
	stdout, err := proc.NewCapture(outLog, stream, &allOutput, &stdoutOnly)
	if err != nil {
		return Ending{}, err
	}
	stderr, err := proc.NewCapture(errLog, lastWords, &allOutput)
	if err != nil {
		stdout.Finish()
		return Ending{}, err
	}
	cmd.Stdout, cmd.Stderr = stdout.File, stderr.File

	var end Ending
	process, err := cmd.Start(ctx)
	if err == nil {
		end.Cut, end.Problem = j.awaitLimit(ctx, process.Process, stream, &allOutput)
		// SIGINT is what makes Claude Code report its cost.
		process.Stop(syscall.SIGINT, min(max(j.Grace, minCostGrace), maxCostGrace))
		process.Close()
		j.Place.EndProcesses()
	}
	stdout.Finish()
	stderr.Finish()
	if err != nil {
		return end, err
	}

	exit := exit{code: proc.ExitCode(process.Wait()), stderr: lastWords.String(), streamed: stdoutOnly.Load() > 0}
	end.Outcome = stream.Outcome(exit.code, exit.stderr)
	end.RefusedHosts = cmd.Refused()
	end.ExitedWell = exit.code == 0 && j.Agent.ResultOptional
	if end.Cut == "" && j.neverBegan(exit, end.Outcome) {
		end.Cut, end.Problem = store.CannotStart, end.Message
	}
	failedByItself := exit.code != 0 && (end.Cut == "" || end.Cut == store.CannotStart)
	if failedByItself && !end.Final {
		end.blameSandbox(cmd.Fault(ctx), exit)
	}
	return end, nil
}

// exit is how an agent's process ended.
type exit struct {
	code     int
	stderr   string // its end
	streamed bool   // it wrote something to stdout
}

// neverBegan reports whether the agent is missing, or refused to start.
func (j Job) neverBegan(e exit, outcome agent.Outcome) bool {
	if outcome.ToolCalls > 0 || outcome.Final {
		return false
	}
	if e.code == exitNotExecutable || e.code == exitNotFound {
		return true
	}
	// An agent that streams events always begins with one, unless it refuses its flags, its settings or this machine.
	failed := e.code > 0 && e.code < exitNotExecutable && outcome.Failure == agent.Crash
	onlyComplained := !e.streamed && e.stderr != ""
	return failed && onlyComplained && !j.Agent.ResultOptional
}

// blameSandbox corrects the ending of an agent that failed because its sandbox did, or ran out of memory in it.
func (e *Ending) blameSandbox(fault error, exit exit) {
	switch {
	case fault != nil:
		e.Cut, e.Problem = store.CannotStart, fault.Error()
	case sandbox.OutOfMemory(exit.stderr):
		e.Cut = ""
		e.Failure, e.Message = agent.Crash, "it ran out of memory; raise sandbox_memory_mb"
	}
}

// awaitLimit returns when the agent has exited, or must be stopped.
func (j Job) awaitLimit(
	ctx context.Context, process *proc.Process, stream *agent.Stream, output *byteCounter,
) (cut store.Cause, problem string) {
	awake := proc.NewStopwatch()
	beat := time.NewTicker(proc.Beat)
	defer beat.Stop()
	life := liveness{stall: j.Stall, cpuTime: func() time.Duration { return j.Owner.CPU(process.PID()) }}
	var reportedAt time.Duration
	for {
		select {
		case <-process.Done():
			return "", ""
		case <-ctx.Done():
			return store.Stopped, "its session was stopped"
		case <-beat.C:
		}
		now := awake.Elapsed().Round(proc.Beat)
		progress := stream.Progress()
		if j.OnProgress != nil {
			j.OnProgress(progress)
		}
		stalled := life.stalled(now, output.Load(), progress.OpenTools > 0)
		if !j.hasReported(progress) {
			reportedAt = 0
		} else if reportedAt == 0 {
			reportedAt = now
		}
		weKeepTheBudget := !j.Agent.KeepsLimits && j.Request.BudgetUSD > 0
		switch {
		case reportedAt > 0 && now-reportedAt >= j.Grace:
			return "", ""
		case j.Timeout > 0 && now >= j.Timeout:
			return store.Deadline, "the session passed its time limit of " + j.Timeout.String()
		case stalled:
			return store.Stalled, "the agent showed no activity for " + j.Stall.String()
		case weKeepTheBudget && progress.CostUSD >= j.Request.BudgetUSD:
			return store.ShareSpent, "its session used up its share of the budget"
		}
	}
}

func (j Job) hasReported(progress agent.Progress) bool {
	if j.Reported != nil {
		return j.Reported()
	}
	return progress.Final
}

// liveness tells an agent that works in silence from one that has stalled. Its times count from the agent's start.
type liveness struct {
	stall   time.Duration        // zero is no limit
	cpuTime func() time.Duration // of all the agent's processes; it is slow, so it is seldom asked

	activeAt  time.Duration
	output    int64
	sampledAt time.Duration
	cpu       time.Duration
}

// stalled takes in how many bytes the agent has written so far, and whether it waits for a tool.
func (l *liveness) stalled(now time.Duration, output int64, inTool bool) bool {
	if output != l.output || inTool {
		l.activeAt, l.output = now, output
		return false
	}
	if l.stall == 0 {
		return false
	}
	sampleDue := now-max(l.activeAt, l.sampledAt) >= l.stall/4
	if sampleDue || now-l.activeAt >= l.stall {
		cpu := l.cpuTime()
		idling := (now - l.sampledAt) / 50 // what a timer or a file watcher uses
		if (cpu - l.cpu).Abs() > idling {
			l.activeAt = now
		}
		l.cpu, l.sampledAt = cpu, now
	}
	return now-l.activeAt >= l.stall
}
