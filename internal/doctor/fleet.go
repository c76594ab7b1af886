package doctor

import (
	"context"
	"slices"
	"strings"

	"autobuild/internal/fleet"
	"autobuild/internal/text"
)

// fleet checks the way to the workers. Each has its own agent and tools, which cannot be seen from here.
func (e *exam) fleet(ctx context.Context) {
	c := e.p.Config
	if !c.Fleet.On() {
		return
	}
	f, err := fleet.Open(ctx, e.p, nil)
	if e.failed(err) {
		return
	}
	defer f.Close()
	hasLocalSettings := len(c.SandboxEnv) > 0 || len(c.SandboxMounts) > 0
	if hasLocalSettings && !e.Quick {
		e.warn("sandbox_env and sandbox_mounts do not travel to workers").
			suggest("give each worker its own")
	}
	if e.base.Base != "" {
		e.failed(f.Carries(ctx, e.base.Base))
		if err := f.TryRemote(ctx, e.base.Base); err != nil {
			e.fail("%s", text.Line(text.Redact(err.Error()))).
				suggest("a fleet needs to push to refs/autobuild/jobs/ there")
		}
	}
	forSessions, forChecks, err := f.Workers(ctx)
	if err != nil {
		e.fail("%s", text.Line(text.Redact(err.Error())))
		return
	}
	e.workers(forSessions, forChecks)
}

// workers is given the names of the workers that have lately asked for each kind of job.
func (e *exam) workers(forSessions, forChecks []string) {
	c := e.p.Config.Fleet
	workers := slices.Concat(forSessions, forChecks)
	slices.Sort(workers)
	workers = slices.Compact(workers)
	switch {
	case len(workers) == 0:
		e.warn("no worker serves the task queue %s at %s, so sessions will wait", c.TaskQueue, c.Address).
			suggest("start one with: autobuild-fleet worker")
	case len(forSessions) == 0:
		e.warn("no worker has lately asked for a session, so sessions may wait").
			suggest("start one with --slots above 0")
	case len(forChecks) == 0:
		e.warn("no worker has lately asked for a check, so checks may wait").
			suggest("start one with --check-slots above 0")
	default:
		count := text.Count(len(workers), "worker")
		names := text.Head(text.Line(strings.Join(workers, ", ")), 300)
		e.otherwisePass("%s on the task queue %s at %s: %s", count, c.TaskQueue, c.Address, names)
	}
}
