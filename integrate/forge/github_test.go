package forge_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"autobuild/integrate/forge"
	"autobuild/internal/testkit/forgetest"
	"autobuild/internal/testkit/githubtest"
)

func TestGitHubCheckRuns(t *testing.T) {
	t.Parallel()
	repo := githubtest.New(t)
	f := newFixture(t, repo)
	sha := f.git("rev-parse", "HEAD")
	repo.SetCheckRun(sha, "docs", "skipped", "")
	f.expectCI(sha, forge.CIPassed)
	repo.SetStatus(sha, "lint", "success", "")
	repo.SetCheckRun(sha, "unit", "", "")
	f.expectCI(sha, forge.CIPending)
	repo.SetCheckRun(sha, "unit", "failure", "2 tests fail")
	repo.SetCheckRun(sha, "slow", "timed_out", "")
	f.expectCI(sha, forge.CIFailed, failure("slow", "timed_out"), failure("unit", "2 tests fail"))
}

func TestGitHubPollsByETag(t *testing.T) {
	t.Parallel()
	f := newFixture(t, githubtest.New(t))
	pr := f.propose("a", "main", "a")
	expect := func(n int) {
		t.Helper()
		all, err := f.forge.Feedback(t.Context(), pr.Number)
		f.ok(err)
		f.equal(len(all), n)
	}
	for i := range 100 {
		f.repo.Comment(forgetest.Writer, pr.Number, fmt.Sprint(i))
	}
	expect(100)
	paid := f.count(" 200")
	expect(100)
	f.equal(f.count(" 200"), paid)
	// The first page is full, and does not change.
	f.repo.Comment(forgetest.Writer, pr.Number, "one more")
	expect(101)
}

func TestGitHubAdministratorObeysProtection(t *testing.T) {
	t.Parallel()
	repo := githubtest.New(t)
	f := newFixture(t, repo)
	repo.Protect("main", "ci")
	repo.MakeAdmin(forgetest.Bot)
	pr := f.propose("a", "main", "a")
	f.is(f.forge.Merge(t.Context(), pr.Number, pr.HeadSHA, ""), forge.ErrNotYet)
	repo.SetStatus(pr.HeadSHA, "ci", "success", "")
	f.ok(f.merge(pr, ""))
}

func TestGitHubClosesAPullRequestWithItsBase(t *testing.T) {
	t.Parallel()
	f := newFixture(t, githubtest.New(t))
	f.push("a", "main", "a")
	pr := f.propose("b", "a", "b")
	f.git("push", "origin", ":a")
	f.is(f.forge.Merge(t.Context(), pr.Number, pr.HeadSHA, ""), forge.ErrClosed)
}

func TestGitHubLimits(t *testing.T) {
	t.Parallel()
	f := newFixture(t, githubtest.New(t))
	start := time.Now()
	ask := func(message string, header http.Header) error {
		f.repo.Inject(forgetest.Fault{Times: 1, Status: http.StatusForbidden, Message: message, Header: header})
		_, err := f.open(f.repo.RemoteURL()).Whoami(t.Context())
		return err
	}
	// The forge's clock is a day behind ours.
	theirs := start.Add(-24 * time.Hour).UTC()
	date := []string{theirs.Format(http.TimeFormat)}
	f.expectDelay(ask("", http.Header{
		"Date":                  date,
		"X-Ratelimit-Remaining": {"0"},
		"X-Ratelimit-Reset":     {fmt.Sprint(theirs.Add(time.Hour).Unix())},
	}), time.Hour, start)
	retryAfter := theirs.Add(time.Hour).Format(http.TimeFormat)
	f.expectDelay(ask("", http.Header{"Date": date, "Retry-After": {retryAfter}}), time.Hour, start)
	f.expectDelay(ask("You have exceeded a secondary rate limit", nil), time.Minute, start)
	err := ask("Resource not accessible", nil)
	if err == nil || !strings.HasSuffix(err.Error(), "HTTP 403: Resource not accessible") {
		t.Errorf("a plain refusal gave %v", err)
	}
}

func TestRedirects(t *testing.T) {
	t.Parallel()
	f := newFixture(t, githubtest.New(t))
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("a request reached another server")
	}))
	defer other.Close()
	redirect := func(to string) {
		header := http.Header{"Location": {to}}
		f.repo.Inject(forgetest.Fault{Times: 1, Status: http.StatusMovedPermanently, Header: header})
	}
	expectAdvice := func(err error) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), "update the remote's URL") {
			t.Errorf("got %v", err)
		}
	}
	redirect("/api/v3/user")
	_, err := f.forge.Whoami(t.Context())
	f.ok(err)
	redirect(other.URL)
	_, err = f.forge.Whoami(t.Context())
	expectAdvice(err)
	redirect("/api/v3/user")
	expectAdvice(f.forge.EditPR(t.Context(), 1, forge.Edit{Body: "new"}))
}
