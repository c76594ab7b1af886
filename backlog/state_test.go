package backlog

import (
	"slices"
	"testing"
)

func TestStandings(t *testing.T) {
	const waits = "waits on a"
	for name, c := range map[string]struct {
		progress Progress // of a, on which b depends
		a        State
		b        Standing
	}{
		"never run": {Progress{}, StateTodo, Standing{StateWaiting, waits}},
		"running":   {Progress{State: StateInProgress}, StateInProgress, Standing{StateWaiting, waits}},
		"in review": {Progress{State: StateReview}, StateReview, Standing{State: StateTodo}},
		"blocked":   {Progress{State: StateBlocked}, StateBlocked, Standing{StateWaiting, waits + " (a is blocked)"}},
		"reworded":  {Progress{State: StateBlocked, Hash: "old"}, StateTodo, Standing{StateWaiting, waits}},
		"reverted":  {Progress{State: StateDone}, StateHeld, Standing{StateWaiting, waits + " (a is held)"}},
	} {
		got := New(graphOf("a", "b a")).Standings(func(task *Task) Progress {
			if task.ID == "a" {
				return c.progress
			}
			return Progress{}
		})
		if got[0].State != c.a || got[1] != c.b {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestAnOpenAmendmentDecidesItsTasksStateAndHoldsNothingUp(t *testing.T) {
	for name, c := range map[string]struct {
		status               Status // of a, on which b depends
		amended, closingNote string
		a, b                 State
	}{
		"open":           {Done, "", "", StateBlocked, StateTodo},
		"after another":  {Done, "first", "", StateBlocked, StateTodo},
		"merged":         {Done, "second", "", StateDone, StateTodo},
		"closed by hand": {Done, "", "enough", StateDone, StateTodo},
		"reverted":       {Todo, "", "", StateHeld, StateWaiting},
	} {
		tasks := graphOf("a", "b a")
		tasks[0].Status, tasks[0].Amended, tasks[0].ClosingNote = c.status, c.amended, c.closingNote
		progress := map[string]Progress{"a": {State: StateBlocked, Amendment: "second"}}
		got := New(tasks).Standings(func(task *Task) Progress { return progress[task.ID] })
		if got[0].State != c.a || got[1].State != c.b {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestNoAmendmentRunsOnAFaultyFile(t *testing.T) {
	task := Parse("a.md", []byte("---\nstatus: done\ntimeout_seconds: soon\n---\nDo it.\n"))
	got := New([]*Task{task}).Standings(func(*Task) Progress { return Progress{State: StateTodo, Amendment: "first"} })
	if got[0].State != StateInvalid {
		t.Errorf("got %v", got)
	}
}

func TestOrder(t *testing.T) {
	b := New(graphOf("a", "b", "c", "d", "e c"))
	b.Tasks[3].Priority = -1
	order := []int{1, 0, 2, 3}
	b.Order(order)
	if want := []int{3, 2, 0, 1}; !slices.Equal(order, want) {
		t.Errorf("got %v, want %v", order, want)
	}
}
