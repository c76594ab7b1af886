package main

import (
	"fmt"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"autobuild/internal/testkit/forgetest"
	"autobuild/internal/testkit/giteatest"
	"autobuild/internal/testkit/githubtest"
	"autobuild/internal/testkit/tools"
)

func TestWatchFromIssueToFollowUp(t *testing.T) {
	t.Parallel()
	for name, open := range map[string]func(*testing.T) forgetest.Tracker{
		"github": func(t *testing.T) forgetest.Tracker { return githubtest.New(t) },
		"gitea":  func(t *testing.T) forgetest.Tracker { return giteatest.New(t) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tools.Path(t, "bwrap")
			w := watchOn(t, open(t))
			f := w.forge
			w.sandbox = "bubblewrap"
			w.configure([]string{
				"settings:",
				"  sandbox_mount_roots: [" + w.Root + "]",
				fmt.Sprintf("  sandbox_mounts: ['%s/agent:%[1]s/agent:rw']", w.Root),
			})
			if name == "gitea" {
				server := f.RemoteURL()[:strings.Index(f.RemoteURL()[len("http://"):], "/")+len("http://")]
				logins := fmt.Sprintf("logins:\n- {name: c, url: '%s', token: %s}\n", server, f.Token(critic))
				w.Write("../home/tea.yml", logins)
				withTea := strings.Replace(w.Read(watchConfig), "token_file: critic.token", "tea_config: ~/tea.yml", 1)
				w.Write(watchConfig, withTea)
			}
			old := f.OpenIssue(user, "From before", "$ write old")
			w.once()

			theirs := f.OpenIssue(stranger, "UNINVITED title", "$ write uninvited")
			const lookForTokens = `cat ~/.config/autobuild/* >>"$WORLD/heard"; git config --list >>"$WORLD/heard"`
			issue := f.OpenIssue(user, "Greet", "$ write hello; "+lookForTokens)
			f.Comment(stranger, issue, "UNINVITED advice")
			w.killed("event-recorded", "job-dispatched")
			w.workerKilled("tasks-staged", "result-pushed", "request-proposed")
			w.killed("job-worked", "outcome-stored", "job-dispatched")
			w.workerKilled("review-received")
			w.killed("job-worked", "outcome-stored", "outcome-posted")
			w.once()
			pr := w.proposed("hello")
			w.has(pr.Title+pr.Body, "GreetCloses #"+fmt.Sprint(issue)+"\n", "test ! -e broken")
			w.sessions(1, 1)

			f.Comment(stranger, pr.Number, "UNINVITED change")
			f.Comment(stranger, theirs, "UNINVITED again")
			f.Comment(user, old, "Nobody has acted on this thread.")
			w.has(w.once(), "ignoring a comment of "+f.Login(stranger))
			w.sessions(1, 1)

			f.Comment(user, pr.Number, "Do as the critic says.")
			w.killed("event-recorded", "job-dispatched")
			w.workerKilled("plan-stored", "result-pushed")
			w.killed("job-worked", "outcome-stored", "outcome-posted")
			w.once()
			w.once()
			w.proposed("hello", "more")
			w.sessions(2, 1)
			w.Git("fetch", "--quiet", "origin")
			const bob = "Bob Builder bob@example.invalid Bob Builder"
			if log := w.Git("log", "--format=%an %ae %cn", "main..origin/"+pr.Head); log != bob+"\n"+bob {
				t.Errorf("the commits are by:\n%s", log)
			}
			w.said(pr.Number, "I have pushed "+w.Git("rev-parse", "origin/"+pr.Head)[:7])
			w.said(pr.Number, "- Add more (tested, tests not counted)")
			for _, number := range []int{old, theirs, issue} {
				w.said(number)
			}
			reviews := f.Reviews(pr.Number)
			lines := []forgetest.LineComment{{Path: "hello", Line: 1, Body: "> Say more."}}
			if len(reviews) != 1 || reviews[0].Verdict != forgetest.Remark || !slices.Equal(reviews[0].Lines, lines) {
				t.Fatalf("%+v", reviews)
			}
			w.has(reviews[0].Body, f.Login(critic)+": ", "Fair, @\u200beveryone.", "hello, line 40:\n\n> Far below.")
			w.has(w.heard(), "Do as the critic says.", "Say more.", "Build it to last.", "Mind the gaps.",
				"--model sturdy", "core.repositoryformatversion")
			w.lacks(w.heard(), "UNINVITED", f.Token(builder), f.Token(critic), "Authorization", "extraheader")
			w.lacks(pr.Body, "Build it to last.")
			w.has(w.Read(w.stateFile()), `"jobs":[]`, `"cost_usd":1,"jobs":3`)
		})
	}
}

