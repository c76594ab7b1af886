package backlog

import (
	"strings"
	"testing"
)

func TestCriteriaAsPeopleWriteThem(t *testing.T) {
	for body, want := range map[string]string{
		"Just text.\n- a list": wholeTask,
		"## Done when\r\n1. a\r\n   more\r\n   - sub\r\n2) b\r\n## Notes\r\n- no":    "a more - sub|b",
		"## Acceptance criteria (all must hold)\n- [ ] a\n* * *\n- [x] b":            "a|b",
		"Acceptance Criteria\n---\n- a\n\nOut of scope\n------------\n- no":          "a",
		"**Acceptance criteria:**\n- a\n\nOut of scope:\n- no":                       "a",
		"## Criteria\n- a\nOut of scope:\n- no":                                      "a",
		"**Acceptance criteria:**\n- a\n### Design\n- no":                            "a",
		"Criteria:\n\nThe API:\n- a\n\nThe CLI:\n- b":                                "a|" + wholeTask,
		"## Criteria\n### Good\n- a\n### Not wanted\n- no\n### Bad\n- b\n## X\n- no": "a|b",
		"## Criteria\n- a\n## Design\n### Parts\n- no":                               "a",
		"## Criteria\n- a\n```sh\n# no heading\n- no item\n```\n- b":                 "a|b",
		"```\n## Criteria\n- no\n```":                                                wholeTask,
		"## Criteria\n- a\n## X\n``````\n```\n## Criteria\n- no\n```\n``````":        "a",
		"## Criteria\n" + strings.Repeat("- a\n", maxCriteria+1):                     wholeTask,
	} {
		if got := strings.Join(Criteria(body), "|"); got != want {
			t.Errorf("%q has the criteria %q, not %q", body, got, want)
		}
	}
}
