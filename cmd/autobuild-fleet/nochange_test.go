package main

import "testing"

func TestNothingToChangeWaitsForAPersonIfTheSupervisorHasNoAgent(t *testing.T) {
	f := newFleet(t, `checks: ['test -n "$WORKER"']`)
	f.Task("a", `report NOTHING_TO_CHANGE "It is there"`)
	f.Commit()
	f.Worker("w1")
	f.contains(f.Run(3, "run"), "It is there", "a second look gave no verdict")
	f.Run(0, "approve", "a")
	f.contains(f.Run(0, "run"), "1 needed no change")
	f.landed("a")
}
