package worktree

import (
	"io/fs"
	"os"
	"path/filepath"

	"autobuild/internal/secret"
)

// LearnSecrets has this process know every credential that a command in a worktree could see, as they are now.
func (p *Pool) LearnSecrets() {
	const mostFiles = 500 // a pattern may name the files of packages
	paths := p.Sandbox().LearnSecrets()
	for _, name := range p.Copies() {
		paths = append(paths, filepath.Join(p.store.Repo.Dir, name))
	}
	for _, path := range paths[:min(len(paths), mostFiles)] {
		for _, file := range settingsAt(path) {
			secret.LearnFile(file)
		}
	}
}

// settingsAt lists a file, or the files in a small folder. A large one holds packages or data, and no settings.
func settingsAt(path string) (files []string) {
	const mostEntries = 64
	if !isDir(path) {
		return []string{path}
	}
	entries := 0
	_ = fs.WalkDir(os.DirFS(path), ".", func(name string, _ fs.DirEntry, _ error) error { // it returns no error
		files = append(files, filepath.Join(path, name))
		entries++
		if entries > mostEntries {
			files = nil
			return fs.SkipAll
		}
		return nil
	})
	return files
}
