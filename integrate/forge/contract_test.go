package forge_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"autobuild/integrate/forge"
	"autobuild/internal/testkit/forgetest"
)

func TestLifeOfAPullRequest(t *testing.T) {
	onBoth(t, func(f *fixture) {
		ctx := f.Context()
		_, err := f.forge.FindPR(ctx, "autobuild/a")
		f.is(err, forge.ErrNotFound)
		_, err = f.forge.PR(ctx, 99)
		f.is(err, forge.ErrNotFound)

		sha := f.push("autobuild/a", "main", "a")
		tooLong := strings.Repeat("x", f.forge.BodyLimit()+1)
		want := forge.NewPR{Head: "autobuild/a", Base: "main", Title: "Añadir a", Body: tooLong, Draft: true}
		if _, err := f.forge.CreatePR(ctx, want); err == nil || f.count("POST") > 0 {
			f.Fatalf("a body over the limit was sent: %v", err)
		}
		want.Body = want.Body[1:]
		pr, err := f.forge.CreatePR(ctx, want)
		f.ok(err)
		f.equal([]any{pr.State, pr.Draft, pr.Body == want.Body}, []any{forge.StateOpen, true, true})
		f.equal([]string{pr.Head, pr.HeadSHA, pr.Base}, []string{want.Head, sha, "main"})
		f.equal(strings.HasPrefix(pr.URL, strings.TrimSuffix(f.repo.RemoteURL(), ".git")+"/pull"), true)
		f.is(f.forge.Merge(ctx, pr.Number, sha, ""), forge.ErrNotYet)

		f.ok(f.forge.EditPR(ctx, pr.Number, forge.Edit{Body: "Shorter"}))
		sha = f.push("autobuild/a", "autobuild/a", "b")
		f.await(pr.Number, func(pr forge.PR) bool { return pr.HeadSHA == sha })
		f.equal(f.repo.PRs(), []forgetest.PR{{
			Number: pr.Number, Title: want.Title, Body: "Shorter", State: "open",
			Head: want.Head, HeadSHA: sha, Base: "main", Draft: true,
		}})

		f.ok(f.forge.EditPR(ctx, pr.Number, forge.Edit{Title: `Revert "a"`}))
		retitled := f.repo.PRs()[0]
		f.equal([]any{retitled.Title, retitled.Body, retitled.Draft}, []any{`Revert "a"`, "Shorter", true})

		f.repo.Close(pr.Number)
		f.is(f.forge.Merge(ctx, pr.Number, sha, ""), forge.ErrClosed)
		second, err := f.forge.CreatePR(ctx, forge.NewPR{Head: want.Head, Base: "main", Title: "Again"})
		f.ok(err)
		f.repo.Close(second.Number)
		found, err := f.forge.FindPR(ctx, want.Head)
		f.ok(err)
		f.equal([]any{found.Number, found.State}, []any{pr.Number + 1, forge.StateClosed})
	})
}

func TestWritesHappenOnce(t *testing.T) {
	onBoth(t, func(f *fixture) {
		ctx := f.Context()
		f.repo.Inject(forgetest.Fault{Method: "POST", Path: "/pulls", Times: 1, Status: http.StatusBadGateway})
		f.repo.Inject(forgetest.LostReply("POST", "/pulls"))
		pr := f.propose("a", "main", "a")
		again, err := f.open(f.repo.RemoteURL()).CreatePR(ctx, forge.NewPR{Head: "a", Base: "main", Title: "Twice"})
		f.ok(err)
		f.equal(again.Number, pr.Number)

		f.repo.Inject(forgetest.LostReply("POST", "/comments"))
		f.ok(f.forge.Comment(ctx, pr.Number, "Fixed.\n"))
		f.ok(f.forge.Comment(ctx, pr.Number, "Fixed.\n"))

		f.await(pr.Number, clean)
		f.repo.Inject(forgetest.LostReply("", "/merge"))
		f.ok(f.merge(pr, forge.Merge))
		f.is(f.merge(pr, forge.Merge), forge.ErrMerged)

		prs := f.repo.PRs()
		f.equal([]any{len(prs), prs[0].State, len(prs[0].Comments), f.count(" 0")}, []any{1, "merged", 1, 3})
	})
}

