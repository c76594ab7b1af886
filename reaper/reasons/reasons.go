// Package reasons finds the facts that tell a person how closely to read a piece of work. It does no I/O.
package reasons

import (
	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/git"
)

// Kind is a reason's name in JSON and in hold_for_review.
type Kind string

// The kinds of reason.
const (
	Unmet       Kind = "unmet"       // the agent admits that something is missing, or the code has a stub
	Assumptions Kind = "assumptions" // the agent decided something that the task left open
	Unchecked   Kind = "unchecked"   // no check ran
	Untested    Kind = "untested"    // code changed, and no test shows that the task was done
	Tests       Kind = "tests"       // base's tests were edited or removed
	Outside     Kind = "outside"     // files outside the task's touches, or far from what it names
	Sensitive   Kind = "sensitive"   // authentication, migrations, payments, infrastructure or sensitive_paths
	Dependency  Kind = "dependency"  // a new dependency
	Size        Kind = "size"        // many lines of code
)

// Reason is one fact that calls for a closer reading.
type Reason struct {
	Kind  Kind     `json:"kind"`
	Text  string   `json:"text"`            // one line that is safe to print
	Files []string `json:"files,omitempty"` // where to look

	Weight int `json:"-"` // how far it moves the work up the reading order
}

// Grave is the weight from which work is read before anything else, even a question that holds up other tasks.
const Grave = 100

// Work is all that reasons are found from.
type Work struct {
	Task    *backlog.Task
	Body    string          // of the task's file
	Record  *store.Record   // nil in a fresh clone
	Receipt *store.Receipt  // nil unless the work has passed the checks
	Files   []git.FilePatch // without task files. A path that an amendment changed again comes twice
	Config  config.Config

	Conflicted bool // a session resolved a conflict
}

// Find lists the reasons, weightiest first.
func Find(w Work) []Reason {
	found := []Reason{}
	if w.Receipt != nil && w.Receipt.Grade == store.Unchecked {
		found = append(found, Reason{Kind: Unchecked, Text: "no check ran", Weight: Grave})
	}
	return found
}

// Weight is how far up the reading order some reasons put their work.
func Weight(found []Reason) (total int) {
	for _, r := range found {
		total += r.Weight
	}
	return total
}
