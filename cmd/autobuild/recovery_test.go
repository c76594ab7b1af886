package main_test

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"autobuild/internal/testkit/tools"
)

// untilGo is agent.sh's "await go", for the scripts that do not have its functions.
const untilGo = `while [ ! -e "$WORLD/go" ]; do sleep 0.02; done`

// kill kills the processes whose command line holds words. There must be one.
func (n *night) kill(words string) {
	n.t.Helper()
	hit := false
	for _, p := range n.processes() {
		if strings.Contains(p.args, words) && n.signal(p, syscall.SIGKILL) {
			hit = true
		}
	}
	if !hit {
		n.t.Fatalf("no process has %q: %v", words, n.processes())
	}
}

func (n *night) running(words string) bool {
	return slices.ContainsFunc(n.processes(), func(p process) bool { return strings.Contains(p.args, words) })
}

// halfLanded starts a run, and returns once git has written some of a task's files into the checkout
// and not the others. The function that it returns signals the run, and gives its exit code.
func halfLanded(t *testing.T) (*night, func(syscall.Signal) int) {
	n := newNight(t)
	n.Script("hold", `#!/bin/sh
if [ "$(pwd -P)" = "$WORLD/repo" ] && mkdir "$WORLD/held" 2>/dev/null; then `+untilGo+`; fi
exec cat
`)
	n.Git("config", "filter.hold.smudge", "hold")
	n.Write(".git/info/attributes", "m.txt filter=hold\n")
	for _, name := range []string{"changed.txt", "deleted.txt", "m.txt", "z.txt"} {
		n.Write(name, "old\n")
	}
	n.task("a", "write added/new.txt; write changed.txt; rm deleted.txt; write m.txt; write z.txt")
	n.begin()
	run := n.Start("run")
	n.await("held")
	if n.Read("changed.txt") == "old\n" || n.Read("z.txt") != "old\n" {
		t.Fatal("git is not half-way")
	}
	return n, func(sig syscall.Signal) int {
		run.Signal(sig)
		return run.Code()
	}
}

func TestHalfDoneFastForward(t *testing.T) {
	t.Parallel()
	for name, upset := range map[string]func(*night, func(syscall.Signal) int){
		"git is killed": func(n *night, end func(syscall.Signal) int) {
			n.kill("--ff-only")
			n.Mark("go")
			if end(0) != 0 {
				n.t.Error("the run did not carry on")
			}
		},
		"the supervisor is killed": func(_ *night, end func(syscall.Signal) int) { end(syscall.SIGKILL) },
		"everything is killed": func(n *night, end func(syscall.Signal) int) {
			n.killAll()
			end(0)
		},
		"a person commits afterwards": func(n *night, end func(syscall.Signal) int) {
			n.killAll()
			end(0)
			time.Sleep(1500 * time.Millisecond) // so that the files are too old to pass for the next fast-forward's
			n.Must(os.Remove(n.Repo + "/.git/index.lock"))
			n.Write("mine.txt", "mine\n")
			n.Git("add", "mine.txt")
			n.Git("commit", "--quiet", "--message=Mine")
		},
		"a person edits afterwards": func(n *night, end func(syscall.Signal) int) {
			n.killAll()
			end(0)
			n.Write("changed.txt", "mine\n")
			n.contains(n.Run(3, "run"), "changes to changed.txt are in the way")
			n.contains(n.Read("changed.txt"), "mine")
			n.Git("checkout", "changed.txt")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n, end := halfLanded(t)
			upset(n, end)
			n.finish()
			n.started("a")
		})
	}
}

// breakGit runs fault in the first git whose arguments match a shell pattern after the mark "armed" is set,
// and removes the mark.
func (n *night) breakGit(pattern, fault string) {
	n.Script("git", `#!/bin/sh
case $* in `+pattern+`) rm "$WORLD/armed" 2>/dev/null && `+fault+` ;; esac
exec `+tools.Path(n.t, "git")+` "$@"`)
}

// Deleting a branch takes a lock that is not ours by its name, and that stops a person's git too if it stays.
func TestGitKilledWhileDeletingALandedBranch(t *testing.T) {
	t.Parallel()
	n := newNight(t)
	n.breakGit(`*"update-ref --stdin"`, `: >"$WORLD/repo/.git/packed-refs.lock" && kill -9 $$`)
	n.Write("../on-check", `: >"$WORLD/checking"; `+untilGo)
	n.task("a", "")
	n.begin()
	run := n.Start("run")
	n.await("checking")
	n.kill("update-ref --stdin")
	n.Mark("armed")
	n.Mark("go")
	run.Exits(0)
	n.kept()
	if n.Marked("armed") {
		t.Error("git was not killed")
	}
}

