package main_test

import (
	"strings"
	"testing"
)

func TestStalls(t *testing.T) {
	t.Parallel()
	n := newNight(t, "stall_timeout_seconds: 4", "timeout_max_retries: 0", "max_parallel: 4")
	n.task("silent", "sleep 600")
	n.task("in-a-tool", "tool; sleep 6; tool_done")
	n.task("talking", "for i in 1 2 3 4 5 6 7 8 9 10 11 12; do echo; sleep 0.5; done")
	n.task("busy", `timeout 6 sh -c 'while :; do timeout 0.1 sh -c "while :; do :; done"; sleep 0.2; done'`)
	n.begin()
	n.contains(n.Run(3, "run"), "showed no activity for 4s")
	n.Expect("silent=timeout", "in-a-tool=done", "talking=done", "busy=done")
	n.Git("cat-file", "-e", "autobuild/silent:work/silent.1")
}

func TestCommitsOutliveTheDeadline(t *testing.T) {
	t.Parallel()
	n := newNight(t)
	const (
		commitAndHang = `write old.txt; commit; git rev-parse HEAD >"$WORLD/old"; tool; sleep 600`
		toldOfCommit  = `grep -q "$(cut -c1-7 "$WORLD/old")" "$DIR/prompt.md"`
		script        = `if [ $N = 1 ]; then ` + commitAndHang + "; fi\n" +
			`[ ! -e old.txt ] && ` + toldOfCommit + ` && git cherry-pick "$(cat "$WORLD/old")"`
	)
	n.Task("a", script, "timeout_seconds: 5")
	n.begin()
	n.contains(n.finish(), "passed its time limit of 5s")
	n.contains(n.Read("old.txt"), "a session 1")
}

func TestLingeringAgentIsStoppedAndItsResultStands(t *testing.T) {
	t.Parallel()
	n := newNight(t, "kill_grace_seconds: 2")
	n.task("polite", `cost=2; trap 'report COMPLETE' INT; result COMPLETE; sleep 600`)
	n.task("deaf", `trap '' INT TERM; result COMPLETE; sleep 600`)
	n.begin()
	n.contains(n.finish(), "2 sessions, $2.00")
}

func TestOrphansEndWithTheirSession(t *testing.T) {
	t.Parallel()
	n := newNight(t, "kill_grace_seconds: 1")
	// The last has dropped its environment, so only its lock shows whether it lives.
	n.task("a", `nohup sleep 600 >/dev/null 2>&1 &
(trap '' TERM; setsid sleep 600 &)
(env -i setsid sleep 600 &)`)
	n.task("b", `flock -n "$WORLD/live-a" true || report BLOCKED "an orphan lives"`, "depends_on: a")
	n.begin()
	n.finish()
}

func TestOldResultIsNeverReused(t *testing.T) {
	t.Parallel()
	n := newNight(t, "max_repairs: 1")
	n.task("a", `tool; [ $N != 1 ] || write broken-a; [ $N = 1 ] || { rm broken-a; exit 0; }`)
	n.task("b", "tool; exit 0")
	n.begin()
	for _, session := range []string{"a-2", "b-1", "b-2"} {
		n.Write(".autobuild/sessions/"+session+"/result.json", `{"status":"COMPLETE"}`)
	}
	n.contains(n.Run(3, "run"), "wrote no valid result.json")
	n.Expect("a=blocked", "b=blocked")
}

func TestOneCountBoundsEveryWayToFail(t *testing.T) {
	t.Parallel()
	n := newNight(t)
	n.Task("mixed", `tool; case $N in 1) report COMPLETE ;; 2) exit 1 ;; *) write broken-a ;; esac`)
	n.Task("killer", `tool; kill -9 $PPID; sleep 600`)
	n.begin()
	n.Run(3, "run")
	n.Run(3, "run")
	n.Expect("mixed=blocked", "killer=blocked")
	n.started(strings.Repeat("killer ", 9) + "mixed mixed mixed")
}

func TestHungCheck(t *testing.T) {
	t.Parallel()
	n := newNight(t, "check_timeout_seconds: 4", "kill_grace_seconds: 1", "max_parallel: 1")
	n.Write("../on-check", `[ ! -e hang ] || { trap '' TERM; setsid sleep 600 & sleep 600; }`)
	n.task("a", `if [ $N = 1 ]; then write hang; else grep -q 'timed out' "$DIR/evidence.txt" && rm hang; fi`)
	n.begin()
	n.finish()
	n.started("a a")
}

func TestFlakyCheckCostsNoSession(t *testing.T) {
	t.Parallel()
	n := newNight(t)
	n.Write("../on-check", `! mkdir "$WORLD/failed-once" || exit 1`)
	n.task("a", "")
	n.begin()
	n.contains(n.finish(), "it is flaky")
	n.started("a")
}

func TestMissingCheckProgram(t *testing.T) {
	t.Parallel()
	n := newNight(t, "max_parallel: 1")
	n.task("a", "")
	n.task("b", "", "depends_on: a")
	n.begin()
	n.contains(n.Run(2, "run", "--set", "checks=[no-such-linter]"), "no-such-linter is not on PATH")
	n.Write("../on-any-check", "no-such-linter || exit\n") // where only the rehearsal can see it
	n.contains(n.Run(2, "run"), "no-such-linter: not found")
	n.started("")
	n.Write("../on-any-check", "")
	n.Write("../on-check", "no-such-linter || exit\n")
	n.Run(3, "run")
	n.notified("halt: ", "no-such-linter")
	n.Expect("a=queued")
	n.Write("../on-check", "")
	n.finish()
	n.started("a b")
}

func TestRedBase(t *testing.T) {
	t.Parallel()
	red := func(t *testing.T, scripts ...string) *night {
		t.Parallel()
		n := newNight(t, "max_parallel: 1", "max_repairs: 0")
		n.Write("../on-any-check", "[ -e green ] || exit 1\n")
		for i, script := range scripts {
			n.task(string(rune('a'+i)), script)
		}
		n.begin()
		return n
	}
	t.Run("a task fixes it", func(t *testing.T) {
		n := red(t, "", "write green", "")
		n.finish()
		n.started("a b c")
	})
	t.Run("a person must", func(t *testing.T) {
		n := red(t, make([]string, 12)...)
		n.Run(3, "run")
		n.notified("halt: ", "main fails the checks by itself")
		n.Expect("a=queued", "b=queued", "c=queued")
		if len(n.Starts()) == 12 {
			t.Error("every task was paid for")
		}
		n.Write("green", "")
		n.Git("add", "green")
		n.Git("commit", "--quiet", "--message=Fix")
		n.finish()
		n.started("a b c d e f g h i j k l")
	})
}

func TestLeakOntoBase(t *testing.T) {
	t.Parallel()
	n := newNight(t, "max_parallel: 1")
	n.task("a", `cd "$WORLD/repo"; write leak.txt; git add leak.txt; git commit -qm Leak; report COMPLETE`)
	n.task("b", "")
	n.begin()
	n.contains(n.Run(3, "run"), "git revert "+n.Git("rev-parse", "main")[:7])
	n.notified("halt: ", "moved main itself")
	n.Expect("a=blocked", "b=todo")
}
