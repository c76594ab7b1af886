package status

import (
	"fmt"
	"strings"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/git"
	"autobuild/internal/text"
)

// setReceipt gives a row its receipt, unless that has no grade, as in a record from before there were receipts.
func (r *Row) setReceipt(receipt *store.Receipt) {
	if receipt.Grade != "" && !r.ClosedByHand {
		r.Receipt, r.Grade = receipt, receipt.Grade
	}
}

// stillDelivered reports whether the work that a record last delivered is on base, or waits for review.
func stillDelivered(state backlog.State, r *store.Record) bool {
	if state == backlog.StateReview {
		return true
	}
	// An undo stands on the landing. If it is over and left no reason, it has landed.
	undone := r.Fork == r.Landed && !r.Undo && r.Reason == ""
	return state == backlog.StateDone && !undone
}

// Fact is one line of a receipt, for people.
type Fact struct{ Name, Value string }

// Lister makes the words of agents and people safe to show. It is given the first of total items.
type Lister func(first []string, total int) string

// PlainList is the Lister for plain text.
func PlainList(first []string, total int) string {
	const most, widest = 12, 200
	var items []string
	for _, item := range first[:min(len(first), most)] {
		items = append(items, text.Head(text.Line(text.Redact(item)), widest))
	}
	list := strings.Join(items, ", ")
	if others := total - len(items); others > 0 {
		list += " and " + text.Count(others, "other")
	}
	return list
}

func (list Lister) one(item string) string { return list([]string{item}, 1) }

func (list Lister) names(n store.Names) string { return list(n.First, n.Count) }

// Grade says what a receipt's grade is, and what earned it.
func (list Lister) Grade(r *store.Receipt) string {
	switch {
	case r.Grade == store.Tested && r.ShownBy != "":
		return "tested: " + list.one(r.ShownBy) + " fails on base's code, and passes now"
	case r.Grade == store.Tested:
		return "tested: a test or check fails on base's code, and passes now"
	case r.Grade == store.Checked:
		return "checked: the checks pass, but nothing shows that this task was done"
	case r.Grade == store.Unchecked:
		return "unchecked: no check ran"
	case r.Grade == store.Unchanged:
		return "unchanged: there was nothing to change, so the task was only marked done"
	}
	return list.one(string(r.Grade))
}

// Tests says what a receipt knows beyond its grade and its commands. It leaves out what is empty.
func (list Lister) Tests(r *store.Receipt) (facts []Fact) {
	add := func(name, value string) {
		if value != "" {
			facts = append(facts, Fact{name, value})
		}
	}
	if r.NoChange != nil {
		facts = list.noChange(r.NoChange)
	}
	if r.Note != "" {
		add("Note", list.one(r.Note))
	}
	if len(r.Runners) > 0 {
		runners := list(r.Runners, len(r.Runners))
		add("Tests", fmt.Sprintf("%d passed and %d skipped, as counted by %s", r.Passed, r.Skipped, runners))
	} else if len(r.Commands) > 0 {
		add("Tests", "not counted, since no runner could name them")
	}
	add("Added", list.names(r.Added))
	add("Edited", list.names(r.Edited))
	add("Removed", list.names(r.Removed))
	add("Test files", list.names(r.Files))
	for _, finding := range list.Findings(r.Findings) {
		add("Finding", finding)
	}
	return facts
}

// noChange says why a task was closed with nothing changed, and on whose word.
func (list Lister) noChange(n *store.NoChange) (facts []Fact) {
	const most = 20
	if n.Reason != "" {
		facts = append(facts, Fact{"Session said", list.one(n.Reason)})
	}
	if n.ConfirmedBy == store.ByPerson {
		return append(facts, Fact{"Confirmed by", "a person"})
	}
	facts = append(facts, Fact{"Confirmed by", "a second look (model-labelled), whose citations autobuild found"})
	for _, c := range n.Citations[:min(len(n.Citations), most)] {
		facts = append(facts, Fact{"Citation", list.one(c.String())})
	}
	return facts
}

// Receipt is all of a receipt.
func (list Lister) Receipt(r *store.Receipt) []Fact {
	facts := []Fact{{"Grade", list.Grade(r)}, {"Commit", list.one(git.Short(r.Commit))}}
	switch {
	case len(r.Commands) > 0:
		facts = append(facts, Fact{"Commands", list(r.Commands, len(r.Commands))})
	case r.NoChange != nil:
		facts = append(facts, Fact{"Commands", "none, so no check ran"})
	case r.Grade != store.Unchecked:
		facts = append(facts, Fact{"Source", "the commit's message; this clone has no record of the rest"})
	}
	return append(facts, list.Tests(r)...)
}

// Findings gives a line to each of the first findings, with what allowed it.
func (list Lister) Findings(findings []store.TestFinding) (lines []string) {
	const most = 20
	for _, f := range findings[:min(len(findings), most)] {
		where := ""
		if f.File != "" && f.File != f.Test {
			where = " (in " + list.one(f.File) + ")"
		}
		f.Test = list.one(f.Test)
		lines = append(lines, f.String()+where+list.consent(f))
	}
	if others := len(findings) - most; others > 0 {
		lines = append(lines, "and "+text.Count(others, "other"))
	}
	return lines
}

func (list Lister) consent(f store.TestFinding) string {
	switch f.AllowedBy {
	case store.ByMayChange:
		return "; the task's may_change allows that"
	case store.ByTask:
		return "; the task asks for that (model-labelled): “" + list.one(f.Quote) + "”"
	case store.ByPerson:
		return "; a person approved that"
	}
	return ""
}

// Brief is a receipt's grade and counts in a few words. None of them is an agent's.
func Brief(r *store.Receipt) string {
	parts := []string{text.Line(string(r.Grade))}
	if len(r.Runners) > 0 {
		parts = append(parts, text.Count(r.Passed, "test")+" passed")
	} else if len(r.Commands) > 0 {
		parts = append(parts, "tests not counted")
	}
	count := func(n int, what string) {
		if n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", what))
		}
	}
	count(r.Skipped, "skipped")
	count(r.Added.Count, "added")
	count(r.Edited.Count, "edited")
	count(r.Removed.Count, "removed")
	if len(r.Findings) > 0 {
		parts = append(parts, text.Count(len(r.Findings), "finding")+" allowed")
	}
	return strings.Join(parts, ", ")
}
