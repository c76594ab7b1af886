package ui

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"autobuild/internal/request"
	"autobuild/internal/status"
	"autobuild/internal/text"
)

// Request prints how a plan or a do ended, and what to type next.
func (u *UI) Request(s *request.Summary, tasksDir string) {
	if len(s.Files) > 0 {
		u.heading("Wrote")
		table := tabwriter.NewWriter(u.Out, 0, 0, 2, ' ', 0)
		for _, f := range s.Files {
			after := strings.TrimSuffix("\tafter "+strings.Join(f.DependsOn, ", "), "\tafter ")
			_, _ = fmt.Fprintf(table, "  %s\t%s%s\n", text.Line(f.Path), text.Line(f.Title), text.Plain(after))
		}
		_ = table.Flush()
	}
	if len(s.Tasks) > 0 {
		u.heading("Tasks")
		u.rows("  ", s.Tasks, why)
	}
	if len(s.Questions) > 0 {
		u.heading("Questions")
	}
	for _, q := range s.Questions {
		u.Say("  %s  %s", q.ID, text.Line(strings.TrimPrefix(q.Task+": "+q.Text, ": ")))
	}
	u.Standing(s.Listing)
	u.requestNext(s, tasksDir)
}

// Standing says where a plan or a do stands, and what it has cost.
func (u *UI) Standing(s request.Listing) {
	cost := s.String()
	if s.Kind == request.KindDo && s.Planning.Sessions > 0 {
		cost += "; planning: " + s.Planning.String()
	}
	ending := map[request.State]string{request.Done: "is done", request.Running: "is going", request.Asking: "waits", request.Interrupted: "was interrupted"}[s.State]
	u.Say("\n%s", strings.TrimSuffix(fmt.Sprintf("Run %s %s (%s): %s", s.ID, cmp.Or(ending, string(s.State)), cost, text.Line(s.Reason)), ": "))
}

func (u *UI) requestNext(s *request.Summary, tasksDir string) {
	resume := "autobuild resume " + s.ID
	switch {
	case s.Created.IsZero(): // it was interrupted before it began
	case s.State == request.Asking:
		u.Say("Next: fill in the answers in %s\nthen: %s --answers %s", s.QuestionsFile, resume, text.Quote(s.QuestionsFile))
	case s.State == request.Failed && s.Branch == "" && s.Planned > 0:
		u.Say("Next: there is no result to deliver, so remove the run with: autobuild clean --all --run %s", s.ID)
	case s.State == request.Failed:
		if s.Branch != "" {
			u.Say("Nothing was pushed. The result so far is on %s.", s.Branch)
		}
		u.Say("Next: for more rounds of fixes: %s", resume)
		if s.Acceptable {
			u.Say("Or, if the validator is wrong: %s --accept", resume)
		}
	case s.State != request.Done:
		for _, row := range s.Tasks {
			if needsHand(row) {
				u.Say("See: autobuild show %s\nand: %s", text.Quote(row.ID), row.Next)
			}
		}
		if s.ResetAt.After(time.Now()) {
			resume += " (after " + s.ResetAt.Local().Format("Mon 15:04") + ")"
		}
		u.Say("Next: %s", resume)
	case len(s.Files) > 0:
		u.Say("Next: review the files, their checks above all, then: git add %s && git commit -m \"Add tasks\" && autobuild run", text.Quote(tasksDir))
	case s.PRURL != "":
		u.Say("Next: review %s", s.PRURL)
	case s.Pushed:
		u.Say("Next: it is pushed, so open its pull request against %s", s.From)
	case s.Branch != "":
		u.Say("Next: look it over with: git log --stat %s", text.Quote(s.From+".."+s.Branch))
	}
}

func needsHand(row status.Row) bool {
	return row.Next != "" && !strings.HasPrefix(row.Next, "autobuild resume")
}

// Requests prints a line for each plan and do.
func (u *UI) Requests(runs []request.Listing) {
	if len(runs) == 0 {
		u.Say(`There are no runs of plan or do. Start one with: autobuild do "What you want"`)
		return
	}
	table := tabwriter.NewWriter(u.Out, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "RUN\tKIND\tSTATE\tTASKS\tCOST\tSTARTED\tTITLE")
	for _, r := range runs {
		tasks, where := fmt.Sprint(r.Planned), cmp.Or(r.PRURL, r.Branch)
		if r.Kind == request.KindDo {
			tasks = fmt.Sprintf("%d/%d", r.Landed, r.Planned)
		}
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\n", text.Line(r.ID), text.Line(r.Kind), text.Line(string(r.State)), tasks, text.Spend(r.CostUSD, r.Estimate, r.Unpriced),
			r.Created.Local().Format("Jan _2 15:04"), strings.TrimSuffix(text.Head(text.Line(r.Title), 60)+"  "+text.Line(where), "  "))
	}
	_ = table.Flush()
}
