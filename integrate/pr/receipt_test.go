package pr

import (
	"strings"
	"testing"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/status"
)

func TestAnAgentsWordsInAReceiptStayCode(t *testing.T) {
	const name = "a`b\n# @c"
	receipt := &store.Receipt{
		Grade:    store.Tested,
		ShownBy:  name,
		Runners:  []string{"pytest"},
		Passed:   3,
		Removed:  store.Names{Count: 60, First: []string{name}},
		Findings: []store.TestFinding{{Kind: store.TestMissing, Test: name, AllowedBy: store.ByTask, Quote: "Fix #7"}},
	}
	const shown = "`` a`b # @\u200bc ``"
	const finding = shown + " no longer runs; the task asks for that (model-labelled): “`Fix #\u200b7`”\n"
	want := "- **Grade:** tested: " + shown + " fails on base's code, and passes now\n" +
		"- **Tests:** 3 passed and 0 skipped, as counted by `pytest`\n" +
		"- **Removed:** " + shown + ", and 59 others\n" +
		"- **Finding:** " + finding
	if got := receiptFacts(receipt); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	rows := []status.Row{{Title: "A", State: backlog.StateDone, Receipt: receipt}, {Title: "Dropped"}}
	if got := TaskReceipts(rows); !strings.HasSuffix(got, "60 removed, 1 finding allowed)\n  - "+finding) {
		t.Errorf("got\n%s", got)
	}
}

func TestARecordWithNoReceiptShowsNone(t *testing.T) {
	if got := receiptFacts(&store.Receipt{}); got != "" {
		t.Errorf("got %q", got)
	}
}
