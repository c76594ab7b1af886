package report

import "time"

// Scope is the period that a report covers. The zero Scope is all of time.
type Scope struct {
	Since time.Time `json:"since,omitzero"`
}

// Period says what the report covers.
func (r *Report) Period() string {
	if r.Since.IsZero() {
		return "all work so far"
	}
	return "since " + r.Since.Local().Format("Mon 2 Jan 15:04 MST")
}

// Hint says how to see more, if nothing happened in the period.
func (r *Report) Hint() string {
	if r.Since.IsZero() || len(r.Landed) > 0 || r.Totals.Sessions > 0 {
		return ""
	}
	return "Nothing ran or landed in this period. For more: autobuild report --since 2d, or --all"
}
