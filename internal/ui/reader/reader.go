// Package reader is the full-screen view of the work that a person has not yet read.
package reader

import (
	"context"

	"autobuild/internal/status/review"
	"autobuild/internal/ui"
	"autobuild/internal/workspace"
)

// Outcome is what a person's keys have set going.
type Outcome struct {
	Reverted []string // the tasks whose reverts are queued, in that order; they have yet to pass the checks
	NeedsRun bool     // something was amended, answered, approved or retried, and waits for a run
}

// Walk shows the items one by one, until a person has been through them or leaves. Then it says what was done.
func Walk(_ context.Context, u *ui.UI, _ *workspace.Project, items []*review.Item) (Outcome, error) {
	u.Review(items, review.BriefPatch)
	return Outcome{}, nil
}
