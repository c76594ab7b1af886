package proof

import (
	"context"
	"slices"
	"sync"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/crash"
	"autobuild/internal/git"
	"autobuild/internal/workspace"
	"autobuild/reaper"
	"autobuild/reaper/testfiles"
	"autobuild/session/worktree"
)

// Prover runs the checks, and the further runs that a proof takes. It is safe for concurrent use.
type Prover struct {
	p       *workspace.Project
	checker reaper.Checker
	passes  reaper.Passes
	finder  testfiles.Finder
	results *results
	slots   slots    // one for each check that may run at once
	running sync.Map // by result's file, a channel that closes when its run has ended
	varying sync.Map // the generators of tests whose names differ from run to run
}

// New makes a Prover. It notes in passes each tree that passes.
func New(p *workspace.Project, checker reaper.Checker, passes reaper.Passes) *Prover {
	isNamed := func(path string) bool { return worktree.MatchesAny(p.Config.TestPaths, path) }
	return &Prover{
		p:       p,
		checker: checker,
		passes:  passes,
		finder:  testfiles.Finder{Repo: p.Repo, IsNamed: isNamed},
		results: newResults(p),
		slots:   make(slots, p.Config.MaxParallelChecks),
	}
}

// Landing is a task's work, merged onto a commit.
type Landing struct {
	Task         *backlog.Task
	Record       *store.Record
	Onto, Commit string
	Logs         string // the folder for the logs of further runs, or ""
}

// Request asks for the proof of landings that each stand on the one before. They are judged as one change,
// so a finding may be any one's, and nothing allows it. It must be proved again with each alone.
type Request struct {
	Landings []Landing
	Check    reaper.Check // of the last one's commit
	OneByOne bool         // no two of its runs may overlap
}

// Proof is what came of a Request.
type Proof struct {
	// Run is the run of Request.Check. It is zero if that tree had passed before.
	Run     store.CheckRun
	Failure *worktree.Failure // why the checks themselves failed. Nothing more is known then
	Crowded bool              // further runs went beside them

	// Finding is what the work does to base's tests, without consent. If it and Failure are nil, the work may land.
	Finding  *reaper.Finding
	Receipts map[string]store.Receipt // by task. They lack the commit
}

// Check runs a check now, and remembers what came of it.
func (p *Prover) Check(ctx context.Context, c reaper.Check) (store.CheckRun, reaper.Result, error) {
	run := store.CheckRun{Start: time.Now().UTC(), Commit: c.Commit}
	commit, err := p.p.Repo.ReadCommit(c.Commit)
	if err != nil {
		return run, reaper.Result{}, err
	}
	code, err := codeID(p.p, c.Commit)
	if err != nil {
		return run, reaper.Result{}, err
	}
	result, err := p.checker.Check(ctx, c)
	run.End = time.Now().UTC()
	if err != nil {
		return run, result, err
	}
	run.Passed = result.Failure == nil
	run.RefusedHosts = result.RefusedHosts
	if run.Passed || c.KeepGoing { // otherwise it says nothing of the later commands
		p.results.put(code, c.Commands, outcome{result, run.End.Sub(run.Start)})
	}
	if run.Passed && !c.KeepGoing {
		p.passes.Add(commit.Tree, c)
		crash.Point("check-passed")
	}
	return run, result, nil
}

// Prove runs a request's check and, beside it, what else its change calls for.
func (p *Prover) Prove(ctx context.Context, req Request) (Proof, error) {
	return p.prove(ctx, req, nil)
}

// Confirm is Prove for one landing, and makes sure of a finding: what it rests on is run again, one run at a time.
func (p *Prover) Confirm(ctx context.Context, req Request) (Proof, error) {
	first, err := p.prove(ctx, req, nil)
	if first.Finding == nil || err != nil {
		return first, err
	}
	if !slices.ContainsFunc(first.Finding.Tests, mayBeFluke) {
		return first, nil
	}
	p.ForgetFailures()
	req.OneByOne = true
	second, err := p.prove(ctx, req, first.Finding.Tests)
	if second.Run.Start.IsZero() {
		second.Run = first.Run
	}
	return second, err
}

// mayBeFluke is false for a finding that the files themselves show.
func mayBeFluke(f store.TestFinding) bool {
	isDeleted := f.Kind == store.TestMissing && f.Version == gone
	return !isDeleted && f.Kind != store.ScriptCut
}

// ForgetFailures has the runs that failed made again when they are needed, since chance or a clash may be the cause.
func (p *Prover) ForgetFailures() { p.results.forgetFailures() }

// EditsTests reports whether a landing changes or removes something of base's that decides what the checks assert.
func (p *Prover) EditsTests(l Landing) (bool, error) {
	files, _, err := p.testFiles(l.Onto, l.Commit, reaper.Commands(p.p.Config, l.Task))
	return slices.ContainsFunc(files, func(f testfiles.Change) bool { return f.Old.ID != "" }), err
}

// testFiles lists the changes between two commits that decide what commands assert, and reads the tests in them.
func (p *Prover) testFiles(from, to string, commands []string) (files []testfiles.Change, s *source, err error) {
	changes, err := p.p.Changes(from, to)
	if err == nil && len(commands) > 0 {
		files, err = p.finder.Find(from, to, changes, commands)
	}
	if err != nil {
		return nil, nil, err
	}
	s, err = readSource(p.p.Repo, files)
	return files, s, err
}

// edited is a commit on top of another, with some entries set.
func (p *Prover) edited(commit string, edits map[string]git.Entry) (string, error) {
	if len(edits) == 0 {
		return commit, nil
	}
	c, err := p.p.Repo.ReadCommit(commit)
	if err != nil {
		return "", err
	}
	// What is deleted goes first, since a file may take the place of a folder.
	deleted, set := map[string]git.Entry{}, map[string]git.Entry{}
	for path, entry := range edits {
		if entry.ID == "" {
			deleted[path] = entry
		} else {
			set[path] = entry
		}
	}
	tree := c.Tree
	for _, step := range []map[string]git.Entry{deleted, set} {
		if len(step) == 0 {
			continue
		}
		tree, err = p.p.Repo.Edit(tree, step)
		if err != nil {
			return "", err
		}
	}
	return p.p.Repo.WriteCommit(git.Commit{Tree: tree, Parents: []string{commit}, Message: "Swap the tests\n"})
}
