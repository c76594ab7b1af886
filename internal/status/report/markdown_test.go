package report

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"autobuild/backlog"
	"autobuild/internal/status"
	"autobuild/internal/status/review"
)

func TestMarkdownFitsAJobSummary(t *testing.T) {
	long := strings.Repeat("<@", 1000)
	for _, n := range []int{150, 4000} {
		r := newReport(&status.Overview{}, Scope{}, time.Now())
		for i := range n {
			row := status.Row{Title: long, Reason: long, Task: &backlog.Task{}}
			for name, list := range map[string]*[]Entry{"stuck": &r.NeedsYou, "landed": &r.Landed, "gone": &r.Removed} {
				row.ID = fmt.Sprint(name, "-", i)
				d := &status.Detail{Row: row, Summary: long, Evidence: strings.Repeat(long+"\n", 20)}
				*list = append(*list, Entry{Item: &review.Item{Detail: d}})
			}
		}
		markdown := r.Markdown()
		if len(markdown) >= 1<<20 || !strings.Contains(markdown, "## Totals") {
			t.Errorf("with %d tasks in each list, it has %d bytes", n, len(markdown))
		}
		if n == 150 && !strings.Contains(markdown, "**gone-149**") {
			t.Error("a task is left out, though there is room for its name")
		}
	}
}

func TestProse(t *testing.T) {
	for s, want := range map[string]string{
		"a | *b*\n<c>":     `a \| \*b\* \<c\>`,
		"[a](https://b)":   `\[a\](https\://b)`,
		"@you #1 www.a.io": "@\u2060you #\u20601 www\u2060.a.io",
	} {
		if got := prose(s); got != want {
			t.Errorf("prose(%q) = %q, want %q", s, got, want)
		}
	}
}
