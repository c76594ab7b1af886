package ui

import (
	"fmt"
	"slices"

	"autobuild/backlog"
	"autobuild/internal/config"
	"autobuild/internal/scheduler"
	"autobuild/internal/status"
	"autobuild/internal/text"
)

// Summary prints how a run ended: what landed, what needs a person and why, and what to type next.
func (u *UI) Summary(s *scheduler.Summary) {
	groups := groupTasks(s)
	u.summarySection("Landed", groups.landed)
	u.summarySection("Nothing to change", groups.unchanged)
	u.summarySection("In review", groups.inReview)
	u.summarySection("Not finished", groups.unfinished)
	if len(groups.stuck) > 0 {
		u.heading("Needs you")
	}
	for _, row := range groups.stuck {
		u.taskRows("  ", []status.Row{row}, noNote)
		u.Say("      %s", shortLine(row.Reason, 600))
		u.Say("      see:  %s", row.Command("show"))
		u.Say("      then: %s", row.Next)
		if row.Close != "" {
			u.Say("      or:   %s", row.Close)
		}
	}
	u.Say("\n%s", text.Line(s.Headline()))
	next := nextAfterRun(s, groups)
	if groups.haveWorkToRead() && next != readTheWork(s) {
		u.Say("To %s", readTheWork(s))
	}
	if next != "" {
		u.Say("Next: %s", next)
	}
}

func readTheWork(s *scheduler.Summary) string { return "read the work: " + s.Flags.Command("review") }

func noNote(status.Row) string { return "" }

// taskGroups are a run's tasks, by how the run left them. Those that were done before it are in no group.
type taskGroups struct {
	landed, unchanged, inReview, stuck, unfinished []status.Row
}

func (g taskGroups) haveWorkToRead() bool {
	return len(g.landed)+len(g.unchanged)+len(g.inReview)+len(g.stuck) > 0
}

func groupTasks(s *scheduler.Summary) taskGroups {
	landed := map[string]bool{}
	for _, id := range s.Landed {
		landed[id] = true
	}
	var g taskGroups
	for _, row := range s.Tasks {
		heldUp := row.State == backlog.StateQueued && row.Reason != ""
		switch {
		case landed[row.ID] && row.State == backlog.StateDone:
			g.landed = append(g.landed, row)
		case slices.Contains(s.Unchanged, row.ID):
			g.unchanged = append(g.unchanged, row)
		case row.State == backlog.StateReview:
			g.inReview = append(g.inReview, row)
		case row.State.Failed() || heldUp:
			g.stuck = append(g.stuck, row)
		case row.State != backlog.StateDone:
			g.unfinished = append(g.unfinished, row)
		}
	}
	return g
}

func (u *UI) summarySection(title string, rows []status.Row) {
	const most = 20
	if len(rows) == 0 {
		return
	}
	u.heading(title)
	u.taskRows("  ", rows[:min(len(rows), most)], receiptOrWhy)
	if len(rows) > most {
		u.Say("  and %d more; see autobuild status", len(rows)-most)
	}
}

// nextAfterRun is the most pressing thing to do, or "".
func nextAfterRun(s *scheduler.Summary, g taskGroups) string {
	run := s.Flags.Command("run")
	unchecked := slices.IndexFunc(s.Tasks, func(row status.Row) bool { return row.Reason == status.NoChecks })
	held := slices.IndexFunc(g.unfinished, func(row status.Row) bool { return row.Next != "" })
	switch {
	case unchecked >= 0:
		return "list checks in " + s.Tasks[unchecked].Task.Path + " or in " + config.Path + ", then: " + run
	case len(g.stuck) > 0 && !s.Halted:
		return "deal with what needs you, then: " + run
	case s.ExitCode != 0:
		return run
	case len(g.inReview) > 0 && g.inReview[0].Next != "":
		return "review the branches, and merge them, starting with: " + g.inReview[0].Next
	case len(g.inReview) > 0:
		return "review and merge the pull requests, then: " + s.Flags.Command("reap")
	case held >= 0:
		return "to run a held task: " + g.unfinished[held].Next
	case len(g.unfinished) > 0:
		return "to run a held task, set status: todo in its file and commit it"
	case g.haveWorkToRead():
		return readTheWork(s)
	}
	return ""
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
		u.taskRows("  ", wave, func(row status.Row) string { return after(row.DependsOn) })
	}
	if len(p.Others) > 0 {
		u.heading("Would not start")
		u.taskRows("  ", p.Others, why)
	}
	if p.Command != "" {
		u.heading("The first session's command")
		u.Say("%s", p.Command)
	}
}
