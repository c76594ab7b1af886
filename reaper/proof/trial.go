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
	landings  []Landing
	check     reaper.Check        // of the work
	suspected []store.TestFinding // what a first look found, if this is the second

	base       baseline
	configured []string           // the project's checks, which come first among the commands
	files      []testfiles.Change // from base to the work
	source     *source
	parts      []part

	// These are known once the work has passed.
	work     reaper.Result
	patience time.Duration // with a contrast
	output   string        // of the first control that failed
}

// part is one landing of a trial, other than an undo.
type part struct {
	Landing
	files    []testfiles.Change
	source   *source
	contrast contrast
}

func (p *Prover) prove(ctx context.Context, req Request, suspected []store.TestFinding) (Proof, error) {
	t := &trial{
		runs:       runs{Prover: p, limit: p.slots},
		landings:   req.Landings,
		check:      req.Check,
		suspected:  suspected,
		base:       baseline{commit: req.Landings[0].Onto},
		configured: reaper.Configured(p.p.Config, req.Check.Commands),
	}
	if req.OneByOne {
		t.limit = make(slots, 1)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer t.all.Wait()
	defer cancel()
	return t.run(ctx)
}

func (t *trial) run(ctx context.Context) (proof Proof, err error) {
	workRun := t.start(ctx, t.check, t.memory(sameTree))
	controls, err := t.startOthers(ctx)
	if err != nil {
		return proof, err
	}
	t.work, err = workRun.wait()
	proof = Proof{Run: workRun.record, Failure: t.work.Failure, Crowded: t.made.Load() > 1 && cap(t.limit) > 1}
	if proof.Failure != nil || err != nil || len(t.parts) == 0 {
		return proof, err
	}
	t.limitWaiting(workRun.took)
	findings, err := t.findings(ctx, controls)
	if err != nil {
		return proof, err
	}
	open := slices.DeleteFunc(slices.Clone(findings), func(f store.TestFinding) bool { return f.AllowedBy != "" })
	if len(open) > 0 {
		proof.Finding, err = t.explain(ctx, open)
		return proof, err
	}
	proof.Receipts, err = t.receipts(ctx, findings)
	return proof, err
}

// startOthers starts the further runs that are sure to be needed, in the order of their importance.
func (t *trial) startOthers(ctx context.Context) (controls []control, err error) {
	if err := t.findFiles(); err != nil || len(t.parts) == 0 {
		return nil, err
	}
	if err := t.startBase(ctx); err != nil {
		return nil, err
	}
	controls, err = t.startControls(ctx, t.files)
	if err != nil {
		return nil, err
	}
	return controls, t.startContrasts(ctx)
}

// findFiles finds the changes that decide what the checks assert: of the whole, and of each part.
func (t *trial) findFiles() (err error) {
	t.files, t.source, err = t.testFiles(t.base.commit, t.check.Commit, t.check.Commands)
	for _, l := range t.landings {
		if l.Record.Undo || err != nil { // a revert takes a task's tests away on purpose
			continue
		}
		p := part{Landing: l, files: t.files, source: t.source}
		if len(t.landings) > 1 {
			p.files, p.source, err = t.testFiles(l.Onto, l.Commit, t.commandsOf(l.Task))
		}
		t.parts = append(t.parts, p)
	}
	return err
}

// memory is the usual one for the work's run or base's, unless the finding that is being confirmed rests on those.
func (t *trial) memory(usual memory) memory {
	if t.suspected == nil || slices.ContainsFunc(t.suspected, isNoLoss) {
		return usual
	}
	return never
}

// alone is the landing that is being proved, if there is only one.
func (t *trial) alone() (l Landing, ok bool) { return t.landings[0], len(t.landings) == 1 }

func (l Landing) log(name string) string {
	if l.Logs == "" {
		return ""
	}
	return filepath.Join(l.Logs, name)
}
