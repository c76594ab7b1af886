// Package report sums up a period from records and git alone, so it needs no logs and no clean ending.
package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"autobuild/backlog"
	"autobuild/internal/budget"
	"autobuild/internal/status"
	"autobuild/internal/text"
	"autobuild/reaper/reasons"
)

// Report is what `report --json` prints. No task is in two of its lists.
type Report struct {
	Version int       `json:"version"`
	Base    string    `json:"base"`
	Made    time.Time `json:"made"`
	Scope
	// Notice says that the period's last run is still going, or why it left work.
	Notice         string   `json:"notice,omitempty"`
	EarlierNotices []string `json:"earlier_notices,omitempty"` // of its other runs, newest first
	Elsewhere      []string `json:"elsewhere,omitempty"`       // points at the period's work for other base branches

	// The entries of these lists have all of the period's cost between them.
	NeedsYou   []Entry `json:"needs_person"` // first what unblocks most
	InReview   []Entry `json:"review"`
	Landed     []Entry `json:"landed"`
	Unchanged  []Entry `json:"unchanged"`  // closed with nothing to change
	Unfinished []Entry `json:"unfinished"` // begun: running, queued, or left for the next run
	Reverted   []Entry `json:"reverted"`
	ByHand     []Entry `json:"closed_by_hand"`
	Removed    []Entry `json:"removed"` // worked on, and then cancelled or deleted

	// These are the open tasks that nothing was spent on. Groups has them for people, but for the follow-ups.
	Followups  []status.Row `json:"followups"`
	Waiting    []Waiter     `json:"waiting"`
	NotStarted []status.Row `json:"not_started"`
	Held       []status.Row `json:"held"`

	Flaky   []Flaky               `json:"flaky"`
	Refused *status.Refusals      `json:"refused,omitempty"`
	Totals  Totals                `json:"totals"`
	Counts  map[backlog.State]int `json:"counts"`

	ReviewCommand string `json:"-"` // opens the work

	status *status.Overview
	worked []*status.Detail // with only the sessions and checks that the report covers
}

// Section is one of the lists of entries, with its heading.
type Section struct {
	Title   string
	Entries []Entry
}

// Others are the lists of what neither needs a person nor is there to be read. Some may be empty.
func (r *Report) Others() []Section {
	return []Section{
		{"Not finished", r.Unfinished},
		{"Reverted", r.Reverted},
		{"Closed by hand, not checked", r.ByHand},
		{"Cancelled or deleted", r.Removed},
	}
}

// ReadFirst is the unread work that has passed the checks and has a grave reason, in reading order.
// It is only the first few, since each is in its own list too.
func (r *Report) ReadFirst() []Entry {
	const most = 10
	all := slices.Concat(r.InReview, r.Landed, r.Unchanged, r.Unfinished)
	urgent := slices.DeleteFunc(all, func(e Entry) bool { return !e.IsUrgent() })
	slices.SortStableFunc(urgent, func(a, b Entry) int { return reasons.Weight(b.Reasons) - reasons.Weight(a.Reasons) })
	return urgent[:min(len(urgent), most)]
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
	if n := len(r.Unfinished); n > 0 {
		line += fmt.Sprintf(", %d not finished", n)
	}
	if n := len(r.Reverted); n > 0 {
		line += fmt.Sprintf(", %d reverted", n)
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
	if t.Sessions == 0 && t.CostUSD == 0 && t.Unpriced == 0 && !r.Since.IsZero() {
		cost = text.Dollars(0, false)
	}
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
