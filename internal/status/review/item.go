// Package review lists the work that a person has not yet read, with what needs them most first.
package review

import (
	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/git"
	"autobuild/internal/status"
	"autobuild/reaper"
	"autobuild/reaper/reasons"
)

// Item is one task's work, with all that a person needs to judge it.
type Item struct {
	*status.Detail
	Stage   Stage            `json:"stage"`
	Read    bool             `json:"read"`    // a person has read it as it is
	Reasons []reasons.Reason `json:"reasons"` // to read it closely, weightiest first
	// Shown is what autobuild itself has proved of the work, and NotShown what it has not. Each is a line for people.
	Shown    []string `json:"shown"`
	NotShown []string `json:"not_shown"`
	Unblocks []string `json:"unblocks"` // the unfinished tasks that wait on it, directly or not

	Filed      []string `json:"filed,omitempty"`      // the task files of the follow-ups that come with it
	AddedTo    bool     `json:"added_to,omitempty"`   // Parts has unchecked commits that were added to its branch
	Unreadable string   `json:"unreadable,omitempty"` // why its work cannot be shown

	Body  string `json:"-"` // of the task's file, with its criteria. It is safe to print
	Parts []Part `json:"-"` // the landings that were amended, then the latest work

	mark store.Mark // that says that it was read as it is now
}

// Stage is where an item's work is.
type Stage string

// The stages.
const (
	Waiting  Stage = "waiting" // for a person
	InReview Stage = "review"  // on a branch or in a pull request
	Landed   Stage = "landed"
	Underway Stage = "underway" // none of those, so there is nothing to read yet
)

// Part is one change, without the task files. The files that a reason points at come first.
type Part struct {
	git.Span
	Landed bool // it is on base
	Files  []git.FilePatch
}

// Action is something that a person can do about an item.
type Action string

// The actions.
const (
	Accept  Action = "accept" // note that it was read, and change nothing
	Amend   Action = "amend"
	Revert  Action = "revert"
	Answer  Action = "answer"
	Approve Action = "approve"
	Retry   Action = "retry"
)

// Actions lists what can be done about the item.
func (it *Item) Actions() []Action {
	switch {
	case it.Unreadable != "":
		return []Action{Accept}
	case it.Stage == Landed:
		return []Action{Accept, Amend, Revert}
	case it.Stage == InReview:
		return []Action{Accept, Amend}
	case it.Stage == Underway:
		return nil
	case it.State == backlog.StateInvalid, it.State == backlog.StateQueued:
		return []Action{Accept}
	}
	actions := []Action{Accept, Amend}
	if reaper.PolicyFor(it.Cause).Remedy == reaper.Answer || it.Cause == store.GaveUp {
		actions = append(actions, Answer)
	}
	if it.Record.HasWork() || it.Record.NoChange {
		actions = append(actions, Approve)
	}
	return append(actions, Retry)
}

// ReasonIsAgents reports whether the reason why the item waits is in its agent's words.
func (it *Item) ReasonIsAgents() bool {
	takenOver := it.AddedTo && it.Worktree != "" // the reason then tells of the person's commits
	return !takenOver && (it.Cause == store.Question || it.Cause == store.GaveUp)
}

// stageOf goes by a task's state alone.
func stageOf(row status.Row) Stage {
	stopped := row.State == backlog.StateHeld && row.Record != nil && row.Record.Hold && !row.Task.Status.Held()
	switch {
	case row.NeedsPerson(), stopped:
		return Waiting
	case row.Record != nil && row.Record.Undo: // a person has already decided
		return Underway
	case row.State == backlog.StateReview:
		return InReview
	case row.State == backlog.StateDone && !row.ClosedByHand:
		return Landed
	}
	return Underway
}
