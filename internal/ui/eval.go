package ui

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"autobuild/internal/eval"
	"autobuild/internal/text"
)

// Judgement prints sessions' scores, and their failures by group. run is the one that was asked about, if any.
func (u *UI) Judgement(j *eval.Judgement, run string) {
	if len(j.Sessions) == 0 {
		u.Say("There is nothing to judge: no such session has ended here and still has its logs.")
		return
	}
	rows := [][]string{{"session", "kind", "outcome"}}
	for _, item := range eval.Rubric {
		rows[0] = append(rows[0], item.Name)
	}
	scored := 0
	for _, c := range j.Sessions {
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
		u.print(u.outColour.paint(faint, "  "+pad(item.Name, 10)+item.Holds))
	}
	for _, g := range j.Groups {
		u.heading(fmt.Sprintf("%s, %s (%s): %s", text.Line(g.Kind), g.Failure, text.Count(len(g.Findings), "session"), g.Means))
		for _, f := range g.Findings {
			u.Say("  %s  %s", text.Line(f.Session), text.Head(text.Line(f.Evidence), 400))
		}
	}
	u.Say("\n%d of %s scored.", scored, text.Count(len(j.Sessions), "session"))
	if j.Older > 0 {
		u.Say("Beyond --limit: %s.", text.Count(j.Older, "older session"))
	}
	if u.bill(j.Bill); len(j.Groups) > 0 {
		u.command("Next: ", strings.TrimSuffix("autobuild tune "+j.Groups[0].Kind+" --run "+run, " --run "))
	}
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
		u.print(u.outColour.paint(yellow, "It ended early: "+text.Line(text.Redact(b.Stopped))))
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
	u.print(u.outColour.paint(bold, "A change to the "+t.Kind+" prompt"))
	if t.Reason != "" {
		u.quote("", strings.Split(t.Reason, "\n"))
	}
	u.print("")
	for line := range strings.SplitSeq(text.Plain(t.Diff), "\n") {
		u.print(u.outColour.paint(map[string]string{"+": green, "-": red, "@": faint}[line[:min(1, len(line))]], line))
	}
	u.heading("Replays (scores are model-labelled)")
	rows := [][]string{{"session", "as captured", "before", "after"}}
	for _, pair := range t.Cases {
		rows = append(rows, []string{pair.Captured.Session, standing(pair.Captured), standing(pair.Before), standing(pair.After)})
	}
	u.table(rows)
	u.Say("\nAfter the change: %d better, %d the same, %d worse. Each case ran once, so this is a hint and no measurement.", t.Better, t.Same, t.Worse)
	u.bill(t.Bill)
	u.Say("Nothing was applied. The new prompt is in %s", t.File)
	if t.Stopped != "" {
		u.command("To try it again: ", "autobuild tune "+t.Kind+" --prompt "+text.Quote(t.File))
	} else {
		u.command("To use it: ", "mkdir -p "+text.Quote(filepath.Dir(t.Target))+" && cp "+text.Quote(t.File)+" "+text.Quote(t.Target))
	}
}

// standing is a session's outcome, its score and its failures.
func standing(c *eval.Case) string {
	if c == nil {
		return "not run"
	} else if c.Scores == nil {
		return c.Outcome + ", no score"
	}
	s := fmt.Sprintf("%s, %d/%d", c.Outcome, c.Total(), eval.Full*len(c.Scores))
	for _, score := range c.Scores {
		s = strings.TrimSuffix(s+" "+score.Failure, " ")
	}
	return s
}
