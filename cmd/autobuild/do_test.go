package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"autobuild/internal/request"
	"autobuild/internal/testkit/world"
)

func TestDoOpensOnePullRequestAndAddsToIt(t *testing.T) {
	d := hostedDoWorld(t)
	d.on("classify", replies(large("store", "api")))
	d.on("area1", replies(planned(writes("store"))))
	d.on("area2", replies(planned(proposal("api", `cp store api; followups='[{"title":"Polish it"}]'`, "store"))))
	d.Run(0, "do", "--id", "x", "--body", "Closes #7", "--set", "sandbox_env=[PIN=hunter22]", "Build it, @everyone")
	prs := d.forge.PRs()
	proposed := len(prs) == 1 && prs[0].Base == "main" && prs[0].Title == "Many things"
	if !proposed || !slices.Equal(d.forge.Files(prs[0].Number), []string{"api", "store"}) {
		t.Fatalf("%+v", prs)
	}
	d.has(prs[0].Body, "Closes #7\n", "It is all there.", "Add api", "test -e store",
		"planning: 3 sessions, $0.75", "not done\n\n- Polish it")
	if strings.Contains(prs[0].Body, "@everyone") || strings.Contains(d.Git("log", "--all"), "hunter22") {
		t.Errorf("a mention is live, or a secret is stored:\n%s", prs[0].Body)
	}
	d.changes(prs[0].HeadSHA, "api", "store")
	d.has(prs[0].Body, "- Add store (tested, tests not counted)\n")
	d.has(d.Git("log", prs[0].HeadSHA), "Autobuild-Grade: tested")

	d.has(d.Run(0, "do", "--id", "x", "Build it, @everyone"), "is done")
	d.has(d.Run(2, "do", "--id", "x", "Something else"), "another prompt")
	d.asked("classify-1", "area1-1", "area2-1", "validate")

	theirs := d.person(prs[0].Head, func(clone *world.World) { clone.Write("theirs", "") })
	d.Run(0, "do", "--id", "y", "--onto", prs[0].Head, "--no-plan", "More\n\n$ cp theirs more")
	d.Git("fetch", "--quiet", "origin")
	d.Git("merge-base", "--is-ancestor", theirs, "origin/"+prs[0].Head)
	d.changes("origin/"+prs[0].Head, "api", "more", "store", "theirs")
	d.counts(1, "x-t1", "x-t2", "y-t1")
}

func TestDoNeedsNoInitAndLeavesTheCheckoutAlone(t *testing.T) {
	d := newDoWorld(t)
	d.Git("rm", "--quiet", "-r", ".autobuild")
	d.Write("Makefile", "test:\n\ttest ! -e broken\n")
	d.Task("old", "write old")
	d.Commit()
	d.Write("Makefile", d.Read("Makefile")+"# edited\n")
	d.Write("staged", "")
	d.Git("add", "staged")
	checkout := func() string {
		return d.Git("status", "--porcelain=v2", "--branch") + d.Git("diff") + d.Git("reflog") + d.Read(".git/config")
	}
	before := checkout()
	const needsRepair = `if [ $N = 1 ]; then write broken; else rm broken; fi`
	d.on("classify", replies(small(proposal("a", `write a; followups='[{"title":"Polish"}]'; `+needsRepair))))
	out := d.Run(0, "do", "--id", "x", "--set", "sandbox=none", "Build it")
	d.has(out, "the checks are those found here: make test", "no remote", "uncommitted changes",
		"git log --stat main..autobuild-do/x")
	if after := checkout(); after != before || strings.Contains(out, "autobuild init") {
		t.Errorf("the checkout was\n%s\nand is\n%s\n%s", before, after, out)
	}
	d.changes("autobuild-do/x", "a")
	if got := fmt.Sprint(d.Starts(), len(d.Tasks())); got != "[x-t1 x-t1] 1" {
		t.Errorf("want a repair, no follow-up, and the backlog as it was: %s", got)
	}

	d.has(d.Run(0, "review", "--run", "x"), "[1/1] x-t1", "+x-t1 session 2")
	d.Run(0, "review", "--accept", "x-t1")
	d.has(d.Run(0, "review", "--run", "x"), "Nothing to review", "autobuild review --run x --all")

	d.has(d.Run(0, "clean"), "Removed 0 worktrees and the logs of 7 sessions")
	d.has(d.Run(2, "clean", "--all", "--run", "x"), "nothing was removed")
	d.Run(0, "clean", "--all", "--yes", "--run", "x")
	if refs := d.Git("for-each-ref", "--format=%(refname)"); refs != "refs/heads/autobuild-do/x\nrefs/heads/main" {
		t.Errorf("left:\n%s", refs)
	}
	d.has(d.Run(0, "list"), "There are no runs")
}

