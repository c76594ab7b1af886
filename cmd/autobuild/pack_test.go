package main_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"autobuild/internal/testkit/tools"
)

// looseNight has one task, and enough loose objects to be packed. Nothing refers to them; it returns their ids.
func looseNight(t *testing.T, script string) (*night, []string) {
	t.Parallel()
	n := newNight(t)
	n.task("a", script)
	n.begin()
	n.Git("config", "maintenance.auto", "true")
	args := []string{"-c", "core.fsync=none", "hash-object", "-w"}
	for i := range 2000 {
		name := fmt.Sprint("../blobs/", i)
		n.Write(name, name)
		args = append(args, name)
	}
	return n, strings.Fields(n.Git(args...))
}

func (n *night) inObjects(pattern string) int {
	paths, err := filepath.Glob(n.Repo + "/.git/objects/" + pattern)
	n.Must(err)
	return len(paths)
}

func (n *night) packed() bool { return n.inObjects("??/*") < 100 }

// hasPacked asserts that the objects are packed, and that none is lost.
func (n *night) hasPacked(ids []string) {
	n.t.Helper()
	if !n.packed() {
		n.t.Error("the objects are still loose")
	}
	n.contains(n.Git("count-objects", "-v"), "garbage: 0")
	n.Git(append([]string{"show", "--no-patch"}, ids...)...)
}

func TestRunPacksAtItsEnd(t *testing.T) {
	n, ids := looseNight(t, "")
	n.finish()
	n.hasPacked(ids)
}

func TestLongRunPacksBesideASession(t *testing.T) {
	n, ids := looseNight(t, "commit; await packed; write more.txt")
	run := n.Start("run")
	n.Await("the objects to be packed", n.packed)
	n.Mark("packed")
	run.Exits(0)
	n.kept()
	n.started("a")
	n.hasPacked(ids)
}

func TestNothingIsPackedAgainstTheUsersWish(t *testing.T) {
	t.Parallel()
	for key, value := range map[string]string{"gc.auto": "0", "maintenance.auto": "false"} {
		t.Run(key, func(t *testing.T) {
			n, _ := looseNight(t, "")
			n.Git("config", key, value)
			n.finish()
			if n.inObjects("pack/*") > 0 {
				t.Error("there is a pack")
			}
		})
	}
}

func TestFewObjectsAreNotPacked(t *testing.T) {
	t.Parallel()
	n := newNight(t)
	n.task("a", "")
	n.begin()
	n.breakGit(`*" gc.auto"`, "true")
	n.Mark("armed")
	n.finish()
	if !n.Marked("armed") {
		t.Error("git was asked whether to pack")
	}
}

func TestKilledWhilePacking(t *testing.T) {
	n, ids := looseNight(t, "")
	// The file size limit ends git half-way through its pack, with no chance to clean up.
	n.Script("git", `#!/bin/sh
case $* in *"pack-objects --quiet --threads"*)
	(ulimit -c 0; ulimit -f 8; exec `+tools.Path(t, "git")+` "$@")
	: >"$WORLD/packing"; exec sleep 600 ;;
esac
exec `+tools.Path(t, "git")+` "$@"`)
	run := n.Start("run")
	n.await("packing")
	run.Signal(syscall.SIGKILL)
	run.Exits(128 + int(syscall.SIGKILL))
	if n.inObjects("tmp_*/pack/tmp_*") == 0 {
		t.Fatal("git was not stopped half-way")
	}
	n.Must(os.Remove(n.Root + "/bin/git"))
	n.finish()
	n.hasPacked(ids)
	if n.inObjects("tmp_*") > 0 {
		t.Error("the half-written pack is still there")
	}
}

func TestFailureToPackLosesNothing(t *testing.T) {
	n, ids := looseNight(t, "")
	n.failGit(`*"pack-objects --quiet --threads"*`)
	n.contains(n.finish(), "could not be packed", gitFault)
	n.Git(append([]string{"show", "--no-patch"}, ids...)...)
}
