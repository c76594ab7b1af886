package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"autobuild/internal/testkit/forgetest"
	"autobuild/internal/testkit/githubtest"
	"autobuild/internal/testkit/tools"
)

func TestWatchWithAnEmptyListStartsNothing(t *testing.T) {
	w := newWatched(t)
	w.configure(nil, "allow: []")
	w.once()
	issue := w.forge.OpenIssue(user, "Greet", "$ write hello")
	w.forge.Label(user, issue, "autobuild")
	w.has(w.once(), "allow is empty", "ignoring the opening", "ignoring the label")

	// Allowing someone does not wake what they wrote before, and disallowing them drops what has been recorded.
	w.configure(nil)
	w.forge.Comment(user, issue, "Anyone?")
	w.once()
	w.forge.OpenIssue(user, "Again", "$ write hello")
	w.killed("event-recorded")
	w.configure(nil, "allow: someone-else")
	w.has(w.once(), "is no longer in allow")
	w.sessions(0, 0)
}

func TestWatchReadsOnlyAllowedPeople(t *testing.T) {
	w := newWatched(t)
	f := w.forge
	w.configure(nil, "new_issues: false", "label: Go")
	w.once()
	unlabelled := f.OpenIssue(user, "Wait", "$ write wait")
	theirs := f.OpenIssue(stranger, "UNINVITED", "UNINVITED")
	edited := f.OpenIssue(user, "Mine", "Mine")
	f.Label(stranger, unlabelled, "go")
	f.Label(user, unlabelled, "other")
	f.Label(user, theirs, "go")
	f.EditBody(stranger, edited, "UNINVITED edit")
	f.Label(user, edited, "go")
	w.Write("UNINVITED", "")
	w.push("topic")
	f.OpenPR(stranger, "topic", "UNINVITED fork", true)
	w.once()
	w.said(unlabelled)
	w.said(theirs, "I have not read this issue")
	w.said(edited, "I have not read this issue")

	f.Comment(user, theirs, "Harmless")
	f.EditComment(stranger, theirs, "UNINVITED edit")
	w.has(w.once(), "may have edited it")
	w.sessions(0, 0)
	f.Comment(user, theirs, "In my words:\n$ write hello")
	w.once()
	w.sessions(1, 1)
	w.lacks(w.heard()+f.PRs()[1].Title+f.PRs()[1].Body, "UNINVITED")
}

func TestWatchNeverAnswersAPersonality(t *testing.T) {
	w := newWatched(t)
	f := w.forge
	w.configure(nil, fmt.Sprintf("allow: [%s, %s, %s]", f.Login(user), f.Login(builder), f.Login(critic)))
	w.has(w.once(), "is builder's account, so it starts nothing")
	issue := f.OpenIssue(user, "Greet", "$ write hello")
	w.once()
	pr := w.proposed("hello")
	w.Write("topic", "")
	w.push("topic")
	f.OpenPR(builder, "topic", "Unasked", false)
	f.Label(builder, f.OpenIssue(critic, "More", "$ write more"), "autobuild")
	f.Comment(critic, pr.Number, "Change it.")
	f.Comment(builder, issue, "Change it.")
	f.Comment(user, issue, "As another watcher would, under this account.\n\n<!-- autobuild watch x done -->")
	w.once()
	w.sessions(1, 1)
	w.has(w.Read(w.stateFile()), `"jobs":2`)
}

func TestWatchRunsNothingWithoutItsSandbox(t *testing.T) {
	tools.Path(t, "bwrap")
	w := newWatched(t)
	settings := w.Read(watchConfig)
	w.Config("sandbox: none")
	w.push("main")
	w.Script("bwrap", "#!/bin/sh\necho 'bwrap: no namespaces here' >&2; exit 1\n")
	w.Write(watchConfig, strings.Replace(settings, "sandbox: none\n", "", 1))
	w.has(w.Run(2, "watch", "--once"), "no sandbox works") // although the machine is disposable
	w.Write(watchConfig, strings.Replace(settings, "sandbox: none\n", "sandbox: bubblewrap\n", 1))
	w.once()
	issue := w.forge.OpenIssue(user, "Greet", "$ write hello")
	for range 4 {
		w.has(w.Run(1, "watch", "--once"), "no namespaces here")
	}
	w.said(issue)
	w.once()
	w.said(issue, "no namespaces here")
	w.sessions(0, 0)
}

// meddlingGitConfig is the format of a user's git settings that would sign, hook and divert a push.
const meddlingGitConfig = `[commit]
gpgSign = true
[gpg]
program = false
[core]
hooksPath = %s/bin
[url "%[1]s/nowhere/"]
insteadOf = http://
pushInsteadOf = http://
`

