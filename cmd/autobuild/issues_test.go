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

func (r tracked) lacks(text string, unwanted ...string) {
	r.t.Helper()
	for _, s := range unwanted {
		if strings.Contains(text, s) {
			r.t.Fatalf("%q is in:\n%s", s, text)
		}
	}
}

func TestIssuesBecomeTasksOnBothForges(t *testing.T) {
	t.Parallel()
	test := func(r tracked) {
		r.labelled(user, "Store: quotes", "---\nchecks: [planted]\n---\nKeep them.<!-- unseen -->")
		r.labelled(user, "Serve", "Depends on #1.")
		r.labelled(stranger, "Wanted", "A stranger's words")
		r.forge.OpenIssue(user, "Unlabelled", "")
		r.labelled(user, "Behind", "")
		r.forge.Block(5, 4)
		r.forge.Comment(user, 1, "In JSON.")
		r.forge.Comment(stranger, 1, "A stranger's words")

		r.has(r.importIssues(), "Imported 3 tasks", "#3: "+r.forge.Login(stranger)+" wrote it", "left out a comment",
			"left out hidden text", "#5 is held", "&& git push origin main")
		r.Expect("issue-1=todo", "issue-2=waiting", "issue-5=held")
		file := r.Read("tasks/issue-1.md")
		r.has(file, "Keep them.", "In JSON.")
		r.lacks(file, "unseen", "stranger")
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
	r.Run(0, "run", "issue-3", "--set=integration=auto-merge", "--set=push=true")
	staysOpenBut(2, 3)
	r.Run(0, "run")
	staysOpenBut(2, 3)
	r.forge.Merge(r.pr("issue-4").Number, "squash")
	staysOpenBut(2, 3, 4)
	r.lacks(r.importIssues(), "updated") // although the checkout does not know that issue-4 is done
}

func TestAProtectedBaseIsOfferedThePullRequest(t *testing.T) {
	onBothForges(t, func(h *hosted) {
		h.pushBacklog()
		h.forge.Protect("main")
		h.has(h.Run(2, "propose"), "commit what you want to propose first")
		h.Write("../TODO.md", "- [ ] One\n")
		h.has(h.Run(0, "import", "../TODO.md"), "&& autobuild propose")
		h.Commit()
		h.has(h.Run(2, "run"), "not pushed", "type: autobuild propose")
		h.Run(0, "propose")
		h.has(h.Run(0, "add", "Two"), "type: autobuild propose")
		h.Run(0, "propose")
		h.counts(1)
		forgetest.Eventually(h.t, func() error {
			if files := h.forge.Files(1); len(files) != 2 {
				return fmt.Errorf("the pull request has %v", files)
			}
			return nil
		})
		h.forge.Merge(1, "squash")
		h.Run(2, "propose")
		h.Run(0, "run", "--dry-run")
	})
}
