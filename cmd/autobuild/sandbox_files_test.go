package main

import (
	"os"
	"testing"

	"autobuild/internal/testkit/tools"
)

func TestSandboxedSessionKeepsItsLFSFiles(t *testing.T) {
	tools.Path(t, "git-lfs")
	b := newBox(t, "bubblewrap")
	b.Git("lfs", "install", "--local")
	b.Git("lfs", "track", "*.bin")
	b.Write("old.bin", "earlier")
	b.Commit()
	b.Write("old.bin", "later")
	b.Task("a", `git checkout -q HEAD^ -- old.bin; write new.bin first; commit; write new.bin second`)
	b.Commit()
	b.Run(0, "run")
	b.says(b.Read("old.bin")+b.Read("new.bin"), "earliersecond")
	b.says(b.Git("cat-file", "--filters", "main^2~2:new.bin"), "first")
}

func TestProgramUpdatedDuringARunIsInTheSandbox(t *testing.T) {
	b := newBox(t, "bubblewrap")
	install := func(version string) {
		path := b.Root + "/home/versions/" + version
		b.Script("../home/versions/"+version, "#!/bin/sh\necho "+version+"\n")
		b.Must(os.Symlink(path, b.Root+"/bin/greet.new"))
		b.Must(os.Rename(b.Root+"/bin/greet.new", b.Root+"/bin/greet"))
	}
	install("one")
	b.Task("a", `greet >a; : >"$DIR/ready"; until [ -e "$DIR/go" ]; do sleep 0.05; done`)
	b.Task("b", "greet >b", "depends_on: [a]")
	b.Commit()
	run := b.Start("run")
	b.Await("the session", func() bool { return b.Marked("repo/.autobuild/sessions/a-1/ready") })
	install("two")
	b.Mark("repo/.autobuild/sessions/a-1/go")
	run.Exits(0)
	b.says(b.Read("a")+b.Read("b"), "one\ntwo\n")
}