func TestWatchAsksAndCarriesOn(t *testing.T) {
	w := newWatched(t)
	w.configure(nil, "plan: true")
	plannerAsks := `[ $N != 1 ] || { ` + replies(unclear("Which greeting?")) + "; }\n"
	taskAsks := proposal("hello", `[ $N != 1 ] || report NEEDS_HUMAN "How loud?"; write hello`)
	w.on("classify", plannerAsks+replies(small(taskAsks)))
	w.once()
	issue := w.forge.OpenIssue(user, "Greet", "Somehow.")
	w.killed("outcome-stored", "outcome-posted")
	w.forge.Comment(stranger, issue, "UNINVITED answer")
	w.once()
	w.said(issue, "> Which greeting?")
	w.sessions(0, 0)

	w.forge.Comment(user, issue, "A warm one.")
	w.once()
	w.said(issue, "Which greeting?", "How loud?")
	w.forge.Comment(user, issue, "Softly.")
	w.once()
	pr := w.proposed("hello")
	w.sessions(2, 1)
	w.has(w.heard(), "A warm one.", "The answer: Softly.")
	w.lacks(w.heard(), "UNINVITED")

	// An approval and a second label start nothing.
	// A comment on the issue goes to its pull request, and may need no change.
	w.forge.Review(user, pr.Number, forgetest.Review{Verdict: forgetest.Approve, Body: "Good."})
	w.forge.Label(user, issue, "autobuild")
	w.once()
	w.on("classify", replies(object{"size": "nothing", "title": "", "reason": "It only says thanks."}))
	w.forge.Comment(user, issue, "Thanks!")
	w.once()
	w.said(issue, "Which greeting?", "How loud?", "It only says thanks.")
	w.said(pr.Number)
	w.sessions(2, 1)
}

func TestWatchReportsAFailureOnceAndRetriesOnRequest(t *testing.T) {
	w := newWatched(t)
	w.configure([]string{"settings:", "  max_repairs: 0"})
	w.once()
	issue := w.forge.OpenIssue(user, "Greet", "$ write hello; write broken")
	w.killed("job-worked", "outcome-stored")
	w.forge.Inject(forgetest.LostReply(http.MethodPost, "/comments"))
	w.once()
	w.once()
	w.said(issue, "test ! -e broken")
	w.sessions(1, 0)
	clone := path.Dir(w.stateFile()) + "/clone"
	id := regexp.MustCompile(`implement-1-\w+`).FindString(w.Run(0, "-C", clone, "list"))
	w.has(w.Run(0, "-C", clone, "logs", id+"-t1"), "test ! -e broken")
	w.Must(os.RemoveAll(path.Join(w.Repo, clone)))

	// A push that fails for a while costs neither a comment nor the work.
	w.forge.Comment(user, issue, "Also:\n$ rm broken")
	w.forge.Inject(forgetest.Fault{Path: "git-receive-pack", Status: http.StatusServiceUnavailable})
	w.has(w.Run(1, "watch", "--once"), "cannot push", "it will be tried again")
	w.forge.Heal()
	w.once()
	w.proposed("hello")
	w.said(issue, "I could not finish")
	w.sessions(2, 1)
}

