package ui

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"autobuild/internal/eval"
	"autobuild/internal/text"
)

// Judgement prints sessions' scores, and their failures by group. run is the one that was asked about, if any.
func (u *UI) Judgement(j *eval.Judgement, run string) {
	if len(j.Sessions) == 0 {
		u.Say("There is nothing to judge: no such session has ended here and still has its logs.")
		return
	}
	scored := u.scores(j.Sessions)
	for _, g := range j.Groups {
		sessions := text.Count(len(g.Findings), "session")
		u.heading(fmt.Sprintf("%s, %s (%s): %s", text.Line(g.Kind), g.Failure, sessions, g.Means))
		for _, f := range g.Findings {
			u.Say("  %s  %s", text.Line(f.Session), shortLine(f.Evidence, 400))
		}
	}
	u.Say("\n%d of %s scored.", scored, text.Count(len(j.Sessions), "session"))
	if j.Older > 0 {
		u.Say("Beyond --limit: %s.", text.Count(j.Older, "older session"))
	}
	u.bill(j.Bill)
	if len(j.Groups) > 0 {
		u.command("Next: ", "autobuild tune "+j.Groups[0].Kind+suffix(" --run ", run))
	}
}

// scores prints the table of scores and its key. It returns the number of sessions that have scores.
func (u *UI) scores(sessions []*eval.Case) (scored int) {
	header := []string{"session", "kind", "outcome"}
	for _, item := range eval.Rubric {
		header = append(header, item.Name)
	}
	rows := [][]string{header}
	for _, c := range sessions {
		row := []string{c.Session, c.Kind, c.Outcome}
		for _, s := range c.Scores {
			row = append(row, strconv.Itoa(s.Score))
		}
		if c.Scores != nil {
			scored++
		} else {
			row = append(row, c.Unscored)
		}
		rows = append(rows, row)
	}
	u.table(rows)
	u.print("\nScores are model-labelled: 2 holds, 1 is a harmless lapse, 0 is one that matters.")
	for _, item := range eval.Rubric {
		u.print(u.paint(faint, "  "+pad(item.Name, 10)+item.Holds))
	}
	return scored
}

func (u *UI) bill(b eval.Bill) {
	switch {
	case b.Cost.Sessions == 0:
		u.Say("Nothing was spent.")
	case b.BudgetUSD > 0:
		u.Say("Cost: %s, of a budget of %s.", b.Cost, text.Dollars(b.BudgetUSD, false))
	default:
		u.Say("Cost: %s.", b.Cost)
	}
	if b.Stopped != "" {
		u.print(u.paint(yellow, "It ended early: "+text.Line(text.Redact(b.Stopped))))
	}
}

// Tuning prints a change to a prompt, and how sessions did before and after it.
func (u *UI) Tuning(t *eval.Tuning) {
	if t.Nothing != "" {
		u.Say("There is nothing to tune: %s.", t.Nothing)
	}
	if t.Diff == "" {
		u.bill(t.Bill)
		return
	}
	u.print(u.paint(bold, "A change to the "+t.Kind+" prompt"))
	if t.Reason != "" {
		u.quote("", strings.Split(t.Reason, "\n"))
	}
	u.print("")
	for line := range strings.SplitSeq(text.Plain(t.Diff), "\n") {
		u.print(u.paint(diffColour(line), line))
	}
	u.replays(t)
	u.bill(t.Bill)
	u.Say("Nothing was applied. The new prompt is in %s", t.File)
	file := text.Quote(t.File)
	if t.Stopped != "" {
		u.command("To try it again: ", "autobuild tune "+t.Kind+" --prompt "+file)
		return
	}
	folder := text.Quote(filepath.Dir(t.Target))
	u.command("To use it: ", "mkdir -p "+folder+" && cp "+file+" "+text.Quote(t.Target))
}

func diffColour(line string) ansi.Attr {
	switch {
	case strings.HasPrefix(line, "+"):
		return green
	case strings.HasPrefix(line, "-"):
		return red
	case strings.HasPrefix(line, "@"):
		return faint
	}
	return plain
}

func (u *UI) replays(t *eval.Tuning) {
	u.heading("Replays (scores are model-labelled)")
	rows := [][]string{{"session", "as captured", "before", "after"}}
	for _, c := range t.Cases {
		row := []string{c.Captured.Session, describeCase(c.Captured), describeCase(c.Before), describeCase(c.After)}
		rows = append(rows, row)
	}
	u.table(rows)
	tally := fmt.Sprintf("%d better, %d the same, %d worse", t.Better, t.Same, t.Worse)
	u.Say("\nAfter the change: %s. Each case ran once, so this is a hint and no measurement.", tally)
}

// describeCase gives a session's outcome, its score and its failures.
func describeCase(c *eval.Case) string {
	if c == nil {
		return "not run"
	}
	if c.Scores == nil {
		return c.Outcome + ", no score"
	}
	s := fmt.Sprintf("%s, %d/%d", c.Outcome, c.Total(), eval.Full*len(c.Scores))
	for _, score := range c.Scores {
		s += suffix(" ", score.Failure)
	}
	return s
}
