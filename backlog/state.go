package backlog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// State is where a task stands.
type State string

// The states of a task.
const (
	StateTodo       State = "todo"
	StateWaiting    State = "waiting" // on a dependency
	StateInProgress State = "in-progress"
	StateQueued     State = "queued" // finished, not yet integrated
	StateReview     State = "review"
	StateDone       State = "done"
	StateBlocked    State = "blocked"
	StateNeedsHuman State = "needs-human"
	StateTimeout    State = "timeout"
	StateHeld       State = "held"
	StateInvalid    State = "invalid"
)

// Failed reports whether a task in this state goes no further until a person acts.
func (s State) Failed() bool {
	switch s {
	case StateBlocked, StateNeedsHuman, StateTimeout, StateInvalid:
		return true
	}
	return false
}

// stuck reports whether the tasks that depend on one in this state wait for a person.
func (s State) stuck() bool { return s.Failed() || s == StateHeld }

// Progress is what the record of a task's attempts says. The zero value means that there were none.
type Progress struct {
	State  State
	Reason string
	Hash   string // the Task.Hash that was worked on
	// Amendment names the one that the attempts are for, if they follow the task's landing.
	Amendment string
}

// Standing is a task's state and the reason for it.
type Standing struct {
	State  State
	Reason string
}

// Standings is the state function: it gives the state of each of Tasks from
// its file, its record and its dependencies.
func (b *Backlog) Standings(progress func(*Task) Progress) []Standing {
	all := make([]Standing, len(b.Tasks))
	// For a waiting task, the task that holds it up and is not itself waiting.
	root := make([]int, len(b.Tasks))
	for _, i := range b.topo {
		root[i] = i
		all[i] = b.own(i, progress)
		if all[i].State != StateTodo || b.Tasks[i].Status == Done { // an amendment waits on nothing
			continue
		}
		var unmet []int
		for _, d := range b.deps[i] {
			if b.Tasks[d].Status != Done && all[d].State != StateReview {
				unmet = append(unmet, d)
			}
		}
		if len(unmet) == 0 {
			continue
		}
		root[i] = root[unmet[0]]
		for _, d := range unmet {
			if all[root[d]].State.stuck() {
				root[i] = root[d]
			}
		}
		all[i] = Standing{StateWaiting, b.waitsOn(unmet, root[i], all[root[i]].State)}
	}
	return all
}

// own is a task's standing before its dependencies are considered.
func (b *Backlog) own(i int, progress func(*Task) Progress) Standing {
	t := b.Tasks[i]
	p := progress(t)
	switch {
	case t.Awaits(p.Amendment) && len(t.Problems) > 0: // they are only warnings while nothing runs for it
		return Standing{StateInvalid, t.Problems[0].String()}
	case t.Awaits(p.Amendment): // its record decides
	case t.Status == Done:
		return Standing{State: StateDone}
	case len(b.problems[i]) > 0:
		return Standing{StateInvalid, b.problems[i][0].String()}
	case t.Status.Held():
		return Standing{StateHeld, "its file says status: " + string(t.Status)}
	case p.Amendment != "": // a person has reverted what it was to amend
		p.State = StateDone
	}
	settled := p.State.stuck() || p.State == StateDone
	switch {
	case p.State == "" || settled && p.Hash != t.Hash: // with a new title or body, it runs again
		return Standing{State: StateTodo}
	case p.State == StateDone:
		return Standing{StateHeld, "it landed and was reverted"}
	}
	return Standing{p.State, p.Reason}
}

func (b *Backlog) waitsOn(unmet []int, root int, state State) string {
	const most = 3
	var ids []string
	for _, d := range unmet[:min(len(unmet), most)] {
		ids = append(ids, b.Tasks[d].ID)
	}
	reason := "waits on " + strings.Join(ids, ", ")
	if len(unmet) > most {
		reason += fmt.Sprintf(" and %d more", len(unmet)-most)
	}
	if state.stuck() {
		reason += " (" + b.Tasks[root].ID + " is " + string(state) + ")"
	}
	return reason
}

// Order sorts positions in Tasks as they should start: by priority, then by
// the longest chain of tasks that wait on them, then by id.
func (b *Backlog) Order(tasks []int) {
	slices.SortFunc(tasks, func(x, y int) int {
		return cmp.Or(
			cmp.Compare(b.Tasks[x].Priority, b.Tasks[y].Priority),
			cmp.Compare(b.height[y], b.height[x]),
			cmp.Compare(x, y),
		)
	})
}

// Dependencies lists the positions of the tasks that Tasks[i] names in depends_on, or needs as a parent or subtask.
func (b *Backlog) Dependencies(i int) []int { return slices.Clone(b.deps[i]) }

// Needs lists the given tasks and all that they depend on, dependencies first.
func (b *Backlog) Needs(tasks ...int) []int { return b.reach(b.deps, tasks) }

// BuiltOn lists all that depends on a task, directly or not.
func (b *Backlog) BuiltOn(task int) []int {
	found := b.reach(b.dependents, []int{task})
	found = found[:len(found)-1] // the last is the task itself
	slices.Sort(found)
	return found
}

func (b *Backlog) reach(edges [][]int, from []int) (found []int) {
	seen := make([]bool, len(b.Tasks))
	for _, i := range from {
		found = postorder(found, edges, i, seen)
	}
	return found
}
