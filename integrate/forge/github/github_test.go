package github

import (
	"io"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"testing"
	"time"

	"autobuild/integrate/forge"
)

// replies answers a request with the JSON for its path in the repository.
type replies map[string]string

func (r replies) RoundTrip(req *http.Request) (*http.Response, error) {
	body, ok := r[strings.TrimPrefix(req.URL.Path, "/repos/o/r")]
	if !ok {
		return nil, &forge.StatusError{Code: http.StatusNotFound}
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(body)), Request: req}, nil
}

func driverFor(t *testing.T, r replies) forge.Driver {
	t.Helper()
	site := forge.Site{API: &url.URL{Scheme: "https", Host: "github.example"}, Owner: "o", Name: "r", Token: "token"}
	d, err := Host{}.NewDriver(site, r)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestAPIURL(t *testing.T) {
	for _, c := range []struct{ scheme, host, want string }{
		{"http", "github.com", "https://api.github.com"},
		{"ssh", "acme.ghe.com", "https://api.acme.ghe.com"},
		{"http", "ghe.example", "https://ghe.example/api/v3"},
		{"http", "192.0.2.1", "https://192.0.2.1/api/v3"},
		{"http", "localhost:81", "http://localhost:81/api/v3"},
		{"http", "[::1]:81", "http://[::1]:81/api/v3"},
		{"https", "127.0.0.1", "https://127.0.0.1/api/v3"},
	} {
		if got := apiURL(c.scheme, c.host).String(); got != c.want {
			t.Errorf("%s://%s: got %s, want %s", c.scheme, c.host, got, c.want)
		}
	}
}

func TestWhatHoldsAMergeBack(t *testing.T) {
	const mergeable = `"mergeable":true,"mergeable_state":`
	for _, c := range []struct {
		fields   string
		conflict forge.Conflict
		held     string
	}{
		{`"mergeable":null`, forge.ConflictUnknown, "GitHub is still looking for conflicts"},
		{`"mergeable":false`, forge.ConflictYes, "it conflicts with its base"},
		{mergeable + `"blocked"`, forge.ConflictNo, "branch protection wants a check or a review"},
		{mergeable + `"behind"`, forge.ConflictNo, "branch protection wants it up to date with its base"},
		{mergeable + `"draft"`, forge.ConflictNo, "it is a draft"},
		{mergeable + `"unstable"`, forge.ConflictNo, ""},
	} {
		pr, err := driverFor(t, replies{"/pulls/1": "{" + c.fields + "}"}).PR(t.Context(), 1)
		if err != nil || pr.Conflict != c.conflict || pr.Held != c.held {
			t.Errorf("%s: got %+v, %v", c.fields, pr, err)
		}
	}
}

func TestThread(t *testing.T) {
	d := driverFor(t, replies{
		"/issues/1": `{"title":"T","body":"B","state":"open","user":{"login":"ann"},
			"labels":[{"name":"go"}],"pull_request":{}}`,
		"/issues/1/events": `[{"id":2,"event":"labeled","label":{"name":"go"},"actor":{"login":"bob"}},
			{"id":3,"event":"labeled","label":{"name":"removed"}},{"event":"renamed","actor":{"login":"cy"}}]`,
		"/issues/1/comments": `[{"id":4,"body":"comment"}]`,
		"/pulls/1/reviews": `[{"id":5,"state":"APPROVED","submitted_at":"2026-01-01T00:00:00Z"},
			{"id":6,"state":"PENDING"}]`,
		"/pulls/1/comments": `[{"id":7,"pull_request_review_id":5,"path":"f","line":9},
			{"id":8,"pull_request_review_id":6}]`,
		"/pulls/1": `{"head":{"repo":{"id":2,"owner":{"login":"ann"}}},"base":{"repo":{"id":1}}}`,
		"/graphql": `{"data":{"nodes":[{},
			{"userContentEdits":{"totalCount":2,"nodes":[{"editor":{"login":"dee"}}]}},{},{}]}}`,
	})
	submitted := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	want := forge.Thread{
		Post:   forge.Post{ID: "opened", Author: "ann", Body: "B", Editors: []string{"cy"}},
		Number: 1,
		Title:  "T",
		Open:   true,
		Labels: []forge.Label{{ID: "label-2", Name: "go", By: "bob"}},
		Posts: []forge.Post{
			{ID: "comment-4", Body: "comment", Editors: []string{"dee", ""}},
			{ID: "review-5", Time: submitted, Approves: true},
			{ID: "line-comment-7", Time: submitted, Path: "f", Line: 9},
		},
		Pull: &forge.Pull{Fork: true, ForkOwner: "ann"},
	}
	if got, err := d.Thread(t.Context(), 1); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v, %v\nwant %+v", got, err, want)
	}
}

func TestAThreadWithUnknownEditorsIsNotRead(t *testing.T) {
	for _, reply := range []string{
		`{"data":{"nodes":[]}}`,
		`{"data":{"nodes":[null]}}`,
		`{"data":{"nodes":[{}]},"errors":[{"message":"no"}]}`,
	} {
		d := driverFor(t, replies{
			"/issues/1": "{}", "/issues/1/events": "[]", "/issues/1/comments": "[]", "/graphql": reply,
		})
		_, err := d.Thread(t.Context(), 1)
		if err == nil || !strings.HasPrefix(err.Error(), "GitHub does not say who edited") {
			t.Errorf("%s: got %v", reply, err)
		}
	}
}
