package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"autobuild/integrate"
	"autobuild/internal/event"
	"autobuild/internal/proc"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/reaper"
)

// rehearsal is an exam that takes long enough to report its progress.
type rehearsal struct {
	exam
	progress event.Sink
	logs     string // the folder for the output of trials that fail
	redBase  bool   // base fails the checks, and nothing shows that the environment is the cause
}

func newRehearsal(p *workspace.Project, base workspace.Snapshot, progress event.Sink) *rehearsal {
	r := &rehearsal{exam: exam{p: p, base: base}, progress: progress, logs: p.Repo.Path("autobuild", "rehearsal")}
	_ = os.RemoveAll(r.logs) // an old log that stays does no harm
	return r
}

// Rehearse does all that a run does apart from starting an agent and moving a branch.
func Rehearse(ctx context.Context, p *workspace.Project, progress event.Sink) ([]Finding, error) {
	base, err := p.Snapshot()
	if err != nil || base.Base == "" {
		return nil, err
	}
	r := newRehearsal(p, base, progress)
	alone := r.checksAlone(ctx)
	r.commit(ctx)
	r.remember(ctx)
	if alone.err == nil && alone.failure == nil {
		r.checksSideBySide(ctx)
	}
	r.taskChecks(ctx, alone)
	_ = os.Remove(r.logs) // only if it is empty
	if p.RemoteURL != "" {
		r.push(ctx)
	}
	noRun := !p.Supervisor(p.Config.BaseBranch).Held()
	return r.findings, errors.Join(r.sweep(noRun), ctx.Err())
}

// sweep removes the worktrees of dead holders and, with idle, those that nothing is using.
func (r *rehearsal) sweep(idle bool) error {
	_, err := r.p.Pool.Sweep(idle, false, func(proc.Owner) bool { return true })
	return err
}

func (r *rehearsal) begin(name, doing string) {
	r.name = name
	r.say(doing)
}

func (r *rehearsal) say(message string) { r.progress.Say(event.Note, "", r.name+": "+message) }

// checksAlone runs setup and the checks on base, and finds out why if they fail.
func (r *rehearsal) checksAlone(ctx context.Context) trial {
	r.begin("trial checks", "running setup and the checks in a fresh worktree")
	start := time.Now()
	t := r.onBase(ctx, "checks.log")
	if t.failure != nil && t.err == nil {
		t = r.explain(ctx, t)
	}
	switch {
	case t.err != nil:
		r.fail("no worktree could be made: %s", text.Line(t.err.Error()))
	case t.failure == nil:
		took := time.Since(start).Round(100 * time.Millisecond)
		r.pass("setup and the checks pass in a fresh worktree, in %s%s", took, testsCounted(t.steps))
	}
	return t
}

// testsCounted ends the sentence on checks that pass with what their runners said.
func testsCounted(steps []reaper.Step) string {
	if len(steps) == 0 {
		return ""
	}
	var runners []string
	tests := 0
	for _, step := range steps {
		runners = append(runners, step.Runners...)
		tests += len(step.Tests)
	}
	if len(runners) == 0 {
		return "; their runner cannot name its tests, so none are counted"
	}
	slices.Sort(runners)
	return "; " + text.Count(tests, "test") + " counted by " + text.List(slices.Compact(runners))
}

func (r *rehearsal) checksSideBySide(ctx context.Context) {
	r.begin("checks side by side", "running them twice at once")
	trials := make([]trial, 2)
	var running sync.WaitGroup
	for i := range trials {
		log := fmt.Sprintf("side-by-side-%d.log", i+1)
		running.Go(func() { trials[i] = r.runChecks(ctx, reaper.Commands(r.p.Config), log) })
	}
	running.Wait()
	for _, t := range trials {
		if t.err != nil {
			r.fail("%s", text.Line(t.err.Error()))
			return
		}
		if t.failure != nil {
			r.addFailure(Warn, "they clash when run twice at once: "+t.failure.String(), t.failure, t.log).
				suggest("derive ports and shared files from $AUTOBUILD_SLOT, or set max_parallel_checks: 1")
			return
		}
	}
	r.pass("they also pass twice at once")
}

func (r *rehearsal) push(ctx context.Context) {
	r.begin("trial push", "trying a dry-run push to "+r.p.Config.Remote)
	err := integrate.RehearsePush(ctx, r.p, r.base.Base)
	if err != nil {
		r.fail("%v", err).
			suggest("make git push work with no prompt")
		return
	}
	r.pass("%s accepts a dry-run push", r.p.Config.Remote)
}
