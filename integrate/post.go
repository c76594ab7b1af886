package integrate

import (
	"context"
	"time"

	"autobuild/internal/workspace"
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

func (q *Queue) stages() (all []workspace.Queued) {
	for _, l := range q.lanes {
		for _, e := range l.entries {
			queued := workspace.Queued{Task: e.record.Task, Stage: [...]workspace.Stage{
				unbuilt: workspace.StageWaiting, stuck: workspace.StageWaiting, built: workspace.StageMerged, checking: workspace.StageChecking,
				passed: workspace.StagePassed, failed: workspace.StageFailed, confirming: workspace.StageRechecking,
			}[e.stage]}
			if e.job != nil {
				queued.Since = e.job.start
			}
			all = append(all, queued)
		}
	}
	return all
}
