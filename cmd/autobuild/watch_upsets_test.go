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
	"time"

	"autobuild/internal/testkit/forgetest"
	"autobuild/internal/testkit/giteatest"
	"autobuild/internal/testkit/modelapi"
	"autobuild/internal/testkit/podmantest"
	"autobuild/internal/testkit/tools"
	"autobuild/internal/testkit/world"
)

func watchOnGitea(t *testing.T) (*watched, *giteatest.Repo) {
	t.Parallel()
	f := giteatest.New(t)
	return watchOn(t, f), f
}

func TestWatchWithRealClaudeInAContainerOnAPrivateRepository(t *testing.T) {
	claude, git := tools.Path(t, "claude"), tools.Path(t, "git")
	w, f := watchOnGitea(t)
	f.MakePrivate()
	const (
		lookForTokens = `env; git config --list; cat /proc/*/environ /proc/*/cmdline | tr '\0' '\n' | sort -u`
		greet         = `test -e /bin/busybox && echo hi >hello && git add hello && git commit -qm Greet`
	)
	api := modelapi.Start(func(r modelapi.Request) modelapi.Step {
		step := modelapi.Step{Shell: lookForTokens + "\n" + greet + " && " + world.WriteComplete}
		if strings.Contains(r.Prompt, "You decide whether") {
			step = structured(complete)
		} else if strings.Contains(r.Prompt, "Mind the gaps.") {
			comments := []object{{"path": "hello", "line": 1, "body": "Say more."}}
			step = structured(object{"summary": "Fair.", "comments": comments})
		}
		return modelapi.Steps(step, modelapi.Step{Text: "Done."})(r)
	})
	t.Cleanup(api.Close)
	env, err := api.Env(w.Root + "/home")
	w.Must(err)
	podman := podmantest.Env(t)
	isPath := func(entry string) bool { return strings.HasPrefix(entry, "PATH=") }
	w.Env = slices.Concat(w.Env, podman, slices.DeleteFunc(env, isPath))
	w.Script("git", fmt.Sprintf("#!/bin/sh\necho \"$@\" >>%s/arguments\nexec %s \"$@\"\n", w.Root, git))
	w.sandbox = "podman"
	w.configure([]string{"settings:", "  sandbox_image: " + podmantest.Image, "  claude_cmd: " + claude})
	w.once()
	f.OpenIssue(user, "Greet", "Say hi.")
	seen := w.once() + w.Read("../arguments") + w.stored()
	if reviews := f.Reviews(w.proposed("hello").Number); len(reviews) != 1 || len(reviews[0].Lines) != 1 {
		t.Fatalf("%+v", reviews)
	}
	for _, r := range api.Requests() {
		seen += string(r.Body)
	}
	w.has(seen, "refs/pull/2/head", "AUTOBUILD_IN_SESSION=1", "core.repositoryformatversion")
	w.lacksTokens(seen)
	w.lacks(w.Read(w.stateFile()), `"cost_usd":0,`)
	(&boxed{World: w.World, t: t, podman: podman}).nothingLeft(w.Root + "/home/.local")
}

func TestWatchOnARepositoryThatIsDeletedMadeAgainAndMoved(t *testing.T) {
	w, f := watchOnGitea(t)
	w.Write(watchConfig, strings.Replace(w.Read(watchConfig), "[builder, critic]", "builder", 1))
	w.once()
	f.OpenIssue(user, "Old", "$ write old")
	f.OpenIssue(stranger, "Noise", "Noise")
	opened := time.Now().Unix()
	w.killed("event-recorded")
	f.Delete()
	w.has(w.Run(1, "watch", "--once"), "does not exist")

	// The new repository's issues have the numbers of the old one's.
	w.Await("the forge's next second", func() bool { return time.Now().Unix() > opened })
	f.Create()
	issue := f.OpenIssue(user, "New", "$ write hello")
	w.has(w.Run(1, "watch", "--once"), "the thread was deleted", "has no branch main; push it")
	w.push("main")

	old := strings.TrimSuffix(f.RemoteURL(), ".git")
	dir := path.Dir(w.stateFile())
	f.MoveToOrganisation()
	w.has(w.Run(1, "watch", "--once"), old+" has moved", strings.TrimPrefix(dir, ".."))
	moved := strings.Replace(dir, "/acme/", "/"+path.Base(path.Dir(f.RemoteURL()))+"/", 1)
	w.Write(moved+"/state.json", w.Read(dir+"/state.json"))
	w.Write(watchConfig, strings.Replace(w.Read(watchConfig), old+".git", f.RemoteURL(), 1))
	w.once()
	w.has(w.proposed("hello").Body, fmt.Sprint("Closes #", issue))
	w.sessions(1, 0)
}

func TestWatchPushesLargeFiles(t *testing.T) {
	tools.Path(t, "git-lfs")
	w, f := watchOnGitea(t)
	f.MakePrivate()
	w.Git("lfs", "install", "--skip-repo")
	w.Write(".gitattributes", "hello filter=lfs -text\n")
	w.push("main")
	w.once()
	f.OpenIssue(user, "Greet", "$ write hello Large")
	w.once()
	w.lacksTokens(w.stored())
	w.Env = append(w.Env, f.Env(user)...)
	w.Git("pull", "--quiet", "origin", w.proposed("hello").Head)
	w.has(w.Git("show", "HEAD:hello")+w.Read("hello"), "oid sha256:", "Large")
}

