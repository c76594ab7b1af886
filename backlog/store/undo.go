package store

import (
	"cmp"
	"slices"

	"autobuild/backlog"
)

// Revert is a landing that an undo takes back.
type Revert struct {
	Task   string `json:"task"`
	Onto   string `json:"onto"`
	Landed string `json:"landed"`
	Depth  int    `json:"depth"` // how many commits Onto has in its history, which orders landings
}

// UndoIs reports whether the record holds an undo in some state. r may be nil.
func (r *Record) UndoIs(state backlog.State) bool { return r != nil && r.Undo && r.State == state }

// Undoes lists the tasks that the record's undo takes back, its own first. r may be nil.
func (r *Record) Undoes() []string {
	if r == nil || !r.Undo {
		return nil
	}
	return append([]string{r.Task}, r.UndoNeeds()...)
}

// UndoNeeds lists the other tasks whose reverts must land before the record's undo, or with it.
func (r *Record) UndoNeeds() (tasks []string) {
	for _, revert := range r.Reverts {
		if revert.Task != r.Task && !slices.Contains(tasks, revert.Task) {
			tasks = append(tasks, revert.Task)
		}
	}
	return tasks
}

// NewestUndoFirst orders undos by the oldest landing that each takes back.
func NewestUndoFirst(x, y *Record) int {
	return cmp.Or(cmp.Compare(y.undoDepth(), x.undoDepth()), cmp.Compare(x.Task, y.Task))
}

func (r *Record) undoDepth() int {
	if len(r.Reverts) == 0 {
		return 0
	}
	return r.Reverts[len(r.Reverts)-1].Depth
}
