package doctor

import (
	"context"

	"autobuild/backlog"
	"autobuild/internal/config"
	"autobuild/internal/status"
	"autobuild/internal/text"
)

// AddChecks says how to get checks.
const AddChecks = "list your test commands under checks in " + config.Path +
	" (in a new project they may fail until the first task makes them pass)"

// noChecks looks at a project that has no checks. A run may merge only the tasks that have their own.
func (e *exam) noChecks(ctx context.Context) {
	if !status.NeedsOwnChecks(e.p) {
		e.warn("there are no checks, so work goes to review untested, unless its task has its own").
			suggest(AddChecks)
		return
	}
	overview, err := status.Read(ctx, e.p, false)
	if e.failed(err) {
		return
	}
	var unchecked []string
	for _, row := range overview.Ahead(e.Tasks...) {
		inReach := !e.StartsNothing || isFinished(row)
		if inReach && status.LacksChecks(e.p, row.Task) {
			unchecked = append(unchecked, row.ID)
		}
	}
	if len(unchecked) == 0 {
		e.warn("there are no checks but the tasks' own, so a task that has none will not be started").
			suggest(AddChecks)
		return
	}
	e.fail("there are no checks, so a run would merge %s untested", text.List(unchecked)).
		suggest(AddChecks + ", or give each task its own checks; to merge unchecked work, set verify_checks: false")
}

// isFinished reports whether a task has work that needs no further session.
func isFinished(row status.Row) bool {
	return row.State == backlog.StateQueued || row.State == backlog.StateReview
}
