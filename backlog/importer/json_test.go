package importer

import (
	"fmt"
	"strings"
	"testing"
)

// issue is a line of beads. Each link is "type:id".
func issue(id, more string, links ...string) string {
	var deps []string
	for _, link := range links {
		kind, on, _ := strings.Cut(link, ":")
		deps = append(deps, fmt.Sprintf(`{"type":%q,"depends_on_id":%q}`, kind, on))
	}
	return fmt.Sprintf(`{"id":%q,"title":%q,%s"dependencies":[%s]}`+"\n", id, id, more, strings.Join(deps, ","))
}

func TestBeadsThatAreNotReady(t *testing.T) {
	const epic = `"issue_type":"epic",`
	children := issue("mid", epic, "parent-child:top") + issue("a", "", "parent-child:mid")
	fallback := issue("b", "", "conditional-blocks:a")
	expectOutlines(t, "issues.jsonl", map[string][2]string{
		"a deferred ancestor": {issue("top", epic+`"status":"deferred",`) + children, "a (draft)"},
		"one until later":     {issue("top", epic+`"defer_until":"2999-01-01T00:00:00Z",`) + children, "a (draft)"},
		"one until earlier":   {issue("top", epic+`"defer_until":"2001-01-01T00:00:00Z",`) + children, "a"},
		"a fallback":          {issue("a", "") + fallback, "a; b (draft) <1"},
		"after a success":     {issue("a", `"status":"closed",`) + fallback, "a (done); b (draft) <1"},
		"after a failure":     {issue("a", `"status":"closed","close_reason":"Failed",`) + fallback, "a (done); b <1"},
		"waits for children": {
			issue("top", epic) + children + issue("b", "", "waits-for:top", "related:c") + issue("c", ""), "a; b <1; c",
		},
		"no work": {issue("a", `"pinned":true,`) + issue("b", `"is_template":true,`) + issue("c", ""), "c"},
	})
}

func TestStatedNeeds(t *testing.T) {
	stories := func(first string) string {
		return `{"userStories":[{"id":"US-1","title":"a",` + first + `},{"id":"US-1b","title":"b"}]}`
	}
	expectOutlines(t, "prd.json", map[string][2]string{
		"dependsOn":    {stories(`"dependsOn":["US-1b"]`), "a <2; b"},
		"in a phrase":  {stories(`"blocked_by":"us-1b (the table)"`), "a <2; b"},
		"missing":      {stories(`"depends_on":["US-9"]`), "a (blocked); b"},
		"packages":     {stories(`"dependencies":["react","oauth2","Node 18"]`), "a; b <1"},
		"a status":     {stories(`"status":"blocked"`), "a (blocked); b"},
		"blocks":       {`{"tasks":[{"id":1,"title":"a"},{"id":2,"title":"b","blocks":[1]}]}`, "a <2; b"},
		"another name": {`{"tasks":[{"title":"a","passes":true},{"description":"b","passes":false}]}`, "a (done); b"},
	})
}

func TestEveryJSONValueIsKept(t *testing.T) {
	const odd = `"title":"\u001b[1ma\u001b[0m","files":["v1"],"deep":{"list":[{"n":"v2"}]},"description":["v3"]`
	for _, source := range []string{
		`{"rules":"v4","userStories":[{` + odd + `,"acceptanceCriteria":[{"text":"v5"}]}]}`,
		`{"master":{"metadata":{"about":"v4"},"tasks":[{` + odd + `,"subtasks":[{"owner":"v5"}]}]}}`,
		`{"id":"a",` + odd + `,"comments":[{"author":"v4","text":"v5"}]}`,
	} {
		r, _ := run(t, files("a.json", source), "a.json", nil)
		for _, value := range []string{"title: a\n", "v1", "v2", "v3", "v4", "v5"} {
			if !strings.Contains(string(r.Files[0].Data), value) {
				t.Errorf("%s lost %q:\n%s", r.Format, value, r.Files[0].Data)
			}
		}
	}
}
