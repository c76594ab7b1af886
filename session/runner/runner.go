package runner

import (
	"context"
	"errors"
	"path/filepath"
	"syscall"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/crash"
	"autobuild/internal/git"
	"autobuild/internal/proc"
	"autobuild/session"
	"autobuild/session/worktree"
)

// attempt is one session of one task, from its started record to its exited one.
type attempt struct {
	store  store.Store
	pool   *worktree.Pool
	record *store.Record
	slot   *worktree.Slot // nil if there is nothing in it to save
	trust  worktree.Trust

	// A recovered attempt has none of these.
	spec     Spec
	claim    *store.Lease
	branch   string // "" if a person has it checked out
	start    string // the commit to check out
	conflict git.Merge
}

// carryOut runs one attempt. When stop ends, so does the session, and its work is saved.
func carryOut(stop context.Context, repo *git.Repo, spec Spec) error {
	// The repository's own two processes stay unmarked, since they outlast the attempt.
	owner, unmarked := proc.NewOwner(), repo.Checkout
	repo.Checkout = repo.With(owner.Env())
	defer func() { repo.Checkout = unmarked }()
	s := store.Store{Repo: repo, OnBase: spec.Config.BaseBranch}
	pool, err := worktree.NewPool(s, spec.Config)
	if err != nil {
		return err
	}
	claim, err := s.Claim(spec.Task.ID).Take(time.Second)
	if errors.Is(err, store.ErrHeld) {
		return nil
	} else if err != nil {
		return err
	}
	a := &attempt{store: s, pool: pool, spec: spec, claim: claim}
	if err := a.serve(stop, owner); err != nil && !errors.Is(err, store.ErrStale) {
		return err // the locks say that we died, so the supervisor tries to save the work
	}
	claim.Release()
	return nil
}

func (a *attempt) serve(stop context.Context, owner proc.Owner) (err error) {
	ctx := context.WithoutCancel(stop)
	if a.record, err = a.store.Record(a.spec.Task.ID); err != nil {
		return err
	} else if a.record == nil {
		a.record = &store.Record{Task: a.spec.Task.ID}
	}
	if a.record.ID != a.spec.After {
		return store.ErrStale
	}
	if err := a.claim.Sign(store.Holder{Owner: owner}); err != nil {
		return err
	}
	slot, err := a.pool.Take(worktree.ForSession, owner)
	if err != nil {
		return err
	}
	crash.Point("runner-claimed")
	if err := a.begin(ctx, owner, slot.N); err != nil {
		slot.Release()
		return err
	}
	crash.Point("runner-started")
	end := a.work(stop, slot)
	crash.Point("agent-exited")
	if err := a.finish(ctx, end); err != nil {
		return err
	}
	crash.Point("runner-exited")
	slot.Detach()
	slot.Release()
	return nil
}

// begin decides what the session starts from, and records that it has started.
func (a *attempt) begin(ctx context.Context, owner proc.Owner, slot int) error {
	if err := Begin(a.record, a.spec, owner); err != nil {
		return err
	}
	a.record.Session.Runner, a.record.Session.Slot = proc.Self(), slot
	if err := a.plan(ctx); err != nil {
		return err
	}
	return a.store.Append(a.record, store.Started)
}

// Begin makes r say that a session has started, wherever it runs.
func Begin(r *store.Record, spec Spec, owner proc.Owner) error {
	if r.Bind(spec.Task); r.Base != spec.Config.BaseBranch {
		r.Rebase(spec.Config.BaseBranch)
	} else if r.State != backlog.StateTodo {
		r.ResetForRetry() // by a new title or body
	}
	adapter, _, err := session.Request(spec.Repo.Root, spec.Config, spec.Task)
	if err != nil {
		return err
	}
	r.NextSession()
	r.Session = store.Session{
		Owner: owner, Agent: adapter.Name, Start: time.Now().UTC(), CapUSD: spec.CapUSD, For: r.Brief(), RedBase: spec.RedBase,
		Dir: sessionDir(spec.Repo.Root, r.Task, r.Sessions),
	}
	if r.Run.ID != spec.Run {
		r.Run = store.RunUse{ID: spec.Run}
	}
	r.Run.Sessions++
	r.Attempts++
	r.Hash = spec.Task.Hash
	r.Set(backlog.StateInProgress, "", "")
	return nil
}

// plan brings the work so far up to date with what it must land on.
func (a *attempt) plan(ctx context.Context) error {
	r, repo, onto := a.record, a.store.Repo, a.spec.Onto
	tip, err := a.store.TakeBranch(ctx, r)
	if err != nil {
		return err
	}
	if a.branch = r.Branch(); tip != "" {
		if _, movable := a.ownsBranch(ctx); !movable {
			a.branch = ""
		}
	}
	if !r.HasWork() {
		r.Work, r.Fork, a.start = onto, onto, onto
		return nil
	}
	author := repo.Author(ctx)
	if len(r.Leftovers) > 0 {
		if r.Work, err = author.Adopt(ctx, r.Work); err != nil {
			return err
		}
		r.CommitLeftovers()
	}
	a.start = r.Work
	if current, err := repo.Contains(ctx, r.Work, onto); current && r.Fork == onto || err != nil {
		return err
	}
	merge, err := repo.Merge(ctx, onto, r.Work, r.Fork)
	if err != nil {
		return err
	}
	if merge.Conflicts, merge.Tree, err = store.NewTaskReader(repo, a.spec.Config).KeepTasks(onto, merge); err != nil {
		return err
	}
	forkRemains, err := repo.Contains(ctx, onto, r.Fork)
	if err != nil {
		return err
	}
	// The work's commits would bring back what was taken out of base. And a
	// rebase of base would drop the merge that resolves a conflict, and meet it again.
	resolves := len(merge.Conflicts) > 0 && a.spec.Config.Integration == config.ModeAutoMerge
	r.Squash = r.Squash || !forkRemains || resolves
	commit := git.Commit{Tree: merge.Tree, Parents: []string{r.Work, onto}, Message: "Merge " + r.Base + " into " + r.Branch() + "\n"}
	if len(merge.Conflicts) > 0 {
		a.conflict, r.Session.Merging = merge, onto
		a.start, err = repo.WriteCommit(commit)
		return err
	}
	a.start, err = author.Commit(ctx, commit)
	r.Work, r.Fork = a.start, onto
	return err
}

func (a *attempt) ownsBranch(ctx context.Context) (ours, movable bool) {
	return Runners{a.store, a.pool}.OwnsBranch(ctx, a.record)
}

// work makes the worktree and the session directory, and runs the agent.
func (a *attempt) work(stop context.Context, slot *worktree.Slot) ending {
	job, err := a.prepare(stop, slot)
	if err == nil {
		err = slot.Guard()
	}
	if err == nil {
		a.slot = slot
		crash.Point("agent-starting")
		var result session.Ending
		if result, err = job.Run(stop); err == nil {
			return ended(result)
		}
	}
	slot.EndProcesses()
	switch {
	case stop.Err() != nil:
		return ending{cut: store.Stopped}
	case git.Killed(err):
		return ending{cut: store.Died}
	case errors.Is(err, syscall.ENOENT) && !git.Exists(filepath.Join(a.record.Session.Dir, session.PromptFile)), slot.Vanished():
		return ending{cut: store.Vanished}
	}
	return ending{cut: store.CannotStart, problem: err.Error()}
}