func TestMergeObeysProtection(t *testing.T) {
	onBoth(t, func(f *fixture) {
		ctx := f.Context()
		f.repo.Protect("main", "ci")
		f.repo.AllowOnly("squash")
		pr := f.propose("a", "main", "a")
		_, err := f.tryGit("push", "origin", "a:main")
		if err == nil || !strings.Contains(err.Error(), "rotected branch") {
			f.Fatalf("push to a protected branch: %v", err)
		}
		f.await(pr.Number, clean)
		f.is(f.forge.Merge(ctx, pr.Number, pr.HeadSHA, ""), forge.ErrNotYet)

		f.repo.SetStatus(pr.HeadSHA, "ci", "success", "")
		sha := f.push("a", "a", "b")
		f.repo.SetStatus(sha, "ci", "success", "")
		moved := f.await(pr.Number, func(pr forge.PR) bool { return pr.HeadSHA == sha })
		f.is(f.merge(pr, ""), forge.ErrHeadMoved)

		f.ok(f.merge(moved, forge.Rebase))
		f.git("fetch", "--prune")
		f.equal(f.git("rev-list", "--count", "origin/main"), "2")
		f.equal(f.git("diff", "origin/main", "origin/a"), "")
	})
}

func TestMergeStyles(t *testing.T) {
	onBoth(t, func(f *fixture) {
		for _, c := range []struct {
			style           forge.Style
			commits, merges string
		}{{forge.Merge, "3", "1"}, {forge.Squash, "1", "0"}, {forge.Rebase, "2", "0"}} {
			branch := "by-" + string(c.style)
			before := f.git("rev-parse", "origin/main")
			f.commit(branch, "main", branch+"-first")
			f.push(branch, branch, branch+"-second")
			pr, err := f.forge.CreatePR(f.Context(), forge.NewPR{Head: branch, Base: "main", Title: branch})
			f.ok(err)
			f.ok(f.merge(pr, c.style))
			f.git("fetch")
			added := before + "..origin/main"
			f.equal(f.git("rev-list", "--count", added), c.commits)
			f.equal(f.git("rev-list", "--count", "--merges", added), c.merges)
		}
	})
}

func TestStackIsRetargeted(t *testing.T) {
	onBoth(t, func(f *fixture) {
		parent := f.propose("a", "main", "a")
		child := f.propose("b", "a", "b")
		f.equal(f.repo.Files(child.Number), []string{"b"})
		f.repo.Merge(parent.Number, "squash")
		f.ok(f.forge.EditPR(f.Context(), child.Number, forge.Edit{Base: "main"}))
		f.git("push", "origin", ":a")
		child = f.await(child.Number, clean)
		f.equal([]any{child.State, child.Base, child.Body}, []any{forge.StateOpen, "main", "Why"})
		f.equal(f.repo.Files(child.Number), []string{"a", "b"})

		found, err := f.open(f.repo.RemoteURL()).FindPR(f.Context(), "a")
		f.ok(err)
		f.equal([]any{found.Number, found.State}, []any{parent.Number, forge.StateMerged})
		f.equal([]string{found.Head, found.HeadSHA}, []string{"a", parent.HeadSHA})
	})
}

func TestConflict(t *testing.T) {
	onBoth(t, func(f *fixture) {
		pr := f.propose("a", "main", "same")
		f.await(pr.Number, clean)
		f.push("main", "main", "same")
		f.await(pr.Number, func(pr forge.PR) bool { return pr.Conflict == f.quirks.conflict })
		f.is(f.forge.Merge(f.Context(), pr.Number, pr.HeadSHA, ""), forge.ErrNotYet)
	})
}

func (f *fixture) expectCI(sha string, state forge.CIState, failed ...forge.Check) {
	f.Helper()
	ci, err := f.forge.CI(f.Context(), sha)
	f.ok(err)
	f.equal(ci, forge.CI{State: state, Failed: failed})
}

func failure(name, description string) forge.Check {
	return forge.Check{Name: name, Description: description, URL: forgetest.CheckURL(name), State: forge.CIFailed}
}

func TestCI(t *testing.T) {
	onBoth(t, func(f *fixture) {
		sha := f.git("rev-parse", "HEAD")
		f.expectCI(sha, forge.CINone)
		f.repo.SetStatus(sha, "lint", "success", "")
		f.repo.SetStatus(sha, "unit", "pending", "")
		f.expectCI(sha, forge.CIPending)
		f.repo.SetStatus(sha, "unit", "failure", "2 tests fail")
		f.expectCI(sha, forge.CIFailed, failure("unit", "2 tests fail"))
		f.repo.SetStatus(sha, "unit", "success", "")
		f.expectCI(sha, forge.CIPassed)

		// Whichever way the list is sorted, one of the failures is past its first page.
		f.repo.SetStatus(sha, "a", "failure", "first")
		for i := range f.quirks.pageSize {
			f.repo.SetStatus(sha, fmt.Sprint("shard", i), "pending", "")
		}
		f.repo.SetStatus(sha, "z", "failure", "last")
		f.expectCI(sha, forge.CIFailed, failure("a", "first"), failure("z", "last"))
	})
}

