package runner

import (
	"context"
	"errors"

	"autobuild/backlog/store"
	"autobuild/internal/budget"
	"autobuild/internal/proc"
	"autobuild/session"
	"autobuild/session/prompt"
	"autobuild/session/worktree"
)

// Rerun is a past session, to be had again in a scratch worktree. It moves no branch and stores no record.
type Rerun struct {
	Runners
	Spec    Spec         // its Prompt and CapUSD are not used
	Started store.Record // as the session began
}

func (r Rerun) attempt(p prompt.Prompt, dir string) *attempt {
	r.Spec.Prompt = p
	r.Started.Session.Dir = dir
	r.Started.Session.Owner = proc.NewOwner()
	return &attempt{store: r.Store, pool: r.Pool, spec: r.Spec, record: &r.Started, start: r.Started.Work}
}

// Told is what the session would be told under a prompt, with these as its session directory and its worktree.
func (r Rerun) Told(p prompt.Prompt, dir, worktreeDir string) (string, error) {
	job, err := session.NewTaskJob(r.Spec.Repo.Root, r.Spec.Config, r.Spec.Task)
	if err != nil {
		return "", err
	}
	b, err := r.attempt(p, dir).brief(worktreeDir, job.Request.Checks, nil)
	return b.prompt, err
}

// Run has the session again under a prompt, with its logs in dir. It returns the record that it would have stored.
func (r Rerun) Run(
	stop context.Context, p prompt.Prompt, dir string, limit budget.Cap,
) (exited *store.Record, worktreeDir string, err error) {
	a := r.attempt(p, dir)
	a.spec.CapUSD = limit.USD()
	slot, err := r.Pool.Take(worktree.ForSession, a.record.Session.Owner) // if we die, its next taker ends the agent
	if err != nil {
		return nil, "", err
	}
	defer func() { err = errors.Join(err, slot.Destroy()) }()
	job, err := a.prepare(stop, slot)
	if err != nil {
		return nil, "", err
	}
	end, err := job.Run(stop)
	if err != nil {
		return nil, "", err
	}
	res := readResult(dir)
	saved, err := slot.Save(context.WithoutCancel(stop), a.forWorktree())
	if err == nil {
		err = a.weighClaim(res, a.record.Fork, saved.Work)
	}
	recordEnding(a.record, end, res)
	a.record.Work = saved.Work
	return a.record, slot.Git.Dir, err
}
