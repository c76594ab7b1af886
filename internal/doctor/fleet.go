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
	c := e.p.Config.Fleet
	if !c.On() {
		return
	}
	f, err := fleet.Open(ctx, e.p, nil)
	if err != nil {
		e.add(Fail, "", "%v", err)
		return
	}
	defer f.Close()
	if !e.Quick && len(e.p.Config.SandboxEnv)+len(e.p.Config.SandboxMounts) > 0 {
		e.add(Warn, "give each worker its own", "sandbox_env and sandbox_mounts do not travel to workers")
	}
	if e.base.Base != "" {
		if err := f.Carries(ctx, e.base.Base); err != nil {
			e.add(Fail, "", "%v", err)
		}
		if err := f.TryRemote(ctx, e.base.Base); err != nil {
			e.add(Fail, "a fleet needs to push to refs/autobuild/jobs/ there", "%s", text.Line(text.Redact(err.Error())))
		}
	}
	sessions, checks, err := f.Workers(ctx)
	workers := slices.Compact(slices.Sorted(slices.Values(slices.Concat(sessions, checks))))
	switch {
	case err != nil:
		e.add(Fail, "", "%s", text.Line(text.Redact(err.Error())))
	case len(workers) == 0:
		e.add(Warn, "start one with: autobuild-fleet worker", "no worker serves the task queue %s at %s, so sessions will wait", c.TaskQueue, c.Address)
	case len(sessions) == 0:
		e.add(Warn, "start one with --slots above 0", "no worker has lately asked for a session, so sessions may wait")
	case len(checks) == 0:
		e.add(Warn, "start one with --check-slots above 0", "no worker has lately asked for a check, so checks may wait")
	}
	e.pass("%s on the task queue %s at %s: %s", text.Count(len(workers), "worker"), c.TaskQueue, c.Address, text.Head(text.Line(strings.Join(workers, ", ")), 300))
}
