package integrate

import (
	"context"
	"time"

	"autobuild/internal/status"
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
			status.PostQueue(q.p, q.stages())
		case <-q.mail.Bell():
			return due
		case <-ctx.Done():
			return due
		}
	}
}

func (q *Queue) stages() (all []status.Queued) {
	for _, l := range q.lanes {
		for _, e := range l.entries {
			queued := status.Queued{Task: e.record.Task, Stage: [...]status.Stage{
				unbuilt: status.StageWaiting, stuck: status.StageWaiting, built: status.StageMerged, checking: status.StageChecking,
				passed: status.StagePassed, failed: status.StageFailed, confirming: status.StageRechecking,
			}[e.stage]}
			if e.job != nil {
				queued.Since = e.job.start
			}
			all = append(all, queued)
		}
	}
	return all
}
