// Package report sums up a run from records and git alone, so it needs no logs and no clean ending.
package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/budget"
	"autobuild/internal/status"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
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
	Flaky     []Flaky               `json:"flaky"`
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
	t.PlanningUSD, t.ValidationUSD = planning.CostUSD, validation.CostUSD
	t.CostUSD, t.Estimate, t.Unpriced = t.CostUSD+both.CostUSD, t.Estimate || both.Estimate, t.Unpriced+both.Unpriced
}

// Build reports on everything, or on the latest run that did any work.
func Build(ctx context.Context, p *workspace.Project, all bool) (*Report, error) {
	s, err := status.Read(ctx, p, false)
	if err != nil {
		return nil, err
	}
	r := &Report{
		Version: workspace.JSONVersion, Base: s.Base, Made: time.Now().UTC(), Notice: notice(s.Run, s.CarryOn), Counts: s.Counts, status: s,
		NeedsYou: []*status.Detail{}, InReview: []Change{}, Landed: []Change{}, Flaky: []Flaky{}, Followups: []status.Row{},
	}
	if !all {
		var latest time.Time
		for _, row := range s.Tasks {
			if row.Record != nil && row.Record.Session.Start.After(latest) {
				latest = row.Record.Session.Start
			}
		}
		run, err := p.RunAt(s.Base, latest)
		if err != nil {
			return nil, err
		}
		r.Since = run.Start
	}
	details, err := status.ReadDetails(ctx, p, slices.DeleteFunc(slices.Clone(s.Tasks), func(row status.Row) bool {
		return row.State == backlog.StateDone && !r.Since.IsZero() && (row.Record == nil || row.Record.Time.Before(r.Since))
	}))
	if err != nil {
		return nil, err
	}
	for _, d := range details {
		r.add(d)
	}
	for _, changes := range [][]Change{r.Landed, r.InReview} {
		slices.SortStableFunc(changes, func(a, b Change) int { return cmp.Or(b.Risk.Points-a.Risk.Points, lines(b.Detail)-lines(a.Detail)) })
	}
	landed := map[string]bool{}
	for _, c := range r.Landed {
		landed[c.ID] = true
	}
	for _, row := range s.Tasks {
		if len(row.DependsOn) > 0 && landed[row.DependsOn[0]] {
			if n, ok := strings.CutPrefix(row.ID, row.DependsOn[0]+"-f"); ok && n != "" && strings.Trim(n, "0123456789") == "" {
				r.Followups = append(r.Followups, row)
			}
		}
	}
	return r, nil
}

func notice(run *status.Run, carryOn string) string {
	switch {
	case run == nil:
		return ""
	case run.Active:
		return "A run is still going."
	case run.Ended.IsZero():
		return "The last run was cut short. Carry on with: " + carryOn
	case run.Ending != "":
		return "The last run ended early: " + text.Line(run.Ending)
	}
	return ""
}

func (r *Report) add(d *status.Detail) {
	t := &r.Totals
	switch {
	case d.NeedsPerson() || d.State == backlog.StateHeld && d.Next != "":
		r.NeedsYou = append(r.NeedsYou, d)
	case d.State == backlog.StateReview:
		r.InReview = append(r.InReview, Change{d, assess(d)})
	case d.State == backlog.StateDone && d.Diff != nil && !d.LandedAt.Before(r.Since):
		r.Landed = append(r.Landed, Change{d, assess(d)})
		t.Added, t.Deleted = t.Added+d.Diff.Added, t.Deleted+d.Diff.Deleted
	}
	if d.Flaky != "" {
		at := slices.IndexFunc(r.Flaky, func(f Flaky) bool { return f.Check == d.Flaky })
		if at < 0 {
			at, r.Flaky = len(r.Flaky), append(r.Flaky, Flaky{Check: d.Flaky})
		}
		r.Flaky[at].Tasks = append(r.Flaky[at].Tasks, d.ID)
	}
	w := *d
	w.Sessions = slices.DeleteFunc(slices.Clone(d.Sessions), func(a status.Attempt) bool { return a.Started.Before(r.Since) })
	w.CheckRuns = slices.DeleteFunc(slices.Clone(d.CheckRuns), func(c store.CheckRun) bool {
		return c.Shared || c.Start.Before(r.Since)
	})
	w.CostUSD = 0
	for _, a := range w.Sessions {
		w.CostUSD, t.AgentSeconds = w.CostUSD+a.CostUSD, t.AgentSeconds+a.End(r.Made).Sub(a.Started).Seconds()
		t.Estimate, t.Unpriced = t.Estimate || a.Estimate, t.Unpriced+status.Unpriced(a.CostUSD, a.TokensIn+a.TokensOut)
	}
	for _, v := range d.Verifications {
		if !v.End.Before(r.Since) {
			w.CostUSD, t.VerifierUSD = w.CostUSD+v.CostUSD, t.VerifierUSD+v.CostUSD
			t.Estimate, t.Unpriced = t.Estimate || v.Estimate, t.Unpriced+v.Unpriced
		}
	}
	for _, c := range w.CheckRuns {
		t.CheckSeconds += c.End.Sub(c.Start).Seconds()
	}
	t.Sessions, t.CheckRuns, t.CostUSD = t.Sessions+len(w.Sessions), t.CheckRuns+len(w.CheckRuns), t.CostUSD+w.CostUSD
	r.worked = append(r.worked, &w)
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
	for i, usd := range []float64{t.PlanningUSD, t.VerifierUSD, t.ValidationUSD} {
		if usd > 0 {
			parts = append(parts, []string{"planning ", "verifier ", "validation "}[i]+text.Dollars(usd, false))
		}
	}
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
