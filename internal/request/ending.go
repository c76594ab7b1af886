package request

import (
	"errors"
	"fmt"
	"time"

	"autobuild/backlog/store"
	"autobuild/internal/text"
	"autobuild/session/query"
)

// ending is the error with which a step says that the request goes no further for now.
// It is stored in the record. Any other error leaves the request Interrupted.
type ending struct {
	state       State
	reason      string
	resetAt     time.Time // when the usage limit that stopped it lifts
	outOfBudget bool
}

func (e ending) Error() string { return e.reason }

// stop ends the request as Stopped.
func stop(format string, args ...any) error {
	return ending{state: Stopped, reason: fmt.Sprintf(format, args...)}
}

// stopForBudget ends the request as Stopped. what says which budget is used up.
func stopForBudget(what string) error {
	return ending{state: Stopped, reason: what + "; resume gives it that much again", outOfBudget: true}
}

// fail ends the request as Failed.
func fail(reason string) error { return ending{state: Failed, reason: reason} }

// nothingToDo ends a request for which planning gave no task.
func (r *Record) nothingToDo() error {
	return ending{state: Done, reason: "nothing to do: " + r.Needless}
}

// waitForAnswers ends the request as Asking. It is nil if no question is pending.
func (r *Record) waitForAnswers() error {
	n := len(r.pending())
	if n == 0 {
		return nil
	}
	return ending{state: Asking, reason: "it has " + text.Count(n, "question")}
}

// endingOf is the ending that the steps' error stands for, if any. With no error the request is Done.
func endingOf(err error) (end ending, ok bool) {
	if err == nil {
		return ending{state: Done}, true
	}
	failure, unanswered := errors.AsType[*query.Failure](err)
	if unanswered && failure.Cause != store.Stopped {
		return ending{state: Stopped, reason: err.Error() + advice(failure.Cause), resetAt: failure.ResetAt}, true
	}
	return errors.AsType[ending](err)
}

// advice is what a person must do before a model can reply, as the end of a sentence.
func advice(cause store.Cause) string {
	switch cause {
	case store.NoLogin:
		return "; the agent is not logged in, so log in first"
	case store.NoCredit:
		return "; the account has no credit, so add some first"
	}
	return ""
}
