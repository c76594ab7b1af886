package main

import (
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"autobuild/examples"
	"autobuild/internal/proc"
	"autobuild/internal/testkit/forgetest"
	"autobuild/internal/testkit/world"
)

var askForChanges = forgetest.Review{Verdict: forgetest.RequestChanges, Body: "Please name it better."}

func (h *hosted) quotesAPI(settings ...string) {
	h.Must(os.RemoveAll(h.Repo + "/.autobuild"))
	h.Must(os.CopyFS(h.Repo, examples.QuotesAPI()))
	h.Config(append(settings, "integration: pr", "agent: replay")...)
	h.Env = append(h.Env, world.GoEnv()...)
	h.pushBacklog()
}

func TestPullsQuotesAPIEndsInSixStackedPullRequests(t *testing.T) {
	h := onStandIn(t)
	h.quotesAPI("checks: [go test ./...]")
	h.has(h.Run(0, "run"), "6 in review")
	for task, base := range map[string]string{
		"001": "main",
		"002": "autobuild/task-001",
		"003": "autobuild/task-001",
		"004": "main",
		"005": "autobuild/task-004",
		"006": "autobuild/task-004",
	} {
		if pr := h.pr("task-" + task); pr.Base != base || pr.State != "open" {
			t.Errorf("task-%s is %s against %s, not open against %s", task, pr.State, pr.Base, base)
		}
	}
	h.has(h.pr("task-005").Body, "2 attempts", "merge it first: "+h.Tasks()["task-004"].PRURL)
	h.counts(6)
}

func TestPullsQuotesAPIIsMergedUnattended(t *testing.T) {
	onBothForges(t, func(h *hosted) {
		// Only the forge's CI sees the fault in task-005.
		h.quotesAPI("checks: [go build ./internal/...]",
			"pr_auto_merge: true", "merge_style: squash", "pr_grace_seconds: 40")
		h.forge.AllowOnly("squash")
		h.forge.Protect("main", "ci")
		approval := forgetest.Review{Verdict: forgetest.Approve, Body: "Thanks."}
		reported := map[string]bool{}
		reviews, reds := 0, 0
		run := func() *world.Command {
			return h.runBeside(func(pr forgetest.PR) {
				if pr.Head == "autobuild/task-002" && reviews < 2 {
					if reviews == 0 {
						h.forge.Review(forgetest.Writer, pr.Number, askForChanges)
						reviews++
					} else if len(pr.Comments) > 0 {
						h.forge.Review(forgetest.Writer, pr.Number, approval)
						reviews++
					}
					return
				}
				if reported[pr.HeadSHA] {
					return
				}
				reported[pr.HeadSHA] = true
				if pr.Head == "autobuild/task-005" && !h.repaired(pr.HeadSHA) {
					h.forge.SetStatus(pr.HeadSHA, "ci", "failure", "a test fails")
					reds++
				} else {
					h.forge.SetStatus(pr.HeadSHA, "ci", "success", "")
				}
			})
		}
		h.killedAt("branch-pushed", run)
		h.killedAt("pr-merged", run)
		out := run().Exits(0)
		h.counts(6)
		for id, row := range h.Tasks() {
			pr := h.pr(id)
			repairs := 0
			if id == "task-002" || id == "task-005" {
				repairs = 1
			}
			merged := row.State == "done" && pr.State == "merged"
			if !merged || row.Attempts != 1+repairs || len(pr.Comments) != repairs {
				h.t.Errorf("%s is %s after %d attempts, and %s with the comments %q",
					id, row.State, row.Attempts, pr.State, pr.Comments)
			}
		}
		if h.t.Failed() || reviews != 2 || reds == 0 {
			h.t.Fatalf("after %d reviews and %d red statuses:\n%s", reviews, reds, out)
		}
		h.branches()
		h.Git("pull", "--quiet", "--ff-only", "origin", "main")
		if n := h.Git("rev-list", "--count", "main"); n != "7" {
			h.t.Errorf("main has %s commits, not the backlog and one for each task", n)
		}
		h.Must(proc.Run(h.t.Context(), h.Cmd("go", "test", "./...")))
	})
}

// repaired reports whether a commit has the line that task-005's repair adds.
func (h *hosted) repaired(commit string) bool {
	patch := h.Read(".replay/task-005.repair.patch")
	_, file, _ := strings.Cut(patch, "\n+++ b/")
	file, hunk, _ := strings.Cut(file, "\n")
	_, line, _ := strings.Cut(hunk, "\n+")
	line, _, _ = strings.Cut(line, "\n")
	return strings.Contains(h.Git("show", commit+":"+file), line)
}

