package status

import (
	"fmt"
	"path/filepath"
	"slices"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/workspace"
)

// readHistory fills in what the task's records on this base tell.
func (d *Detail) readHistory(p *workspace.Project) error {
	history, err := p.History(d.ID)
	if err != nil {
		return err
	}
	history = slices.DeleteFunc(history, func(h *store.Record) bool { return p.Own(h) == nil })
	d.addLatest()
	d.addHistory(history, filepath.Join(p.Repo.Dir, config.SessionsDir))
	d.Refused = RefusalsOf(p.Config, d)
	if d.Record.Kind == store.Started && len(d.Sessions) > 0 {
		d.addProgress(p)
	}
	if d.State == backlog.StateDone && d.LandedAt.IsZero() {
		d.LandedAt = d.Record.Time
	}
	return nil
}

// addLatest copies what only the latest record has to say.
func (d *Detail) addLatest() {
	r := d.Record
	d.Summary = r.Summary
	d.Unmet = r.Unmet
	d.Assumptions = r.Assumptions
	d.Attachments = r.Attachments
	d.Unattached = r.Unattached
	d.Earlier = r.Earlier
	d.Evidence = r.Evidence
	d.Files = r.Files
	d.Notes = r.Notes
	d.OldWork = r.AbandonedWork()
	d.Landed = r.Landed
	d.Flaky = r.Flaky
	d.LeftOut = r.LeftOut
	d.Unfiled = r.Unfiled
	if inquiry := r.Inquiry; len(inquiry.Findings) > 0 && inquiry.Session == r.Sessions && r.HasWork() {
		inquiry.Turns = nil
		d.Inquiry = &inquiry
	}
	switch {
	case r.HasWork() && d.Branch != "" && d.State != backlog.StateDone:
		d.Work = r.Work
		d.Fork = r.Fork
		d.Diff = &DiffSize{From: r.Fork, To: r.Work}
	case r.Onto != "" && d.Grade != store.Unchanged:
		d.Diff = &DiffSize{From: r.Onto, To: r.Landed}
	}
}

// addHistory takes in the records, oldest first. logs is the folder of the sessions' folders.
func (d *Detail) addHistory(history []*store.Record, logs string) {
	for _, h := range history {
		d.addRecord(h, logs)
	}
	delivery := latestDelivery(history)
	if delivery != nil {
		d.Proof = last(delivery.CheckRuns)
	}
	for i := range d.Sessions {
		a := &d.Sessions[i]
		if delivery != nil && delivery.Session.Dir == a.Dir {
			a.Proof = d.Proof
		}
		ofAnother := func(v Verification) bool { return v.Session != a.Number }
		a.Verifications = slices.DeleteFunc(slices.Clone(d.Verifications), ofAnother)
		a.Inquiries = slices.DeleteFunc(slices.Clone(d.Inquiries), ofAnother)
	}
}

func (d *Detail) addRecord(h *store.Record, logs string) {
	if a := last(d.Sessions); a != nil && h.Sessions < a.Number {
		d.Sessions = d.Sessions[:len(d.Sessions)-1] // it was taken back before any worker began it
	}
	if h.Verification.Name != "" {
		d.Verifications = withNews(d.Verifications, h.Verification, logs)
	}
	if h.Inquiry.Name != "" {
		d.Inquiries = withNews(d.Inquiries, h.Inquiry.Verification, logs)
		last(d.Inquiries).Findings = h.Inquiry.Findings
	}
	if h.Kind == store.Steered || h.Undo {
		return
	}
	if h.State == backlog.StateDone && h.Landed == d.Landed && d.LandedAt.IsZero() {
		d.LandedAt = h.Time
	}
	for _, run := range h.CheckRuns { // later records repeat them
		same := func(seen store.CheckRun) bool { return seen.Start.Equal(run.Start) }
		if !slices.ContainsFunc(d.CheckRuns, same) {
			d.CheckRuns = append(d.CheckRuns, run)
		}
	}
	if !h.Session.Start.IsZero() {
		d.addSession(h)
	}
}

// addSession takes in the latest news of a record's session.
func (d *Detail) addSession(h *store.Record) {
	s := h.Session
	if a := last(d.Sessions); a == nil || a.Number != h.Sessions {
		d.Sessions = append(d.Sessions, Attempt{Number: h.Sessions, Agent: s.Agent, Started: s.Start, Dir: s.Dir})
	}
	a := last(d.Sessions)
	a.Ended = s.End
	a.CostUSD = s.CostUSD
	a.Estimate = s.Estimate
	a.TokensIn = s.TokensIn
	a.TokensOut = s.TokensOut
	a.Merging = s.Merging != ""
	a.Remote = s.Remote
	a.Worker = s.Worker
	a.RefusedHosts = s.RefusedHosts
	if h.Cause != "" && h.Kind != store.Started {
		a.Cause = h.Cause
		a.Reason = h.Reason
	}
	if h.Kind == store.Exited && h.HasWork() {
		a.Work = h.Work
	}
}

// withNews is a list of verifications, or of inquiries, with the latest news of one.
func withNews(all []Verification, v store.Verification, logs string) []Verification {
	if known := last(all); known == nil || known.Name != v.Name {
		all = append(all, Verification{})
	}
	sessions := v.Sessions
	if v.Outcome == "" {
		sessions++ // one is under way
	}
	dirs := []string{}
	for n := 1; n <= sessions; n++ {
		dirs = append(dirs, filepath.Join(logs, fmt.Sprintf("%s-%d", v.Name, n)))
	}
	v.Turns = nil
	*last(all) = Verification{Verification: v, Dirs: dirs}
	return all
}

// addProgress tells of a session that has not recorded its end, from the claim that its runner keeps up to date.
func (d *Detail) addProgress(p *workspace.Project) {
	a := last(d.Sessions)
	claim := p.Claim(d.ID)
	onFleet := d.Record.OnFleet()
	if !onFleet && !claim.Held() {
		a.Cause = store.Died
		return
	}
	news := claim.Holder()
	a.CostUSD = news.CostUSD
	a.Reason = news.Activity
	if onFleet {
		a.Worker = news.Worker
	} else {
		d.Shell = p.Pool.Sandbox().Shell(d.ID, d.Record.Session.Owner)
	}
}

// latestDelivery finds the record of the landing or offer that still stands, if it tells of the checks that allowed it.
func latestDelivery(history []*store.Record) (delivery *store.Record) {
	var landed string
	for _, h := range history {
		if h.Landed == landed {
			continue
		}
		landed = h.Landed
		run := last(h.CheckRuns)
		switch {
		case landed == "":
			delivery = nil
		case run != nil && run.Passed && run.Commit != "":
			delivery = h
		}
	}
	return delivery
}

// last points at the last item of a list, or is nil if that is empty.
func last[T any](list []T) *T {
	if len(list) == 0 {
		return nil
	}
	return &list[len(list)-1]
}
