package main

import (
	"strings"
	"syscall"
	"testing"

	"autobuild/internal/status/report"
	"autobuild/internal/testkit/world"
)

var nothing = object{"size": "nothing", "title": "", "reason": "It is there."}

func TestDoChecksAClaimThatNothingIsNeeded(t *testing.T) {
	d := newDoWorld(t, "max_fix_rounds: 1")
	d.on("classify", replies(nothing))
	d.on("validate", `cp "$DIR/prompt.md" "$WORLD/prompt"`, replies(complete))
	s := d.summary(0, "do", "--id", "true", "Build it")
	delivered := s.Commit != "" || d.Git("branch", "--list", "autobuild-do/*") != ""
	if s.Reason != "nothing to do: It is there." || delivered {
		t.Errorf("%+v", s)
	}
	d.asked("classify-1", "validate")
	d.has(d.Read("../prompt"), "Nothing was changed", "test ! -e broken")

	failed := d.Run(3, "do", "--set", "checks=[test -e a]", "--set", "max_fix_rounds=0", "Make the checks pass")
	d.has(failed, "failed", "test -e a")

	d.on("validate", "[ -e a ] || { "+replies(gap("a"))+"; }", replies(complete))
	d.Run(0, "do", "--id", "false", "Build it")
	d.changes("autobuild-do/false", "a")
	var r report.Report
	d.JSON(&r, "report", "--run", "false")
	if r.Totals.CostUSD != 0.75 {
		t.Errorf("%+v", r.Totals)
	}
	d.has(d.Run(0, "report", "--run", "false"), "$0.75 (planning $0.25, validation $0.50)")
}

func TestDoIsNotDoneUntilItsBranchHasTheResult(t *testing.T) {
	d := newDoWorld(t, "max_fix_rounds: 0")
	d.Git("branch", "autobuild-do")
	d.has(d.Run(2, "do", "Build it"), "git branch -m autobuild-do")
	d.Git("branch", "--delete", "autobuild-do")

	d.on("validate", "[ -e b ] || { "+replies(gap("b"))+"; }", replies(complete))
	d.Run(3, "do", "--id", "x", "--no-plan", "X\n$ write a")
	d.Git("switch", "--quiet", "autobuild-do/x")
	d.has(d.Run(3, "resume", "--set", "max_fix_rounds=1"), "stopped", "leave that branch")
	d.Git("switch", "--quiet", "main")
	// The earlier pass was of other checks.
	d.has(d.Run(3, "resume", "--set", "checks=[test -e c]", "--set", "max_fix_rounds=0"), "failed", "test -e c")
	d.Run(0, "resume", "--set", "checks=[test -e b]")
	d.changes("autobuild-do/x", "a", "b")
	d.asked("validate", "validate")
}

func TestDoPushesOnlyWhereItWasToldAndIsHeard(t *testing.T) {
	d := hostedDoWorld(t)
	d.Git("push", "--quiet", "origin", "main:autobuild-do/theirs")
	d.has(d.Run(2, "do", "--id", "theirs", "Build it"), "origin has a branch autobuild-do/theirs already")

	x := []string{"do", "--id", "x", "--no-plan", "X\n$ write x"}
	d.Mark("tasks-staged")
	d.Run(killed, x...)
	for _, flag := range []string{"--no-push", "--onto=main", "--from=other"} {
		name, _, _ := strings.Cut(flag, "=")
		d.has(d.Run(2, append(x, flag)...), "exists, with another ", name)
	}
	d.Run(0, x...)

	pr := d.forge.PRs()[0]
	more := d.Start("do", "--id", "y", "--no-plan", "--onto", pr.Head, "More\n$ mark began; await go; write y")
	d.Await("the session", func() bool { return d.Marked("began") })
	d.forge.Merge(pr.Number, "merge")
	d.Mark("go")
	d.has(more.Exits(3), "was merged meanwhile", "the result is on autobuild-do/y")
	d.has(d.Git("ls-remote", "origin", pr.Head), pr.HeadSHA)
}

