package store

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"strings"

	"github.com/google/renameio/v2"

	"autobuild/internal/git"
)

// Opening is a worktree in which a person has a task's branch. Like the worktree it belongs to this machine, so it is
// a file in the git directory, and no part of the task's record: only looking at a task changes nothing about it.
type Opening struct {
	Task   string `json:"task"`
	Base   string `json:"base"`
	Dir    string `json:"dir"`
	Branch string `json:"branch"`
	// Taken is the branch's last commit that holds nothing new: it was handed to the person, or taken from them.
	// Seen is a later one, if that could not be taken. Otherwise they are the same.
	Taken string `json:"taken"`
	Seen  string `json:"seen"`
	// Ready is false while the worktree is being made or removed. It then holds nothing of a person's.
	Ready bool `json:"ready"`
	// HandedBack says that sessions may start: the person has asked for one, or had nothing new when a run began.
	// Opening the task again ends that, and so does a commit that goes to the checks.
	HandedBack bool `json:"handed_back,omitempty"`
}

// BranchRef is Branch as a full ref name.
func (o *Opening) BranchRef() string { return "refs/heads/" + o.Branch }

// Usable reports whether the worktree is there to work in.
func (o *Opening) Usable() bool { return o != nil && o.Ready && git.Exists(o.Dir) }

const openingSuffix = ".json"

func (s Store) openingPath(name string) string { return s.Repo.Path("autobuild", "open", name) }

// OpeningLock is held by whoever changes a task's Opening, or its worktree.
func (s Store) OpeningLock(task string) Lock { return Lock{s.openingPath(task + ".flock")} }

// Opening is a task's on whichever base, or nil.
func (s Store) Opening(task string) *Opening {
	o := &Opening{}
	data, _ := os.ReadFile(s.openingPath(task + openingSuffix)) // a worktree that has none is left alone
	if json.Unmarshal(data, o) != nil {
		return nil
	}
	return o
}

// Openings are those of s.OnBase, by task.
func (s Store) Openings() map[string]*Opening {
	all := s.AllOpenings()
	maps.DeleteFunc(all, func(_ string, o *Opening) bool { return o.Base != s.OnBase })
	return all
}

// AllOpenings are those of every base, by task.
func (s Store) AllOpenings() map[string]*Opening {
	all := map[string]*Opening{}
	entries, _ := os.ReadDir(s.openingPath("")) // there is no folder before the first
	for _, e := range entries {
		task, isOpening := strings.CutSuffix(e.Name(), openingSuffix)
		if !isOpening {
			continue
		}
		if o := s.Opening(task); o != nil {
			all[task] = o
		}
	}
	return all
}

// OpeningOn is a task's on one base, or nil.
func (s Store) OpeningOn(base, task string) *Opening {
	o := s.Opening(task)
	if o == nil || o.Base != base {
		return nil
	}
	return o
}

// PersonHas reports whether a task is a person's to work on, so that no session may start.
func (s Store) PersonHas(task string) bool {
	o := s.OpeningOn(s.OnBase, task)
	if o != nil && !o.Ready {
		return s.OpeningLock(task).Held()
	}
	return o.Usable() && !o.HandedBack
}

// SaveOpening stores o. The caller holds its lock.
func (s Store) SaveOpening(o *Opening) error {
	data, err := json.Marshal(o)
	if err != nil {
		return err
	}
	return renameio.WriteFile(s.openingPath(o.Task+openingSuffix), data, 0o666)
}

// ForgetOpening deletes o. The caller holds its lock.
func (s Store) ForgetOpening(o *Opening) error {
	err := os.Remove(s.openingPath(o.Task + openingSuffix))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
