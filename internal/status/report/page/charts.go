package page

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

type tick struct {
	Label string
	Left  float64
}

type timeline struct {
	Lanes    []lane
	Ticks    []tick
	MinWidth int // in pixels, so that the busiest lane can be read
}

// newTimeline packs the sessions, then the checks, into as few lanes as they fit.
func newTimeline(worked []*status.Detail, now time.Time) timeline {
	const spanPixels, tickPixels = 30, 250
	sessions, checks := spans(worked, now)
	all := slices.Concat(sessions, checks)
	if len(all) == 0 {
		return timeline{}
	}
	from := slices.MinFunc(all, byStart).start
	to := slices.MaxFunc(all, func(a, b span) int { return a.end.Compare(b.end) }).end
	axis := timeAxis{from: from, length: max(time.Millisecond, to.Sub(from))}
	t := timeline{Lanes: slices.Concat(axis.pack("Sessions", sessions), axis.pack("Checks", checks))}
	for _, l := range t.Lanes {
		t.MinWidth = max(t.MinWidth, spanPixels*len(l.Spans))
	}
	t.Ticks = axis.ticks(4 * max(1, t.MinWidth/tickPixels/4))
	return t
}

func byStart(a, b span) int { return a.start.Compare(b.start) }

func spans(worked []*status.Detail, now time.Time) (sessions, checks []span) {
	for _, d := range worked {
		for _, a := range d.Sessions {
			sessions = append(sessions, span{
				Task:    d.ID,
				Outcome: outcomeClass(a.Cause),
				Tip:     fmt.Sprintf("session %d, %s", a.Number, cmp.Or(a.Cause, "running")),
				start:   a.Started,
				end:     a.End(now),
			})
		}
		for _, c := range d.CheckRuns {
			s := span{Task: d.ID, Outcome: "blocked", Tip: "checks failed", start: c.Start, end: c.End}
			if c.Passed {
				s.Outcome = "done"
				s.Tip = "checks passed"
			}
			checks = append(checks, s)
		}
	}
	return sessions, checks
}

// outcomeClass is the CSS class that colours a session.
func outcomeClass(cause store.Cause) string {
	switch cause {
	case "":
		return "in-progress"
	case store.Complete, store.NothingToChange:
		return "done"
	case store.Question, store.Protected, store.TestsWeakened, store.Credential, store.KeyShaped, store.Unconfirmed:
		return "needs-human"
	case store.Stopped:
		return "held"
	}
	return "blocked"
}

// timeAxis is the stretch of time that a timeline shows.
type timeAxis struct {
	from   time.Time
	length time.Duration
}

func (a timeAxis) percent(d time.Duration) float64 { return 100 * float64(d) / float64(a.length) }

// pack puts each span in the first lane that is free at its start. Only the first lane has the name.
func (a timeAxis) pack(name string, spans []span) []lane {
	const thinnest = 0.3
	slices.SortFunc(spans, byStart)
	var lanes []lane
	for _, s := range spans {
		took := s.end.Sub(s.start)
		s.Left = a.percent(s.start.Sub(a.from))
		s.Width = max(a.percent(took), thinnest)
		s.Tip += ", " + s.start.Local().Format("Mon 15:04:05") + " for " + text.Duration(took)
		free := slices.IndexFunc(lanes, func(l lane) bool { return !l.Spans[len(l.Spans)-1].end.After(s.start) })
		if free < 0 {
			free = len(lanes)
			lanes = append(lanes, lane{})
		}
		lanes[free].Spans = append(lanes[free].Spans, s)
	}
	if len(lanes) > 0 {
		lanes[0].Name = name
	}
	return lanes
}

// ticks labels the ends of so many equal steps.
func (a timeAxis) ticks(steps int) (all []tick) {
	layout := "Mon 15:04"
	if a.length < time.Hour {
		layout = time.TimeOnly
	}
	step := a.length / time.Duration(steps)
	for i := range steps + 1 {
		after := step * time.Duration(i)
		all = append(all, tick{a.from.Add(after).Local().Format(layout), a.percent(after)})
	}
	return all
}

type cost struct {
	*status.Detail
	Share float64 // a percentage of the dearest
}

// costs lists the tasks that cost anything, the dearest first.
func costs(worked []*status.Detail) (all []cost) {
	for _, d := range worked {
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
