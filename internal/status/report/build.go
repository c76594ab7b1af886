package report

import (
	"context"
	"slices"
	"strings"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/status"
	"autobuild/internal/status/review"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
)

// Build reports on everything, or on the latest run that did any work.
func Build(ctx context.Context, p *workspace.Project, all bool) (*Report, error) {
	s, err := status.Read(ctx, p, false)
	if err != nil {
		return nil, err
	}
	r := newReport(s, Scope{}, time.Now().UTC())
	if !all {
		run, err := p.RunAt(s.Base, latestSessionStart(s.Tasks))
		if err != nil {
			return nil, err
		}
		r.Since = run.Start
	}
	covered := slices.DeleteFunc(slices.Clone(s.Tasks), r.doneEarlier)
	items, err := review.Describe(ctx, p, s, covered)
	if err != nil {
		return nil, err
	}
	r.fill(items)
	r.Refused = status.RefusalsOf(p.Config, r.worked...)
	return r, nil
}

// newReport is empty. Its lists are not nil, so that its JSON has no null.
func newReport(s *status.Overview, scope Scope, now time.Time) *Report {
	return &Report{
		Version:    workspace.JSONVersion,
		Base:       s.Base,
		Made:       now,
		Notice:     notice(s.Run, s.CarryOn),
		Scope:      scope,
		NeedsYou:   []Entry{},
		InReview:   []Entry{},
		Landed:     []Entry{},
		Unchanged:  []Entry{},
		Unfinished: []Entry{},
		Reverted:   []Entry{},
		ByHand:     []Entry{},
		Removed:    []Entry{},
		Followups:  []status.Row{},
		Waiting:    []Waiter{},
		NotStarted: []status.Row{},
		Held:       []status.Row{},
		Flaky:      []Flaky{},
		Counts:     s.Counts,
		status:     s,
	}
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

func latestSessionStart(tasks []status.Row) time.Time {
	var latest time.Time
	for _, row := range tasks {
		if row.Record != nil && row.Record.Session.Start.After(latest) {
			latest = row.Record.Session.Start
		}
	}
	return latest
}

// doneEarlier reports whether a task was done before the time that the report covers.
func (r *Report) doneEarlier(row status.Row) bool {
	if row.State != backlog.StateDone || r.Since.IsZero() {
		return false
	}
	return row.Record == nil || row.Record.Time.Before(r.Since)
}

// fill works out the lists and the totals.
func (r *Report) fill(items []*review.Item) {
	review.Sort(items)
	for _, it := range items {
		r.noteFlaky(it.Detail)
		r.count(it.Detail)
		r.list(Entry{Item: it, PeriodUSD: r.worked[len(r.worked)-1].CostUSD})
	}
	landed := map[string]bool{}
	for _, c := range slices.Concat(r.Landed, r.Unchanged) {
		landed[c.ID] = true
	}
	for _, row := range r.status.Tasks {
		if isFollowup(row) && landed[row.DependsOn[0]] {
			r.Followups = append(r.Followups, row)
		}
	}
}

// isFollowup reports whether a task is named as a follow-up of its first dependency is: ID-f1, ID-f2 and so on.
func isFollowup(row status.Row) bool {
	if len(row.DependsOn) == 0 {
		return false
	}
	number, ok := strings.CutPrefix(row.ID, row.DependsOn[0]+"-f")
	return ok && number != "" && strings.Trim(number, "0123456789") == ""
}

// list puts a task in the list that it belongs in, if any.
func (r *Report) list(d Entry) {
	stopped := d.State == backlog.StateHeld && d.Next != ""
	switch {
	case d.NeedsPerson() || stopped:
		r.NeedsYou = append(r.NeedsYou, d)
	case d.State == backlog.StateReview:
		r.InReview = append(r.InReview, d)
	case d.ClosedByHand:
		r.ByHand = append(r.ByHand, d)
	case d.Grade == store.Unchanged && !d.LandedAt.Before(r.Since):
		r.Unchanged = append(r.Unchanged, d)
	case d.State == backlog.StateDone && d.Diff != nil && !d.LandedAt.Before(r.Since):
		r.Landed = append(r.Landed, d)
		r.Totals.Added += d.Diff.Added
		r.Totals.Deleted += d.Diff.Deleted
	}
}

func (r *Report) noteFlaky(d *status.Detail) {
	if d.Flaky == "" {
		return
	}
	at := slices.IndexFunc(r.Flaky, func(f Flaky) bool { return f.Check == d.Flaky })
	if at < 0 {
		at = len(r.Flaky)
		r.Flaky = append(r.Flaky, Flaky{Check: d.Flaky})
	}
	r.Flaky[at].Tasks = append(r.Flaky[at].Tasks, d.ID)
}

// count adds to the totals those of a task's sessions, verifications and checks that the report covers.
func (r *Report) count(d *status.Detail) {
	t := &r.Totals
	worked := *d
	worked.Sessions = nil
	worked.CheckRuns = nil
	worked.CostUSD = 0
	for _, a := range d.Sessions {
		if a.Started.Before(r.Since) {
			continue
		}
		worked.Sessions = append(worked.Sessions, a)
		worked.CostUSD += a.CostUSD
		t.AgentSeconds += a.End(r.Made).Sub(a.Started).Seconds()
		t.noteUncertainty(a.Estimate, status.Unpriced(a.CostUSD, a.TokensIn+a.TokensOut))
	}
	for _, v := range d.Verifications {
		part := &t.VerifierUSD
		if v.NoChange {
			part = &t.SecondLookUSD
		}
		worked.CostUSD += r.charge(part, v)
	}
	for _, v := range d.Inquiries {
		worked.CostUSD += r.charge(&t.InquiryUSD, v)
	}
	for _, c := range d.CheckRuns {
		if c.Shared || c.Start.Before(r.Since) {
			continue
		}
		worked.CheckRuns = append(worked.CheckRuns, c)
		t.CheckSeconds += c.End.Sub(c.Start).Seconds()
	}
	t.Sessions += len(worked.Sessions)
	t.CheckRuns += len(worked.CheckRuns)
	t.CostUSD += worked.CostUSD
	r.worked = append(r.worked, &worked)
}

// charge adds the cost of a verification or an inquiry to a part of the totals, if the report covers it.
func (r *Report) charge(part *float64, v status.Verification) (usd float64) {
	if v.End.Before(r.Since) {
		return 0
	}
	*part += v.CostUSD
	r.Totals.noteUncertainty(v.Estimate, v.Unpriced)
	return v.CostUSD
}
