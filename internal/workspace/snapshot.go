package workspace

import (
	"errors"
	"path/filepath"
	"strings"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/text"
)

// Snapshot is base's tip and the backlog in it.
type Snapshot struct {
	Base string // "" if there is no such branch yet
	*backlog.Backlog
}

// Snapshot reads base as it is now.
func (p *Project) Snapshot() (s Snapshot, err error) {
	s.Base, err = p.Repo.Resolve(p.BaseRef())
	if err != nil {
		return s, err
	}
	s.Backlog, err = p.Tasks.At(s.Base)
	if errors.Is(err, store.ErrTooMany) {
		err = Refusal{err}
	}
	return s, err
}

// Task finds a task by id, ignoring case, or is nil.
func (s Snapshot) Task(id string) *backlog.Task {
	if i, ok := s.Index(id); ok {
		return s.Tasks[i]
	}
	return nil
}

// Find gives the positions of the tasks that a person named by id or by file.
func (s Snapshot) Find(names ...string) (found []int, err error) {
	for _, name := range names {
		i, ok := s.Index(name)
		if !ok {
			i, ok = s.Index(strings.TrimSuffix(filepath.Base(name), filepath.Ext(name)))
		}
		if ok {
			found = append(found, i)
			continue
		}
		err = errors.Join(err, s.unknown(name))
	}
	return found, err
}

// unknown refuses a name that no task has.
func (s Snapshot) unknown(name string) error {
	ids := make([]string, len(s.Tasks))
	for i, t := range s.Tasks {
		ids[i] = t.ID
	}
	hint := "autobuild status lists the tasks"
	if nearest, _ := text.Nearest(name, ids); nearest != "" {
		hint = "the nearest id is " + nearest
	}
	return Refuse("no committed task has the id %q; %s", name, hint)
}

// Own returns r if it counts for this project's base, else nil.
func (p *Project) Own(r *store.Record) *store.Record {
	if r == nil || r.Base != p.Config.BaseBranch {
		return nil
	}
	return r
}

// Standings applies the state function. live says whether a runner has a task.
func (p *Project) Standings(
	b *backlog.Backlog, records map[string]*store.Record, live func(task string) bool,
) []backlog.Standing {
	all := b.Standings(func(t *backlog.Task) backlog.Progress {
		r := p.Own(records[t.ID])
		if r == nil || !r.Of(t) {
			return backlog.Progress{}
		}
		progress := r.Progress(r.Kind == store.Started && live(t.ID))
		if progress.State == backlog.StateReview && p.Config.Integration == config.ModeAutoMerge {
			progress.State = backlog.StateQueued // the mode has changed since, and nobody reviews it
		}
		return progress
	})
	p.holdOpened(b, all)
	p.waitForUndos(b, records, all)
	return all
}