func TestDoRefusesBeforeItSpends(t *testing.T) {
	d := hostedDoWorld(t)
	d.Task("y-t1", "")
	d.pushBacklog()
	d.Git("branch", "autobuild-do/taken")
	d.Commit()
	for want, args := range map[string][]string{
		"main has commits that origin lacks": {},
		"cannot be a run's id":               {"--id", "A/b"},
		"gone is not on origin":              {"--onto", "gone"},
		"has no commit to start from":        {"--no-push", "--from", "gone"},
		"the backlog has a task y-t1":        {"--id", "y"},
		"exists already":                     {"--no-push", "--id", "taken"},
		"no-such-agent":                      {"--no-push", "--set", "claude_cmd=no-such-agent"},
		"does not take --run":                {"--run", "x"},
	} {
		d.has(d.Run(2, append([]string{"do", "Build it"}, args...)...), want)
	}
	d.asked()
	if refs := d.Git("for-each-ref", "refs/autobuild", "refs/heads/autobuild-run"); refs != "" {
		t.Errorf("left:\n%s", refs)
	}
}

func TestDoRunsBesideAnotherAndBesideRun(t *testing.T) {
	d := hostedDoWorld(t)
	const meet = "mark $ID; await old; await x-t1; await y-t1; await go; write $ID"
	d.Task("old", meet)
	d.pushBacklog()
	d.Git("push", "--quiet", "origin", "main:release")
	all := []*world.Command{
		d.Start("run"),
		d.Start("do", "--id", "x", "--no-plan", "--no-push", "X\n$ "+meet),
		d.Start("do", "--id", "y", "--no-plan", "--from", "release", "Y\n$ "+meet),
	}
	d.Await("three sessions", func() bool { return d.Marked("old") && d.Marked("x-t1") && d.Marked("y-t1") })
	d.has(d.Run(1, "resume", "x"), "another run holds the lock")
	d.has(d.Run(1, "clean", "--all", "--yes", "--run", "x"), "autobuild stop --run x")
	d.has(d.Run(0, "status"), "1 task on main", "autobuild status --run x", "autobuild status --run y")
	d.has(d.Run(0, "status", "--run", "x"), "x-t1  in-progress", "Run x is going")
	d.Mark("go")
	for _, c := range all {
		c.Exits(0)
	}
	var list struct{ Runs []request.Listing }
	d.JSON(&list, "list")
	slices.SortFunc(list.Runs, func(a, b request.Listing) int { return strings.Compare(a.ID, b.ID) })
	x, y := list.Runs[0], list.Runs[1]
	xLandedHere := !x.Pushed && x.Landed == 1
	yProposed := y.State == request.Done && d.forge.PRs()[y.PR-1].Base == "release"
	if !xLandedHere || !yProposed || d.Git("ls-remote", "origin", "*/x") != "" {
		t.Errorf("%+v", list)
	}
	d.changes(x.Branch, "x-t1")
	d.changes(y.Commit, "y-t1")
	d.shows("old", "main", "old")
	d.counts(2, "old", "x-t1", "y-t1")
}

