package request

import (
	"context"
	"errors"
	"time"

	"autobuild/internal/doctor"
	"autobuild/internal/event"
	"autobuild/internal/git"
	"autobuild/internal/proc"
	"autobuild/internal/request/plan"
	"autobuild/internal/workspace"
	"autobuild/session"
)

func (e *engine) warn(message string) { e.Events.Say(event.Warning, "", message) }

// sweep removes the worktrees of dead holders, or all idle ones.
func (e *engine) sweep(ctx context.Context, all bool) error {
	_, err := e.p.Pool.Sweep(all, false, func(owner proc.Owner) bool { return e.p.Running(ctx, owner) })
	return err
}

// open refuses what cannot work, and then stores the record as Running.
func (e *engine) open(ctx context.Context) (err error) {
	r, p, fresh := e.r, e.p, e.r.commit == ""
	if err := e.answer(e.Answers); err != nil {
		return err
	}
	if e.Accept && !r.acceptable() {
		return workspace.Refuse("there is nothing to accept: that is for a result that passes the checks, and in which validation found gaps")
	} else if e.Accept {
		r.Accepted = r.Head
	}
	if err := plan.TryPrompts(p.Repo.Dir); err != nil {
		return workspace.Refuse("%w", err)
	}
	err = p.RepairRefs(ctx, p.Config.BaseBranch, e.warn) // git fetches nothing while a ref is damaged
	if err != nil {
		return err
	}
	if err := e.sweep(ctx, false); err != nil { // ends a killed run's planners
		return err
	}
	rules := doctor.Options{AllowDirty: true, Skip: []string{"backlog", "checkout"}}
	if r.Kind == KindPlan {
		rules.Skip = append(rules.Skip, "identity", "base", "config", "permissions", "checks", "forge", "fleet")
		if fresh {
			r.Start, err = p.Repo.Resolve("HEAD")
		}
	} else {
		err = e.openBranch(ctx, fresh)
	}
	if err != nil {
		return err
	}
	if err = p.Pool.Sandbox().Build(ctx, "", false, nil); err != nil {
		err = workspace.Refuse("%w", err)
	} else {
		err = doctor.Preflight(ctx, p, rules, e.warn)
	}
	if err != nil {
		if fresh && r.Kind == KindDo {
			_ = p.Repo.UpdateRefs(git.Update{Ref: p.LocalRef(), Old: r.Start})
		}
		return err
	}
	if _, asked, _ := session.Request(p.Repo.Dir, p.Config, session.Choice{}); r.Kind == KindDo && !r.NoPlan && p.Config.VerifyChecks && !asked.Sandboxed {
		e.warn("there is no sandbox, so the checks that a model plans run unread, and can do whatever you can; " +
			"to confine them, pass --set sandbox=bubblewrap (or podman, or docker), or to read them first, use autobuild plan")
	}
	if (r.State == Stopped || r.State == Failed) && !e.Again {
		if err := e.renew(ctx); err != nil {
			return err
		}
	}
	if fresh {
		r.Created = time.Now().UTC()
	}
	r.State, r.Reason, r.ResetAt = Running, "", time.Time{}
	e.Events.Say(event.Note, "", map[bool]string{true: "starting ", false: "resuming "}[fresh]+r.Kind+" "+r.ID)
	return errors.Join(p.IgnoreLogs(), e.save())
}
