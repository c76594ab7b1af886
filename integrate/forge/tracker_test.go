package forge_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"autobuild/integrate/forge"
	"autobuild/integrate/forge/hosts"
	"autobuild/internal/testkit/forgetest"
)

func (f *fixture) track() (forgetest.Tracker, forge.Tracker) {
	repo := f.repo.(forgetest.Tracker)
	tracker, err := hosts.OpenTracker(f.Context(), repo.RemoteURL(), repo.Kind(), repo.Token(forgetest.Critic), "fix it")
	f.ok(err)
	return repo, tracker
}

func (f *fixture) thread(tracker forge.Tracker, number int) forge.Thread {
	f.Helper()
	thread, err := tracker.Thread(f.Context(), number)
	f.ok(err)
	return thread
}

func TestTrackerSaysWhoDidWhat(t *testing.T) {
	onBoth(t, func(f *fixture) {
		repo, tracker := f.track()
		writer, stranger, bot := repo.Login(forgetest.Writer), repo.Login(forgetest.Stranger), repo.Login(forgetest.Bot)
		branch, err := tracker.DefaultBranch(f.Context())
		f.equal([]any{branch, err}, []any{"main", nil})
		_, err = tracker.Thread(f.Context(), 99)
		f.is(err, forge.ErrNotFound)

		n := repo.OpenIssue(forgetest.Stranger, "Title", "Body")
		repo.Label(forgetest.Bot, n, "go")
		first := f.thread(tracker, n).Labels[0]
		repo.Label(forgetest.Writer, n, "go")
		repo.Comment(forgetest.Writer, n, "Hello")
		got := f.thread(tracker, n)
		f.equal([]any{got.Title, got.Body, got.Author, got.Open, got.Pull == nil, len(got.Editors)}, []any{"Title", "Body", stranger, true, true, 0})
		f.equal([]any{first.By, len(got.Labels), got.Labels[0].By, got.Labels[0].ID != first.ID}, []any{bot, 1, writer, true})
		f.equal([]any{len(got.Posts), got.Posts[0].Author, got.Posts[0].Body, len(got.Posts[0].Editors)}, []any{1, writer, "Hello", 0})

		renamed, edited := repo.OpenIssue(forgetest.Writer, "Title", "Body"), repo.OpenIssue(forgetest.Writer, "Title", "Body")
		repo.Rename(forgetest.Bot, renamed, "Other")
		repo.EditBody(forgetest.Bot, edited, "Other")
		repo.EditComment(forgetest.Bot, n, "Other")
		f.equal(f.thread(tracker, renamed).Editors, []string{bot})
		f.equal(slices.Contains(f.thread(tracker, edited).Editors, bot), true)
		f.equal(slices.Contains(f.thread(tracker, n).Posts[0].Editors, bot), true)
		repo.CloseIssue(n)
		f.equal(f.thread(tracker, n).Open, false)
	})
}

func TestTrackerListsChanges(t *testing.T) {
	onBoth(t, func(f *fixture) {
		repo, tracker := f.track()
		pr, count := f.propose("a", "main", "a.txt"), map[string]int{"github": 101, "gitea": 51}[repo.Kind()]
		for i := range count - 1 {
			repo.OpenIssue(forgetest.Writer, fmt.Sprint("Issue ", i), "")
		}
		all, err := tracker.Changed(f.Context(), time.Now().Add(-time.Hour))
		f.equal([]any{len(all.Updated), err, time.Since(all.Now).Abs() < time.Hour}, []any{count, nil, true})

		since := all.Now.Add(time.Second)
		time.Sleep(time.Until(since))
		repo.Review(forgetest.Writer, pr.Number, forgetest.Review{Verdict: forgetest.Remark, Body: "Hm"})
		repo.Label(forgetest.Writer, 2, "go")
		repo.Comment(forgetest.Writer, 3, "Hello")
		before := len(repo.Requests())
		some, err := tracker.Changed(f.Context(), since)
		f.equal([]any{len(some.Updated), err, len(repo.Requests()) - before}, []any{3, nil, 1})
		if _, err = tracker.Changed(f.Context(), since); repo.Kind() == "github" {
			f.equal([]any{f.count("/issues 304"), err}, []any{1, nil})
		}

		for i := range count {
			repo.Comment(forgetest.Writer, 2, fmt.Sprint(i))
		}
		f.equal(len(f.thread(tracker, 2).Posts), count)
	})
}

func TestTrackerReviewsOnce(t *testing.T) {
	onBoth(t, func(f *fixture) {
		repo, tracker := f.track()
		pr := f.propose("a", "main", "a.txt")
		f.equal(*f.thread(tracker, pr.Number).Pull, forge.Pull{})
		f.push("b", "main", "b.txt")
		fork := f.thread(tracker, repo.OpenPR(forgetest.Stranger, "b", "From afar", true))
		f.equal(*fork.Pull, forge.Pull{Fork: true, ForkOwner: repo.Login(forgetest.Stranger)})

		repo.Review(forgetest.Writer, pr.Number, forgetest.Review{Verdict: forgetest.Approve, Body: "Summary"})
		repo.Inject(forgetest.LostReply(http.MethodPost, "/reviews"))
		for range 2 {
			f.ok(tracker.Review(f.Context(), pr.Number, forge.NewReview{Commit: pr.HeadSHA, Body: "Summary", Lines: []forge.LineComment{{Path: "a.txt", Line: 1, Body: "Here"}}}))
		}
		f.equal(repo.Reviews(pr.Number)[1:], []forgetest.Review{{
			Verdict: forgetest.Remark, Body: repo.Login(forgetest.Critic) + ": Summary", Lines: []forgetest.LineComment{{Path: "a.txt", Line: 1, Body: "Here"}},
		}})
		var posts []string
		for _, p := range f.thread(tracker, pr.Number).Posts {
			posts = append(posts, fmt.Sprint(p.Body, ":", p.Path, p.Line, p.Approves, p.Editors))
		}
		slices.Sort(posts)
		f.equal(posts, []string{"Here:a.txt1 false []", "Summary:0 false []", "Summary:0 true []"})
	})
}

func TestTeaTokenIsForItsOwnServer(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config.yml")
	logins := "logins:\n- {name: a, url: 'https://one.example/', token: A}\n- {name: b, url: 'https://one.example', token: B}\n- {name: c, url: 'https://two.example/git', token: C}\n"
	if err := os.WriteFile(path, []byte(logins), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range [][3]string{
		{"b", "https://one.example/o/r.git", "B"},
		{"", "https://two.example/git/o/r", "C"},
		{"", "https://one.example/o/r", "has 2 such"},
		{"c", "https://one.example/o/r", "has 0 such"},
		{"a", "http://one.example/o/r", "has 0 such"},
	} {
		if token, err := forge.TeaToken(path, c[0], c[1]); token != c[2] && (err == nil || !strings.Contains(err.Error(), " "+c[2])) {
			t.Errorf("%v: got %q, %v", c, token, err)
		}
	}
}