func TestDoFixesWhatValidationFinds(t *testing.T) {
	d := hostedDoWorld(t, "max_fix_rounds: 1")
	d.on("classify", replies(large("a")))
	d.on("area1", replies(planned(writes("a"), proposal("b", "write b; rm a", "a"))))
	const fixThenCommit = `[ $ID != x-t3 ] || write a; commit >/dev/null`
	d.Script("claude", strings.Replace(d.Read("../bin/claude"), "commit >/dev/null", fixThenCommit, 1))
	d.on("validate", `cp "$DIR/result.diff" "$WORLD/diff"`, replies(gap("c")))
	d.has(d.Run(3, "do", "--id", "x", "Build it"),
		"on the whole result, ", "test -e a", "Run x failed", "validation found 1 gap: Add c",
		"Nothing was pushed", "resume x --accept")
	d.changes("autobuild-do/x", "a", "b")
	diff := d.Read("../diff")
	if !strings.Contains(diff, "+x-t3 session 1") || strings.Contains(diff, ".autobuild-run") {
		t.Errorf("the validator got:\n%s", diff)
	}
	d.counts(0, "x-t1", "x-t2", "x-t3")

	d.Run(3, "resume")
	d.Run(0, "resume", "--accept")
	d.asked("classify-1", "area1-1", "validate", "validate")
	pr := d.forge.PRs()[0]
	d.has(pr.Body, "a person accepted the result", "Add c")
	if !pr.Draft {
		t.Error("a result with gaps is not a draft")
	}
	d.changes(pr.HeadSHA, "a", "b", "c")
}

func TestDoNeverDeliversFailedChecksOrNoVerdict(t *testing.T) {
	d := hostedDoWorld(t, "max_fix_rounds: 0")
	d.on("classify", replies(large("a")))
	d.on("area1", replies(planned(writes("a"), proposal("b", "write b; rm a", "a"))))
	d.has(d.Run(3, "do", "--id", "x", "Build it"), "Run x failed")
	d.has(d.Run(2, "resume", "x", "--accept"), "nothing to accept")

	d.on("validate", replies(with(gap("c"), "complete", true)))
	d.has(d.Run(3, "do", "--id", "y", "--no-plan", "Y\n$ write y"),
		"validating the result: no valid reply in 3 sessions")
	d.has(d.Run(2, "resume", "y", "--accept"), "nothing to accept")
	if pushed := d.Git("ls-remote", "origin", "autobuild*/*"); pushed != "" {
		t.Error(pushed)
	}
}

func TestDoAddsToABranchThatMovesMeanwhile(t *testing.T) {
	d := hostedDoWorld(t)
	d.Run(0, "do", "--id", "x", "--no-plan", "--title", "Mine", "X\n$ write x")
	d.has(d.forge.PRs()[0].Title, "Mine")
	for _, c := range []struct {
		id, ours, theirs, want string
		code                   int
	}{
		{id: "y", ours: "y", theirs: "theirs", want: "is done", code: 0},
		{id: "z", ours: "oil", theirs: "water", want: "merged with the result", code: 3},
	} {
		prompt := "More\n$ mark $ID; await pushed-$ID; write " + c.ours
		more := d.Start("do", "--id", c.id, "--no-plan", "--onto", "autobuild-do/x", prompt)
		d.Await("the session", func() bool { return d.Marked(c.id + "-t1") })
		d.person("autobuild-do/x", func(clone *world.World) { clone.Write(c.theirs, "") })
		d.Mark("pushed-" + c.id + "-t1")
		d.has(more.Exits(c.code), c.want)
	}
	d.changes("origin/autobuild-do/x", "theirs", "water", "x", "y")
}

func TestDoAsksOnATerminal(t *testing.T) {
	d := newDoWorld(t)
	d.on("classify-1", replies(unclear("Which colour?")))
	const asksOnce = `[ $N != 1 ] || report NEEDS_HUMAN "Which shade?"; cp "$DIR/prompt.md" a`
	d.on("classify-q1", keepsPrompt, replies(small(proposal("a", asksOnce))))
	term := openTerminal(t, d.World, "do", "autobuild do --id x --no-push Paint")
	term.shows(`Which colour\?\nYour answer`)
	term.press("Blue", "Enter")
	term.shows(`x-t1 asks: Which shade\?\nYour answer`)
	term.press("Navy", "Enter")
	term.shows(`Run x is done`, `exit 0, restored`)
	d.has(d.Read("../prompt-classify-q1-1"), "Blue")
	d.has(d.Git("show", "autobuild-do/x:a"), "Navy")
}
