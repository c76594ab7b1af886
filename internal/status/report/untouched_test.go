package report

import (
	"fmt"
	"strings"
	"testing"

	"autobuild/internal/status"
)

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