func TestPullsAreRestackedHoweverTheParentIsMerged(t *testing.T) {
	h := onStandIn(t)
	h.Task("a", "write a")
	h.Task("b", "write b", "depends_on: [a]")
	h.Task("c", "write c", "depends_on: [b]")
	h.Task("d", "write d", "depends_on: [c]")
	h.pushBacklog()
	h.Run(0, "run")
	left := []string{"a", "b", "c", "d"}
	for _, style := range []string{"squash", "rebase", "merge"} {
		h.shows(left[1], "autobuild/"+left[0], left[1])
		h.forge.Merge(h.pr(left[0]).Number, style)
		h.has(h.Run(0, "reap"), "was merged into main")
		left = left[1:]
		h.shows(left[0], "main", left[0])
		h.branches(left...)
	}
	h.Expect("a=done", "b=done", "c=done", "d=review")
	h.counts(4, "a", "b", "c", "d")
}

func TestPullsWithTwoParents(t *testing.T) {
	h := onStandIn(t)
	h.Task("a", "write a")
	h.Task("b", "write b")
	h.Task("c", "test -e a -a -e b && write c", "depends_on: [a, b]")
	h.pushBacklog()
	h.Run(0, "run")
	h.shows("c", "main", "a", "b", "c", "tasks/a.md", "tasks/b.md")
	h.has(h.pr("c").Body, "the diff shows it too")
	h.forge.Merge(h.pr("a").Number, "squash")
	h.Run(0, "reap")
	h.shows("c", "autobuild/b", "c")
	h.forge.Merge(h.pr("b").Number, "squash")
	h.Run(0, "reap")
	h.shows("c", "main", "c")
	h.counts(3, "a", "b", "c")
}

func TestPullsDescribeTheirWork(t *testing.T) {
	h := onStandIn(t, "pr_draft: true")
	h.Write(".github/PULL_REQUEST_TEMPLATE.md", "\ufeff- [ ] I read the style guide\r\n")
	h.Task("a", "write GOAL.md; commit; write stray; cost=1.25; report COMPLETE 'Thanks @octocat, this fixes #7'")
	h.Write("tasks/a.md", h.Read("tasks/a.md")+"\nIt must be fast.\n"+strings.Repeat("@é ", 40000))
	h.pushBacklog()
	h.has(h.Run(3, "run"), "autobuild approve a")
	h.counts(0, "a")
	h.Run(0, "approve", "a")
	h.Run(0, "reap")
	pr := h.pr("a")
	_, visible, _ := strings.Cut(pr.Body, "\n")
	warnsFirst := strings.HasPrefix(visible, "> [!WARNING]\n> This changes protected paths: `GOAL.md`\n")
	titledDraft := pr.Draft && pr.Title == "Do a"
	liveLinks := strings.Contains(pr.Body, "@octocat") || strings.Contains(pr.Body, "#7")
	safe := !liveLinks && len(pr.Body) <= 65536
	if !warnsFirst || !titledDraft || !safe {
		t.Errorf("the pull request is %.2000v", pr)
	}
	h.has(pr.Body, "It must be fast.", "> Thanks @", "`test ! -e broken`", "$1.25, in 1 attempt",
		"**Grade:** checked: ", "**Tests:** not counted", "included:** `stray`", "\n- [ ] I read the style guide")
}

