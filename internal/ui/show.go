package ui

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/git"
	"autobuild/internal/status"
	"autobuild/internal/text"
)

// Detail prints why a task is where it is, and what to type next.
func (u *UI) Detail(d *status.Detail) {
	const evidenceLines, labelWidth = 30, 14
	paint := u.outColour.paint
	u.print(paint(bold, text.Line(d.ID+"  "+d.Title)))
	field := func(name, colour, value string) {
		if value = strings.TrimSpace(text.Plain(value)); value != "" {
			u.print("  " + paint(faint, pad(name, labelWidth)) + paint(colour, strings.ReplaceAll(value, "\n", "\n  "+pad("", labelWidth))))
		}
	}
	field("state", stateColour(d.State), string(d.State))
	field("cause", "", string(d.Cause))
	field("why", "", d.Reason)
	field("paths", "", strings.Join(d.Files, "\n"))
	if d.Summary != d.Reason {
		field("summary", "", d.Summary)
	}
	field("notes", "", strings.Join(d.Notes, "\n"))
	field("file", "", d.Path)
	field("depends on", "", strings.Join(d.DependsOn, ", "))
	field("branch", "", d.Branch)
	field("shell", "", d.Shell)
	field("pull request", "", d.PRURL)
	if d.Work == "" {
		field("landed as", "", git.Short(d.Landed))
	}
	field("set aside", "", git.Short(d.OldWork))
	field("checks", "", Proof(d.Proof, d.ID))
	field("flaky", yellow, d.Flaky)
	for _, kept := range d.LeftOut {
		field("left out", yellow, kept.String())
	}
	field("not filed", yellow, strings.Join(d.Unfiled, "\n"))

	if lines := text.LastLines(d.Evidence, evidenceLines); len(lines) > 0 {
		u.heading("What failed")
		u.quote("  ", lines)
	}
	if len(d.Sessions) > 0 {
		u.heading(fmt.Sprintf("Sessions (%s, %s)", text.Count(d.Attempts, "attempt"), text.Spend(d.CostUSD, d.Estimate, d.Unpriced)))
		u.attempts(d.Sessions)
	}
	if len(d.Verifications) > 0 {
		u.heading("Verifier (model-labelled)")
		u.verifications(d.Verifications)
	}
	if d.Diff != nil {
		u.heading("Diff (" + d.Diff.String() + ")")
		u.files(d.Diff.ByFile)
	}
	u.print("")
	if len(d.Sessions) > 0 {
		u.command("Log:  ", "autobuild logs "+text.Quote(d.ID))
	}
	if d.Diff != nil {
		u.command("Diff: ", "git diff "+git.Short(d.Diff.From)+" "+git.Short(d.Diff.To))
	}
	u.command("Next: ", nextFor(d))
}

// Proof says on which commit the checks passed that let a task land, and with which other tasks. It is "" for nil.
func Proof(run *store.CheckRun, task string) string {
	if run == nil {
		return ""
	}
	line := "passed on " + git.Short(run.Commit)
	others := slices.DeleteFunc(slices.Clone(run.Group), func(id string) bool { return id == task })
	if len(others) > 0 {
		line += ", in a group with " + text.List(others)
	}
	return line
}

// nextFor is the command to type next, also for a task that will move on by itself.
func nextFor(d *status.Detail) string {
	switch id := text.Quote(d.ID); {
	case d.Next != "":
		return d.Next
	case d.Uncommitted:
		return "commit " + d.Path + ", so that a run sees it"
	case d.State == backlog.StateHeld:
		return "set status: todo in " + d.Path + ", and commit it"
	case d.Request != "" && (d.State == backlog.StateTodo || d.State == backlog.StateWaiting):
		return "autobuild resume " + d.Request
	case d.State == backlog.StateTodo || d.State == backlog.StateWaiting:
		return "autobuild run " + id
	case d.State == backlog.StateInProgress:
		return "autobuild logs " + id + " -f"
	case d.State == backlog.StateReview:
		return "merge the pull request, then: autobuild reap"
	}
	return ""
}

func (u *UI) attempts(all []status.Attempt) {
	paint := u.outColour.paint
	for _, a := range all {
		colour := map[store.Cause]string{"": cyan, store.Complete: green, store.Question: yellow, store.Protected: yellow, store.Stopped: faint}[a.Cause]
		outcome := paint(cmp.Or(colour, red), text.Line(string(cmp.Or(a.Cause, "running"))))
		if a.Worker != "" {
			outcome += " on " + text.Line(a.Worker)
		}
		if a.Reason != "" {
			outcome += ": " + text.Head(text.Line(a.Reason), 160)
		}
		u.print(fmt.Sprintf("  %d  %s  %6s  %s  %s", a.Number, paint(faint, a.Started.Local().Format("Jan _2 15:04")),
			text.Duration(a.End(time.Now()).Sub(a.Started)), text.Spend(a.CostUSD, a.Estimate, status.Unpriced(a.CostUSD, a.TokensIn+a.TokensOut)), outcome))
	}
}

// verifications prints each verdict, and the criteria of the last.
func (u *UI) verifications(all []status.Verification) {
	paint := u.outColour.paint
	for _, v := range all {
		outcome := paint(cmp.Or(map[store.Outcome]string{"": cyan, store.Accepted: green}[v.Outcome], red), string(cmp.Or(v.Outcome, "unfinished")))
		if v.Reason != "" {
			outcome += ": " + text.Head(text.Line(v.Reason), 160)
		}
		if v.Approved {
			outcome += "; you approved it"
		}
		u.print(fmt.Sprintf("  %d  %s  %6s  %s  %s", v.Session, paint(faint, v.Start.Local().Format("Jan _2 15:04")),
			text.Duration(max(0, v.End.Sub(v.Start))), text.Spend(v.CostUSD, v.Estimate, v.Unpriced), outcome))
	}
	for _, c := range all[len(all)-1].Criteria {
		mark := paint(green, "met  ")
		if !c.Met {
			mark = paint(red, "unmet")
		}
		u.print("     " + mark + "  " + text.Head(text.Line(c.Text), 160))
	}
}

// files prints the largest changes.
func (u *UI) files(changes []status.FileChange) {
	const most = 10
	changes = slices.Clone(changes)
	slices.SortStableFunc(changes, func(a, b status.FileChange) int { return b.Added + b.Deleted - a.Added - a.Deleted })
	for _, c := range changes[:min(len(changes), most)] {
		u.print("  " + u.outColour.paint(green, pad("+"+strconv.Itoa(c.Added), 6)) + u.outColour.paint(red, pad("-"+strconv.Itoa(c.Deleted), 6)) + text.Line(c.Path))
	}
	if len(changes) > most {
		u.Say("  and %d more", len(changes)-most)
	}
}
