// Package reader is the full-screen view of the work that a person has not yet read.
package reader

import (
	"context"

	"autobuild/internal/status/review"
	"autobuild/internal/ui"
	"autobuild/internal/workspace"
)

// Walk shows the items one by one, until a person has been through them or leaves.
func Walk(_ context.Context, u *ui.UI, _ *workspace.Project, items []*review.Item) error {
	u.Review(items)
	return nil
}
