package doctor

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"autobuild/integrate"
	"autobuild/internal/proc"
	"autobuild/internal/project"
	"autobuild/internal/text"
	"autobuild/internal/worktree"
	"autobuild/reaper"
)

// Rehearse does all that a run does apart from starting an agent and moving a branch.
func Rehearse(ctx context.Context, p *project.Project) ([]Finding, error) {
	base, err := p.Snapshot()
	if err != nil || base.Base == "" {
		return nil, err
	}
	e := &exam{p: p, base: base}
	e.rehearseChecks(ctx)

	e.name = "trial commit"
	if err := integrate.TrialCommit(ctx, p, base.Base); err != nil {
		e.add(Fail, "mend the hook or the signing, or set commit_message to suit them", "%s", text.Line(err.Error()))
	} else {
		e.add(Pass, "", "your hooks and signing accept a landing commit")
	}
	if e.name = "trial push"; p.RemoteURL != "" {
		if err := integrate.TrialPush(ctx, p, base.Base); err != nil {
			e.add(Fail, "make git push work with no prompt", "%v", err)
		} else {
			e.add(Pass, "", "%s accepts a dry-run push", p.Config.Remote)
		}
	}
	_, err = p.Pool.Sweep(!p.Supervisor(p.Config.BaseBranch).Held(), false, func(proc.Owner) bool { return true })
	return e.findings, errors.Join(err, ctx.Err())
}

func (e *exam) rehearseChecks(ctx context.Context) {
	checker, check := reaper.Local{Pool: e.p.Pool}, reaper.Check{Commit: e.base.Base, Commands: reaper.Commands(e.p.Config)}
	start := time.Now()
	e.name = "trial checks"
	failure, err := checker.Check(ctx, check)
	switch {
	case err != nil:
		e.add(Fail, "", "no worktree could be made: %s", text.Line(err.Error()))
		return
	case failure != nil && failure.CouldNotStart():
		e.add(Fail, "install what it needs, or add that to setup", "%s", describe(failure))
		return
	case failure != nil:
		e.add(Warn, "if it passes in your checkout, it needs setup or copy; if base is meant to be red, tasks run one at a time until one mends it", "%s", describe(failure))
		return
	}
	e.add(Pass, "", "setup and the checks pass in a fresh worktree, in %s", time.Since(start).Round(100*time.Millisecond))

	e.name = "checks side by side"
	var wg sync.WaitGroup
	var failures [2]*worktree.Failure
	var errs [2]error
	for i := range failures {
		wg.Go(func() { failures[i], errs[i] = checker.Check(ctx, check) })
	}
	wg.Wait()
	for i, failure := range failures {
		if errs[i] != nil {
			e.add(Fail, "", "%s", text.Line(errs[i].Error()))
			return
		} else if failure != nil {
			e.add(Warn, "derive ports and shared files from $AUTOBUILD_SLOT, or set max_parallel_checks: 1", "they clash when run twice at once: %s", describe(failure))
			return
		}
	}
	e.add(Pass, "", "they also pass twice at once")
}

func describe(f *worktree.Failure) string {
	lines := strings.Split(strings.TrimSpace(f.Output), "\n")
	return f.String() + ": " + text.Head(text.Line(lines[len(lines)-1]), 200)
}
