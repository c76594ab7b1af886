package main_test

import (
	"net"
	"strings"
	"testing"

	"autobuild/internal/testkit/tools"
)

const gitFault = "fatal: out of order"

// failGit makes every git whose arguments match a shell pattern fail.
func (n *night) failGit(pattern string) {
	n.Script("git", `#!/bin/sh
case $* in `+pattern+`) echo '`+gitFault+`' >&2; exit 128 ;; esac
exec `+tools.Path(n.t, "git")+` "$@"`)
}

func (n *night) addOrigin() {
	n.Git("clone", "--quiet", "--bare", "--template=", ".", "../remote.git")
	n.Git("remote", "add", "origin", n.Root+"/remote.git")
	n.Git("fetch", "--quiet", "origin")
}

func TestGitFailureIsNoAnswer(t *testing.T) {
	t.Parallel()
	const (
		remote = `*"remote get-url"*`
		branch = `*--show-current*`
	)
	fleet, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = fleet.Close() })
	for name, c := range map[string]struct{ fails, command string }{
		"remote of a run":    {remote, "run --set integration=pr"},
		"remote of a do":     {remote, "do something"},
		"remote of a fleet":  {`*remote.origin.url*`, "run --set fleet.address=" + fleet.Addr().String()},
		"remote at init":     {remote, "init"},
		"default branch":     {`*symbolic-ref*`, "init"},
		"branch at init":     {branch, "init"},
		"branch of a do":     {branch, "do something"},
		"branch at add":      {branch, "add Another"},
		"unpushed tasks":     {`*merge-base*`, "status --set push=true"},
		"signing":            {`*commit.gpgSign*`, "run"},
		"reflog of base":     {`*--walk-reflogs*`, "run"},
		"version":            {`version`, "doctor"},
		"who has the branch": {`*"worktree list"*`, "doctor"},
		"ignored copy":       {`*check-ignore*`, "doctor --set copy=notes.txt --set base_branch=gone"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := newNight(t)
			n.task("a", "")
			n.Commit()
			n.addOrigin()
			n.Git("commit", "--quiet", "--allow-empty", "--message=Not pushed")
			tip := n.Git("rev-parse", "main")
			n.failGit(c.fails)
			command := n.Start(strings.Fields(c.command)...)
			if command.Code() == 0 {
				t.Error("the command succeeded")
			}
			n.contains(command.Output(), gitFault)
			n.started("")
			if n.Git("rev-parse", "main") != tip {
				t.Error("main moved")
			}
		})
	}
}

func TestNothingLandsUnsignedWhenGitFailsToSayWhetherToSign(t *testing.T) {
	t.Parallel()
	n := newNight(t)
	n.task("a", "")
	n.begin()
	tip := n.Git("rev-parse", "main")
	// The preflight's question is answered, and no later one.
	n.Script("git", `#!/bin/sh
case $* in *commit.gpgSign*) mkdir "$WORLD/asked" 2>/dev/null || exit 128 ;; esac
exec `+tools.Path(t, "git")+` "$@"`)
	run := n.Start("run")
	if run.Code() == 0 || n.Git("rev-parse", "main") != tip {
		t.Fatalf("the task landed:\n%s", run.Output())
	}
	n.failGit("never")
	n.finish()
	n.started("a")
}

func TestGitFailsToSayWhichParentStandsOnWhich(t *testing.T) {
	t.Parallel()
	n := newNight(t, "integration: branch")
	n.task("a", "")
	n.task("b", "")
	n.task("c", "", "depends_on: [a, b]")
	n.begin()
	n.Run(0, "run", "a", "b")
	n.breakGit(`*--is-ancestor*`, "echo '"+gitFault+"' >&2 && exit 128")
	n.Mark("armed")
	n.contains(n.Run(1, "run"), gitFault)
	n.Run(0, "run")
	n.Expect("c=review")
}
