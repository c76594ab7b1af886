package doctor

import (
	"context"
	"errors"
	"strings"

	"autobuild/internal/git"
	"autobuild/scaffold/upgrade"
)

// python checks for what the Python autobuild left. It reports only a fault, since most repositories never met it.
func (e *exam) python(ctx context.Context) {
	if upgrade.Running(e.p) {
		e.fail("%v", upgrade.ErrRunning)
		return
	}
	found, err := upgrade.Leftovers(ctx, e.p)
	if errors.As(err, &git.BrokenRefError{}) { // the check of refs names it
		return
	}
	if !e.failed(err) && len(found) > 0 {
		e.fail("the Python autobuild left %s", strings.Join(found, ", and ")).
			suggest("before you commit anything, take it over with: autobuild init")
	}
}
