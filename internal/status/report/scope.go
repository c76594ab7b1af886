package report

import (
	"slices"
	"time"

	"autobuild/backlog/store"
	"autobuild/internal/status"
	"autobuild/internal/text"
)

// LatestRun stands for the id of the latest run that started a session.
const LatestRun = "latest"

const dayAndTime = "Mon 2 Jan 15:04 MST"

// Scope is the period that a report covers. The zero Scope is all of time.
type Scope struct {
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"` // the start of the run after Run
	// Unread adds all work that is not yet read, however old. Since is then the time of the last review.
	Unread bool `json:"unread,omitempty"`
	// Run is the one run of the backlog that it covers.
	Run string `json:"run,omitempty"`
}

func (s Scope) has(t time.Time) bool {
	return !t.Before(s.Since) && (s.Until.IsZero() || t.Before(s.Until))
}

// ofRun gives the scope the times of its run. The runs are newest first.
func (s Scope) ofRun(runs []*store.Run, tasks []status.Row) Scope {
	if s.Run == LatestRun {
		run := runAt(runs, latestSessionStart(tasks))
		return Scope{Run: run.ID, Since: run.Start}
	}
	at := slices.IndexFunc(runs, func(run *store.Run) bool { return run.ID == s.Run })
	if at >= 0 {
		s.Since = runs[at].Start
	}
	if at > 0 {
		s.Until = runs[at-1].Start
	}
	return s
}

// runAt is the last run that had started by then, or a zero one.
func runAt(runs []*store.Run, then time.Time) *store.Run {
	for _, run := range runs {
		if !run.Start.After(then) {
			return run
		}
	}
	return &store.Run{}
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

// Period says what the report covers.
func (r *Report) Period() string {
	since := r.Since.Local().Format(dayAndTime)
	switch {
	case r.Run != "":
		return "run " + r.Run + ", started " + since
	case r.Since.IsZero():
		return "all work so far"
	case r.Unread:
		return "unread work, and all since your last review, " + since
	}
	return "since " + since
}

// Hint says how to see more, if nothing happened in the period.
func (r *Report) Hint() string {
	happened := r.Totals.Sessions + len(r.Landed) + len(r.Unchanged) + len(r.Reverted) + len(r.ByHand)
	if r.Since.IsZero() || happened > 0 {
		return ""
	}
	return "Nothing ran or landed in this period. For more, add --run latest, --since 2d or --all."
}

// noteRuns tells of the runs in a period that left work, and of the last run unless the period ends before it.
func (r *Report) noteRuns(runs []*store.Run, period Scope) {
	for i, run := range runs {
		isLast := i == 0 && period.Until.IsZero()
		switch {
		case isLast:
			r.Notice = lastRunNotice(r.status.Run, r.status.CarryOn)
		case run.Ending == "":
		case run.ID == r.Run && !period.Until.IsZero():
			r.Notice = "The run ended early: " + text.Line(run.Ending)
		case period.has(run.End):
			notice := "Run " + run.ID + " ended early, " + run.End.Local().Format(dayAndTime) + ": " + run.Ending
			r.EarlierNotices = append(r.EarlierNotices, text.Line(notice))
		}
	}
}

func lastRunNotice(run *status.Run, carryOn string) string {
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

// Notices tells of the period's runs that are still going or left work, newest first, and of other branches.
func (r *Report) Notices() (lines []string) {
	const most = 5
	if r.Notice != "" {
		lines = append(lines, r.Notice)
	}
	lines = append(lines, r.EarlierNotices[:min(len(r.EarlierNotices), most)]...)
	if others := len(r.EarlierNotices) - most; others > 0 {
		lines = append(lines, text.Count(others, "earlier run")+" ended early too; --json lists them.")
	}
	return append(lines, r.Elsewhere...)
}