// The agent leaves its branch on a commit that it abandoned. That commit must not pass for a person's work.
func TestGitFailsToSayWhoHasTheBranch(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]string{"killed": "kill -9 $$", "failing": "exit 128"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := newNight(t)
			n.breakGit(`*"worktree list"*`, fault)
			n.task("a", `git commit -qm Aside --allow-empty && git checkout -q --detach HEAD^; mark armed`)
			n.begin()
			n.Git("worktree", "add", "--quiet", "-b", "autobuild/mine", "../mine") // or git is not asked
			n.Run(0, "run")
			n.Git("worktree", "remove", "../mine")
			n.Git("branch", "--delete", "autobuild/mine")
			n.finish()
			if n.Marked("armed") {
				t.Error("git did not fail")
			}
		})
	}
}

func TestLockLeftOnTheTaskBranch(t *testing.T) {
	t.Parallel()
	n := newNight(t)
	n.task("a", `[ $N != 1 ] || { commit; : >"$WORLD/repo/.git/refs/heads/autobuild/a.lock"; exit 1; }`)
	n.begin()
	n.finish()
}

func TestLiveSessionsAreAdopted(t *testing.T) {
	t.Parallel()
	for _, sig := range []syscall.Signal{syscall.SIGKILL, syscall.SIGHUP} {
		t.Run(sig.String(), func(t *testing.T) {
			t.Parallel()
			n := newNight(t)
			n.task("long", "mark long; await go")
			n.task("short", "mark short; await alone")
			n.begin()
			first := n.Start("run")
			n.await("long", "short")
			n.contains(n.Run(1, "run"), "another run holds the lock")
			first.Signal(sig)
			first.Exits(128 + int(sig))
			n.Mark("alone")
			n.Await("a session to end unwatched", func() bool {
				return n.Mismatch("short=queued", "long=in-progress") == ""
			})
			second := n.Start("run")
			n.awaitOutput(second, "long  adopted its running session")
			n.Mark("go")
			n.contains(second.Exits(0), "resuming run")
			n.kept()
			n.started("long short")
		})
	}
}

func TestCheckOfADeadSupervisorIsEnded(t *testing.T) {
	t.Parallel()
	n := newNight(t)
	const hangWithAChild = `trap '' TERM; setsid sleep 601 & : >"$WORLD/checking"; sleep 602`
	n.Write("../on-check", `[ -e "$WORLD/checking" ] || { `+hangWithAChild+`; }`)
	n.task("a", "")
	n.begin()
	first := n.Start("run")
	n.Await("the check", func() bool { return n.running("sleep 601") && n.running("sleep 602") })
	first.Signal(syscall.SIGKILL)
	first.Code()
	n.finish()
	n.started("a")
}

func TestDeletedFolders(t *testing.T) {
	t.Parallel()
	for what, folders := range map[string][]string{
		"settings and logs": {"repo/.autobuild"},
		"worktrees":         {"home/.local/state"},
		"all":               {"repo/.autobuild", "home/.local/state", "repo/.git/worktrees"},
	} {
		for _, when := range []string{"session", "check", "between runs"} {
			t.Run(what+"/"+when, func(t *testing.T) {
				t.Parallel()
				n := newNight(t)
				if when == "check" {
					n.task("a", "")
					n.Write("../on-check", `: >"$WORLD/there"; `+untilGo)
				} else {
					n.task("a", `commit; mark there; await go; [ -e work ] || exit 1`)
				}
				n.task("b", "", "depends_on: a")
				n.Write(".gitignore", ".autobuild\n") // so that the settings are nowhere else
				n.begin()
				run := n.Start("run")
				n.await("there")
				if when == "between runs" {
					n.killAll()
					run.Code()
				}
				for _, folder := range folders {
					n.Must(os.RemoveAll(n.Root + "/" + folder))
				}
				n.Mark("go")
				if when != "between runs" {
					run.Exits(0)
				}
				n.finish()
				n.oneAttempt("a")
			})
		}
	}
}
