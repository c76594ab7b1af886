package queue

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/event"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/reaper"
)

// history is what the checks have shown in this run.
type history struct {
	passes  reaper.Passes
	good    goodCommits
	records map[string]*store.Record // as the latest recheck read them
}

// goodCommits are the candidates that have passed, oldest first.
type goodCommits []reaper.Check

// latest is the last commit that passed all of some commands, or "".
func (good goodCommits) latest(commands ...string) string {
	for _, check := range slices.Backward(good) {
		if includes(check.Commands, commands) {
			return check.Commit
		}
	}
	return ""
}

func includes(all, some []string) bool {
	return !slices.ContainsFunc(some, func(command string) bool { return !slices.Contains(all, command) })
}

// PassesDir holds the passes of the open run. A later run may have other tools, so it starts with none.
func PassesDir(p *workspace.Project) string { return p.RunPath(p.Config.BaseBranch, "passed") }

// checkOf is the check of the entry at, which must also prove the entries ahead of it.
func (q *Queue) checkOf(l *lane, at int) reaper.Check {
	var tasks []*backlog.Task
	for _, e := range l.entries[:at+1] {
		if !e.record.Undo {
			tasks = append(tasks, e.candidate.Task)
		}
	}
	e := l.entries[at]
	commands := q.prover.Due(l.entries[0].candidate.Onto, e.candidate.Commit, tasks)
	if slices.ContainsFunc(l.entries[:at+1], func(e *entry) bool { return e.record.Closes() }) {
		commands = reaper.Commands(q.p.Config, tasks...) // no diff says which paths such a task is about
	}
	return reaper.Check{Commit: e.candidate.Commit, Commands: commands, Log: logPath(e.record, reaper.CheckLog)}
}

// group names the tasks that one run checks together. One task is no group.
func group(entries []*entry) []string {
	if len(entries) < 2 {
		return nil
	}
	return taskIDs(entries)
}

// logPath is where a log of a record's work goes, or "". An undo leaves the logs of the landing as they are.
func logPath(r *store.Record, name string) string {
	if r.Session.Dir == "" {
		return ""
	}
	if r.Undo {
		name = "undo-" + name
	}
	return filepath.Join(r.Session.Dir, name)
}

// check starts the proof of the entry at: its checks, unless its tree has passed them already, and what goes with them.
func (q *Queue) check(ctx context.Context, l *lane, at int) {
	e, req := l.entries[at], q.proofOf(l, at)
	e.commands = req.Check.Commands
	if len(e.commands) == 0 {
		e.stage = passed
		return
	}
	e.stage = checking
	e.since = cmp.Or(e.since, time.Now())
	// It is as old as the recalled checks that it replaces, so a stream of arrivals cannot put it off for ever.
	for i := at - 1; i >= 0 && l.entries[i].stage == built; i-- {
		e.since = cmp.Or(l.entries[i].since, e.since)
	}
	if !q.history.passes.Has(e.candidate.Tree, e.commands) {
		q.announceCheck(l, at)
	}
	together := group(l.entries[:at+1])
	q.start(ctx, e, func(ctx context.Context) afterJob {
		p, err := q.prover.Prove(ctx, req)
		return func(j *job) error {
			if err == nil {
				q.noteProof(e, p, j, together)
			}
			return err
		}
	})
}

func (q *Queue) announceCheck(l *lane, at int) {
	e := l.entries[at]
	message := "checking the merged result"
	if at > 0 {
		message += ", on top of " + text.List(taskIDs(l.entries[:at]))
	}
	q.Events.Emit(event.Event{Kind: event.Checking, Task: e.record.Task, Message: message, Commit: e.candidate.Commit})
}

// markPassed notes that an entry's checks have just passed.
func (q *Queue) markPassed(e *entry) {
	e.stage = passed
	q.history.good = append(q.history.good, reaper.Check{Commit: e.candidate.Commit, Commands: e.commands})
	q.endInterference()
}

// shareProof gives each entry of a batch the run that lets it land, which is the last one's, and that run's log.
func (q *Queue) shareProof(batch []*entry) {
	last := batch[len(batch)-1]
	if len(last.commands) == 0 {
		return
	}
	proof := last.takeProof()
	proof.Group = group(batch)
	for _, e := range batch {
		run := proof
		run.Shared = proof.Shared || e != last
		e.record.CheckRuns = append(e.record.CheckRuns, run)
		if run.Shared {
			q.history.passes.ShareLog(last.candidate.Tree, last.commands, logPath(e.record, reaper.CheckLog))
		}
	}
}

// takeProof takes the run that an entry passed out of its record.
// If its tree had passed before there is none, and a shared run of no length stands for that pass.
func (e *entry) takeProof() store.CheckRun {
	runs := e.record.CheckRuns
	if n := len(runs) - 1; n >= 0 && runs[n].Passed && runs[n].Commit == e.candidate.Commit {
		e.record.CheckRuns = runs[:n]
		return runs[n]
	}
	now := time.Now().UTC()
	return store.CheckRun{Start: now, End: now, Passed: true, Commit: e.candidate.Commit, Shared: true}
}