func TestDoLeavesOutWhatWasUndoneAndDropped(t *testing.T) {
	d := hostedDoWorld(t)
	d.on("classify", replies(large("a")))
	d.on("area1", replies(planned(writes("a"), proposal("b", "write b; followups='[{\"title\":\"Polish\"}]'"))))
	const hangsOnce = `[ $N != 1 ] || { mark validating; await never; }`
	d.on("validate", `cp "$DIR/prompt.md" "$WORLD/prompt"; `+hangsOnce, replies(complete))
	c := d.Start("do", "--id", "x", "Build it")
	d.Await("validation", func() bool { return d.Marked("validating") })
	d.has(d.Run(1, "undo", "x-t1"), "autobuild stop --run x")
	c.Signal(syscall.SIGINT)
	c.Exits(130)

	d.has(d.Run(0, "undo", "x-t1"), "x-t1 is reverted")
	d.has(d.Run(3, "resume"), "x-t1 is held")
	d.cancel("x", "x-t1")
	d.Run(0, "resume")
	d.has(d.Read("../prompt"), "is no gap:\n\n- Add a\n")
	pr := d.forge.PRs()[0]
	d.has(pr.Body, "## Tasks\n\n- Add b (tested, tests not counted)\n\n## Tasks that a person dropped\n\n- Add a")
	if files := d.forge.Files(pr.Number); len(files) != 1 || files[0] != "b" {
		t.Errorf("the pull request changes %v", files)
	}
	d.has(d.Run(2, "undo", "x-t2"), "the run x is done")
	d.has(d.Run(2, "retry", "x-t2-f1"), "the run x is done")
}

func TestDoFailsIfAllItsTasksAreDropped(t *testing.T) {
	d := newDoWorld(t)
	d.Run(3, "do", "--id", "x", "--no-plan", "X\n$ report BLOCKED")
	d.cancel("x", "x-t1")
	d.has(d.Run(3, "resume"), "the tasks together change nothing", "autobuild clean --all --run x")
}

func TestDoSaysWhatItWillRunAndWhyItStopped(t *testing.T) {
	d := newDoWorld(t)
	d.Env = append(d.Env, "AUTOBUILD_SANDBOX=")
	const loggedOut = `[ $N != 1 ] || { ` + world.EndLoggedOutNoSubtype + `; }`
	d.on("classify", loggedOut, replies(small(writes("a"))))
	d.on("validate", loggedOut, "[ $N != 2 ] || { "+overLimit+"; }", replies(complete))
	d.has(d.Run(3, "do", "--id", "x", "Build it"),
		"warning: there is no sandbox, so the checks that a model plans", "log in first")
	d.has(d.Run(3, "resume"), "will be checked with: test -e a", "validating the result: ", "log in first")
	d.has(d.Run(3, "resume"), "You have hit your limit", "(after ")
	d.Run(0, "resume")
	d.asked("classify-1", "classify-2", "validate", "validate", "validate")
	if starts := d.Starts(); len(starts) != 1 {
		t.Errorf("the task's sessions: %v", starts)
	}
}

func TestDoIsInterruptedWhileItFetches(t *testing.T) {
	d := newDoWorld(t)
	d.Script("slow-upload", "#!/bin/sh\n: >\"$WORLD/fetching\"\nwhile [ -d \"$WORLD\" ]; do sleep 0.05; done\n")
	d.Git("remote", "add", "origin", d.Repo)
	d.Git("config", "remote.origin.uploadpack", "slow-upload")
	c := d.Start("do", "Build it")
	d.Await("the fetch", func() bool { return d.Marked("fetching") })
	c.Signal(syscall.SIGINT)
	out := c.Exits(130)
	if strings.Contains(out, "resume") || d.Git("for-each-ref", "--format=%(refname)") != "refs/heads/main" {
		t.Errorf("something was begun:\n%s", out)
	}
}
