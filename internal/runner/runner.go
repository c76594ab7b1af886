package runner

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"autobuild/backlog"
	"autobuild/internal/crash"
	"autobuild/internal/git"
	"autobuild/internal/proc"
	"autobuild/internal/store"
	"autobuild/internal/text"
	"autobuild/internal/trial"
	"autobuild/internal/worktree"
)

// Dir is where session directories are, from the top of the checkout.
const Dir = ".autobuild/sessions"

// attempt is one session of one task, from its started record to its exited one.
type attempt struct {
	store  store.Store
	pool   *worktree.Pool
	record *store.Record
	slot   *worktree.Slot // nil if there is nothing in it to save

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
	s := store.Store{Repo: repo}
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
		r.Arm() // by a new title or body
	}
	adapter, _, err := Request(spec.Repo.Root, spec.Config, spec.Task)
	if err != nil {
		return err
	}
	r.Sessions++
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
	if a.branch = store.Branch(r.Task); tip != "" {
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
		r.Committed, r.Leftovers = append(r.Committed, r.Leftovers...), nil
	}
	a.start = r.Work
	if current, err := repo.Contains(ctx, r.Work, onto); current && r.Fork == onto || err != nil {
		return err
	}
	merge, err := repo.Merge(ctx, onto, r.Work, r.Fork)
	if err != nil {
		return err
	}
	if merge.Conflicts, merge.Tree, err = store.NewShelf(repo, a.spec.Config).KeepTasks(onto, merge); err != nil {
		return err
	}
	commit := git.Commit{Tree: merge.Tree, Parents: []string{r.Work, onto}, Message: "Merge " + r.Base + " into " + store.Branch(r.Task) + "\n"}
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
	return Runners{a.store, a.pool}.OwnsBranch(ctx, a.record.Task)
}

// forkOf is the commit that work stands on: the one that the session was to merge, once it has.
func (a *attempt) forkOf(ctx context.Context, work string) (string, error) {
	if onto := a.record.Session.Merging; onto != "" {
		if merged, err := a.store.Repo.Contains(ctx, work, onto); merged || err != nil {
			return onto, err
		}
	}
	return a.record.Fork, nil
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
		var result trial.Result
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
	case errors.Is(err, syscall.ENOENT) && !git.Exists(filepath.Join(a.record.Session.Dir, trial.PromptFile)), slot.Vanished():
		return ending{cut: store.Vanished}
	}
	return ending{cut: store.CannotStart, problem: err.Error()}
}

// finish saves the work, then records how the session ended.
func (a *attempt) finish(ctx context.Context, end ending) error {
	started := a.record
	saved := worktree.Saved{Work: started.Work}
	var result *result
	if a.slot != nil {
		if !a.slot.Intact() || !git.Exists(filepath.Join(started.Session.Dir, trial.PromptFile)) {
			end.cut = cmp.Or(end.cut, store.Vanished)
		}
		result = readResult(started.Session.Dir)
		var err error
		if saved, err = a.save(ctx); err != nil {
			return err
		}
		mayLand := result == nil && end.cut == "" || result != nil && result.cause == store.Complete
		if git.Exists(a.slot.Aside()) {
			result, end.cut = nil, store.Unsaved
			end.problem = "git would not take all of the session's files; they are in " + a.slot.Aside()
		} else if !a.slot.Intact() {
			result = nil // what it reports on may be gone
		} else if from := a.slot.Rebasing(); from != "" && mayLand {
			result, end.cut = nil, store.NoResult
			end.problem = "the session left a rebase half done, so some of its commits are only in " + text.Line(from)
		} else if saved.Stranded != "" && mayLand {
			result, end.cut = nil, store.Unsaved
			end.problem = "its edits in the submodule " + saved.Stranded + " cannot land; approve it to land the rest"
		}
	}
	crash.Point("work-saved")
	tip, err := a.store.Repo.Resolve(store.BranchRef(started.Task))
	if err != nil {
		return err
	}
	if a.slot == nil && started.Session.Merging == "" && !slices.Contains([]string{"", saved.Work, started.OldWork, started.Stale}, tip) {
		// No worktree is known, as in a copy of the repository, but the branch has what was committed.
		if ahead, err := a.store.Repo.Contains(ctx, tip, saved.Work); err != nil {
			return err
		} else if ahead {
			saved.Work = tip
		}
	}
	var stale, move bool
	if tip != saved.Work {
		stale, move = a.ownsBranch(ctx)
	}
	fork, err := a.forkOf(ctx, saved.Work)
	if err != nil {
		return err
	}
	a.record, err = a.store.Update(started.Task, store.Exited, func(r *store.Record) error {
		if r.Kind != store.Started || r.Session.Owner != started.Session.Owner {
			return store.ErrStale
		}
		r.Work, r.Fork, r.Leftovers, r.Keep = saved.Work, fork, saved.Leftovers[:min(len(saved.Leftovers), maxLeftovers)], saved.Keep
		if tip != "" && tip != saved.Work {
			r.Keep = append(r.Keep, tip)
		}
		if r.Stale = ""; stale { // until the branch moves, its tip must not pass for a person's work
			r.Stale = tip
		}
		end.record(r, result)
		return nil
	})
	if err != nil {
		return err
	}
	crash.Point("exit-recorded")
	if move {
		return a.store.MoveBranch(started.Task, tip, saved.Work)
	}
	return nil
}

// maxLeftovers is how many uncommitted files a record names.
const maxLeftovers = 100

func leftoversMessage(task string) string {
	return "Save what the session on " + text.Line(task) + " left uncommitted\n"
}

// save stores the worktree's work. If git will not take it, the worktree is moved to where it is safe.
func (a *attempt) save(ctx context.Context) (worktree.Saved, error) {
	r := a.record
	message := leftoversMessage(r.Task)
	saved, err := a.slot.Save(ctx, r.Work, message)
	if err != nil { // a file may have changed under git, or git was killed
		saved, err = a.slot.Save(ctx, r.Work, message)
	}
	if err != nil {
		if full := a.pool.CheckDisk(); full != nil || proc.ExitCode(err) < 0 || git.Killed(err) {
			return saved, errors.Join(full, err)
		}
		saved, err = worktree.Saved{Work: saved.Head}, a.slot.SetAside()
	}
	if saved.Work == "" { // the worktree is gone, but the branch has what was committed
		saved.Work, err = a.store.Repo.Resolve(store.BranchRef(r.Task))
		saved.Work = cmp.Or(saved.Work, r.Work)
	}
	return saved, err
}
