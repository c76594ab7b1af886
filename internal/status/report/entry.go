package report

import (
	"cmp"
	"fmt"
	"strings"

	"autobuild/internal/git"
	"autobuild/internal/status"
	"autobuild/internal/status/review"
	"autobuild/internal/text"
)

// Entry is a task that was worked on, or that needs a person. The lines that its methods give are not yet safe to show.
type Entry struct {
	*review.Item
	// PeriodUSD is its part of the report's total, where CostUSD is all that it has ever cost.
	PeriodUSD float64 `json:"period_cost_usd"`
}

// Label is the task's state, or the grade of work that is on base or in review, and what else sets it apart.
func (e Entry) Label() string {
	label := cmp.Or(string(e.Grade), string(e.State))
	switch {
	case kindOf(e.Item) == reverted:
		return "reverted"
	case kindOf(e.Item) == removed && e.Path == "":
		return "deleted"
	case kindOf(e.Item) == removed:
		return "cancelled"
	case e.Record != nil && e.Record.Undo:
		return "being reverted"
	case e.Amending:
		label = "amendment, " + string(e.State)
	case len(e.Earlier) > 0:
		label += ", amended"
	}
	if e.Read && e.Stage != review.Underway {
		label += ", read"
	}
	return label
}

// IsToRead reports whether there is work, or a question, that a person has not read.
func (e Entry) IsToRead() bool { return e.Stage != review.Underway && !e.Read }

// IsUrgent reports whether it should be read before anything else.
func (e Entry) IsUrgent() bool { return e.IsToRead() && e.Grave() }

// Amend is the command that has the work changed, where Next would let it land as it is.
func (e Entry) Amend() string {
	if e.Next != e.Command("approve") {
		return ""
	}
	return e.Command("amend", `"what to change"`)
}

// Why lists the reasons to read the work closely.
func (e Entry) Why() (lines []string) {
	for _, reason := range e.Reasons {
		lines = append(lines, reason.Text)
	}
	return lines
}

// Showing says what was shown of the work and what was not, in one line.
func (e Entry) Showing() string {
	var parts []string
	if len(e.Shown) > 0 {
		parts = append(parts, "Shown: "+strings.Join(e.Shown, "; ")+".")
	}
	if len(e.NotShown) > 0 {
		parts = append(parts, "Not shown: "+strings.Join(e.NotShown, "; ")+".")
	}
	return strings.Join(parts, " ")
}

// Unblocking says which tasks wait for this one, if any do.
func (e Entry) Unblocking() string {
	const most = 8
	n := len(e.Unblocks)
	switch {
	case n == 0:
		return ""
	case n > most:
		return fmt.Sprintf("unblocks %d: %s, …", n, strings.Join(e.Unblocks[:most], ", "))
	}
	return fmt.Sprintf("unblocks %d: %s", n, strings.Join(e.Unblocks, ", "))
}

// Failures says what became of the latest sessions that failed, where Reason does not.
func (e Entry) Failures() (lines []string) {
	const most = 3
	for _, a := range e.Sessions {
		failed := a.Cause != "" && !a.Cause.Finished()
		if !failed || a.Reason == e.Reason {
			continue
		}
		line := fmt.Sprintf("session %d, %s", a.Number, a.Cause)
		if a.Reason != "" {
			line += ": " + a.Reason
		}
		lines = append(lines, line)
	}
	return lines[max(0, len(lines)-most):]
}

// Facts gives the work's size, attempts and cost.
func (e Entry) Facts() string {
	var facts []string
	if e.Diff != nil {
		facts = append(facts, e.Diff.String())
	}
	if e.Record != nil {
		facts = append(facts, text.Count(e.Attempts, "attempt"), e.spend())
	}
	return strings.Join(facts, " · ")
}

// spend is the cost that counts towards the total, and any other.
func (e Entry) spend() string {
	const halfACent = 0.005
	if other := e.CostUSD - e.PeriodUSD; other >= halfACent {
		outside := text.Dollars(other, e.Estimate)
		return text.Dollars(e.PeriodUSD, e.Estimate) + " (and " + outside + " outside this period)"
	}
	return text.Spend(e.PeriodUSD, e.Estimate, e.Unpriced)
}

// Proved sums up the work's receipt, if it has one.
func (e Entry) Proved() string {
	r := e.Receipt
	if r == nil {
		return ""
	}
	line := status.Brief(r)
	if len(r.Commands) > 0 {
		line += " · " + git.Short(r.Commit) + " passed " + status.PlainList(r.Commands, len(r.Commands))
	}
	return line
}

// Findings lists what the work was allowed to do to base's tests.
func (e Entry) Findings() []string {
	if e.Receipt == nil {
		return nil
	}
	return status.Lister(status.PlainList).Findings(e.Receipt.Findings)
}

// Where is the pull request, branch or commit in which to read the work.
func (e Entry) Where() string {
	switch {
	case e.PRURL != "":
		return e.PRURL
	case e.Work != "":
		return e.Branch
	}
	return git.Short(e.Landed)
}
