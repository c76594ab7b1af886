package main

import (
	"path"
	"testing"
)

func TestDoResumesAfterItsRefsWereDamaged(t *testing.T) {
	d := hostedDoWorld(t)
	d.on("classify", replies(small(writes("a"))))
	d.Write(".git/refs/heads/autobuild/other", "")
	d.Mark("candidate-built")
	d.has(d.Run(killed, "do", "--id", "x", "Build it"), "autobuild/other was damaged")
	for _, ref := range []string{"refs/autobuild/requests/x", "refs/heads/autobuild-run/x"} {
		tip := d.Git("rev-parse", ref)
		d.Write(".git/"+ref, "")
		d.has(d.Run(1, "resume", "x"), ref+" is damaged", "git update-ref "+ref+" "+tip)
		d.Write(".git/"+ref, tip+"\n")
	}
	d.has(d.Run(0, "resume", "x"), "is done")
	d.counts(1, "x-t1")
}

func TestWatchRepairsTheDamagedRefsOfItsClone(t *testing.T) {
	w := newWatched(t)
	w.once()
	w.forge.OpenIssue(user, "Greet", "$ write hello")
	w.workerKilled("tasks-staged")
	w.Write(path.Dir(w.stateFile())+"/clone/.git/refs/autobuild/watch/base", "")
	w.once()
	w.proposed("hello")
}
