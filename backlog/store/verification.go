package store

import (
	"encoding/json"
	"time"
)

// Outcome is what came of a verification.
type Outcome string

// The outcomes. A verification that is running, or was cut short, has none.
const (
	Accepted     Outcome = "accepted"
	Rejected     Outcome = "rejected"
	Inconclusive Outcome = "inconclusive"
)

// Verification is the verifier's look at one piece of work, or the second look at a task that is said to need none.
type Verification struct {
	// Name starts the names of its log folders. It is empty if a person approved work that the verifier never saw.
	Name string `json:"name,omitempty"`

	// What it is about: the work, the session that left it, and the task's text and notes as they were.
	Work    string `json:"work"`
	Session int    `json:"session"`
	Hash    string `json:"hash"`
	Notes   int    `json:"notes,omitempty"`

	// NoChange marks a second look. If that accepts, Citations are what it rests on.
	NoChange  bool       `json:"no_change,omitempty"`
	Citations []Citation `json:"citations,omitempty"`

	Outcome  Outcome     `json:"outcome,omitempty"`
	Reason   string      `json:"reason,omitempty"`
	Criteria []Criterion `json:"criteria,omitempty"`
	Faults   []Fault     `json:"faults,omitempty"`
	Approved bool        `json:"approved,omitempty"` // a person let the work through, whatever the outcome

	Agent    string    `json:"agent,omitempty"`
	Start    time.Time `json:"start,omitzero"`
	End      time.Time `json:"end,omitzero"` // of its latest session
	Sessions int       `json:"sessions,omitempty"`
	CostUSD  float64   `json:"cost_usd"`
	Estimate bool      `json:"cost_estimated,omitempty"`
	Unpriced int64     `json:"unpriced_tokens,omitempty"`
	// Turns are the replies so far, kept until there is an outcome so that none is paid for twice.
	Turns json.RawMessage `json:"turns,omitempty"`
}

// Criterion is the verifier's finding on one thing that a task asks for.
type Criterion struct {
	Text     string `json:"text"`
	Met      bool   `json:"met"`
	Evidence string `json:"evidence"`
}

// Fault is something wrong with work that no criterion names.
type Fault struct {
	Kind     string `json:"kind"`
	Evidence string `json:"evidence"`
}

// VerifyMark stands between a task's id and the rest of a Verification's Name.
const VerifyMark = ".verify-"

// NewVerification is a blank verification of the record's work as it is.
func (r *Record) NewVerification() Verification {
	return Verification{Work: r.Work, Session: r.Sessions, Hash: r.Hash, Notes: len(r.Notes), NoChange: r.NoChange}
}

// Verifies reports whether the record's verification is about its work and its task as they are.
func (r *Record) Verifies() bool { return r.IsSubjectOf(r.Verification) }

// IsSubjectOf reports whether v is about the record's work and its task as they are.
func (r *Record) IsSubjectOf(v Verification) bool {
	return v.Work == r.Work && v.Hash == r.Hash && v.Notes == len(r.Notes)
}

// Cleared reports whether the work needs no more from the verifier. That outlasts
// what changes the work without a session: a rebuild on newer work, or a person's commits.
func (r *Record) Cleared() bool {
	v := r.Verification
	passed := v.Outcome == Accepted || v.Approved
	noSessionSince := v.Session == r.Sessions && v.Hash == r.Hash
	return passed && (r.Verifies() || noSessionSince)
}

// Charge adds a cost to the task, to its allowance and to its share of the run.
func (r *Record) Charge(usd float64, estimate bool, unpriced int64) {
	r.CostUSD += usd
	r.Used.CostUSD += usd
	r.Run.CostUSD += usd
	r.Estimate = r.Estimate || estimate
	r.Unpriced += unpriced
	r.Run.Unpriced += unpriced
}
