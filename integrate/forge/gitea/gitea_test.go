package gitea

import (
	"io"
	"net/http"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"autobuild/integrate/forge"
)

// replies answers a request with the JSON for its path in the repository. A number is a refusal with that status.
type replies map[string]string

func (r replies) RoundTrip(req *http.Request) (*http.Response, error) {
	body, ok := r[strings.TrimPrefix(req.URL.Path, "/api/v1/repos/o/r")]
	if !ok {
		return nil, &forge.StatusError{Code: http.StatusNotFound}
	}
	if code, err := strconv.Atoi(body); err == nil {
		return nil, &forge.StatusError{Code: code}
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(body)), Request: req}, nil
}

func driverFor(t *testing.T, r replies) forge.Driver {
	t.Helper()
	site := forge.Site{API: &url.URL{Scheme: "https", Host: "gitea.example"}, Owner: "o", Name: "r", Token: "token"}
	d, err := Host{}.NewDriver(site, r)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestATokenGoesOnlyToItsOwnServer(t *testing.T) {
	remote := forge.Remote{Scheme: "https", Host: "tea.example", Owner: "o", Name: "r"}
	for _, c := range []struct {
		server   string
		declared bool
		want     string
	}{
		{"https://tea.example/", false, "token"},
		{"https://tea.example/below", true, ""},
		{"https://other.example", true, ""},
		{"", true, "token"},
		{"", false, ""},
	} {
		vars := map[string]string{"HOME": t.TempDir(), "GITEA_SERVER_URL": c.server, "GITEA_TOKEN": "token\n"}
		site, err := Host{}.Locate(t.Context(), func(name string) string { return vars[name] }, remote, c.declared)
		if err != nil || site.Token != c.want {
			t.Errorf("%+v: got %q, %v", c, site.Token, err)
		}
	}
}

func TestCanWrite(t *testing.T) {
	for _, c := range []struct {
		permission, teams, assignee string
		want, fails                 bool
	}{
		{permission: `{"permission":"write"}`, want: true},
		{permission: `{"permission":"read"}`},
		{permission: "500", fails: true},
		{permission: "403", teams: "405", assignee: "ann", want: true},
		{permission: "403", teams: "405", assignee: "bob"},
		{permission: "403", teams: "[]", assignee: "ann"},
		{permission: "403", teams: "403", assignee: "ann"},
		{permission: "403", teams: "500", assignee: "ann", fails: true},
	} {
		d := driverFor(t, replies{
			"/collaborators/ann/permission": c.permission,
			"/teams":                        c.teams,
			"/assignees":                    `[{"login":"` + c.assignee + `"}]`,
		})
		if got, err := d.CanWrite(t.Context(), "ann"); got != c.want || (err != nil) != c.fails {
			t.Errorf("%+v: got %t, %v", c, got, err)
		}
	}
}

func TestListPRsLeavesOutForks(t *testing.T) {
	d := driverFor(t, replies{"/pulls": `[
		{"number":4,"head":{"label":"a","repo_id":1},"base":{"repo_id":1}},
		{"number":3,"head":{"label":"a","repo_id":2},"base":{"repo_id":1}},
		null,
		{"number":2,"head":{"label":"b","repo_id":1},"base":{"repo_id":1}},
		{"number":1,"head":{"label":"a","repo_id":1},"base":{"repo_id":1}}]`})
	if got, err := d.ListPRs(t.Context(), "a"); err != nil || !reflect.DeepEqual(got, []int{1, 4}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestChecksKeepsTheLatestOfEach(t *testing.T) {
	d := driverFor(t, replies{"/commits/sha/statuses": `[
		{"id":2,"context":"unit","status":"failure","target_url":"/runs/2"},
		{"id":1,"context":"unit","status":"success"}]`})
	want := []forge.Check{{Name: "unit", URL: "https://gitea.example/runs/2", State: forge.CIFailed}}
	if got, err := d.Checks(t.Context(), "sha"); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestEveryWriterMayHaveEditedAChangedText(t *testing.T) {
	at := func(second int) string { return `"2026-01-01T00:00:0` + strconv.Itoa(second) + `Z"` }
	writers := []string{"ann", "bob"}
	for _, c := range []struct {
		issueUpdated, commentUpdated int // the issue is from second 0, and its comment from second 3
		ofIssue, ofComment           []string
	}{
		{4, 4, nil, nil},
		{5, 3, writers, nil},
		{3, 5, nil, writers},
	} {
		timeline := `[{"type":"comment","created_at":` + at(3) + `,"updated_at":` + at(c.commentUpdated) + `}]`
		d := driverFor(t, replies{
			"/assignees":         `[{"login":"ann"},{"login":"bob"}]`,
			"/issues/1":          `{"created_at":` + at(0) + `,"updated_at":` + at(c.issueUpdated) + `}`,
			"/issues/1/timeline": timeline,
		})
		got, err := d.Thread(t.Context(), 1)
		if err != nil {
			t.Fatal(err)
		}
		if !reflect.DeepEqual(got.Editors, c.ofIssue) || !reflect.DeepEqual(got.Posts[0].Editors, c.ofComment) {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}
