package doctor

import (
	"context"
	"os"
	"slices"
	"time"

	"autobuild/backlog"
	"autobuild/internal/text"
	"autobuild/reaper"
)

// A large backlog must not make a rehearsal endless. It starts no task's check beyond either of these.
const (
	mostTaskChecks = 30
	taskChecksTime = 5 * time.Minute
)

// taskCheck is a command that unfinished tasks list as their own check.
type taskCheck struct {
	command string
	tasks   []string
}

// taskChecks warns of each task's check that passes on base, and so cannot show that the task was done.
// project is the trial of the project's own checks, none of which is run again.
func (r *rehearsal) taskChecks(ctx context.Context, project trial) {
	all := ownChecks(r.base.Backlog)
	if len(all) == 0 || !r.p.Config.VerifyChecks || project.err != nil {
		return
	}
	r.begin("tasks' checks", "running those of unfinished tasks, which should fail on "+r.p.Config.BaseBranch)
	commands := reaper.Commands(r.p.Config)
	if project.setupFailed() {
		r.warn("they were not tried, since setup fails")
		return
	}
	start := time.Now()
	var ran, failing, untried int
	for _, c := range all {
		passes := false
		switch {
		case slices.Contains(commands, c.command):
			var known bool
			passes, known = project.outcomeOf(c.command)
			if !known {
				continue
			}
		case ran == mostTaskChecks || time.Since(start) > taskChecksTime:
			untried++
			continue
		default:
			ran++
			t := r.runChecks(ctx, []string{c.command}, "task-check.log")
			_ = os.Remove(t.log) // it is meant to fail
			if r.failed(t.err) {
				return
			}
			passes = t.failure == nil
		}
		if passes {
			r.warnOfIdleCheck(c)
		} else {
			failing++
		}
	}
	if failing > 0 {
		r.pass("on %s, %s failed, as a task's check should until it is done",
			r.p.Config.BaseBranch, text.Count(failing, "command"))
	}
	if untried > 0 {
		r.warn("the first %d were tried, but not the %s of later tasks", ran, text.Count(untried, "command")).
			suggest("rehearse again once some tasks have landed")
	}
}

func (r *rehearsal) warnOfIdleCheck(c taskCheck) {
	command := text.Head(text.Line(c.command), 200)
	r.warn("%s: `%s` already passes on %s, so it proves nothing", text.List(c.tasks), command, r.p.Config.BaseBranch).
		suggest("give the task a check that fails until it is done")
}

// ownChecks lists the distinct checks of the unfinished tasks, those of the tasks that start sooner first.
func ownChecks(b *backlog.Backlog) (all []taskCheck) {
	order := make([]int, len(b.Tasks))
	for i := range order {
		order[i] = i
	}
	b.Order(order)
	position := map[string]int{}
	for _, i := range b.Needs(order...) {
		t := b.Tasks[i]
		if t.Status == backlog.Done || t.Status == backlog.Cancelled {
			continue
		}
		for _, command := range t.Checks {
			if !reaper.HasCheck([]string{command}) {
				continue
			}
			at, seen := position[command]
			if !seen {
				at = len(all)
				position[command] = at
				all = append(all, taskCheck{command: command})
			}
			if !slices.Contains(all[at].tasks, t.ID) {
				all[at].tasks = append(all[at].tasks, t.ID)
			}
		}
	}
	return all
}
