package store

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
	"time"

	"autobuild/internal/git"
)

// Intent is a step that a kill could leave half done outside our own refs. It
// is on disk for as long as the step lasts.
type Intent struct {
	path string

	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	// Locks are the lock files that git may take for the step.
	Locks []string `json:"locks"`
	// For a fast-forward: the branch's ref, its old and new tips, and where it is checked out.
	Ref    string `json:"ref,omitempty"`
	Old    string `json:"old,omitempty"`
	New    string `json:"new,omitempty"`
	Dir    string `json:"dir,omitempty"`
	GitDir string `json:"git_dir,omitempty"`
}

// Intend records an intent of the supervisor of base. Call Done on it after the step.
func (s Store) Intend(base string, i Intent) (*Intent, error) {
	i.Version = Version
	i.Time = time.Now()
	data, err := json.Marshal(i)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(s.RunPath(base), 0o777); err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(s.RunPath(base), "intent-")
	if err != nil {
		return nil, err
	}
	i.path = file.Name()
	_, err = file.Write(data)
	return &i, errors.Join(err, file.Sync(), file.Close())
}

// Covered runs a step that may take the given lock files of the shared git
// directory. If git is killed meanwhile, the locks are known to be ours.
func (s Store) Covered(base string, locks []string, step func() error) error {
	var i Intent
	for _, name := range locks {
		if name == "packed-refs" { // git writes this beside the lock, and will not overwrite it either
			i.Locks = append(i.Locks, s.Repo.Path(name+".new"))
		}
		i.Locks = append(i.Locks, s.Repo.Path(name+".lock"))
	}
	intent, err := s.Intend(base, i)
	if err != nil {
		return err
	}
	defer intent.Done()
	err = step()
	if git.Killed(err) {
		intent.BreakLocks()
	}
	return err
}

// Intents lists what a dead supervisor of base left half done.
func (s Store) Intents(base string) []*Intent {
	entries, _ := os.ReadDir(s.RunPath(base)) // there is no folder before the first run
	var intents []*Intent
	for _, e := range entries {
		if !strings.HasPrefix(e.Name(), "intent-") {
			continue
		}
		i := &Intent{path: s.RunPath(base, e.Name())}
		// If it is not whole, its step never began.
		data, _ := os.ReadFile(i.path)
		_ = json.Unmarshal(data, i)
		intents = append(intents, i)
	}
	return intents
}

// BreakLocks removes the intent's locks if they date from its step. The step's processes must be gone.
func (i *Intent) BreakLocks() {
	const clockSlack, longestStep = time.Second, 5 * time.Minute
	for _, path := range i.Locks {
		info, err := os.Lstat(path)
		if err != nil {
			continue
		}
		sinceStart := info.ModTime().Sub(i.Time)
		if -clockSlack < sinceStart && sinceStart < longestStep {
			git.BreakLock(path)
		}
	}
}

// Done ends the intent. If its file cannot be removed, the next supervisor finds a step that is already finished.
func (i *Intent) Done() { _ = os.Remove(i.path) }
