package doctor

import (
	"context"
	"io"
	"strings"

	"autobuild/internal/text"
	"autobuild/reaper"
	"autobuild/session/sandbox/services"
	"autobuild/session/worktree"
)

// services starts and ends each service, in a worktree of base. A command may need setup, which takes too long for
// a quick exam. If one fails in a run, that is before its first agent starts.
func (e *exam) services(ctx context.Context) {
	list := e.p.Pool.Services()
	if e.Quick {
		list = list.Recipes()
	}
	startsElsewhere := e.p.Config.Fleet.On()
	cannotTry := e.DryRun || e.noSandbox != nil || e.base.Base == "" // other checks say why
	if len(list) == 0 || startsElsewhere || cannotTry {
		return
	}
	err := reaper.Local{Pool: e.p.Pool}.In(ctx, e.base.Base, "", func(slot *worktree.Slot, log io.Writer) error {
		if list.HasCommand() {
			if _, err := slot.Prepare(ctx, log); err != nil { // if setup fails, the checks will say so
				return err
			}
		}
		return slot.TryServices(ctx, list)
	})
	if err != nil {
		e.fail("%s", text.Line(err.Error())).
			suggest("see docs/guides/services.md")
		return
	}
	var titles []string
	for _, entry := range list {
		titles = append(titles, services.Title(entry))
	}
	e.pass("each session and check gets its own %s", strings.Join(titles, ", "))
}
