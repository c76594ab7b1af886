package integrate

import (
	"context"
	"time"

	"autobuild/internal/project"
)

// postEvery is the least time between two posts of the queue's stages.
const postEvery = 250 * time.Millisecond

// rest waits for mail. If due comes first, it posts the stages for other
// commands to show. It returns due, or nil once that has been used.
func (q *Queue) rest(ctx context.Context, due <-chan time.Time) <-chan time.Time {
	for {
		select {
		case <-due:
			due = nil
			q.p.PostQueue(q.stages())
		case <-q.mail.Bell():
			return due
		case <-ctx.Done():
			return due
		}
	}
}

func (q *Queue) stages() (all []project.Queued) {
	for _, l := range q.lanes {
		for _, e := range l.entries {
			queued := project.Queued{Task: e.record.Task, Stage: [...]project.Stage{
				unbuilt: project.StageWaiting, stuck: project.StageWaiting, built: project.StageMerged, checking: project.StageChecking,
				passed: project.StagePassed, failed: project.StageFailed, confirming: project.StageRechecking,
			}[e.stage]}
			if e.job != nil {
				queued.Since = e.job.start
			}
			all = append(all, queued)
		}
	}
	return all
}
