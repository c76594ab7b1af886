package doctor

import (
	"context"
	"strings"

	"autobuild/internal/upgrade"
)

// python reports only a fault, since most repositories never met that program.
func (e *exam) python(ctx context.Context) {
	if upgrade.Running(e.p) {
		e.add(Fail, "", "%v", upgrade.ErrRunning)
	} else if found, err := upgrade.Leftovers(ctx, e.p); err != nil {
		e.add(Fail, "", "%v", err)
	} else if len(found) > 0 {
		e.add(Fail, "before you commit anything, take it over with: autobuild init", "the Python autobuild left %s", strings.Join(found, ", and "))
	}
}
