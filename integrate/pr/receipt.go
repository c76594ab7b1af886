package pr

import (
	"strings"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/integrate/forge"
	"autobuild/internal/status"
)

// asCode words receipts for a forge, with all that an agent wrote shown as code.
var asCode = status.Lister(func(first []string, total int) string {
	const most = 10
	return codeListOf(first[:min(len(first), most)], total)
})

// receiptFacts are the lines of a list that give a receipt, less what ChecksFact says.
func receiptFacts(r *store.Receipt) string {
	if r.Grade == "" {
		return ""
	}
	lines := "- **Grade:** " + asCode.Grade(r) + "\n"
	for _, fact := range asCode.Tests(r) {
		lines += "- **" + fact.Name + ":** " + fact.Value + "\n"
	}
	return lines
}

// admissionFacts are the lines of a list that give what the agent left unmet, and what it assumed. r may be nil.
func admissionFacts(indent string, r *store.Record) (lines string) {
	if r != nil && len(r.Unmet) > 0 {
		lines += indent + "- **Not met, the agent says:** " + codeList(r.Unmet...) + "\n"
	}
	if r != nil && len(r.Assumptions) > 0 {
		lines += indent + "- **Assumed, the agent says:** " + codeList(r.Assumptions...) + "\n"
	}
	return lines
}

// TaskReceipts is a list with a line for each task that is done, and under it what it did to base's tests.
func TaskReceipts(rows []status.Row) string {
	var list strings.Builder
	for _, row := range rows {
		if row.State != backlog.StateDone {
			continue
		}
		list.WriteString("- " + forge.DefuseLine(row.Title))
		if row.ClosedByHand {
			list.WriteString(" (closed by hand, not checked)")
		}
		if row.Receipt != nil {
			list.WriteString(" (" + status.Brief(row.Receipt) + ")")
			for _, finding := range asCode.Findings(row.Receipt.Findings) {
				list.WriteString("\n  - " + finding)
			}
		}
		list.WriteString("\n" + admissionFacts("  ", row.Record))
	}
	return list.String()
}
