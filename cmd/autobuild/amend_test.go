package main

import (
	"strings"
	"testing"

	"autobuild/internal/testkit/giteatest"
	"autobuild/internal/testkit/world"
)

func TestAmendUpdatesThePullRequestAndThenOpensAnother(t *testing.T) {
	t.Parallel()
	h := hostOn(t, giteatest.New(t))
	h.Task("a", "write a")
	h.pushBacklog()
	h.Run(0, "run")
	h.Run(0, "amend", "a", "Name it better")
	h.Run(0, "run")
	h.counts(1, "a", "a")
	h.has(h.pr("a").Body, "Name it better")

	// The clone knows neither the landing nor the merged branch, which is still there.
	h.forge.Merge(h.pr("a").Number, "squash")
	h.cloneAfresh()
	h.Run(0, "amend", "a", "And again")
	h.Run(0, "run")
	h.shows("a", "main", "a")
	h.has(h.pr("a").Title, "Amend: ")
	h.counts(2, "a", "a", "a")
}

func TestAmendmentsInPullRequestsAreStackedAdoptedAndDropped(t *testing.T) {
	h := onStandIn(t)
	h.Task("a", "write a")
	h.Task("b", "write b", "depends_on: [a]")
	h.pushBacklog()
	h.Run(0, "run")
	h.Run(0, "amend", "a", "Name it better")
	h.Run(0, "run")
	h.has(h.Git("show", h.pr("b").HeadSHA+":a"), "a session 2")

	h.forge.Merge(h.pr("a").Number, "merge")
	h.Run(0, "reap")
	h.Run(0, "amend", "a", "Not that")
	h.Run(0, "run")
	h.shows("b", "main", "b")
	h.has(h.Run(0, "amend", "a", "--drop"), "deletes its branch")
	h.Run(0, "reap")
	h.branches("b")

	h.Run(0, "amend", "a", "This")
	h.Run(0, "run")
	h.cloneAfresh()
	h.has(h.Run(0, "run", "a"), "found its work on the remote")
	h.Expect("a=review")
	h.forge.Merge(h.pr("a").Number, "squash")
	h.has(h.Run(2, "amend", "a", "--drop"), "no open amendment")
	h.Expect("a=done")
	h.counts(4, "a", "a", "a", "a", "b")
}

// Each amendment is killed at a later step than the one before.
func TestAnAmendmentLandsOnceAfterAKill(t *testing.T) {
	t.Parallel()
	w := world.NewIn(t, t.TempDir(), world.FastBinary(t))
	w.Env = append(w.Env, "AUTOBUILD_CRASH_DIR="+w.Root)
	w.Config("checks: ['true']")
	w.Task("a", "write a")
	w.Commit()
	w.Run(0, "run")
	points := []string{
		"runner-started", "exit-recorded", "candidate-built", "intent-written", "base-moved", "landing-recorded",
	}
	for i, point := range points {
		w.Run(0, "amend", "a", "Change it at "+point)
		w.Mark(point)
		w.Start("run").Code()
		if !w.Marked(point + ".hit") {
			t.Fatalf("the run was not killed at %s", point)
		}
		if point != "base-moved" { // there, the next amend must find the landing
			w.Run(0, "run")
		}
		w.Expect("a=done")
		landings := strings.Count(w.Git("log", "--format=%B"), "Autobuild-Task: a")
		if landings != i+2 || len(w.Starts()) != i+2 {
			t.Fatalf("after %s there are %d landings, and the sessions %v", point, landings, w.Starts())
		}
	}
	if shown := w.Run(0, "show", "a"); strings.Count(shown, "landed before") != len(points) {
		t.Errorf("not every landing is shown:\n%s", shown)
	}
}

func TestAnAmendmentInADoIsNoGap(t *testing.T) {
	d := newDoWorld(t)
	d.on("classify", replies(large("a")))
	d.on("area1", replies(planned(writes("a"), proposal("b", "[ $N != 1 ] || report BLOCKED; write b", "a"))))
	d.Run(3, "do", "--id", "x", "Build it")
	d.has(d.Run(0, "amend", "x-t1", "Name it better"), "autobuild resume x")
	d.Run(0, "retry", "x-t2")
	d.Write("../verifier.sh", `[ $ID = x-t1 ] || verdict true
met='"met":true,"evidence":"seen"'
reply '{"criteria":[{"number":1,'$met'},{"number":2,'$met'}],"faults":[]}'`)
	d.on("validate", `cp "$DIR/prompt.md" "$WORLD/told"`, replies(complete))
	d.Run(0, "resume", "x")
	d.has(d.Git("show", "autobuild-do/x:a"), "session 2")
	d.has(d.Read("../told"), "Name it better")
}
