package reaper

import (
	"fmt"

	"autobuild/backlog/store"
)

// Finding is why a task's work goes no further as it is.
type Finding struct {
	store.Brief
	Tests   []store.TestFinding // what the work does to base's tests
	Against string              // the commit on which it was found
	RedBase bool                // that commit fails the checks by itself
	Receipt *store.Receipt      // of work that has passed its checks
	// Approvals are those that would let the work past this finding.
	Approvals []string
	// Unproved says that the remote may be refusing every push, and not only this work.
	Unproved bool
	// Unwatched says that no supervisor was there: a person or a crash killed everything.
	Unwatched bool
	// Opened says that a person has the task open, so that no session may repair it.
	Opened bool
}

// Find makes a Finding.
func Find(cause store.Cause, reason string, files ...string) *Finding {
	return &Finding{Brief: store.Brief{Cause: cause, Reason: reason, Files: files}}
}

// TextChanged is the finding on work for a task that now asks for something else.
func TextChanged() *Finding {
	return Find(store.TextChanged, "the task's title or body changed while it was being worked on")
}

func (f *Finding) Error() string { return f.Reason }

// Halt is a fault that is no task's, and that a person must fix. The run
// starts nothing more, and finished work stays queued.
type Halt struct{ Err error }

// Haltf makes a Halt as fmt.Errorf makes an error.
func Haltf(format string, args ...any) error { return Halt{fmt.Errorf(format, args...)} }

func (h Halt) Error() string { return h.Err.Error() }
func (h Halt) Unwrap() error { return h.Err }
