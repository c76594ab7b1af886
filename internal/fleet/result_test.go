package fleet

import (
	"reflect"
	"strconv"
	"testing"

	"autobuild/internal/testkit/gittest"
	"autobuild/reaper"
	"autobuild/reaper/census"
	"autobuild/session/worktree"
)

// resultAfter has a worker do something to a job, and returns the result that the supervisor reads.
func resultAfter(t *testing.T, work func(*Ref)) reaper.Result {
	supervisor, worker := newRemotes(t)
	sent := supervisor.Ref("job")
	gittest.Must(t, sent.Push(t.Context()))
	taken := worker.Ref("job")
	gittest.Must(t, taken.Fetch(t.Context()))
	work(taken)
	gittest.Must(t, taken.Push(t.Context()))
	gittest.Must(t, sent.Fetch(t.Context()))
	result, err := sent.Result()
	gittest.Must(t, err)
	return result
}

func TestALargeCensusTravels(t *testing.T) {
	t.Parallel()
	failure := &worktree.Failure{Command: "make", Code: 2}
	step := reaper.Step{Command: "make", Failure: failure}
	for i := range 50_000 {
		step.Tests = append(step.Tests, census.Test{Path: []string{strconv.Itoa(i)}, Outcome: census.Passed})
	}
	want := reaper.Result{Failure: failure, Steps: []reaper.Step{step}}
	got := resultAfter(t, func(job *Ref) {
		gittest.Must(t, job.SetResult(want))
		if job.Failure != failure {
			t.Error("a supervisor of an older release would see a pass")
		}
	})
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v with %d steps", got.Failure, len(got.Steps))
	}
}

func TestAFailureWithNoStepsStaysAFailure(t *testing.T) {
	t.Parallel()
	got := resultAfter(t, func(job *Ref) { job.Failure = &worktree.Failure{Code: 1} })
	if got.Failure == nil || got.Steps != nil {
		t.Errorf("got %+v", got)
	}
}