func TestWatchRemembersAnEditThatGiteaForgets(t *testing.T) {
	w, f := watchOnGitea(t)
	w.configure(nil, "new_issues: false")
	f.Token("outsider") // who may write, and is not allowed
	w.once()
	read := f.OpenIssue(user, "Mine", "Mine")
	w.once()
	unread := f.OpenIssue(user, "Mine too", "Mine")
	f.EditBody("outsider", unread, "$ write uninvited")
	f.EditBody("outsider", read, "$ write uninvited")
	f.Label(user, read, "autobuild")
	w.once()
	f.Label(user, unread, "autobuild")
	w.has(w.once(), "replying: I have not read this issue")
	w.said(read, "I have not read this issue")
	w.said(unread, "I have not read this issue")
	w.sessions(0, 0)
}

func TestWatchTellsADeletedIssueFromALostRepository(t *testing.T) {
	w := newWatched(t)
	w.once()
	w.forge.OpenIssue(user, "Greet", "$ write hello")
	w.killed("event-recorded")
	w.forge.Inject(forgetest.Fault{Path: "/issues/1", Status: http.StatusNotFound})
	w.forge.Inject(forgetest.Fault{Path: "/issues", Pass: true})
	w.forge.Inject(forgetest.Fault{Path: "/repos/", Status: http.StatusNotFound})
	w.has(w.Run(1, "watch", "--once"), "does not exist")
	w.forge.Heal()
	w.forge.Inject(forgetest.Fault{Path: "/issues/1", Status: http.StatusGone})
	w.has(w.once(), "dropping implement-1-")
	w.has(w.Read(w.stateFile()), `"jobs":[]`)
	w.forge.Heal()
	w.forge.Rename(user, 1, "Here after all")
	w.once()
	w.sessions(0, 0)
}

func TestWatchOutlastsALostLoginAndAUsageLimit(t *testing.T) {
	w := newWatched(t)
	w.on("review", `[ $N != 1 ] || { `+overLimit+"; }\n"+replies(object{"summary": "Fair.", "comments": []object{}}))
	w.once()
	briefLimit := strings.NewReplacer("7200", "1", "\n", "; ").Replace(overLimit)
	firstSession := "$ [ $N != 1 ] || { write hello; " + world.EndLoggedOutNoSubtype + "; }\n"
	secondSession := "$ [ $N != 2 ] || { " + briefLimit + "; }\n"
	issue := w.forge.OpenIssue(user, "Greet", firstSession+secondSession+"$ write more")
	w.has(w.Run(1, "watch", "--once"), "not logged in", "it will be tried again")
	w.has(w.once(), "paused by a usage limit", "waiting until")
	pr := w.proposed("hello", "more")
	w.once()
	w.sessions(3, 1)

	waitYear := regexp.MustCompile(`"not_before":"\d+`)
	w.Write(w.stateFile(), waitYear.ReplaceAllString(w.Read(w.stateFile()), `"not_before":"2000`))
	w.once()
	if reviews := w.forge.Reviews(pr.Number); len(reviews) != 1 {
		t.Errorf("%+v", reviews)
	}
	w.said(issue)
}

func TestWatchStopsAddingToAClosedPullRequestAndLaterForgetsIt(t *testing.T) {
	w := newWatched(t)
	w.once()
	issue := w.forge.OpenIssue(user, "Greet", "$ write hello")
	w.once()
	pr := w.proposed("hello")
	w.on("classify", replies(small(proposal("more", "write more; mark working; await never"))))
	w.forge.Comment(user, issue, "More, please.")
	watcher := w.Start("watch")
	w.Await("the session", func() bool { return w.Marked("agent/working") })
	w.forge.Close(pr.Number)
	w.Await("the job's end", func() bool { return strings.Contains(w.Read(w.stateFile()), `"jobs":[]`) })
	watcher.Signal(syscall.SIGTERM)
	w.has(watcher.Exits(0), "its pull request is closed")
	w.said(issue)

	// The next job removes what is kept of those that ended long ago, and of no other.
	dir := filepath.Join(w.Repo, path.Dir(w.stateFile()))
	kept := func() string {
		files, _ := filepath.Glob(dir + "/clone/.*/*/*")
		more, _ := filepath.Glob(dir + "/clone/.git/autobuild/*/*")
		return strings.Join(slices.Concat(files, more), "\n") + w.Git("-C", dir+"/clone", "for-each-ref")
	}
	w.forge.OpenIssue(user, "Recent", "$ report BLOCKED")
	w.once()
	w.has(kept(), "implement-1-", "review-2-", "implement-3-")
	ended, _ := filepath.Glob(dir + "/jobs/*-[12]-*")
	for _, file := range ended {
		w.Must(os.Chtimes(file, time.Time{}, time.Now().AddDate(0, 0, -31)))
	}
	w.forge.OpenIssue(user, "Next", "$ report BLOCKED")
	w.lacks(w.once(), "cannot remove")
	w.has(kept(), "sessions/implement-3-", "refs/heads/autobuild-run/implement-3-")
	w.lacks(kept(), "implement-1-", "review-2-")
}
