package queue

import (
	"context"
	"slices"
	"strings"

	"autobuild/backlog/store"
	"autobuild/internal/event"
	"autobuild/internal/text"
	"autobuild/reaper"
	"autobuild/session/worktree"
)

// recheck diagnoses the failed head of a lane, with no other check running, and acts on the conclusion.
func (q *Queue) recheck(ctx context.Context, l *lane) error {
	e := l.entries[0]
	switch {
	case e.held != nil:
		q.release(ctx, l)
		return nil
	case e.weakens != nil:
		q.confirm(ctx, l)
		return nil
	}
	d, err := q.diagnosisOf(ctx, l)
	if err != nil {
		return err
	}
	checks := q.checksForDiagnosis(l)
	firstFailure := e.failure
	good := q.history.good
	e.stage = rechecking
	if !q.interference.ongoing() {
		q.pace.failed()
		q.announceRecheck(e)
	}
	q.start(ctx, e, func(ctx context.Context) afterJob {
		var runsOfWork []store.CheckRun
		d.check = func(s subject) (*worktree.Failure, error) {
			run, result, err := q.prover.Check(ctx, checks[s])
			failure := result.Failure
			if s != theWork && s != theWorkAfresh {
				return failure, err
			}
			runsOfWork = append(runsOfWork, run)
			if failure != nil && slices.Contains(d.passedElsewhere, failure.Command) {
				// A task's own check is compared with the commit that last passed that very command.
				control := checks[lastGood]
				control.Commit, control.Commands = good.latest(failure.Command), []string{failure.Command}
				checks[lastGood] = control
			}
			return failure, err
		}
		found, err := d.run(firstFailure)
		return func(j *job) error {
			if err != nil {
				return err
			}
			return q.actOn(l, found, runsOfWork, j.withSessions)
		}
	})
	return nil
}

func (q *Queue) announceRecheck(e *entry) {
	message := e.failure.String() + "; checking again"
	if q.activity.Sessions == 0 {
		message += ", alone"
	}
	q.Events.Emit(event.Event{Kind: event.Checking, Task: e.record.Task, Commit: e.candidate.Commit, Message: message})
}

// checksForDiagnosis is the check of each subject that a diagnosis of a lane's head may ask for.
func (q *Queue) checksForDiagnosis(l *lane) map[subject]reaper.Check {
	work := q.checkOf(l, 0)
	afresh := work
	afresh.Afresh = true
	configured := reaper.Configured(q.p.Config, work.Commands)
	baseLog := logPath(l.entries[0].record, reaper.BaseLog)
	return map[subject]reaper.Check{
		theWork:       work,
		theWorkAfresh: afresh,
		itsBase:       {Commit: l.onto, Commands: configured, Log: baseLog},
		lastGood:      {Commit: q.history.good.latest(configured...), Commands: configured, Log: baseLog},
	}
}

// diagnosisOf gathers what is known of the checks, for a diagnosis of a lane's head.
func (q *Queue) diagnosisOf(ctx context.Context, l *lane) (d diagnosis, err error) {
	e, h := l.entries[0], &q.history
	h.records, err = q.p.Records(ctx, h.records)
	if err != nil {
		return d, err
	}
	commands := q.checkOf(l, 0).Commands
	configured := reaper.Configured(q.p.Config, commands)
	d.baseWasGood, err = q.hasPassed(l.onto, configured)
	if err != nil {
		return d, err
	}
	d.ownChecks = commands[len(configured):]
	for _, command := range d.ownChecks {
		if h.good.latest(command) != "" {
			d.passedElsewhere = append(d.passedElsewhere, command)
		}
	}
	for _, r := range h.records {
		if r.Flaky != "" {
			d.flaky = append(d.flaky, r.Flaky)
		}
	}
	d.hungBefore = e.failure.TimedOut && e.record.Session.For.Hung == hungCheck(e.failure) && !q.interference.ongoing()
	d.hasLastGood = h.good.latest(configured...) != ""
	return d, nil
}

