// Package report sums up a run from records and git alone, so it needs no logs and no clean ending.
package report

import (
	"fmt"
	"strings"
	"time"

	"autobuild/backlog"
	"autobuild/internal/budget"
	"autobuild/internal/git"
	"autobuild/internal/status"
	"autobuild/internal/text"
)

// Report is what `report --json` prints.
type Report struct {
	Version int       `json:"version"`
	Base    string    `json:"base"`
	Made    time.Time `json:"made"`
	Since   time.Time `json:"since,omitzero"` // none if it covers everything
	// Notice says that the latest run is still going, or why it left work.
	Notice    string                `json:"notice,omitempty"`
	NeedsYou  []*status.Detail      `json:"needs_person"`
	InReview  []Change              `json:"review"`
	Landed    []Change              `json:"landed"`
	Unchanged []Change              `json:"unchanged"` // closed with nothing to change
	ByHand    []status.Row          `json:"closed_by_hand"`
	Flaky     []Flaky               `json:"flaky"`
	Refused   *status.Refusals      `json:"refused,omitempty"`
	Followups []status.Row          `json:"followups"`
	Totals    Totals                `json:"totals"`
	Counts    map[backlog.State]int `json:"counts"`

	status *status.Overview
	worked []*status.Detail // with only the sessions and checks that the report covers
}

// Change is checked work, and how closely to read it.
type Change struct {
	*status.Detail
	Risk Risk `json:"risk"`
}

// Flaky is a check that failed, then passed on the same tree.
type Flaky struct {
	Check string   `json:"check"`
	Tasks []string `json:"tasks"`
}

// Totals add up the sessions and checks that the report covers.
type Totals struct {
	Sessions      int     `json:"sessions"`
	CheckRuns     int     `json:"check_runs"`
	CostUSD       float64 `json:"cost_usd"`
	VerifierUSD   float64 `json:"verifier_cost_usd,omitempty"` // the verifier's part of CostUSD
	SecondLookUSD float64 `json:"second_look_cost_usd,omitempty"`
	InquiryUSD    float64 `json:"inquiry_cost_usd,omitempty"`  // that of the questions about tests
	PlanningUSD   float64 `json:"planning_cost_usd,omitempty"` // and those of a `do`'s own sessions
	ValidationUSD float64 `json:"validation_cost_usd,omitempty"`
	Estimate      bool    `json:"cost_estimated,omitempty"`
	Unpriced      int64   `json:"unpriced_tokens,omitempty"`
	AgentSeconds  float64 `json:"agent_seconds"`
	CheckSeconds  float64 `json:"check_seconds"`
	Added         int     `json:"added"`
	Deleted       int     `json:"deleted"`
}

// Include adds what it cost to plan the tasks, and to validate their result.
func (t *Totals) Include(planning, validation budget.Cost) {
	both := planning.Add(validation)
	t.PlanningUSD = planning.CostUSD
	t.ValidationUSD = validation.CostUSD
	t.CostUSD += both.CostUSD
	t.noteUncertainty(both.Estimate, both.Unpriced)
}

// noteUncertainty records that a cost was estimated, or that tokens had no price.
func (t *Totals) noteUncertainty(estimate bool, unpriced int64) {
	t.Estimate = t.Estimate || estimate
	t.Unpriced += unpriced
}

// Period says what the report covers.
func (r *Report) Period() string {
	if r.Since.IsZero() {
		return "all work so far"
	}
	return "since " + r.Since.Local().Format("Mon 2 Jan 15:04 MST")
}

// Headline is the report in a few words.
func (r *Report) Headline() string {
	line := text.Count(len(r.Landed), "task") + " landed on " + r.Base
	if n := len(r.Unchanged); n > 0 {
		line += fmt.Sprintf(", %d needed no change", n)
	}
	if n := len(r.InReview); n > 0 {
		line += fmt.Sprintf(", %d in review", n)
	}
	if n := len(r.NeedsYou); n > 0 {
		line += fmt.Sprintf(", %d in need of you", n)
	}
	return line
}

// Total is one figure for people.
type Total struct{ Name, Value string }

// Figures are the totals for people.
func (r *Report) Figures() []Total {
	t := r.Totals
	took := func(n int, seconds float64) string {
		return fmt.Sprintf("%d in %s", n, text.Duration(time.Duration(seconds*float64(time.Second))))
	}
	cost := text.Spend(t.CostUSD, t.Estimate, t.Unpriced)
	var parts []string
	addPart := func(name string, usd float64) {
		if usd > 0 {
			parts = append(parts, name+" "+text.Dollars(usd, false))
		}
	}
	addPart("planning", t.PlanningUSD)
	addPart("verifier", t.VerifierUSD)
	addPart("second looks", t.SecondLookUSD)
	addPart("inquiries", t.InquiryUSD)
	addPart("validation", t.ValidationUSD)
	if len(parts) > 0 {
		cost += " (" + strings.Join(parts, ", ") + ")"
	}
	return []Total{
		{"Cost", cost},
		{"Lines landed", fmt.Sprintf("+%d -%d", t.Added, t.Deleted)},
		{"Sessions", took(t.Sessions, t.AgentSeconds)},
		{"Check runs", took(t.CheckRuns, t.CheckSeconds)},
		{"Backlog done", fmt.Sprintf("%d of %d", r.Counts[backlog.StateDone], len(r.status.Tasks))},
	}
}

// Facts gives a change's size, attempts and cost.
func (c Change) Facts() string {
	var facts []string
	if c.Diff != nil {
		facts = append(facts, c.Diff.String())
	}
	if c.Record != nil {
		facts = append(facts, text.Count(c.Attempts, "attempt"), text.Spend(c.CostUSD, c.Estimate, c.Unpriced))
	}
	return strings.Join(facts, " · ")
}

// Proved sums up a change's receipt, if it has one.
func (c Change) Proved() string {
	r := c.Receipt
	if r == nil {
		return ""
	}
	line := status.Brief(r)
	if len(r.Commands) > 0 {
		line += " · " + git.Short(r.Commit) + " passed " + status.PlainList(r.Commands, len(r.Commands))
	}
	return line
}

// Findings lists what a change was allowed to do to base's tests.
func (c Change) Findings() []string {
	if c.Receipt == nil {
		return nil
	}
	return status.Lister(status.PlainList).Findings(c.Receipt.Findings)
}

// Where is the pull request, branch or commit in which to read a change.
func (c Change) Where() string {
	switch {
	case c.PRURL != "":
		return c.PRURL
	case c.Work != "":
		return c.Branch
	}
	return git.Short(c.Landed)
}
