package ui

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/git"
	"autobuild/internal/status"
	"autobuild/internal/text"
)

// Detail prints why a task is where it is, and what to type next.
func (u *UI) Detail(d *status.Detail) {
	const evidenceLines = 30
	u.print(u.paint(bold, text.Line(d.ID+"  "+d.Title)))
	u.fields(d)
	if d.Receipt != nil {
		u.receipt(d.Receipt)
	}
	if d.StoppedByTests() {
		u.weakenedTests(d.Inquiry, cmp.Or(d.Evidence, d.Inquiry.Evidence))
	} else if lines := text.LastLines(d.Evidence, evidenceLines); len(lines) > 0 {
		u.heading("What failed")
		u.quote("  ", lines)
	}
	if len(d.Sessions) > 0 {
		spend := text.Spend(d.CostUSD, d.Estimate, d.Unpriced)
		u.heading(fmt.Sprintf("Sessions (%s, %s)", text.Count(d.Attempts, "attempt"), spend))
		u.attempts(d.Sessions)
	}
	if len(d.Inquiries) > 0 {
		u.heading("Does the task ask for this change to its tests? (model-labelled)")
		u.inquiries(d.Inquiries)
	}
	if len(d.Verifications) > 0 {
		u.heading(d.Verifications[len(d.Verifications)-1].By() + " (model-labelled)")
		u.verifications(d.Verifications)
	}
	if len(d.Attachments)+len(d.Unattached) > 0 {
		u.heading("Evidence (the agent's own)")
		u.attachments(d)
	}
	if d.Diff != nil {
		u.heading("Diff (" + d.Diff.String() + ")")
		u.largestChanges(d.Diff.ByFile)
	}
	u.print("")
	if len(d.Sessions) > 0 {
		u.command("Log:  ", d.Command("logs"))
	}
	if d.Diff != nil {
		u.command("Diff: ", "git diff "+git.Short(d.Diff.From)+" "+git.Short(d.Diff.To))
	}
	u.command("Next: ", nextForTask(d))
	u.command("Or:   ", d.Close)
	if d.StoppedByTests() && d.State.Failed() {
		u.command("Or:   ", d.Command("retry", `--note "which behaviour must stay"`))
	}
}

func (u *UI) fields(d *status.Detail) {
	u.field("state", stateColour(d.State), string(d.State))
	u.field("cause", plain, string(d.Cause))
	u.field("why", plain, d.Reason)
	u.field("paths", plain, strings.Join(d.Files, "\n"))
	if d.Summary != d.Reason {
		u.field("summary", plain, d.Summary)
	}
	u.field("unmet", yellow, strings.Join(d.Unmet, "\n"))
	u.field("assumptions", plain, strings.Join(d.Assumptions, "\n"))
	u.field("notes", plain, strings.Join(d.Notes, "\n"))
	u.field("file", plain, d.Path)
	u.field("depends on", plain, strings.Join(d.DependsOn, ", "))
	u.field("branch", plain, d.Branch)
	u.field("worktree", plain, d.Worktree)
	u.field("shell", plain, d.Shell)
	u.field("pull request", plain, d.PRURL)
	switch {
	case d.Work != "":
	case d.Grade == store.Unchanged:
		u.field("closed by", plain, git.Short(d.Landed))
	default:
		u.field("landed as", plain, git.Short(d.Landed))
	}
	for _, l := range d.Earlier {
		u.field("landed before", plain, git.Short(l.Landed)+"  "+status.Brief(&l.Receipt))
	}
	u.field("not shown", yellow, strings.Join(d.MissingDiffs(), "\n"))
	u.field("set aside", plain, git.Short(d.OldWork))
	u.field("checks", plain, Proof(d.Proof, d.ID))
	u.field("flaky", yellow, d.Flaky)
	for _, kept := range d.LeftOut {
		u.field("left out", yellow, kept.String())
	}
	u.field("not filed", yellow, strings.Join(d.Unfiled, "\n"))
	if d.Refused != nil {
		u.field("refused hosts", yellow, strings.Join(d.Refused.Hosts, ", ")+"\nto allow them: "+d.Refused.Allow)
	}
}

