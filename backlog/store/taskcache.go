package store

import (
	"bufio"
	"encoding/gob"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"autobuild/backlog"
	"autobuild/internal/git"
)

// worthCaching is how many task files must be read before the disk cache saves more than it costs.
const worthCaching = 250

// taskCache is parsed task files by name and blob id, so it can never be out of date. It is disposable.
type taskCache struct {
	Key     string // see cacheKey
	Entries []git.Named
	Tasks   []*backlog.Task // indexed like Entries
}

func (s *TaskReader) cachePath() string { return s.repo.Path("autobuild", "tasks.cache") }

// cacheKey says which build of autobuild reads which folder. It is "" if the build cannot be told.
func (s *TaskReader) cacheKey() string {
	self, err := os.Executable()
	if err != nil {
		return ""
	}
	info, err := os.Stat(self)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano(), s.dir)
}

// loadCache returns what an earlier command parsed, or nil.
func (s *TaskReader) loadCache() map[git.Named]*backlog.Task {
	file, err := os.Open(s.cachePath())
	if err != nil {
		return nil
	}
	defer file.Close()
	var c taskCache
	if err := gob.NewDecoder(bufio.NewReader(file)).Decode(&c); err != nil {
		return nil
	}
	if c.Key == "" || c.Key != s.cacheKey() || len(c.Entries) != len(c.Tasks) {
		return nil
	}
	parsed := make(map[git.Named]*backlog.Task, len(c.Tasks))
	for i, t := range c.Tasks {
		parsed[c.Entries[i]] = t
	}
	return parsed
}

// saveCache replaces the cache in one step. The sync that this costs is small beside parsing worthCaching files.
func (s *TaskReader) saveCache(parsed map[git.Named]*backlog.Task) error {
	c := taskCache{Key: s.cacheKey()}
	for entry, t := range parsed {
		c.Entries = append(c.Entries, entry)
		c.Tasks = append(c.Tasks, t)
	}
	dir := filepath.Dir(s.cachePath())
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	file, err := renameio.TempFile(dir, s.cachePath())
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }() // a file that stays in the git directory harms nothing
	if err := gob.NewEncoder(file).Encode(c); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}
