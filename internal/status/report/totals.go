package report

import (
	"cmp"
	"slices"

	"autobuild/internal/status"
)

// wasWorkedOn reports whether any of a task's sessions, of whatever kind, is in the period.
func (s Scope) wasWorkedOn(d *status.Detail) bool {
	started := func(a status.Attempt) bool { return s.has(a.Started) }
	return slices.ContainsFunc(d.Sessions, started) ||
		slices.ContainsFunc(slices.Concat(d.Verifications, d.Inquiries), s.paysFor)
}

func (s Scope) paysFor(v status.Verification) bool { return s.has(cmp.Or(v.End, v.Start)) }

// count adds to the totals those of a task's sessions, verifications and checks that are in a period.
// It returns what they cost.
func (r *Report) count(d *status.Detail, period Scope) (usd float64) {
	t := &r.Totals
	worked := *d
	worked.Sessions = nil
	worked.CheckRuns = nil
	for _, a := range d.Sessions {
		if !period.has(a.Started) {
			continue
		}
		worked.Sessions = append(worked.Sessions, a)
		usd += a.CostUSD
		t.AgentSeconds += a.End(r.Made).Sub(a.Started).Seconds()
		t.noteUncertainty(a.Estimate, status.Unpriced(a.CostUSD, a.TokensIn+a.TokensOut))
	}
	for _, v := range d.Verifications {
		part := &t.VerifierUSD
		if v.NoChange {
			part = &t.SecondLookUSD
		}
		usd += t.charge(part, v, period)
	}
	for _, v := range d.Inquiries {
		usd += t.charge(&t.InquiryUSD, v, period)
	}
	for _, c := range d.CheckRuns {
		if c.Shared || !period.has(c.Start) {
			continue
		}
		worked.CheckRuns = append(worked.CheckRuns, c)
		t.CheckSeconds += c.End.Sub(c.Start).Seconds()
	}
	t.Sessions += len(worked.Sessions)
	t.CheckRuns += len(worked.CheckRuns)
	t.CostUSD += usd
	worked.CostUSD = usd
	r.worked = append(r.worked, &worked)
	return usd
}

// charge adds the cost of a verification or an inquiry to a part of the totals, if it is in the period.
func (t *Totals) charge(part *float64, v status.Verification, period Scope) (usd float64) {
	if !period.paysFor(v) {
		return 0
	}
	*part += v.CostUSD
	t.noteUncertainty(v.Estimate, v.Unpriced)
	return v.CostUSD
}

// countLines adds a task's latest landing to the totals, and those that it amends if the task began in the period.
func (r *Report) countLines(e Entry, period Scope) {
	if e.Diff != nil {
		r.Totals.Added += e.Diff.Added
		r.Totals.Deleted += e.Diff.Deleted
	}
	if len(e.Sessions) == 0 || !period.has(e.Sessions[0].Started) {
		return
	}
	for _, part := range e.Parts[:len(e.Earlier)] {
		for _, f := range part.Files {
			r.Totals.Added += f.Added
			r.Totals.Deleted += f.Deleted
		}
	}
}