// field prints a value beside its label, unless it is empty. Further lines start under the first.
func (u *UI) field(label string, colour ansi.Attr, value string) {
	const labelWidth = 14
	value = strings.TrimSpace(text.Plain(value))
	if value == "" {
		return
	}
	value = strings.ReplaceAll(value, "\n", "\n  "+pad("", labelWidth))
	u.print("  " + u.paint(faint, pad(label, labelWidth)) + u.paint(colour, value))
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

// nextForTask is the command to type next, also for a task that will move on by itself.
func nextForTask(d *status.Detail) string {
	toRun := d.State == backlog.StateTodo || d.State == backlog.StateWaiting
	switch {
	case d.Next != "":
		return d.Next
	case d.Uncommitted:
		return "commit " + d.Path + ", so that a run sees it"
	case d.State == backlog.StateHeld:
		return "set status: todo in " + d.Path + ", and commit it"
	case toRun && d.Request != "":
		return "autobuild resume " + d.Request
	case toRun:
		return d.Command("run")
	case d.State == backlog.StateInProgress:
		return d.Command("logs", "-f")
	case d.State == backlog.StateReview:
		return "merge the pull request, then: autobuild reap"
	}
	return ""
}

// historyLine prints one session or verification.
func (u *UI) historyLine(session int, start time.Time, took time.Duration, spend, outcome string) {
	when := u.paint(faint, start.Local().Format(dateTime))
	u.print(fmt.Sprintf("  %d  %s  %6s  %s  %s", session, when, text.Duration(took), spend, outcome))
}

func (u *UI) attempts(all []status.Attempt) {
	for _, a := range all {
		outcome := u.paint(causeColour(a.Cause), text.Line(string(cmp.Or(a.Cause, "running"))))
		outcome += suffix(" on ", text.Line(a.Worker))
		outcome += suffix(": ", shortLine(a.Reason, 160))
		took := a.End(time.Now()).Sub(a.Started)
		unpriced := status.Unpriced(a.CostUSD, a.TokensIn+a.TokensOut)
		u.historyLine(a.Number, a.Started, took, text.Spend(a.CostUSD, a.Estimate, unpriced), outcome)
	}
}

func causeColour(cause store.Cause) ansi.Attr {
	switch cause {
	case "": // the session still runs
		return cyan
	case store.Complete, store.NothingToChange:
		return green
	case store.Question, store.Protected, store.TestsWeakened, store.Credential, store.KeyShaped, store.Unconfirmed,
		store.Unmet, store.HeldForReview:
		return yellow
	case store.Stopped:
		return faint
	}
	return red
}

// verifications prints each verdict, and the criteria of the last.
func (u *UI) verifications(all []status.Verification) {
	for _, v := range all {
		outcome := u.paint(outcomeColour(v.Outcome), string(cmp.Or(v.Outcome, "unfinished")))
		outcome += suffix(": ", shortLine(v.Reason, 160))
		if v.Approved {
			outcome += "; you approved it"
		}
		spend := text.Spend(v.CostUSD, v.Estimate, v.Unpriced)
		u.historyLine(v.Session, v.Start, v.End.Sub(v.Start), spend, outcome)
	}
	for _, c := range all[len(all)-1].Criteria {
		mark := u.paint(green, "met  ")
		if !c.Met {
			mark = u.paint(red, "unmet")
		}
		u.print("     " + mark + "  " + shortLine(c.Text, 160))
	}
}

func outcomeColour(outcome store.Outcome) ansi.Attr {
	switch outcome {
	case "": // the verification has not ended
		return cyan
	case store.Accepted:
		return green
	}
	return red
}

// attachments prints each piece of evidence, with the command that gives its bytes.
func (u *UI) attachments(d *status.Detail) {
	var rows [][]string
	for _, a := range d.Attachments {
		size := fmt.Sprintf("%d KiB", (a.Size+1023)>>10)
		rows = append(rows, []string{"  " + text.Line(a.Name), a.Type, size, "git show " + git.Short(a.Blob)})
	}
	u.columns(rows)
	u.field("not kept", yellow, strings.Join(d.Unattached, "\n"))
}

func (u *UI) largestChanges(changes []git.FilePatch) {
	const most = 10
	size := func(c git.FilePatch) int { return c.Added + c.Deleted }
	changes = slices.Clone(changes)
	slices.SortStableFunc(changes, func(a, b git.FilePatch) int { return size(b) - size(a) })
	for _, c := range changes[:min(len(changes), most)] {
		added := u.paint(green, pad("+"+strconv.Itoa(c.Added), 6))
		deleted := u.paint(red, pad("-"+strconv.Itoa(c.Deleted), 6))
		u.print("  " + added + deleted + text.Line(c.Path))
	}
	if len(changes) > most {
		u.Say("  and %d more", len(changes)-most)
	}
}
