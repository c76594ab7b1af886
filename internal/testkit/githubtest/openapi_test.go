package githubtest

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"autobuild/internal/testkit/tools"
)

func TestDeparturesFromTheDescriptionAreCaught(t *testing.T) {
	tools.Path(t, descriptionFile)
	doc, err := description()
	if err != nil {
		t.Fatal(err)
	}
	const good = `{"head":"a","base":"main"}`
	header := http.Header{"Content-Type": {"application/json"}}
	for _, c := range []struct {
		query, request string
		status         int
		reply          object
		want           string
	}{
		{"", good, 201, object{"number": 1}, ""},
		{"?force=1", good, 201, object{}, `unknown parameter "force"`},
		{"", `{"head":"a"}`, 201, object{}, `"base" is missing`},
		{"", `{"head":"a","base":"main","darft":true}`, 201, object{}, `unknown field "darft"`},
		{"", good, 200, object{}, "status 200 is not described"},
		{"", good, 201, object{"state": "merged"}, "allowed values"},
		{"", good, 201, object{"number": "1"}, "must be an integer"},
		{"", good, 201, object{"head": object{"branch": "a"}}, `unknown field "branch"`},
	} {
		req := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/"+c.query, nil)
		req.Header = header
		req.SetPathValue("owner", owner)
		req.SetPathValue("repo", name)
		input, err := checkRequest(route(doc, "POST /repos/{owner}/{repo}/pulls"), req, []byte(c.request))
		if err == nil {
			_, err = checkReply(input, c.status, header, c.reply)
		}
		if (err == nil) != (c.want == "") || (err != nil && !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%+v: got %.300v", c, err)
		}
	}
}