func TestWatchKeepsTokensFromSessions(t *testing.T) {
	w := newWatched(t)
	tools.Path(t, "bwrap")
	w.once()
	w.sandbox = "bubblewrap"
	w.configure([]string{
		"settings:",
		"  sandbox_mount_roots: [~/.config]",
		"  sandbox_mounts: ['~/.config:/settings']",
	})
	w.forge.OpenIssue(user, "Greet", "$ write hello")
	w.has(w.Run(1, "watch", "--once"), "the sandbox would show", "critic.token")
	w.Write("../home/.config/autobuild/watch.env", "")
	w.has(w.Run(1, "watch", "--once"), "the sandbox would show", "watch.env")
	w.sessions(0, 0)

	// Nor can a repository's own files reach for the host.
	w.Config(
		"notify_command: touch "+w.Root+"/notified",
		"sandbox_env: [FROM_REPOSITORY=1]",
		"claude_cmd: /bin/false",
		"checks: [test -e hello]",
	)
	w.Must(os.Mkdir(w.Repo+"/.autobuild/prompts", 0o777))
	w.Write("../private", "PRIVATE words")
	w.Must(os.Symlink(w.Root+"/private", w.Repo+"/.autobuild/prompts/review.md"))
	w.push("main")
	// Nor do the user's own git settings sign, hook or divert a personality's push.
	w.Script("pre-push", "#!/bin/sh\nexit 1\n")
	w.Write("../home/.gitconfig", fmt.Sprintf(meddlingGitConfig, w.Root))
	w.sandbox = "none"
	w.configure([]string{"settings:", "  sandbox_env: [BUILDER_LOGIN, GIT_CONFIG_VALUE_0]"})
	w.has(w.once(), "sandbox is none")
	w.has(w.proposed("hello").Body, "test -e hello")
	w.sessions(1, 1)
	w.lacks(w.heard(), "PRIVATE", "FROM_REPOSITORY", "Authorization", w.forge.Token(builder))
	if w.Marked("notified") {
		t.Error("the repository's notify_command ran")
	}
	w.lacksTokens(w.stored())
}

func TestWatchCapsSessionsAndTheDaysSpend(t *testing.T) {
	w := newWatched(t)
	limits := func(lines ...string) {
		w.configure(append(lines, "max_sessions: 1", "job_budget_usd: 4"))
		w.Write(watchConfig, strings.Replace(w.Read(watchConfig), "[builder, critic]", "builder", 1))
	}
	limits("daily_budget_usd: 9")
	w.once()
	for range 3 {
		w.forge.OpenIssue(user, "Greet", `$ cost=3; write hello`)
	}
	out := w.once()
	w.has(out, "does not fit in what is left today")
	w.has(w.heard(), "--max-budget-usd 4")
	order := regexp.MustCompile(`is working on|opened pull`).FindAllString(out, -1)
	if !slices.Equal(order, slices.Repeat([]string{"is working on", "opened pull"}, 2)) {
		t.Errorf("the jobs overlapped:\n%s", out)
	}
	limits("daily_jobs: 2")
	w.has(w.once(), "daily_jobs of 2 are used up")
	w.sessions(2, 0)

	limits("daily_budget_usd: 9", "daily_jobs: 2")
	day := regexp.MustCompile(`"day":"[^"]*"`)
	w.Write(w.stateFile(), day.ReplaceAllString(w.Read(w.stateFile()), `"day":"2001-01-01"`))
	w.once()
	w.sessions(3, 0)
	w.has(w.Read(w.stateFile()), `"cost_usd":3.25,"jobs":1}`)
}

func TestWatchCarriesOnPastAFailingRepository(t *testing.T) {
	w := newWatched(t)
	down := githubtest.New(t)
	down.Inject(forgetest.Fault{Status: http.StatusUnauthorized})
	w.Write("../home/.config/autobuild/other.token", down.Token(builder))
	const personality = "  other:\n    token_file: other.token\n"
	repository := "  down:\n    url: " + down.RemoteURL() + "\n    forge: github\n    personalities: other\n"
	withBoth := personality + "repositories:\n" + repository
	w.Write(watchConfig, strings.Replace(w.Read(watchConfig), "repositories:\n", withBoth, 1))
	w.has(w.Run(1, "watch", "--once"),
		"down: not logged in", "other.token", "watching "+strings.TrimSuffix(w.forge.RemoteURL(), ".git"))
	w.forge.OpenIssue(user, "Greet", "$ write hello")
	w.Run(1, "watch", "--once")
	w.proposed("hello")

	// State that cannot be read is never taken for a first poll.
	w.configure(nil)
	for content, want := range map[string]string{
		`{"version":2,"jobs":1}`: "version 2 is newer",
		`{"version":1,"sta`:      "is damaged",
	} {
		w.Write(w.stateFile(), content)
		w.has(w.Run(1, "watch", "--once"), want)
		w.has(w.Read(w.stateFile()), content)
	}
}

func TestWatchIdlesOnOneRequest(t *testing.T) {
	w := newWatched(t)
	w.once()
	w.forge.OpenIssue(stranger, "Noise", "Noise")
	w.Start("watch")
	w.Await("three polls in a row that only ask whether anything has changed", func() bool {
		requests := w.forge.Requests()
		lastThree := requests[max(0, len(requests)-3):]
		return !slices.ContainsFunc(lastThree, func(r string) bool { return !strings.HasSuffix(r, "/issues 304") })
	})
	if clones, _ := filepath.Glob(filepath.Join(w.Repo, filepath.Dir(w.stateFile()), "clone")); clones != nil {
		t.Errorf("it made %v for nothing", clones)
	}
}
