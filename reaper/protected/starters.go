package protected

import (
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"autobuild/internal/git"
)

// starters are the files whose commands a shell or an agent runs, unasked, in the folder that holds them.
var starters = strings.Fields(`.envrc .envrc.local .envrc.private .claude/settings.json .claude/settings.local.json
	.gemini/settings.json .qwen/settings.json .codex/hooks.json .cursor/hooks.json .windsurf/hooks.json`)

// starterFolders caches foldersWithStarters by the id of a tree, since most of a repository stays as it is.
var starterFolders sync.Map

// addStarters adds the scripts that the starters run, in any folder. The user's own at the top may be untracked.
func (f *scriptFinder) addStarters() {
	for _, name := range starters {
		f.addScript(".", name, readScript(filepath.Join(f.repo.Dir, name)))
	}
	for _, dir := range f.foldersWithStarters(f.tree) {
		for _, name := range starters {
			data, err := f.repo.ReadFile(f.tree, path.Join(dir, name))
			f.err = errors.Join(f.err, err)
			f.addScript(dir, name, string(data))
		}
	}
}

// foldersWithStarters lists the folders of a tree that may hold one of the starters.
func (f *scriptFinder) foldersWithStarters(tree string) (dirs []string) {
	if known, ok := starterFolders.Load(tree); ok {
		return known.([]string)
	}
	entries, err := f.repo.ReadTree(tree)
	f.err = errors.Join(f.err, err)
	for _, e := range entries {
		beginsWithEntry := func(starter string) bool { return strings.HasPrefix(starter+"/", e.Name+"/") }
		switch {
		case slices.ContainsFunc(starters, beginsWithEntry):
			dirs = append(dirs, ".")
		case e.Mode == git.ModeFolder:
			for _, below := range f.foldersWithStarters(e.ID) {
				dirs = append(dirs, path.Join(e.Name, below))
			}
		}
	}
	dirs = slices.Compact(dirs)
	if f.err == nil {
		starterFolders.Store(tree, dirs)
	}
	return dirs
}
