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
	"autobuild/session/agent"
	"autobuild/session/worktree"
)

// attempt is one session of one task, from its started record to its exited one.
type attempt struct {
	store  store.Store
	pool   *worktree.Pool
	record *store.Record
	slot   *worktree.Slot // nil if there is nothing in it to save
	trust  worktree.Trust
	// badFilter says why the files could not be saved, if the cause is one of the user's git filters.
	badFilter string
	// serviceFailure says why the session goes without some of its services.
	serviceFailure string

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
	owner := proc.NewOwner()
	unmarked := repo.Checkout
	repo.Checkout = repo.With(owner.Env())
	defer func() { repo.Checkout = unmarked }()
	s := store.Store{Repo: repo, OnBase: spec.Config.BaseBranch}
	pool, err := worktree.NewPool(s, spec.Config)
	if err != nil {
		return err
	}
	pool.AdmitRegistriesOf(spec.Backlog)
	pool.UnmaskWhatIsIn(spec.Backlog)
	if spec.Registries != nil {
		pool.AdmitRegistries(*spec.Registries)
	}
	claim, err := s.Claim(spec.Task.ID).Take(time.Second)
	if errors.Is(err, store.ErrHeld) {
		return nil
	}
	if err != nil {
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
	a.record, err = a.store.Record(a.spec.Task.ID)
	if err != nil {
		return err
	}
	if a.record == nil {
		a.record = &store.Record{Task: a.spec.Task.ID}
	}
	if a.record.ID != a.spec.After || a.store.PersonHas(a.spec.Task.ID) {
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
	end.RefusedHosts = append(end.RefusedHosts, slot.RefusedHosts...)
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
	if err := a.chooseStart(ctx); err != nil {
		return err
	}
	return a.store.Append(a.record, store.Started)
}

// Begin makes r say that a session has started, wherever it runs.
func Begin(r *store.Record, spec Spec, owner proc.Owner) error {
	r.Bind(spec.Task)
	if r.Base != spec.Config.BaseBranch {
		r.Rebase(spec.Config.BaseBranch)
	} else if r.State != backlog.StateTodo {
		r.ResetForRetry() // by a new title or body
	}
	choice := session.NextChoice(spec.Config, spec.Task)
	adapter, err := agent.Get(choice.Agent)
	if err != nil {
		return err
	}
	r.NextSession()
	r.Session = store.Session{
		Owner:   owner,
		Agent:   adapter.Name,
		Model:   choice.Model,
		Dir:     sessionDir(spec.Repo.Root, r.Task, r.Sessions),
		Start:   time.Now().UTC(),
		CapUSD:  spec.CapUSD,
		RedBase: spec.RedBase,
		For:     r.Brief(),
	}
	if r.Run.ID != spec.Run {
		r.Run = store.RunUse{ID: spec.Run}
	}
	r.Run.Sessions++
	r.Attempts++
	r.NoChange = false
	r.Hash = spec.Task.Hash
	r.Set(backlog.StateInProgress, "", "")
	return nil
}

// chooseStart decides which commit the session starts from, and on which branch.
func (a *attempt) chooseStart(ctx context.Context) error {
	r, onto := a.record, a.spec.Onto
	tip, err := a.store.TakeBranch(ctx, r)
	if err != nil {
		return err
	}
	a.branch = r.Branch()
	if tip != "" {
		if _, movable := a.ownsBranch(ctx); !movable {
			a.branch = ""
		}
	}
	if !r.HasWork() {
		r.Work, r.Fork, a.start = onto, onto, onto
		return nil
	}
	author := a.store.Repo.Author(ctx)
	if len(r.Leftovers) > 0 {
		r.Work, err = author.Adopt(ctx, r.Work)
		if err != nil {
			return err
		}
		r.CommitLeftovers()
	}
	a.start = r.Work
	hasOnto, err := a.store.Repo.Contains(ctx, r.Work, onto)
	if err != nil || hasOnto && r.Fork == onto {
		return err
	}
	return a.catchUp(ctx, author)
}

// catchUp merges into the work so far what it must land on. Conflicts are left for the session.
func (a *attempt) catchUp(ctx context.Context, author git.Author) error {
	r, repo, onto := a.record, a.store.Repo, a.spec.Onto
	merge, err := repo.Merge(ctx, onto, r.Work, r.Fork)
	if err != nil {
		return err
	}
	merge.Conflicts, merge.Tree, err = store.NewTaskReader(repo, a.spec.Config).KeepTasks(onto, merge)
	if err != nil {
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
	message := "Merge " + r.Base + " into " + r.Branch() + "\n"
	commit := git.Commit{Tree: merge.Tree, Parents: []string{r.Work, onto}, Message: message}
	if len(merge.Conflicts) > 0 {
		a.conflict = merge
		r.Session.Merging = onto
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
func (a *attempt) work(stop context.Context, slot *worktree.Slot) session.Ending {
	end, err := a.runAgent(stop, slot)
	if err == nil {
		return end
	}
	slot.EndProcesses()
	prompt := filepath.Join(a.record.Session.Dir, session.PromptFile)
	logsVanished := errors.Is(err, syscall.ENOENT) && !git.Exists(prompt)
	switch {
	case stop.Err() != nil:
		return session.Ending{Cut: store.Stopped}
	case git.Killed(err):
		return session.Ending{Cut: store.Died}
	case logsVanished || slot.Vanished():
		return session.Ending{Cut: store.Vanished}
	}
	return session.Ending{Cut: store.CannotStart, Problem: err.Error()}
}

// runAgent fails only if the agent was not started.
func (a *attempt) runAgent(stop context.Context, slot *worktree.Slot) (session.Ending, error) {
	job, err := a.prepare(stop, slot)
	if err != nil {
		return session.Ending{}, err
	}
	if err := slot.MarkUnsaved(); err != nil {
		return session.Ending{}, err
	}
	a.slot = slot
	crash.Point("agent-starting")
	return job.Run(stop)
}
