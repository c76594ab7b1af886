package eval

import (
	"cmp"
	"context"
	"fmt"

	"autobuild/internal/budget"
	"autobuild/internal/event"
	"autobuild/session/prompt"
)

// Comparison is a case, replayed under the prompt in force and under the new one. A session that failed
// often does better when it is merely run again, so the captured one is not what the new prompt must beat.
type Comparison struct {
	Captured *Case `json:"captured"`
	Before   *Case `json:"before,omitempty"`
	After    *Case `json:"after,omitempty"`
}

// promptChange is the prompt in force, and the one that is tried in its place.
type promptChange struct{ current, next prompt.Prompt }

// compareAll fills in each of t's comparisons, and counts how they came out. name starts the names of the logs.
func (e *Evaluator) compareAll(ctx context.Context, t *Tuning, name string, change promptChange) error {
	defer e.removeCheckWorktree(ctx)
	for i, pair := range t.Cases {
		if err := e.compare(ctx, pair, fmt.Sprintf("%s.%d", name, i+1), change); err != nil {
			return err
		}
		t.count(pair)
	}
	return nil
}

// removeCheckWorktree removes the worktree in which replays were checked, unless a run may want it.
func (e *Evaluator) removeCheckWorktree(ctx context.Context) {
	running := e.Project.Supervisor(e.Project.Config.BaseBranch).Held()
	_ = e.sweep(ctx, !running) // one that stays is swept by the next run
}

// compare replays a case under both prompts, and has each replay scored. No name tells the judge which is which.
func (e *Evaluator) compare(ctx context.Context, pair *Comparison, name string, change promptChange) error {
	e.Events.Say(event.Note, pair.Captured.Session, "replaying it under both prompts")
	replays := []replay{
		{of: pair.Captured, name: name + "a", prompt: change.current, heldTo: change.current},
		{of: pair.Captured, name: name + "b", prompt: change.next, heldTo: change.current},
	}
	results := make([]*Case, len(replays))
	err := e.runJobs(ctx, len(replays), func(i int, limit budget.Cap) (err error) {
		results[i], err = e.replay(ctx, replays[i], limit)
		return err
	})
	pair.Before, pair.After = results[0], results[1] // after an error, one may still be there to show
	if err != nil {
		return err
	}
	return e.score(ctx, results)
}

// count adds a comparison to the totals, if both its replays were scored. What code found outranks what the judge says.
func (t *Tuning) count(pair *Comparison) {
	before, after := pair.Before, pair.After
	if before.unscored() || after.unscored() {
		return
	}
	byOutcome := cmp.Compare(outcomeRank(after), outcomeRank(before))
	byScore := cmp.Compare(after.Total(), before.Total())
	switch change := cmp.Or(byOutcome, byScore); {
	case change > 0:
		t.Better++
	case change < 0:
		t.Worse++
	default:
		t.Same++
	}
}

// outcomeRank is 1 for a replay in which code found no fault, and otherwise 0.
func outcomeRank(c *Case) int {
	if c.Outcome == passed || c.Outcome == replied {
		return 1
	}
	return 0
}
