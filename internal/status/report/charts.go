package report

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"autobuild/backlog/store"
	"autobuild/internal/status"
	"autobuild/internal/text"
)

// span is a session or a check. Left and Width are percentages.
type span struct {
	Task, Outcome, Tip string
	Left, Width        float64
	start, end         time.Time
}

type lane struct {
	Name  string
	Spans []span
}

type timeline struct {
	Lanes    []lane
	Ticks    []string
	MinWidth int // in pixels, so that the busiest lane can be read
}

// timeline packs the sessions, then the checks, into as few lanes as they fit.
func (r *Report) timeline() (t timeline) {
	var sessions, checks []span
	for _, d := range r.worked {
		for _, a := range d.Sessions {
			outcome := cmp.Or(map[store.Cause]string{
				"": "in-progress", store.Complete: "done", store.Question: "needs-human", store.Protected: "needs-human", store.Stopped: "held",
			}[a.Cause], "blocked")
			tip := fmt.Sprintf("session %d, %s", a.Number, cmp.Or(a.Cause, "running"))
			sessions = append(sessions, span{Task: d.ID, Outcome: outcome, Tip: tip, start: a.Started, end: a.End(r.Made)})
		}
		for _, c := range d.CheckRuns {
			s := span{Task: d.ID, Outcome: "blocked", Tip: "checks failed", start: c.Start, end: c.End}
			if c.Passed {
				s.Outcome, s.Tip = "done", "checks passed"
			}
			checks = append(checks, s)
		}
	}
	all := slices.Concat(sessions, checks)
	if len(all) == 0 {
		return t
	}
	byStart := func(a, b span) int { return a.start.Compare(b.start) }
	from := slices.MinFunc(all, byStart).start
	whole := max(time.Millisecond, slices.MaxFunc(all, func(a, b span) int { return a.end.Compare(b.end) }).end.Sub(from))
	for kind, spans := range [][]span{sessions, checks} {
		slices.SortFunc(spans, byStart)
		var lanes []lane
		for _, s := range spans {
			s.Left, s.Width = 100*float64(s.start.Sub(from))/float64(whole), 100*float64(s.end.Sub(s.start))/float64(whole)
			s.Tip += ", " + s.start.Local().Format("Mon 15:04:05") + " for " + text.Duration(s.end.Sub(s.start))
			free := slices.IndexFunc(lanes, func(l lane) bool { return !l.Spans[len(l.Spans)-1].end.After(s.start) })
			if free < 0 {
				free, lanes = len(lanes), append(lanes, lane{})
			}
			lanes[free].Spans = append(lanes[free].Spans, s)
			lanes[0].Name, t.MinWidth = []string{"Sessions", "Checks"}[kind], max(t.MinWidth, 30*len(lanes[free].Spans))
		}
		t.Lanes = append(t.Lanes, lanes...)
	}
	layout := map[bool]string{true: time.TimeOnly, false: "Mon 15:04"}[whole < time.Hour]
	for i, n := 0, max(4, t.MinWidth/250); i <= n; i++ {
		t.Ticks = append(t.Ticks, from.Add(whole/time.Duration(n)*time.Duration(i)).Local().Format(layout))
	}
	return t
}

type cost struct {
	*status.Detail
	Share float64 // a percentage of the dearest
}

func (r *Report) costs() (all []cost) {
	for _, d := range r.worked {
		if d.CostUSD > 0 {
			all = append(all, cost{Detail: d})
		}
	}
	slices.SortStableFunc(all, func(a, b cost) int { return cmp.Compare(b.CostUSD, a.CostUSD) })
	for i := range all {
		all[i].Share = 100 * all[i].CostUSD / all[0].CostUSD
	}
	return all
}
