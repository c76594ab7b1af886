package main_test

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"autobuild/internal/proc"
)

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