func TestFeedback(t *testing.T) {
	onBoth(t, func(f *fixture) {
		pr := f.propose("a", "main", "a")
		ids := map[string]string{}
		expect := func(want ...string) {
			f.Helper()
			all, err := f.forge.Feedback(f.Context(), pr.Number)
			f.ok(err)
			var got []string
			for i, item := range all {
				old, seen := ids[item.ID]
				reused := seen && old != item.Body
				outOfOrder := i > 0 && item.Time.Before(all[i-1].Time)
				if reused || outOfOrder || item.Time.IsZero() {
					f.Errorf("bad id or time in %+v", item)
				}
				ids[item.ID] = item.Body
				who := item.Author[strings.LastIndex(item.Author, "-")+1:]
				got = append(got, fmt.Sprintf("%s: %s by %s at %s:%d asks=%t writer=%t",
					item.Body, item.Kind, who, item.Path, item.Line, item.AsksChanges, item.Writer))
			}
			slices.Sort(got)
			f.equal(got, want)
		}
		expect()

		f.repo.Comment(forgetest.Writer, pr.Number, "1")
		f.repo.Review(forgetest.Stranger, pr.Number, forgetest.Review{Verdict: forgetest.RequestChanges, Body: "2"})
		f.ok(f.forge.Comment(f.Context(), pr.Number, "3"))
		before := []string{
			"1: comment by writer at :0 asks=false writer=true",
			"2: review by stranger at :0 asks=true writer=false",
			"3: comment by bot at :0 asks=false writer=true",
		}
		expect(before...)

		f.repo.Review(forgetest.Writer, pr.Number, forgetest.Review{
			Verdict: forgetest.RequestChanges,
			Body:    "4",
			Lines:   []forgetest.LineComment{{Path: "a", Line: 1, Body: "5"}},
		})
		f.repo.Review(forgetest.Writer, pr.Number, forgetest.Review{Verdict: forgetest.Remark, Body: "6"})
		expect(append(before,
			"4: review by writer at :0 asks=true writer=true",
			"5: line-comment by writer at a:1 asks=true writer=true",
			"6: review by writer at :0 asks=false writer=true")...)

		f.repo.Review(forgetest.Writer, pr.Number, forgetest.Review{Verdict: forgetest.Approve, Body: "7"})
		expect(append(before,
			"4: review by writer at :0 asks=false writer=true",
			"5: line-comment by writer at a:1 asks=false writer=true",
			"6: review by writer at :0 asks=false writer=true",
			"7: review by writer at :0 asks=false writer=true")...)

		many := f.quirks.pageSize
		for i := range many {
			remark := forgetest.Review{Verdict: forgetest.Remark, Body: fmt.Sprint("review ", i)}
			f.repo.Review(forgetest.Stranger, pr.Number, remark)
			f.repo.Comment(forgetest.Stranger, pr.Number, fmt.Sprint("comment ", i))
		}
		all, err := f.forge.Feedback(f.Context(), pr.Number)
		f.ok(err)
		f.equal(len(all), 7+2*many)
	})
}

func (f *fixture) expectDelay(err error, least time.Duration, since time.Time) {
	f.Helper()
	if temporary, ok := errors.AsType[*forge.TemporaryError](err); !ok || temporary.RetryAt.Before(since.Add(least)) {
		f.Fatalf("got %v, want to be told to wait %s", err, least)
	}
}

func TestTrouble(t *testing.T) {
	onBoth(t, func(f *fixture) {
		ctx := f.Context()
		start := time.Now()
		f.repo.Inject(forgetest.RateLimit(1))
		login, err := f.forge.Whoami(ctx)
		f.ok(err)
		f.equal([]any{login, time.Since(start) >= time.Second}, []any{f.repo.Login(forgetest.Bot), true})

		f.repo.Inject(forgetest.Down())
		_, err = f.forge.FindPR(ctx, "a")
		f.expectDelay(err, time.Second, start)
		f.equal(f.count(" 503"), 3)
		f.repo.Heal()

		_, err = f.open(f.repo.RemoteURL(), "GITEA_TOKEN=stale", "GH_ENTERPRISE_TOKEN=stale").Whoami(ctx)
		if _, ok := errors.AsType[*forge.LoginError](err); !ok || strings.Contains(err.Error(), "stale") {
			f.Fatalf("with a refused token: %v", err)
		}
		_, err = f.open(strings.Replace(f.repo.RemoteURL(), "/app", "/hidden", 1)).FindPR(ctx, "a")
		if err == nil || errors.Is(err, forge.ErrNotFound) {
			f.Fatalf("a missing repository passes for one without the pull request: %v", err)
		}

		f.repo.Inject(forgetest.RateLimit(3600))
		sent := f.count()
		for range 2 {
			_, err = f.forge.Whoami(ctx)
			f.expectDelay(err, time.Hour, start)
		}
		f.equal(f.count(), sent+1)
	})
}
