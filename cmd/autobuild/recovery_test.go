package main_test

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"autobuild/internal/proc"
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
if [ -d .git ] && mkdir "$WORLD/held" 2>/dev/null; then `+untilGo+`; fi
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
	for name, blow := range map[string]func(*night, func(syscall.Signal) int){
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
			blow(n, end)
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

func TestFirstInterruptLetsSessionsFinish(t *testing.T) {
	t.Parallel()
	n := newNight(t, "max_parallel: 1")
	n.task("a", "mark there; await go")
	n.task("b", "")
	n.begin()
	run := n.Start("run")
	n.await("there")
	run.Signal(syscall.SIGINT)
	n.awaitOutput(run, "starting nothing more")
	n.Mark("go")
	run.Exits(130)
	n.Expect("a=done", "b=todo")
	n.started("a")
	n.contains(n.finish(), "resuming run")
}

func TestInterruptDuringPreflightStartsNothing(t *testing.T) {
	t.Parallel()
	n := newNight(t, "claude_cmd: slow-claude")
	n.Script("slow-claude", `#!/bin/sh
: >"$WORLD/there"; `+untilGo+`
exec claude "$@"
`)
	n.task("a", "")
	n.begin()
	run := n.Start("run")
	n.await("there")
	run.Signal(syscall.SIGINT)
	n.Mark("go")
	run.Exits(130)
	n.started("")
}

func TestStoppingSavesTheWork(t *testing.T) {
	t.Parallel()
	for name, signals := range map[string][]syscall.Signal{
		"second Ctrl-C": {syscall.SIGINT, syscall.SIGINT},
		"SIGTERM":       {syscall.SIGTERM},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := newNight(t, "kill_grace_seconds: 1")
			n.task("a", `[ $N != 1 ] || { trap '' INT TERM; mark there; sleep 600; }`)
			n.begin()
			run := n.Start("run")
			n.await("there")
			for i, sig := range signals {
				run.Signal(sig)
				if i+1 < len(signals) {
					n.awaitOutput(run, "press Ctrl-C again")
				}
			}
			run.Exits(128 + int(signals[0]))
			if n.running("sleep 600") {
				t.Error("the session outlived the run")
			}
			n.contains(n.Git("show", "autobuild/a:work/a.1"), "a session 1")
			n.Expect("a=todo")
			n.finish()
			n.oneAttempt("a")
		})
	}
}

// suspend stops everything for a while, as a laptop's lid does.
func (n *night) suspend(d time.Duration) {
	n.signalAll(syscall.SIGSTOP)
	time.Sleep(d)
	n.signalAll(syscall.SIGCONT)
}

func TestTimeSuspendedCountsForNothing(t *testing.T) {
	t.Parallel()
	n := newNight(t, "task_timeout_seconds: 12", "stall_timeout_seconds: 12", "check_timeout_seconds: 12")
	n.Write("../on-check", `: >"$WORLD/checking"; while [ ! -e "$WORLD/go" ]; do sleep 0.05; done; sleep 1.2`)
	n.task("checked", "")
	n.task("working", "mark there; await go; sleep 1.2")
	n.begin()
	run := n.Start("run")
	n.await("there", "checking")
	n.suspend(13 * time.Second)
	n.Mark("go")
	if out := run.Exits(0); strings.Contains(out, "timed out") {
		t.Error(out)
	}
	n.started("checked working")
}

func TestPauseThatEndsWhileSuspended(t *testing.T) {
	t.Parallel()
	n := newNight(t)
	n.task("a", `[ $N != 1 ] || { `+usageLimit(3)+`; }`)
	n.begin()
	run := n.Start("run")
	n.awaitOutput(run, "no attempt is used")
	n.suspend(7 * time.Second)
	run.Exits(0)
	n.kept()
}

func TestFullDisk(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"below the floor":   `fallocate -l 32M "$WORLD/filler"`,
		"before the saving": `result COMPLETE; cat /dev/zero >"$WORLD/filler"; exit 0`,
		"during the check":  `echo 'cat /dev/zero >"$WORLD/filler"; exit 1' >"$WORLD/on-check"`,
	} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			mount := proc.Cmd{Argv: []string{"mount", "-t", "tmpfs", "-o", "size=272m", "none", root}}
			if err := proc.Run(t.Context(), mount); err != nil {
				t.Skipf("this user may not mount a small disk: %v", err)
			}
			t.Cleanup(func() { _ = syscall.Unmount(root, 0) })
			n := newNightIn(t, root, "max_parallel: 1")
			n.task("a", script)
			n.task("b", "", "depends_on: a")
			n.begin()
			run := n.Start("run")
			if run.Code() == 0 || !strings.Contains(run.Output(), "MiB free; make at least") {
				t.Fatal(run.Output())
			}
			n.Must(os.Remove(root + "/filler"))
			n.Write("../on-check", "")
			n.finish()
			n.started("a b")
		})
	}
}

// A power cut leaves files that were never synced empty, or filled with zeros.
func TestFilesThatACrashDamagedAreNotWork(t *testing.T) {
	t.Parallel()
	n := newNight(t)
	n.Write("emptied.txt", "landed\n")
	n.Write("zeroed.txt", "landed\n")
	const damage = `: >__init__.py; : >emptied.txt; head -c 7 /dev/zero >zeroed.txt`
	n.task("a", `[ $N != 1 ] || { `+damage+`; mark damaged; await never; }`)
	n.begin()
	run := n.Start("run")
	n.await("damaged")
	n.killAll()
	run.Code()
	n.finish()
	n.Git("cat-file", "-e", "main:__init__.py")
	n.contains(n.Read(".autobuild/sessions/a-2/prompt.md"), "emptied.txt, zeroed.txt, which a crash may have damaged")
	if got := n.Read("emptied.txt") + n.Read("zeroed.txt"); got != "landed\nlanded\n" {
		t.Errorf("the files now hold %q", got)
	}
}

func TestAfterARebootOnlyCommitsAreWork(t *testing.T) {
	t.Parallel()
	n := newNight(t)
	n.task("a", `[ $N != 1 ] || { commit; write half.txt; mark written; await never; }`)
	n.begin()
	run := n.Start("run")
	n.await("written")
	n.killAll()
	run.Code()
	const ref = "refs/autobuild/tasks/a"
	record := strings.Replace(n.Git("cat-file", "commit", ref), `"boot": "`, `"boot": "before-`, 1)
	n.Write("../record", record+"\n")
	n.Git("update-ref", ref, n.Git("hash-object", "-t", "commit", "-w", "../record"))
	n.finish()
	if n.Read("half.txt") != "" {
		t.Error("a file that was never synced has landed")
	}
	n.contains(n.Git("log", "--all", "--format=", "--name-only"), "half.txt")
}
