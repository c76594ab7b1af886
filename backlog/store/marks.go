package store

import (
	"errors"
	"maps"
	"strings"
	"time"

	"autobuild/internal/git"
)

// Marks say what a person has read of the work for one base.
type Marks struct {
	commit string

	Version int             `json:"version"`
	Base    string          `json:"base"`
	Time    time.Time       `json:"time"` // of the latest. It is zero if nothing was ever read
	ByTask  map[string]Mark `json:"tasks"`
}

// Mark is the version of a task's work that was read.
type Mark struct {
	Lines   string `json:"lines"`             // a digest of the lines that it changes
	Checked string `json:"checked,omitempty"` // the commit of its receipt, which spares working the digest out again
	Waited  string `json:"waited,omitempty"`  // why it waited for a person, if it did

	Sessions int `json:"sessions,omitempty"` // that the task had had by then
}

const marksSubject = "review"

func marksRef(base string) string { return "refs/autobuild/reviews/" + flat(base) }

// Marks reads those of a base.
func (s Store) Marks(base string) (*Marks, error) {
	object, err := s.Repo.Read(marksRef(base))
	m := &Marks{commit: object.ID, Base: base, ByTask: map[string]Mark{}}
	if err != nil || object.ID == "" {
		return m, err
	}
	return m, decode(marksRef(base), git.ParseCommit(object), m)
}

// AddMarks stores some tasks' marks, beside any that another command has stored meanwhile.
func (s Store) AddMarks(base string, byTask map[string]Mark) error {
	for {
		m, err := s.Marks(base)
		if err != nil {
			return err
		}
		m.Version, m.Time = Version, time.Now().UTC()
		maps.Copy(m.ByTask, byTask)
		id, err := s.writeCommit(marksSubject, m, strings.Fields(m.commit))
		if err != nil {
			return err
		}
		if err := s.swap(git.Update{Ref: marksRef(base), Old: m.commit, New: id}); !errors.Is(err, ErrStale) {
			return err
		}
	}
}