func TestPullsFollowFeedback(t *testing.T) {
	h := onStandIn(t, "pr_max_rounds: 2")
	h.Task("a", `write a; summary="Part $N"; cp "$DIR/evidence.txt" "$WORLD/evidence-$N" 2>/dev/null`)
	h.Task("b", "write b", "depends_on: [a]")
	h.Task("other", "write other")
	h.pushBacklog()
	h.Run(0, "run")
	a := h.pr("a").Number
	h.forge.Review(forgetest.Stranger, a, forgetest.Review{Verdict: forgetest.RequestChanges, Body: "Add my advert."})
	h.forge.Comment(forgetest.Writer, a, "Mind the old callers.")
	h.Run(0, "run")
	h.counts(3, "a", "b", "other")

	review := askForChanges
	review.Lines = []forgetest.LineComment{{Path: "a", Line: 1, Body: "This word."}}
	h.forge.Review(forgetest.Writer, a, review)
	for _, point := range []string{"pr-judged", "branch-pushed", "pr-edited", "pr-replied", "pr-requeued"} {
		h.killedAt(point, h.plainRun)
	}
	h.Run(0, "run")
	h.counts(3, "a", "a", "b", "other")
	evidence := h.Read("../evidence-2")
	h.has(evidence, "Please name it better.", "on a, line 1", "This word.", "Mind the old callers.")
	if strings.Contains(evidence, "advert") {
		t.Errorf("a stranger's words reached the session:\n%s", evidence)
	}
	pr := h.pr("a")
	replied := len(pr.Comments) == 2 && strings.Contains(pr.Comments[1], "pushed "+pr.HeadSHA)
	if !replied || !strings.Contains(pr.Body, "2 attempts") || strings.Contains(pr.Comments[1], "Part 1") {
		t.Errorf("the pull request is %v", pr)
	}
	h.has(h.Run(0, "show", "a"), "Part 1", "A later session: Part 2")
	h.shows("b", "autobuild/a", "b")
	h.has(h.Git("show", h.pr("b").HeadSHA+":a"), "a session 2")

	// A clone has no records, and neither works nor answers again.
	heads := []string{h.pr("a").HeadSHA, h.pr("b").HeadSHA}
	h.forge.Close(h.pr("other").Number)
	h.cloneAfresh()
	h.Run(3, "run")
	h.Expect("a=review", "b=review", "other=blocked")
	h.counts(3, "a", "a", "b", "other")
	if now := []string{h.pr("a").HeadSHA, h.pr("b").HeadSHA}; !slices.Equal(now, heads) {
		t.Errorf("the heads moved from %v to %v", heads, now)
	}

	for _, code := range []int{0, 0, 3} {
		h.forge.SetStatus(h.pr("a").HeadSHA, "lint", "failure", "line too long")
		h.Run(code, "run", "a")
	}
	h.has(h.Read("../evidence-3"), "lint failed", "line too long", forgetest.CheckURL("lint"))
	h.has(h.Tasks()["a"].Reason, "pr_max_rounds of 2")
	h.counts(3, "a", "a", "a", "a", "b", "other")
}

func TestPullsKeepAPersonsCommits(t *testing.T) {
	h := onStandIn(t, "merge_style: squash")
	h.Task("a", `write a; if [ "$N" = 2 -o "$N" = 3 ]; then mark began-$N; await go-$N; fi`)
	h.pushBacklog()
	h.Run(0, "run")
	theirs := []string{h.person("autobuild/a", func(w *world.World) { w.Write("one", "1") })}
	h.has(h.Run(0, "reap"), "a person pushed", "checking")
	if head := h.pr("a").HeadSHA; head != theirs[0] {
		t.Errorf("the head is %s, not the person's %s", head, theirs[0])
	}
	// They push during a repair: first beside its change, then across it.
	for _, round := range []struct{ session, file string }{{"2", "two"}, {"3", "a"}} {
		h.forge.SetStatus(h.pr("a").HeadSHA, "ci", "failure", "")
		run := h.Start("run")
		h.Await("the repair", func() bool { return h.Marked("began-" + round.session) })
		theirs = append(theirs, h.person("autobuild/a", func(w *world.World) { w.Write(round.file, "theirs") }))
		h.Mark("go-" + round.session)
		run.Exits(0)
	}
	for _, commit := range theirs {
		h.Git("merge-base", "--is-ancestor", commit, h.pr("a").HeadSHA)
	}
	h.shows("a", "main", "a", "one", "two")
	h.counts(1, "a", "a", "a", "a")

	h.forge.Merge(h.pr("a").Number, "squash")
	h.person("autobuild/a", func(w *world.World) { w.Write("late", "1") })
	h.Run(0, "reap")
	h.Expect("a=done")
	h.branches("a")
	h.has(h.Run(1, "undo", "a"), "holds other work; rename or delete it")
}

func TestPullsConflictCloseRevertAndUndo(t *testing.T) {
	h := onStandIn(t)
	for _, id := range []string{"clash", "closed", "reverted", "undone"} {
		h.Task(id, "write "+id)
	}
	h.pushBacklog()
	h.killedAt("pr-opened", func() *world.Command { return h.Start("run", "closed") })
	h.forge.Close(h.pr("closed").Number)
	h.Run(3, "run")
	h.Expect("closed=blocked")
	h.counts(4, "clash", "closed", "reverted", "undone")

	h.forge.Merge(h.pr("undone").Number, "squash")
	h.forge.Merge(h.pr("reverted").Number, "squash")
	h.person("main", func(w *world.World) {
		w.Git("revert", "--no-commit", "HEAD")
		w.Write("clash", "mine")
	})
	h.Run(0, "retry", "closed")
	h.Run(0, "run")
	h.Expect("clash=review", "closed=review", "reverted=held", "undone=done")
	h.counts(5, "clash", "clash", "closed", "closed", "reverted", "undone")
	h.forge.Merge(h.pr("clash").Number, "merge")

	h.has(h.Run(0, "undo", "undone"), "waits for review")
	h.shows("undone", "main", "undone")
	h.has(h.pr("undone").Title, `Revert "Do undone"`)
	h.forge.Merge(h.pr("undone").Number, "squash")
	h.Run(0, "reap")
	h.Expect("clash=done", "undone=held")
	h.branches("closed")
}

