package report

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/status"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
)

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
