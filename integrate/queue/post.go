package queue

import (
	"context"
	"time"

	"autobuild/internal/status"
)

// postEvery is the least time between two posts of the queue's stages.
const postEvery = 250 * time.Millisecond

// shownAs is what other commands show for each stage.
var shownAs = map[stage]status.Stage{
	unbuilt:    status.StageWaiting,
	stuck:      status.StageWaiting,
	built:      status.StageMerged,
	checking:   status.StageChecking,
	passed:     status.StagePassed,
	failed:     status.StageFailed,
	rechecking: status.StageRechecking,
}

// waitForMail waits, and posts the stages for other commands to show if nextPost comes first.
// It returns nextPost, or nil once that has been used.
func (q *Queue) waitForMail(ctx context.Context, nextPost <-chan time.Time) <-chan time.Time {
	for {
		select {
		case <-nextPost:
			nextPost = nil
			status.PostQueue(q.p, q.stages())
		case <-q.mail.Bell():
			return nextPost
		case <-ctx.Done():
			return nextPost
		}
	}
}

func (q *Queue) stages() (all []status.Queued) {
	for _, l := range q.lanes {
		for _, e := range l.entries {
			queued := status.Queued{Task: e.record.Task, Stage: shownAs[e.stage]}
			if e.job != nil {
				queued.Since = e.job.start
			}
			all = append(all, queued)
		}
	}
	return all
}
