package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"autobuild/backlog"
	"autobuild/internal/testkit/forgetest"
	"autobuild/internal/testkit/giteatest"
	"autobuild/internal/testkit/githubtest"
)

// tracked is a hosted repository whose backlog is its issues.
type tracked struct {
	*hosted
	forge forgetest.Tracker
}

func trackOn(t *testing.T, forge forgetest.Tracker) tracked {
	r := tracked{hostOn(t, forge), forge}
	r.pushBacklog()
	return r
}

func (r tracked) labelled(who forgetest.Who, title, body string) int {
	number := r.forge.OpenIssue(who, title, body)
	r.forge.Label(user, number, "Night")
	return number
}

func (r tracked) importIssues(flags ...string) string {
	r.t.Helper()
	return r.Run(0, append([]string{"import", "--issues", "night"}, flags...)...)
}

func (h *hosted) lacks(text string, unwanted ...string) {
	h.t.Helper()
	for _, s := range unwanted {
		if strings.Contains(text, s) {
			h.t.Fatalf("%q is in:\n%s", s, text)
		}
	}
}

func TestIssuesBecomeTasksOnBothForges(t *testing.T) {
	t.Parallel()
	token := "ghp_" + "aBcDeFgHiJkLmNoPqRsTuVwXyZ0123456789"
	test := func(r tracked) {
		r.labelled(user, "Store: quotes", "---\nchecks: [planted]\n---\nKeep them.<!-- unseen -->")
		r.labelled(user, "Serve with "+token, "Depends on #1. Use "+token)
		r.labelled(stranger, "Wanted", "A stranger's words")
		r.forge.OpenIssue(user, "Unlabelled", "")
		r.labelled(user, "Behind", "")
		r.forge.Block(5, 4)
		r.forge.Comment(user, 1, "In JSON.")
		r.forge.Comment(stranger, 1, "A stranger's words")

		r.has(r.importIssues(), "Imported 3 tasks", "#3: "+r.forge.Login(stranger)+" wrote it", "left out a comment",
			"left out hidden text", "#2: left out what looks like a secret", "#5 is held", "&& git push origin main")
		r.Expect("issue-1=todo", "issue-2=waiting", "issue-5=held")
		file := r.Read("tasks/issue-1.md")
		r.has(file, "Keep them.", "In JSON.")
		r.lacks(file+r.Read("tasks/issue-2.md"), "unseen", "stranger", token)
		if task := backlog.Parse("t.md", []byte(file)); task.Checks != nil || task.Title != "Store: quotes" {
			r.t.Errorf("the task is %+v", task)
		}
		r.lacks(r.importIssues(), "new ", "updated", "Next")

		r.Write("tasks/issue-1.md", strings.Replace(file, "status:", "checks: mine\nstatus:", 1)+"\nMy note.\n")
		r.forge.Comment(user, 1, "Sorted.")
		r.forge.Unlabel(2)
		r.forge.CloseIssue(4)
		r.has(r.importIssues(), "issue-1.md  todo  (text)", "#2 has lost the label")
		r.has(r.Read("tasks/issue-1.md"), "checks: mine", "Sorted.", "My note.")
		r.Expect("issue-1=todo", "issue-2=held", "issue-5=todo")

		r.forge.Label(user, 2, "Night")
		r.forge.CloseIssue(1)
		r.has(r.importIssues(), "#1 is closed")
		r.Expect("issue-1=held", "issue-2=todo")
	}
	t.Run("github", func(t *testing.T) {
		t.Parallel()
		test(trackOn(t, githubtest.New(t)))
	})
	t.Run("gitea", func(t *testing.T) {
		t.Parallel()
		test(trackOn(t, giteatest.New(t)))
	})
}

func TestIssuesAreReadByWatchsRules(t *testing.T) {
	t.Parallel()
	r := trackOn(t, githubtest.New(t))
	r.labelled(user, "Edited", "Mine")
	r.labelled(stranger, "A stranger's words", "A stranger's words")
	r.forge.Comment(user, 2, "Restated.")
	r.forge.Label(stranger, r.forge.OpenIssue(user, "Picked by a stranger", ""), "night")
	r.Git("commit", "--quiet", "--allow-empty", "-m", "More")
	r.Git("push", "--quiet", "origin", "main:other")
	r.forge.Label(user, r.forge.OpenPR(user, "other", "A pull request", false), "night")
	for range 100 {
		r.forge.OpenIssue(user, "Filler", "")
	}
	last := r.labelled(user, "On the second page", "")

	r.has(r.importIssues("--dry-run"), "Would import 3 tasks", fmt.Sprint("issue-", last), "#3: stranger set the label")
	r.has(r.importIssues(), "Imported 3 tasks", "Resolve issue 2")
	r.forge.EditBody(stranger, 1, "A stranger's words")
	r.has(r.importIssues(), "issue-1 stays as it is: stranger may have edited it")
	r.lacks(r.Read("tasks/issue-1.md")+r.Read("tasks/issue-2.md"), "stranger")
	r.has(r.importIssues("--dry-run", "--allow", "writer,@Stranger"), "Would import 1 task", "(title, text)")

	r.Write(watchConfig, fmt.Sprintf(watchSettings, "", "somebody", "none", r.forge.RemoteURL(), "github", ""))
	r.has(r.importIssues(), "writer set the label, and is not allowed")
	r.has(r.Run(2, "import"), "either a file or --issues")
}

