package integrate

import (
	"context"
	"maps"
	"slices"
	"strings"

	"autobuild/backlog/store"
	"autobuild/internal/event"
	"autobuild/reaper"
	"autobuild/session/worktree"
)

// confirm holds a retrial of the failed head, with no other check running, and acts on its ruling.
func (q *Queue) confirm(ctx context.Context, l *lane) error {
	e := l.entries[0]
	trial, err := q.retrialOf(ctx, l)
	if err != nil {
		return err
	}
	work, first := q.request(l, 0), e.failure
	afresh := work
	afresh.Afresh = true
	configured := reaper.Commands(q.p.Config)
	checks := map[subject]reaper.Check{
		theWork:       work,
		theWorkAfresh: afresh,
		itsBase:       {Commit: l.onto, Commands: configured, Log: logPath(e.record, reaper.BaseLog)},
		lastGood:      {Commit: q.lastGood, Commands: configured, Log: logPath(e.record, reaper.BaseLog)},
	}
	passedAt := maps.Clone(q.passedAt)
	e.stage = confirming
	if !q.doubt.lasts() {
		q.pace.failed()
		message := first.String() + "; checking again"
		if q.activity.Sessions == 0 {
			message += ", alone"
		}
		q.events.Emit(event.Event{Kind: event.Checking, Task: e.record.Task, Commit: work.Commit, Message: message})
	}
	q.start(ctx, e, func(ctx context.Context) func(*job) error {
		var runs []store.CheckRun
		trial.check = func(s subject) (*worktree.Failure, error) {
			run, failure, err := q.run(ctx, checks[s])
			if s != theWork && s != theWorkAfresh {
				return failure, err
			}
			runs = append(runs, run)
			if failure != nil && slices.Contains(trial.passedElsewhere, failure.Command) {
				control := checks[lastGood]
				control.Commit, control.Commands = passedAt[failure.Command], []string{failure.Command}
				checks[lastGood] = control
			}
			return failure, err
		}
		r, err := trial.hold(first)
		return func(j *job) error {
			if err != nil {
				return err
			}
			return q.enforce(l, r, runs, j.withSessions)
		}
	})
	return nil
}

// retrialOf gathers what is known of the checks, for a retrial of a lane's head.
func (q *Queue) retrialOf(ctx context.Context, l *lane) (t retrial, err error) {
	e, configured := l.entries[0], reaper.Commands(q.p.Config)
	base, err := q.p.Repo.ReadCommit(l.onto)
	if err != nil {
		return t, err
	}
	q.records, err = q.p.Records(ctx, q.records)
	if err != nil {
		return t, err
	}
	t.ownChecks = q.request(l, 0).Commands[len(configured):]
	for _, command := range t.ownChecks {
		if q.passedAt[command] != "" {
			t.passedElsewhere = append(t.passedElsewhere, command)
		}
	}
	t.hungBefore = e.failure.TimedOut && e.record.Session.For.Reason == e.failure.String() && !q.doubt.lasts()
	t.baseWasGood = len(configured) > 0 && q.passes.Has(base.Tree, configured)
	t.hasLastGood = q.lastGood != ""
	for _, r := range q.records {
		if r.Flaky != "" {
			t.flaky = append(t.flaky, r.Flaky)
		}
		passedThese := len(configured) > 0 && slices.Equal(r.Checks[:min(len(r.Checks), len(configured))], configured)
		t.baseWasGood = t.baseWasGood || r.Landed == l.onto && passedThese
	}
	return t, nil
}

// enforce acts on the ruling on a lane's head.
func (q *Queue) enforce(l *lane, r ruling, runs []store.CheckRun, withSessions bool) error {
	e := l.entries[0]
	if r.outcome == workPasses {
		e.record.CheckRuns = append(e.record.CheckRuns, runs...)
		q.acquit(l, withSessions)
		return nil
	}
	if err := q.p.Pool.CheckDisk(); err != nil {
		return reaper.Haltf("%s, and %w", r.work, err)
	}
	if r.base != nil && r.base.CouldNotStart() && r.work.CouldNotStart() {
		lines := strings.Split(strings.TrimSpace(r.work.Output), "\n")
		last := lines[len(lines)-1]
		return reaper.Haltf("%s, on base too: %s; install what it needs, or fix the settings", r.work, last)
	}
	if r.outcome == outage || withSessions && r.mayBeClash() {
		e.stage, e.failure = failed, r.work
		q.postpone(e.record, r, withSessions)
		if r.outcome == outage && len(l.entries) > 1 { // another task's work may be what fixes it
			q.discard(l, 0)
			l.entries = append(l.entries[1:], e)
			q.pace.window = 1
		}
		return nil
	}
	e.record.CheckRuns = append(e.record.CheckRuns, runs...)
	q.endDoubt()
	f := reaper.Find(store.ChecksFailed, r.work.String())
	f.Evidence, f.Against, f.RedBase = r.work.Output, l.onto, r.outcome == redBase
	q.remove(l, e, f)
	return nil
}

// acquit lets a lane's head land, since it has passed on the tree on which it failed.
func (q *Queue) acquit(l *lane, withSessions bool) {
	e := l.entries[0]
	e.commands = q.request(l, 0).Commands
	q.pass(e)
	commands := slices.Concat(e.commands, q.p.Config.Setup)
	isAnothersCheck := !slices.Contains(commands, e.failure.Command) // of a task that has landed since
	if isAnothersCheck || q.doubt.explains(e.since) {
		return
	}
	const advice = "derive it from $AUTOBUILD_SLOT"
	e.flaky = e.failure.Command
	message := e.failure.String() + ", then passed on the same tree: it is flaky"
	switch {
	case e.crowded && q.pace.clashed():
		message = e.failure.String() + " beside other checks but passed alone, so checks now run one at a time. " +
			"If they clash over a port or a file, " + advice
	case withSessions:
		message += ". If it clashes with the sessions' tests over a port or a file, " + advice
	}
	q.events.Say(event.Warning, e.record.Task, message)
}
