package workspace

import (
	"slices"

	"autobuild/internal/git"
)

// Changes lists what differs between two commits, less the task files, which never land as a session left them.
func (p *Project) Changes(from, to string) ([]git.Change, error) {
	changes, err := p.Repo.Diff(from, to)
	return slices.DeleteFunc(changes, func(c git.Change) bool { return p.Tasks.Holds(c.Path) }), err
}
