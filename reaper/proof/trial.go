package proof

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"autobuild/backlog/store"
	"autobuild/reaper"
	"autobuild/reaper/testfiles"
)

// trial is one proof in the making.
type trial struct {
	runs
	Request

	base       string
	configured []string            // the project's checks, which come first among the commands
	files      []testfiles.Change  // from base to the work
	suspected  []store.TestFinding // what a first look found, if this is the second

	baseRun  *run
	work     reaper.Result
	patience time.Duration // for a contrast
	source   *source
	output   string // of the first control that failed
}

func (p *Prover) prove(ctx context.Context, req Request, suspected []store.TestFinding) (Proof, error) {
	t := &trial{
		runs:       runs{Prover: p, slots: p.slots},
		Request:    req,
		base:       req.Landings[0].Onto,
		configured: reaper.Commands(p.p.Config),
		suspected:  suspected,
	}
	if req.OneByOne {
		t.runs.slots = make(slots, 1)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer t.all.Wait()
	defer cancel()
	return t.run(ctx)
}

func (t *trial) run(ctx context.Context) (proof Proof, err error) {
	workRun := t.start(ctx, t.Request.Check, t.memory(sameTree))
	controls, contrasts, err := t.startOthers(ctx)
	if err != nil {
		return proof, err
	}
	t.work, err = workRun.wait()
	proof = Proof{Run: workRun.record, Failure: t.work.Failure, Crowded: t.made.Load() > 1 && cap(t.runs.slots) > 1}
	if proof.Failure != nil || err != nil || t.onlyUndoes() {
		return proof, err
	}
	t.limitContrasts(contrasts, workRun.took)
	t.source, err = readSource(t.p.Repo, t.files)
	if err != nil {
		return proof, err
	}
	findings, err := t.findings(ctx, controls)
	if err != nil {
		return proof, err
	}
	findings = t.settle(findings)
	if open := withoutConsent(findings); len(open) > 0 {
		proof.Finding, err = t.explain(ctx, findings)
		return proof, err
	}
	proof.Receipts, err = t.receipts(ctx, contrasts, findings)
	return proof, err
}

// startOthers starts the further runs that are sure to be needed, in the order of their importance.
func (t *trial) startOthers(ctx context.Context) (controls []control, contrasts []contrast, err error) {
	if t.onlyUndoes() {
		return nil, nil, nil
	}
	t.files, err = t.testFiles(t.base, t.Request.Check.Commit, t.Request.Check.Commands)
	if err != nil {
		return nil, nil, err
	}
	reach, err := t.finder.Reach(t.base, t.configured)
	if err != nil {
		return nil, nil, err
	}
	if reach.Runner {
		t.startBase(ctx)
	}
	controls, err = t.startControls(ctx, t.files)
	if err != nil {
		return nil, nil, err
	}
	contrasts, err = t.startContrasts(ctx)
	return controls, contrasts, err
}

// onlyUndoes reports whether there is nothing to prove. A revert takes a task's tests away on purpose.
func (t *trial) onlyUndoes() bool {
	return !slices.ContainsFunc(t.Landings, func(l Landing) bool { return !l.Record.Undo })
}

// memory is the usual one for the work's run or base's, unless the finding that is being confirmed rests on those.
func (t *trial) memory(usual memory) memory {
	restsOnControl := slices.ContainsFunc(t.suspected, func(f store.TestFinding) bool {
		return f.Kind == store.TestBroken || f.Kind == store.CheckBroken || f.Kind == store.ScriptCut
	})
	if t.suspected == nil || restsOnControl {
		return usual
	}
	return never
}

func (t *trial) startBase(ctx context.Context) {
	if t.baseRun == nil && len(t.configured) > 0 {
		t.baseRun = t.start(ctx, reaper.Check{Commit: t.base, Commands: t.configured, KeepGoing: true}, t.memory(sameCode))
	}
}

// onBase is what the project's checks say of base. Base has mostly been checked as the last landing.
func (t *trial) onBase(ctx context.Context) (reaper.Result, error) {
	t.startBase(ctx)
	if t.baseRun == nil {
		return reaper.Result{}, nil
	}
	return t.baseRun.wait()
}

// baseTests are those that the project's checks ran on base. Base is not checked for a project whose runner is mute.
func (t *trial) baseTests(ctx context.Context) (roll, error) {
	if t.baseRun == nil && len(rollOf(t.work, t.configured).runners) == 0 {
		return roll{}, nil
	}
	result, err := t.onBase(ctx)
	return rollOf(result, t.configured), err
}

// alone is the landing that is being proved, if there is only one.
func (t *trial) alone() (l Landing, ok bool) { return t.Landings[0], len(t.Landings) == 1 }

func (l Landing) log(name string) string {
	if l.Logs == "" {
		return ""
	}
	return filepath.Join(l.Logs, name)
}
