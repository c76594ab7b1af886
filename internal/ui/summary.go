package ui

import (
	"fmt"
	"strings"

	"autobuild/backlog"
	"autobuild/internal/scheduler"
	"autobuild/internal/status"
	"autobuild/internal/text"
)

// Summary prints how a run ended: what landed, what needs a person and why, and what to type next.
func (u *UI) Summary(s *scheduler.Summary) {
	const longest = 20
	var landed, review, stuck, rest []status.Row
	isLanded := map[string]bool{}
	for _, id := range s.Landed {
		isLanded[id] = true
	}
	for _, row := range s.Tasks {
		switch {
		case isLanded[row.ID] && row.State == backlog.StateDone:
			landed = append(landed, row)
		case row.State == backlog.StateReview:
			review = append(review, row)
		case row.State.Failed() || row.State == backlog.StateQueued && row.Reason != "":
			stuck = append(stuck, row)
		case row.State != backlog.StateDone:
			rest = append(rest, row)
		}
	}
	section := func(title string, rows []status.Row) {
		if len(rows) > 0 {
			u.heading(title)
			u.rows("  ", rows[:min(len(rows), longest)], why)
		}
		if len(rows) > longest {
			u.Say("  and %d more; see autobuild status", len(rows)-longest)
		}
	}
	section("Landed", landed)
	section("In review", review)
	section("Not finished", rest)
	if len(stuck) > 0 {
		u.heading("Needs you")
	}
	for _, row := range stuck {
		u.rows("  ", []status.Row{row}, func(status.Row) string { return "" })
		u.Say("      %s\n      see:  autobuild show %s\n      then: %s", text.Head(text.Line(row.Reason), 600), text.Quote(row.ID), row.Next)
	}
	u.Say("\n%s", text.Line(s.Headline()))
	switch {
	case len(stuck) > 0 && !s.Halted:
		u.Say("Next: deal with what needs you, then: autobuild run")
	case s.ExitCode != 0:
		u.Say("Next: autobuild run")
	case len(review) > 0 && review[0].Next != "":
		u.Say("Next: review the branches, and merge them, starting with: %s", review[0].Next)
	case len(review) > 0:
		u.Say("Next: review and merge the pull requests, then: autobuild reap")
	case len(rest) > 0 && rest[0].Next != "":
		u.Say("Next: to run a held task: %s", rest[0].Next)
	case len(rest) > 0:
		u.Say("Next: to run a held task, set status: todo in its file and commit it")
	case len(landed) > 0:
		u.Say("Next: look the work over with: git log --first-parent -%d --stat %s", len(landed), text.Quote(s.Base))
	}
}

// Preview prints what a run would start.
func (u *UI) Preview(p *scheduler.Preview) {
	if len(p.Waves) == 0 {
		u.Say("No task would start.")
	} else {
		u.Say("Tasks would start in this order, those of one group side by side. Nothing was started.")
	}
	for i, wave := range p.Waves {
		u.heading(fmt.Sprint("Group ", i+1))
		u.rows("  ", wave, func(row status.Row) string {
			return strings.TrimSuffix("after "+strings.Join(row.DependsOn, ", "), "after ")
		})
	}
	if len(p.Others) > 0 {
		u.heading("Would not start")
		u.rows("  ", p.Others, why)
	}
	if p.Command != "" {
		u.heading("The first session's command")
		u.Say("%s", p.Command)
	}
}
