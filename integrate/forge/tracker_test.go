package forge_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"autobuild/integrate/forge"
	"autobuild/integrate/forge/hosts"
	"autobuild/internal/testkit/forgetest"
)

func (f *fixture) track() (forgetest.Tracker, forge.Tracker) {
	repo := f.repo.(forgetest.Tracker)
	token := repo.Token(forgetest.Critic)
	tracker, err := hosts.OpenTracker(f.Context(), repo.RemoteURL(), repo.Kind(), token, "fix it")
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
		writer := repo.Login(forgetest.Writer)
		stranger := repo.Login(forgetest.Stranger)
		bot := repo.Login(forgetest.Bot)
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
		f.equal([]string{got.Title, got.Body, got.Author}, []string{"Title", "Body", stranger})
		f.equal([]any{got.Open, got.Pull == nil, len(got.Editors)}, []any{true, true, 0})
		f.equal(first.By, bot)
		f.equal([]any{len(got.Labels), got.Labels[0].By, got.Labels[0].ID != first.ID}, []any{1, writer, true})
		f.equal(len(got.Posts), 1)
		f.equal([]any{got.Posts[0].Author, got.Posts[0].Body, len(got.Posts[0].Editors)}, []any{writer, "Hello", 0})

		renamed := repo.OpenIssue(forgetest.Writer, "Title", "Body")
		edited := repo.OpenIssue(forgetest.Writer, "Title", "Body")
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
		pr := f.propose("a", "main", "a.txt")
		count := f.quirks.pageSize + 1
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
		_, err = tracker.Changed(f.Context(), since)
		if f.quirks.etags {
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
		lines := []forge.LineComment{{Path: "a.txt", Line: 1, Body: "Here"}}
		review := forge.NewReview{Commit: pr.HeadSHA, Body: "Summary", Lines: lines}
		for range 2 {
			f.ok(tracker.Review(f.Context(), pr.Number, review))
		}
		f.equal(repo.Reviews(pr.Number)[1:], []forgetest.Review{{
			Verdict: forgetest.Remark,
			Body:    repo.Login(forgetest.Critic) + ": Summary",
			Lines:   []forgetest.LineComment{{Path: "a.txt", Line: 1, Body: "Here"}},
		}})
		var posts []string
		for _, p := range f.thread(tracker, pr.Number).Posts {
			posts = append(posts, fmt.Sprint(p.Body, ":", p.Path, p.Line, p.Approves, p.Editors))
		}
		slices.Sort(posts)
		f.equal(posts, []string{"Here:a.txt1 false []", "Summary:0 false []", "Summary:0 true []"})
	})
}
