package ui

import (
	"cmp"
	"fmt"
	"time"

	"autobuild/internal/request"
	"autobuild/internal/text"
)

// Request prints how a plan or a do ended, and what to type next.
func (u *UI) Request(s *request.Summary, tasksDir string) {
	if len(s.Files) > 0 {
		u.heading("Wrote")
		u.writtenFiles(s)
	}
	if len(s.Tasks) > 0 {
		u.heading("Tasks")
		u.taskRows("  ", s.Tasks, receiptOrWhy)
	}
	if len(s.Questions) > 0 {
		u.heading("Questions")
	}
	for _, q := range s.Questions {
		u.Say("  %s  %s", q.ID, text.Line(aboutTask(q.Task, q.Text)))
	}
	u.Standing(s.Listing)
	if !s.Created.IsZero() { // or else it was interrupted before it began
		u.nextForRequest(s, tasksDir)
	}
}

func (u *UI) writtenFiles(s *request.Summary) {
	var rows [][]string
	for _, f := range s.Files {
		row := []string{"  " + text.Line(f.Path), text.Line(f.Title)}
		if note := after(f.DependsOn); note != "" {
			row = append(row, text.Plain(note))
		}
		rows = append(rows, row)
	}
	u.columns(rows)
}

// Standing says where a plan or a do stands, and what it has cost.
func (u *UI) Standing(s request.Listing) {
	cost := s.String()
	if s.Kind == request.KindDo && s.Planning.Sessions > 0 {
		cost += "; planning: " + s.Planning.String()
	}
	u.Say("\nRun %s %s (%s)%s", s.ID, requestVerb(s.State), cost, suffix(": ", text.Line(s.Reason)))
}

func requestVerb(state request.State) string {
	switch state {
	case request.Done:
		return "is done"
	case request.Running:
		return "is going"
	case request.Asking:
		return "waits"
	case request.Interrupted:
		return "was interrupted"
	}
	return string(state)
}

func (u *UI) nextForRequest(s *request.Summary, tasksDir string) {
	resume := "autobuild resume " + s.ID
	switch s.State {
	case request.Asking:
		u.Say("Next: fill in the answers in %s", s.QuestionsFile)
		u.Say("then: %s --answers %s", resume, text.Quote(s.QuestionsFile))
	case request.Failed:
		u.nextAfterFailure(s, resume)
	case request.Done:
		u.nextAfterSuccess(s, tasksDir)
	default:
		u.nextAfterStop(s, resume)
	}
}

func (u *UI) nextAfterFailure(s *request.Summary, resume string) {
	if s.Branch == "" && s.Planned > 0 {
		u.Say("Next: there is no result to deliver, so remove the run with: autobuild clean --all --run %s", s.ID)
		return
	}
	if s.Branch != "" {
		u.Say("Nothing was pushed. The result so far is on %s.", s.Branch)
	}
	u.Say("Next: for more rounds of fixes: %s", resume)
	if s.Acceptable {
		u.Say("Or, if the validator is wrong: %s --accept", resume)
	}
}

func (u *UI) nextAfterSuccess(s *request.Summary, tasksDir string) {
	switch {
	case len(s.Files) > 0:
		command := "git add " + text.Quote(tasksDir) + ` && git commit -m "Add tasks" && autobuild run`
		u.Say("Next: review the files, their checks above all, then: %s", command)
	case s.PRURL != "":
		u.Say("Next: review %s", s.PRURL)
	case s.Pushed:
		u.Say("Next: it is pushed, so open its pull request against %s", s.From)
	case s.Branch != "":
		u.Say("Next: look it over with: git log --stat %s", text.Quote(s.From+".."+s.Branch))
	}
}

// nextAfterStop gives the commands that single tasks need, then the one that resumes them all.
func (u *UI) nextAfterStop(s *request.Summary, resume string) {
	for _, row := range s.Tasks {
		if row.Next != "" && row.Next != resume {
			u.Say("See: autobuild show %s\nand: %s", text.Quote(row.ID), row.Next)
		}
	}
	if s.ResetAt.After(time.Now()) {
		resume += " (after " + s.ResetAt.Local().Format(weekdayTime) + ")"
	}
	u.Say("Next: %s", resume)
}

// Requests prints a line for each plan and do.
func (u *UI) Requests(runs []request.Listing) {
	if len(runs) == 0 {
		u.Say(`There are no runs of plan or do. Start one with: autobuild do "What you want"`)
		return
	}
	rows := [][]string{{"RUN", "KIND", "STATE", "TASKS", "COST", "STARTED", "TITLE"}}
	for _, r := range runs {
		tasks := fmt.Sprint(r.Planned)
		if r.Kind == request.KindDo {
			tasks = fmt.Sprintf("%d/%d", r.Landed, r.Planned)
		}
		where := text.Line(cmp.Or(r.PRURL, r.Branch))
		rows = append(rows, []string{
			text.Line(r.ID),
			text.Line(r.Kind),
			text.Line(string(r.State)),
			tasks,
			text.Spend(r.CostUSD, r.Estimate, r.Unpriced),
			r.Created.Local().Format(dateTime),
			shortLine(r.Title, 60) + suffix("  ", where),
		})
	}
	u.columns(rows)
}