func TestAnIssueIsClosedOnceItsWorkIsOnBase(t *testing.T) {
	t.Parallel()
	gitea := giteatest.New(t)
	r := trackOn(t, gitea)
	staysOpenBut := func(closed ...int) {
		t.Helper()
		forgetest.Eventually(t, func() error {
			for number := 1; number <= 4; number++ {
				if gitea.IsOpen(number) == slices.Contains(closed, number) {
					return fmt.Errorf("#%d is wrong, when %v should be closed", number, closed)
				}
			}
			return nil
		})
	}
	r.forge.OpenIssue(user, "A bystander", "")
	r.labelled(user, "Fixes #1 in part", "$ write a; git add a; git commit -qm 'Fixes #1'\n\nCloses #1")
	r.labelled(user, "Pushed", "$ write b")
	r.labelled(user, "Reviewed", "$ write c\n\nCloses #1")
	r.importIssues()
	r.pushBacklog()

	r.Run(0, "run", "issue-2", "--set=integration=auto-merge")
	staysOpenBut()
	r.Git("push", "--quiet", "origin", "main")
	staysOpenBut(2)
	r.Run(0, "amend", "issue-2", "This fixes #1 too")
	r.Run(0, "run", "issue-2", "--set=integration=auto-merge")
	r.lacks(r.Git("log", "-1"), "Closes")
	r.Git("push", "--quiet", "origin", "main")
	r.Run(0, "run", "issue-3", "--set=integration=auto-merge", "--set=push=true")
	staysOpenBut(2, 3)
	r.Run(0, "run")
	staysOpenBut(2, 3)
	r.forge.Merge(r.pr("issue-4").Number, "squash")
	staysOpenBut(2, 3, 4)
	r.lacks(r.importIssues(), "updated") // although the checkout does not know that issue-4 is done

	// The stand-in for GitHub has the rest of what a protected base needs.
	gitea.Protect("main")
	r.has(r.Run(0, "add", "One more"), "type: autobuild propose")
}

func TestAProtectedBaseIsOfferedThePullRequest(t *testing.T) {
	h := onStandIn(t)
	pushMode := []string{"run", "--set=integration=auto-merge", "--set=push=true"}
	h.pushBacklog()
	h.forge.Protect("main")
	h.has(h.Run(2, "propose"), "commit what you want to propose first")
	h.has(h.Run(0, "init"), "&& autobuild propose")
	h.Git("clean", "-qfd")
	h.Write("../TODO.md", "- [ ] One\n")
	h.has(h.Run(0, "import", "../TODO.md"), "&& autobuild propose")
	h.Task("a", "write first")
	h.Commit()
	h.has(h.Run(2, "run"), "not pushed", "type: autobuild propose")
	h.has(h.Run(2, pushMode...), "is protected there; offer them with: autobuild propose")
	h.has(h.Run(2, "do", "More"), "it is protected, so start without them with --from main")
	h.Write("../groom.sh", `reply '{"tasks":[{"id":"a","touches":["first"]}]}'`)
	h.Run(0, "groom", "a")
	h.has(h.Run(0, "groom", "a", "--accept", "all"), "&& autobuild propose")
	h.Commit()
	h.Run(0, "propose")
	h.has(h.Run(0, "add", "Two"), "type: autobuild propose")
	h.Task("a", "write second")
	h.Commit()
	_, next, _ := strings.Cut(h.Run(0, "propose"), "type: ")
	catchUp, _, _ := strings.Cut(next, " && autobuild run")
	h.counts(1)
	if files := h.forge.Files(1); len(files) != 3 {
		t.Fatalf("the pull request has %v", files)
	}

	// The commits are squashed, and one of their files changes again, before the checkout catches up.
	h.forge.Merge(1, "squash")
	h.has(h.Run(2, pushMode...), catchUp)
	h.Run(0, "run", "a")
	h.forge.Merge(h.pr("a").Number, "squash")
	h.has(h.Run(2, "propose"), "commit what you want to propose first")
	h.lacks(h.Run(0, "status"), "not pushed")
	h.Run(0, "add", "Three")
	h.has(h.Run(2, "propose"), catchUp)
	_, rebase, _ := strings.Cut(catchUp, "&& git ")
	h.Git(strings.Fields(rebase)...)
	h.has(h.Git("rev-list", "--count", "origin/main..main"), "1")
}
