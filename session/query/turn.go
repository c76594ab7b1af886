package query

import (
	"encoding/json"
	"errors"
	"time"

	"autobuild/backlog/store"
	"autobuild/internal/budget"
)

// Turn is what one session replied, and cost. Records store it.
type Turn struct {
	Session string          `json:"session"` // the name of its log folder
	Reply   json.RawMessage `json:"reply,omitempty"`
	// Trouble says why there is no reply. Such a turn uses a try, unless Stop is set.
	Trouble string    `json:"trouble,omitempty"`
	Stop    Stop      `json:"stop,omitempty"`
	ResetAt time.Time `json:"reset_at,omitzero"`
	budget.Cost
}

// Stop is the cause that kept a session from replying, through no fault of the model's.
type Stop store.Cause

// storedStops has the causes that a Turn spells in its own way. The others are stored as they are.
var storedStops = map[store.Cause]string{
	store.RateLimit:  "limit",
	store.NoLogin:    "auth",
	store.ShareSpent: "budget",
}

// MarshalText implements encoding.TextMarshaler.
func (s Stop) MarshalText() ([]byte, error) {
	if stored, found := storedStops[store.Cause(s)]; found {
		return []byte(stored), nil
	}
	return []byte(s), nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Stop) UnmarshalText(text []byte) error {
	*s = Stop(text)
	for cause, stored := range storedStops {
		if stored == string(text) {
			*s = Stop(cause)
		}
	}
	return nil
}

// Failure is the error of a question that has no answer.
type Failure struct {
	// Cause is store.NoResult if the tries are used up, which alone is the model's fault. Otherwise it is
	// RateLimit, NoLogin, NoCredit, ShareSpent, CannotStart or Stopped.
	Cause   store.Cause
	Message string
	ResetAt time.Time // when a rate limit lifts, if the agent said
}

func (f *Failure) Error() string { return f.Message }

// CauseOf is the cause of the Failure in err, or "" if it holds none.
func CauseOf(err error) store.Cause {
	if failure, ok := errors.AsType[*Failure](err); ok {
		return failure.Cause
	}
	return ""
}

const budgetSpent = "the budget is spent"

func stopped() error { return &Failure{Cause: store.Stopped, Message: "the session was stopped"} }

func cannotStart(err error) error { return &Failure{Cause: store.CannotStart, Message: err.Error()} }
