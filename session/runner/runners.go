package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"autobuild/backlog/store"
	"autobuild/internal/proc"
	"autobuild/session"
	"autobuild/session/agent"
	"autobuild/session/sandbox"
	"autobuild/session/worktree"
)

// Runners finds, stops and recovers the attempts on this machine, whoever started them.
type Runners struct {
	Store store.Store
	Pool  *worktree.Pool
}

// Live reports whether a runner has the task.
func (r Runners) Live(task string) bool { return r.Store.Claim(task).Held() }

// Stop asks the task's runner to end its session and save the work.
func (r Runners) Stop(task string) { r.Store.Claim(task).Signal(syscall.SIGTERM) }

// OwnsBranch reports whether a record's branch is ours, which it is unless a person has it checked out,
// and whether it may be moved. If git cannot tell, it stays where it is, but its tip is no person's work.
func (r Runners) OwnsBranch(ctx context.Context, record *store.Record) (ours, movable bool) {
	theirs, err := r.Pool.CheckedOutElsewhere(ctx)
	ours = !theirs[record.BranchRef()]
	return ours, ours && err == nil
}

// Adopt waits until no runner has the task. If one died, it ends what that one
// left running, and saves its work and its cost.
func (r Runners) Adopt(ctx context.Context, task string) error {
	claim := r.Store.Claim(task)
	for {
		claim.Await()
		lease, err := claim.Take(0)
		if errors.Is(err, store.ErrHeld) {
			time.Sleep(time.Millisecond)
			continue
		}
		if err != nil {
			return err
		}
		if err := r.recover(ctx, task, lease.Holder()); err != nil {
			lease.Abandon()
			return fmt.Errorf("saving the work of %s: %w", task, err)
		}
		lease.Release()
		return nil
	}
}

func (r Runners) recover(ctx context.Context, task string, last store.Holder) error {
	last.Owner.End(time.Second)
	record, err := r.Store.Record(task)
	record = record.Running()
	if err != nil || record == nil {
		return err
	}
	r.Store.OnBase = record.Base
	started := record.Session
	if started.Remote {
		return errors.New("its session is on a fleet, and the settings name none; " +
			"put fleet.address back, and type: autobuild stop")
	}
	started.Owner.End(time.Second)
	r.Pool.Sandbox().Remove(started.Owner)
	sandbox.RemoveServiceData(started.Owner)
	r.Pool.Sandbox().TakeBack(started.Dir)
	// Nothing of the session's is left to hold this lock, if there is one.
	_ = os.Remove(r.Store.Repo.Path(record.BranchRef() + ".lock"))
	slot, err := r.Pool.Reclaim(started.Slot, started.Owner)
	if err != nil {
		return err
	}
	a := &attempt{store: r.Store, pool: r.Pool, record: record, slot: slot, trust: worktree.TrustNotBlank}
	if started.Runner.Boot != proc.Self().Boot {
		a.trust = worktree.TrustNone
	}
	end := session.Ending{Cut: store.Died}
	if slot != nil { // the agent was started
		end = a.recoverEnding()
		if last.Owner == started.Owner && last.CostUSD > end.CostUSD {
			end.CostUSD, end.Estimated = last.CostUSD, true
		}
	}
	if err := a.finish(ctx, end); err != nil {
		if slot != nil {
			slot.Abandon()
		}
		return err
	}
	if slot != nil {
		return slot.Destroy()
	}
	// If it died while making its worktree, git cannot list worktrees until that one is gone.
	_, err = r.Pool.Sweep(false, false, func(proc.Owner) bool { return true })
	return err
}

// recoverEnding works out from its log how far a dead runner's agent got.
func (a *attempt) recoverEnding() session.Ending {
	adapter, err := agent.Get(a.record.Session.Agent)
	if err != nil {
		return session.Ending{Cut: store.Died}
	}
	return session.Recover(adapter, a.record.Session.Dir)
}
