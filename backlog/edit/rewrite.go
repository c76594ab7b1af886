package edit

import (
	"maps"
	"slices"

	"autobuild/backlog"
	"autobuild/internal/workspace"
)

// Rewrite writes the files that plan returns, by path, given the existing tasks.
// No other autobuild adds a task meanwhile.
func Rewrite(p *workspace.Project, plan func(known *backlog.Backlog) (map[string][]byte, error)) error {
	known, release, err := reserve(p)
	if err != nil {
		return err
	}
	defer release()
	files, err := plan(known)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := workspace.WriteFile(p.Path(name), files[name]); err != nil {
			return err
		}
	}
	return nil
}
