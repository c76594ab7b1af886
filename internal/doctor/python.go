package doctor

import (
	"context"
	"errors"
	"strings"

	"autobuild/internal/git"
	"autobuild/scaffold/upgrade"
)

// python reports only a fault, since most repositories never met that program.
func (e *exam) python(ctx context.Context) {
	if upgrade.Running(e.p) {
		e.add(Fail, "", "%v", upgrade.ErrRunning)
		return
	}
	found, err := upgrade.Leftovers(ctx, e.p)
	if errors.As(err, &git.BrokenRefError{}) { // the check of refs names it
		return
	}
	if !e.failed(err) && len(found) > 0 {
		e.add(Fail, "before you commit anything, take it over with: autobuild init",
			"the Python autobuild left %s", strings.Join(found, ", and "))
	}
}
