package ui

import (
	"context"
	"fmt"
	"strings"

	"autobuild/internal/groom"
	"autobuild/internal/text"
)

// findingLines is all that a finding says. A proposal is never cut or squeezed, since it may be a shell command.
func findingLines(f groom.Finding) (lines []string) {
	for _, line := range []string{f.Reason, f.Question, suffix("Proposal: ", f.Proposal())} {
		if line != "" {
			lines = append(lines, text.Plain(line))
		}
	}
	return lines
}

// AskFinding puts a finding to the person at the terminal, and returns one line. It is "" if ctx ends first.
func (u *UI) AskFinding(ctx context.Context, f groom.Finding, left int) string {
	if f.Asks() {
		return u.Ask(ctx, "", findingTitle(f, left)+"\n"+strings.Join(findingLines(f), "\n"))
	}
	proposal := u.errColour.paint(bold, findingTitle(f, left)+"\n"+strings.Join(findingLines(f), "\n"))
	_, _ = fmt.Fprintf(u.Err, "\n%s\nAccept? y, n, or nothing to decide later: ", proposal)
	return u.awaitLine(ctx)
}

func findingTitle(f groom.Finding, left int) string {
	return fmt.Sprintf("%s  %s  (%s; %d to go)", text.Line(f.Task), shortLine(f.Title, 120), f.Kind, left)
}

// Grooming prints the findings that wait, what was changed, what was not read, and what to type next.
func (u *UI) Grooming(r *groom.Report) {
	task := ""
	for _, f := range r.Findings {
		if f.Task != task {
			task = f.Task
			u.heading(text.Line(f.Task) + "  " + shortLine(f.Title, 200))
		}
		label := fmt.Sprintf("  %3d  %s", f.Number, pad(string(f.Kind), 14))
		u.print(u.paint(faint, label) + strings.Join(findingLines(f), "\n"+pad("", len(label))))
	}
	if len(r.Settled) > 0 {
		u.heading("Settled")
	}
	for _, s := range r.Settled {
		u.Say("  %3d  %s  %s", s.Number, s.Task, s.Outcome)
	}
	if len(r.Findings)+len(r.Settled) > 0 {
		u.print("")
	}
	u.groomingAccount(r)
	if len(r.Findings) > 0 {
		waiting := text.Count(len(r.Findings), "finding")
		u.Say("Waiting for you: %s, model-labelled. Deciding costs nothing more.", waiting)
		u.command("In a terminal: ", r.Again+" --pending")
		u.command("By number:     ", `autobuild groom --accept N,N --reject N --answer N="your answer"`)
	} else if len(r.Read)+len(r.ReadEarlier) > 0 {
		u.Say("No finding waits for you.")
	}
	if r.CutShort {
		u.command("Read the rest: ", r.Again)
	}
	if len(r.Uncommitted) > 0 {
		u.Say("A run sees only committed tasks, and these files are not: %s", text.List(r.Uncommitted))
		u.command("Next: ", r.Next)
	}
}

// groomingAccount says what was read, at what cost, and what was not.
func (u *UI) groomingAccount(r *groom.Report) {
	if r.Cost.Sessions > 0 {
		u.Say("Read %s (%s).", text.Count(len(r.Read), "task"), r.Cost)
	}
	if len(r.ReadEarlier) > 0 {
		u.Say("Read earlier, and not paid for again without --fresh: %s.", text.Count(len(r.ReadEarlier), "task"))
	}
	for _, unread := range r.NotRead {
		u.Say("Not read: %s (%s): %s.", text.Count(len(unread.Tasks), "task"), text.List(unread.Tasks), unread.Reason)
	}
	if len(r.Read)+len(r.ReadEarlier)+len(r.NotRead)+len(r.Settled) == 0 {
		u.Say("There is no open task to groom.")
	}
}
