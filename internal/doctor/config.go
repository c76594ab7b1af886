package doctor

import (
	"context"
	"slices"

	"autobuild/internal/text"
	"autobuild/session/worktree"
)

// config reports the settings' warnings, and checks the files that copy names.
func (e *exam) config(ctx context.Context) {
	if !e.Quick { // every command prints these by itself
		for _, warning := range e.p.Warnings {
			e.warn("%s", warning)
		}
	}
	e.copies(ctx)
	c := e.p.Config
	e.otherwisePass("integration is %s, with up to %s at once", c.Integration, text.Count(c.MaxParallel, "session"))
}

func (e *exam) copies(ctx context.Context) {
	copies := e.p.Pool.Copies()
	for _, name := range copies {
		ignored, err := e.p.Repo.Ignores(ctx, name)
		switch {
		case err != nil: // as for a path in a submodule
			e.warn("copy names %s, and git cannot say if it ignores that: %v", name, err).
				suggest("make sure that it does")
		case !ignored:
			e.fail("copy names %s, which git does not ignore, so it could be committed", name).
				suggest("add it to .gitignore, or take it out of copy")
		}
	}
	for _, pattern := range e.p.Config.Copy {
		matches := func(name string) bool { return worktree.Matches(pattern, name) }
		if !slices.ContainsFunc(copies, matches) {
			e.warn("copy names %s, which is not in the checkout", pattern).
				suggest("create it, or take it out of copy")
		}
	}
}
