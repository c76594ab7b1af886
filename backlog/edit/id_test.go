package edit

import (
	"strings"
	"testing"
)

func TestNextIDContinuesTheCommonestPattern(t *testing.T) {
	for ids, want := range map[string]string{
		"":                           "task-001",
		"login search":               "task-001",
		"task-001 task-007":          "task-008",
		"task-999":                   "task-1000",
		"T-1 T-2 bug-040":            "T-3",
		"a-1 b-01":                   "b-02",
		"TASK-5 task-1 task-2":       "task-6",
		"12 13":                      "14",
		"task-2 task-9-f1":           "task-10",
		"login-f1 login-f2 story-01": "story-02",
		"v2beta":                     "task-001",
	} {
		used := strings.Fields(ids)
		if got := commonestPattern(used).after(used); got != want {
			t.Errorf("after %q comes %s, want %s", ids, got, want)
		}
	}
}
