package report

import (
	"fmt"
	"strings"
	"testing"

	"autobuild/backlog"
	"autobuild/internal/status"
	"autobuild/internal/status/review"
)

func TestMarkdownFitsAJobSummary(t *testing.T) {
	long := strings.Repeat("<@", 1000)
	for _, n := range []int{150, 4000} {
		r := newReport(&status.Overview{}, Scope{}, noon)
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

func TestALargeGroupIsGivenAsRanges(t *testing.T) {
	g := Group{Tasks: []status.Row{{ID: "login"}, {ID: "v1"}, {ID: "v2"}}}
	for i := 1000; i > 0; i-- {
		if i != 500 {
			g.Tasks = append(g.Tasks, status.Row{ID: fmt.Sprintf("task-%03d", i)})
		}
	}
	const want = "login, task-001 to task-499, task-501 to task-1000, v1, v2"
	if got := strings.Join(g.Names(), ", "); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
