package request

import (
	"context"
	"errors"
	"time"

	"autobuild/internal/doctor"
	"autobuild/internal/git"
	"autobuild/internal/request/plan"
	"autobuild/internal/workspace"
	"autobuild/reaper"
	"autobuild/session"
)

// open refuses what cannot work, and then stores the record as Running.
func (e *engine) open(ctx context.Context) error {
	if err := e.r.applyAnswers(e.Answers, e.warn); err != nil {
		return err
	}
	if err := e.applyAccept(); err != nil {
		return err
	}
	if err := plan.TryPrompts(e.p.Repo.Dir); err != nil {
		return workspace.Refuse("%w", err)
	}
	if err := e.p.ChooseSandbox(ctx); err != nil {
		return err
	}
	if err := e.recoverFromKill(ctx); err != nil {
		return err
	}
	if err := e.openStart(ctx); err != nil {
		return err
	}
	if err := e.preflight(ctx); err != nil {
		e.removeNewBranch()
		return err
	}
	e.warnOfUnconfinedChecks()
	return e.markRunning(ctx)
}

// applyAccept notes that a person takes the result in spite of its gaps, if they do.
func (e *engine) applyAccept() error {
	if !e.Accept {
		return nil
	}
	if !e.r.acceptable() {
		return workspace.Refuse("there is nothing to accept: " +
			"that is for a result that passes the checks, and in which validation found gaps")
	}
	e.r.Accepted = e.r.Head
	return nil
}

// recoverFromKill repairs damaged refs, since git fetches nothing while there is one, and ends leftover planners.
func (e *engine) recoverFromKill(ctx context.Context) error {
	if err := e.p.RepairRefs(ctx, e.p.Config.BaseBranch, e.warn); err != nil {
		return err
	}
	return e.sweep(ctx, false)
}

// openStart sees that the request has the commit that it starts from. A `plan` reads what is checked out.
func (e *engine) openStart(ctx context.Context) (err error) {
	if e.r.Kind != KindPlan {
		return e.openBranch(ctx)
	}
	if e.r.isNew() {
		e.r.Start, err = e.p.Repo.Resolve("HEAD")
	}
	return err
}

// preflight builds the sandbox, and runs those of the doctor's checks that bear on the request.
func (e *engine) preflight(ctx context.Context) error {
	if err := e.p.Pool.Sandbox().Build(ctx, "", false, nil); err != nil {
		return workspace.Refuse("%w", err)
	}
	if err := e.refuseUncheckedPush(); err != nil {
		return err
	}
	rules := doctor.Options{AllowDirty: true, Skip: []string{"backlog", "checkout"}}
	if e.r.Kind == KindPlan {
		rules.Skip = append(rules.Skip, "identity", "base", "config", "permissions", "checks", "forge", "fleet")
	}
	if err := doctor.Preflight(ctx, e.p, rules, e.warn); err != nil {
		return err
	}
	if e.r.Kind == KindPlan { // it runs no check
		return nil
	}
	return doctor.Prove(ctx, e.p, e.Events)
}

// refuseUncheckedPush refuses a result that would go straight onto the branch that it is for, with no checks.
// Any other result ends in a pull request or on a branch of its own, for a person to review.
func (e *engine) refuseUncheckedPush() error {
	r, c := e.r, e.p.Config
	unreviewed := r.Kind == KindDo && r.Onto == r.From && !r.NoPush
	if !unreviewed || e.Forge != nil { // on a forge, that branch has a pull request
		return nil
	}
	if !c.VerifyChecks || reaper.HasCheck(c.Checks) {
		return nil
	}
	return workspace.Refuse("there are no checks, so the result would go onto %s untested; %s, or pass --no-push; "+
		"to push unchecked work, set verify_checks: false", r.Onto, doctor.AddChecks)
}

// removeNewBranch takes back the run branch of a new request that was refused.
func (e *engine) removeNewBranch() {
	if e.r.isNew() && e.r.Kind == KindDo {
		// A branch that stays has no commits of its own, so the next request with this id takes it over.
		_ = e.p.Repo.UpdateRefs(git.Update{Ref: e.p.LocalRef(), Old: e.r.Start})
	}
}

func (e *engine) warnOfUnconfinedChecks() {
	runsPlannedChecks := e.r.Kind == KindDo && !e.r.NoPlan && e.p.Config.VerifyChecks
	if !runsPlannedChecks {
		return
	}
	// Only the lookup of the agent can fail, and Sandboxed does not depend on that.
	_, asked, _ := session.Request(e.p.Repo.Dir, e.p.Config, session.Choice{})
	if !asked.Sandboxed {
		e.warn("there is no sandbox, so the checks that a model plans run unread, and can do whatever you can; " +
			"to confine them, pass --set sandbox=auto, " +
			"or to read them first, use autobuild plan")
	}
}

func (e *engine) markRunning(ctx context.Context) error {
	r := e.r
	ended := r.State == Stopped || r.State == Failed
	if ended && !e.Again {
		if err := e.renew(ctx); err != nil {
			return err
		}
	}
	verb := "resuming"
	if r.isNew() {
		verb = "starting"
		r.Created = time.Now().UTC()
	}
	r.State, r.Reason, r.ResetAt = Running, "", time.Time{}
	e.note(verb + " " + r.Kind + " " + r.ID)
	return errors.Join(e.p.IgnoreLogs(), e.save())
}
