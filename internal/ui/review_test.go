package ui

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"autobuild/backlog/store"
	"autobuild/internal/git"
	"autobuild/internal/status"
	"autobuild/internal/status/review"
)

func TestNoRowOfAnAgentsPassesForOursOnATerminal(t *testing.T) {
	forged := strings.Repeat("word\t", 30) + "\n  shown  forged " + strings.Repeat("forged ", 30)
	hunk := git.Hunk{Lines: []git.PatchLine{{Sign: '+', Text: strings.Repeat("\tforged", 30)}}}
	it := &review.Item{
		Detail:   &status.Detail{Row: status.Row{Cause: store.Question, Reason: forged}, Evidence: forged},
		NotShown: []string{strings.Repeat("long ", 30)},
		Parts:    []review.Part{{Files: []git.FilePatch{{Hunks: []git.Hunk{hunk}}}}},
	}
	var out strings.Builder
	r := reviewPrinter{UI: &UI{Out: &out}, width: 80}
	r.facts(it)
	r.texts(it)
	r.patch(it, review.WholePatch)
	for row := range strings.SplitSeq(out.String(), "\n") {
		isMarked := strings.HasPrefix(row, "  │ ") || strings.HasPrefix(row, "+")
		mayWrap := ansi.StringWidth(row) > r.width || strings.Contains(row, "\t")
		if mayWrap || strings.Contains(row, "forged") && !isMarked {
			t.Errorf("it prints %q", row)
		}
	}
}
