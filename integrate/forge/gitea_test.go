package forge_test

import (
	"fmt"
	"path"
	"strings"
	"testing"

	sdk "code.gitea.io/sdk/gitea"

	"autobuild/integrate/forge"
	"autobuild/internal/testkit/forgetest"
	"autobuild/internal/testkit/giteatest"
)

func TestGiteaTeamReaderIsNoWriter(t *testing.T) {
	t.Parallel()
	repo := giteatest.New(t)
	repo.MoveToOrganisation()
	f := newFixture(t, repo)
	pr := f.propose("a", "main", "a")
	for _, who := range []forgetest.Who{forgetest.Stranger, forgetest.Writer} {
		repo.Review(who, pr.Number, forgetest.Review{Verdict: forgetest.RequestChanges, Body: string(who)})
	}
	all, err := f.forge.Feedback(t.Context(), pr.Number)
	f.ok(err)
	writers := map[string]bool{}
	for _, item := range all {
		writers[item.Body] = item.Writer
	}
	f.equal(writers, map[string]bool{"stranger": false, "writer": true})
}

func TestGiteaDoesNotActOnDefusedText(t *testing.T) {
	t.Parallel()
	f := newFixture(t, giteatest.New(t))
	env := getenv(f.env...)
	web := strings.TrimSuffix(f.repo.RemoteURL(), ".git")
	owner, name := path.Base(path.Dir(web)), path.Base(web)
	client, err := sdk.NewClient(env("GITEA_SERVER_URL"), sdk.SetToken(env("GITEA_TOKEN")), sdk.SetGiteaVersion(""))
	f.ok(err)
	for range 4 {
		_, _, err := client.CreateIssue(owner, name, sdk.CreateIssueOption{Title: "Bug"})
		f.ok(err)
	}
	sha := f.push("a", "main", "a")
	pr, err := f.forge.CreatePR(t.Context(), forge.NewPR{
		Head: "a", Base: "main", Title: forge.DefuseLine("Fixes #1"),
		Body: forge.Defuse(fmt.Sprintf("Fixes #2\nCloses %s/%s#3\n```\n<!--", owner, name)) + "\n\nCloses #4",
	})
	f.ok(err)
	f.equal(pr.HeadSHA, sha)
	f.ok(f.merge(pr, forge.Squash))
	// The one reference outside the agent's text still works.
	states := map[int64]sdk.StateType{1: sdk.StateOpen, 2: sdk.StateOpen, 3: sdk.StateOpen, 4: sdk.StateClosed}
	for number, want := range states {
		issue, _, err := client.GetIssue(owner, name, number)
		f.ok(err)
		f.equal([]any{number, issue.State}, []any{number, want})
	}
}
