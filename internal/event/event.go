// Package event is what a run tells the world. The log, JSON lines and notifications all read it.
package event

import "time"

// Kind says what happened.
type Kind string

// The kinds of event. They are part of the JSON output.
const (
	RunStarted Kind = "run_started"
	Started    Kind = "session_started"
	Adopted    Kind = "session_adopted"
	Finished   Kind = "session_finished"
	Verifying  Kind = "verifying"
	Verified   Kind = "verified"
	Checking   Kind = "checking"
	Landed     Kind = "landed"
	Unchanged  Kind = "unchanged"
	InReview   Kind = "review"
	Retrying   Kind = "retrying"
	Waiting    Kind = "waiting"
	Stuck      Kind = "needs_person"
	Paused     Kind = "paused"
	Halted     Kind = "halted"
	Note       Kind = "note"
	Warning    Kind = "warning"
)

// Event is one thing that happened. Message is for people, and may hold an agent's text.
type Event struct {
	Time    time.Time `json:"time"`
	Kind    Kind      `json:"event"`
	Task    string    `json:"task,omitempty"`
	Message string    `json:"message"`
	Cause   string    `json:"cause,omitempty"`
	Commit  string    `json:"commit,omitempty"`
	CostUSD float64   `json:"cost_usd,omitempty"`
	Until   time.Time `json:"until,omitzero"`
}

// Sink takes events, from any goroutine.
type Sink func(Event)

// Emit sends e with the present time.
func (s Sink) Emit(e Event) {
	e.Time = time.Now()
	s(e)
}

// Say sends an event that has only a message.
func (s Sink) Say(kind Kind, task, message string) {
	s.Emit(Event{Kind: kind, Task: task, Message: message})
}
