package store

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"autobuild/backlog"
	"autobuild/internal/git"
)

// worthCaching is how many task files must be read before the disk cache saves more than it costs.
const worthCaching = 250

// shelfCache is parsed task files by name and blob id, so it can never be out of date. It is disposable.
type shelfCache struct {
	Reader  string // which build of autobuild read which folder
	Entries []git.Named
	Tasks   []*backlog.Task
}

func (s *TaskReader) cachePath() string { return s.repo.Path("autobuild", "tasks.cache") }

func (s *TaskReader) reader() string {
	self, _ := os.Executable()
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
	var c shelfCache
	if gob.NewDecoder(bufio.NewReader(file)).Decode(&c) != nil || c.Reader == "" || c.Reader != s.reader() || len(c.Entries) != len(c.Tasks) {
		return nil
	}
	parsed := make(map[git.Named]*backlog.Task, len(c.Tasks))
	for i, t := range c.Tasks {
		parsed[c.Entries[i]] = t
	}
	return parsed
}

// saveCache does its best: the repository may be read-only.
func (s *TaskReader) saveCache(parsed map[git.Named]*backlog.Task) {
	c := shelfCache{Reader: s.reader()}
	for entry, t := range parsed {
		c.Entries, c.Tasks = append(c.Entries, entry), append(c.Tasks, t)
	}
	dir := filepath.Dir(s.cachePath())
	_ = os.MkdirAll(dir, 0o777)
	file, err := os.CreateTemp(dir, "tasks.cache-")
	if err != nil {
		return
	}
	if errors.Join(gob.NewEncoder(file).Encode(c), file.Close()) != nil || os.Rename(file.Name(), s.cachePath()) != nil {
		_ = os.Remove(file.Name())
	}
}