// hasPassed reports whether a commit has passed commands: in this run, or when it landed.
func (q *Queue) hasPassed(commit string, commands []string) (bool, error) {
	c, err := q.p.Repo.ReadCommit(commit)
	if err != nil || len(commands) == 0 {
		return false, err
	}
	for _, r := range q.history.records {
		if r.Landed == commit && includes(r.Checks, commands) {
			return true, nil
		}
	}
	return q.history.passes.Has(c.Tree, commands), nil
}

// actOn acts on the conclusion about a lane's head.
func (q *Queue) actOn(l *lane, found conclusion, runs []store.CheckRun, withSessions bool) error {
	e := l.entries[0]
	if found.outcome == workPasses {
		e.record.CheckRuns = append(e.record.CheckRuns, runs...)
		q.acceptFlaky(l, withSessions)
		return nil
	}
	if err := q.haltIfMachineAtFault(found); err != nil {
		return err
	}
	if len(found.work.RefusedHosts) > 0 {
		e.record.CheckRuns = append(e.record.CheckRuns, runs...)
		q.remove(l, e, q.hostRefused(found.work))
		return nil
	}
	if found.outcome == outage || withSessions && found.mayBeClash() {
		e.stage, e.failure = failed, found.work
		q.postpone(e.record, found, withSessions)
		if found.outcome == outage && len(l.entries) > 1 { // another task's work may be what fixes it
			q.discard(l, 0)
			l.entries = append(l.entries[1:], e)
			q.pace.window = 1
		}
		return nil
	}
	e.record.CheckRuns = append(e.record.CheckRuns, runs...)
	q.endInterference()
	f := reaper.Find(store.ChecksFailed, found.work.String())
	f.Evidence = found.work.Output
	f.Hung = hungCheck(found.work)
	f.Against = l.onto
	f.RedBase = found.outcome == redBase
	q.remove(l, e, f)
	return nil
}

// hostRefused is the finding on work whose check, setup or hook failed for want of a host. It blames no task.
func (q *Queue) hostRefused(failure *worktree.Failure) *reaper.Finding {
	f := reaper.Find(store.HostRefused, q.p.Pool.ExplainRefusal(failure))
	f.Evidence = failure.Output
	return f
}

// hungCheck is the command that timed out, as a record may hold it, or "".
func hungCheck(f *worktree.Failure) string {
	if !f.TimedOut {
		return ""
	}
	return text.Head(text.Redact(f.Command), 200)
}

// haltIfMachineAtFault returns a Halt if the disk is full, or a check cannot even start.
func (q *Queue) haltIfMachineAtFault(found conclusion) error {
	if err := q.p.Pool.CheckDisk(); err != nil {
		return reaper.Haltf("%s, and %w", found.work, err)
	}
	if found.base != nil && found.base.CouldNotStart() && found.work.CouldNotStart() {
		lines := strings.Split(strings.TrimSpace(found.work.Output), "\n")
		last := lines[len(lines)-1]
		return reaper.Haltf("%s, on base too: %s; install what it needs, or fix the settings", found.work, last)
	}
	return nil
}

// acceptFlaky lets a lane's head go on, since it has passed on the tree on which it failed.
func (q *Queue) acceptFlaky(l *lane, withSessions bool) {
	e := l.entries[0]
	e.commands = q.checkOf(l, 0).Commands
	q.markPassed(e)
	e.stage = built // the rest of its proof is still to come
	q.prover.ForgetFailures()
	commands := slices.Concat(e.commands, q.p.Config.Setup)
	isAnothersCheck := !slices.Contains(commands, e.failure.Command) // of a task that has landed since
	if isAnothersCheck || q.interference.explains(e.since) {
		return
	}
	const advice = "derive it from $AUTOBUILD_SLOT"
	e.candidate.Flaky = e.failure.Command
	message := e.failure.String() + ", then passed on the same tree: it is flaky"
	switch {
	case e.crowded && q.pace.clashed():
		message = e.failure.String() + " beside other checks but passed alone, so checks now run one at a time. " +
			"If they clash over a port or a file, " + advice
	case withSessions:
		message += ". If it clashes with the sessions' tests over a port or a file, " + advice
	}
	q.Events.Say(event.Warning, e.record.Task, message)
}