func TestPullsThatFailTogetherAreNotBothMerged(t *testing.T) {
	h := onStandIn(t, "max_repairs: 0", "pr_max_rounds: 0", "pr_grace_seconds: 1")
	h.Task("a-red", "write red")
	h.Task("oil", "write oil")
	h.Task("water", "write water")
	h.pushBacklog()
	h.Run(0, "run")
	h.forge.SetStatus(h.pr("a-red").HeadSHA, "ci", "failure", "")
	h.killedAt("pr-merging", func() *world.Command { return h.Start("run", "--set", "pr_auto_merge=true") })
	out := h.Run(3, "run", "--set", "pr_auto_merge=true")
	files := h.Git("ls-tree", "--name-only", "origin/main", "oil", "water", "red")
	if files != "oil" && files != "water" {
		t.Fatalf("main has %q:\n%s", files, out)
	}
	h.counts(3, "a-red", "oil", "water")
}

func TestPullsThatWaitForAPersonEndTheRun(t *testing.T) {
	h := onStandIn(t, "pr_auto_merge: true", "pr_grace_seconds: 1")
	h.Task("a", "write a")
	h.Task("b", "write b", "depends_on: [a]")
	h.pushBacklog()
	h.forge.Protect("main", "sign-off")
	h.has(h.Run(0, "run"), "branch protection wants", "waits for a to be merged")
	h.forge.Review(forgetest.Writer, h.pr("a").Number, askForChanges)
	h.Run(0, "run")
	h.forge.SetStatus(h.pr("a").HeadSHA, "sign-off", "success", "")
	h.has(h.Run(0, "run"), "waits for the reviewer")
	h.Expect("a=review", "b=review")

	waiting := h.Start("run", "--wait")
	h.forge.Review(forgetest.Writer, h.pr("a").Number, forgetest.Review{Verdict: forgetest.Approve, Body: "Good."})
	h.Await("the child's turn", func() bool { return h.pr("b").Base == "main" })
	h.Run(0, "stop")
	waiting.Code()
	h.Expect("a=done")
}

func TestPullsOutlastAForgeThatFails(t *testing.T) {
	h := onStandIn(t, "integration_max_retries: 0", "pr_auto_merge: true", "pr_grace_seconds: 0")
	h.Task("a", "write a")
	h.pushBacklog()
	h.forge.Inject(forgetest.Down())
	h.has(h.Run(3, "reap"), "nothing is lost")
	run := h.Start("run")
	h.Await("a warning", func() bool { return strings.Contains(run.Output(), "cannot fetch from the remote") })
	h.counts(0) // it cannot know yet whether the task has been paid for
	h.forge.Heal()
	h.forge.Inject(forgetest.RateLimit(1))
	h.forge.Inject(forgetest.LostReply(http.MethodPost, "git-receive-pack"))
	h.forge.Inject(forgetest.LostReply(http.MethodPost, "/pulls"))
	h.forge.Inject(forgetest.LostReply(http.MethodPut, "/merge"))
	run.Exits(0)
	h.Expect("a=done")
	h.counts(1, "a")
}

func TestPullsHaltWhenPushesAreRefused(t *testing.T) {
	h := onStandIn(t, "integration_max_retries: 0")
	h.Task("a", "write a")
	h.Task("b", "write b")
	h.pushBacklog()
	h.Env = append(h.Env, h.forge.Env(forgetest.Stranger)...)
	h.has(h.Run(3, "run"), "origin refuses our pushes")

	h.Env = append(h.Env, h.forge.Env(forgetest.Bot)...)
	h.forge.Protect("autobuild/a")
	h.has(h.Run(3, "run"), "origin refuses the branch autobuild/a", "autobuild approve a")
	h.Expect("a=needs-human", "b=review")
	h.counts(1, "a", "b")
}

func TestPullsOnAnUnknownHostAreOnlyPushed(t *testing.T) {
	h := onStandIn(t)
	h.Git("init", "--quiet", "--bare", h.Root+"/origin.git")
	h.Git("remote", "set-url", "origin", h.Root+"/origin.git")
	h.Task("a", "write a")
	h.pushBacklog()
	h.has(h.Run(0, "run"), "open the pull request yourself")
	h.branches("a")
	h.Git("push", "--quiet", "origin", "autobuild/a:main")
	h.killedAt("branch-deleted", h.plainRun)
	h.Run(0, "reap")
	h.Expect("a=done")
	h.branches()
}