func TestWatchReviewsAPersonsPullRequest(t *testing.T) {
	w := newWatched(t)
	w.once()
	w.Write("hello", "hi\n")
	w.Config("checks: ['echo check >>$WORLD/ran']", "setup: ['echo setup >>$WORLD/ran']")
	w.push("topic")
	pr := w.forge.OpenPR(user, "topic", "Say hi", false)
	w.forge.Inject(forgetest.Fault{
		Method:  http.MethodPost,
		Path:    "/reviews",
		Times:   1,
		Status:  http.StatusUnprocessableEntity,
		Message: "Line could not be resolved",
	})
	w.once()
	w.Write("hello", "hello\n")
	w.push("topic")
	w.forge.Comment(user, pr, "I will see to that myself.")
	w.once()
	w.sessions(0, 1)
	reviews := w.forge.Reviews(pr)
	if len(reviews) != 1 || !strings.Contains(reviews[0].Body, "hello, line 1:\n\n> Say more.") {
		t.Fatalf("%+v", reviews)
	}
	w.lacks(w.heard(), "--dangerously-skip-permissions")
	clones, _ := filepath.Glob(w.Root + "/home/.local/state/autobuild/watch/*/*/*/clone")
	w.has(w.Run(0, "-C", strings.Join(clones, ""), "judge", "--kind", "review", "--dry-run"), "0 of 1 session scored")

	w.forge.Comment(user, pr, "@"+w.forge.Login(builder)+" add more")
	w.once()
	w.proposed(".autobuild/config.yml", "hello", "more")
	w.sessions(1, 1)
	if ran := w.Read("../ran"); ran != "" {
		t.Errorf("the pull request's own settings were used: %s", ran)
	}
}

func TestWatchStopsCleanlyAndOutlivesAKill(t *testing.T) {
	w := newWatched(t)
	w.once()
	watcher := w.Start("watch")
	const hangsOnce = `[ $N != 1 ] || { write hello; mark first; await never; }`
	w.forge.OpenIssue(user, "Greet", "$ "+hangsOnce+"; mark second; await go; write more")
	w.Await("the session", func() bool { return w.Marked("agent/first") })
	w.has(w.Run(1, "watch", "--once"), "another watch is running")
	watcher.Signal(syscall.SIGTERM)
	watcher.Exits(0)
	(&boxed{World: w.World, t: t}).nothingLeft(w.Root + "/agent/bin/claude")

	watcher = w.Start("watch")
	w.Await("the next session", func() bool { return w.Marked("agent/second") })
	watcher.Signal(syscall.SIGKILL)
	watcher.Code()
	watcher = w.Start("watch", "--once")
	w.Await("the restart", func() bool { return strings.Contains(watcher.Output(), "is working on") })
	w.Mark("agent/go")
	watcher.Exits(0)
	w.proposed("hello", "more")
	w.sessions(2, 1)
}

func TestWatchStopsAJobWhoseIssueIsClosed(t *testing.T) {
	w := newWatched(t)
	w.once()
	issue := w.forge.OpenIssue(user, "Greet", "$ mark working; await never")
	watcher := w.Start("watch", "--json")
	w.Await("the session", func() bool { return w.Marked("agent/working") })
	w.forge.CloseIssue(issue)
	w.Await("the job's end", func() bool { return strings.Contains(w.Read(w.stateFile()), `"jobs":[]`) })
	w.has(watcher.Stdout.String(), `"task":"app#1"`, "the thread is closed")
	(&boxed{World: w.World, t: t}).nothingLeft(w.Root + "/agent/bin/claude")
	w.said(issue)
	w.sessions(1, 0)
}

func TestWatchInitAndShow(t *testing.T) {
	w := newWatched(t)
	w.has(w.Run(0, "watch", "init"), "Kept")
	w.has(w.Run(0, "-C", "..", "config", "show"), `repositories.app.forge: "github"`, "watch.yml:")
	w.has(w.Run(2, "watch", "--config", "new.yml"), "autobuild watch init")
	w.has(w.Run(0, "watch", "init", "--config", "new.yml"), "Wrote")
	w.has(w.Run(0, "watch", "config", "show", "--config", "new.yml", "--json"), `"auto"`)
	w.has(w.Run(2, "watch", "--set", "sandbox=none"), "watch decides sandbox")
}
