package protected

import (
	"autobuild/internal/git"
	"autobuild/session/registry"
)

// AddedRegistries lists the hosts that a change names as package registries. Once it had landed, sandboxes would admit
// them. So the file is protected for this change, though a task may add a dependency to it.
func (r Rules) AddedRegistries(c git.Change) []string {
	if !registry.CanName(c.Path) {
		return nil
	}
	return registry.Added(r.pool.Sandbox(), c.Path, r.content(c.Old), r.content(c.New))
}

// content is a file's, or nil. A blob that git cannot read now is not read for its registries later either.
func (r Rules) content(e git.Entry) (data []byte) {
	if e.ID != "" {
		_ = r.pool.Repo().ReadAll([]string{e.ID}, registry.LargestFile, func(_ int, o git.Object) { data = o.Data })
	}
	return data
}
