package fleet

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"sync"
	"time"

	"autobuild/backlog/store"
	"autobuild/internal/event"
	"autobuild/internal/proc"
	"autobuild/internal/workspace"
	"autobuild/reaper"
	"autobuild/session/runner"
	"autobuild/session/worktree"
)

// Fleet is a project's workers, as a place where sessions and checks run.
type Fleet struct {
	p      *workspace.Project
	events event.Sink
	local  runner.Runners // of sessions that began before the settings named a fleet
	remote *Remote
	repo   string
	bridge *bridge

	open     context.Context
	close    context.CancelFunc
	chores   sync.WaitGroup
	mu       sync.Mutex
	orders   map[string]*orders // by task
	warnedAt time.Time
}

// Open prepares to use the fleet in the project's settings. It contacts nothing.
func Open(ctx context.Context, p *workspace.Project, events event.Sink) (*Fleet, error) {
	name := cmp.Or(p.Config.Fleet.Remote, p.Config.Remote)
	address, err := p.Repo.Config(ctx, "--get", "remote."+name+".url")
	if err != nil {
		return nil, err
	}
	if address == "" {
		return nil, workspace.Refuse("a fleet needs a git remote that its workers can reach, and there is no remote %q; add it with git remote add, or set fleet.remote", name)
	}
	f := &Fleet{
		p: p, events: events, local: runner.Runners{Store: p.Store, Pool: p.Pool}, orders: map[string]*orders{},
		remote: NewRemote(p.Repo, name, url.QueryEscape(p.Config.BaseBranch)), repo: RepoName(address, p.Repo.Dir),
		bridge: &bridge{settings: p.Config.Fleet, dir: p.Repo.Dir},
	}
	f.open, f.close = context.WithCancel(ctx)
	return f, nil
}

// Close lets go of the fleet. Sessions that are running there carry on.
func (f *Fleet) Close() {
	const patience = 30 * time.Second // what is not removed by then, the next Sweep removes
	defer time.AfterFunc(patience, f.close).Stop()
	f.mu.Lock() // no chore starts meanwhile
	defer f.mu.Unlock()
	f.chores.Wait()
	f.close()
	_ = f.bridge.hangUp(nil)
}

// Workers names the workers that Temporal has lately seen asking for each kind of job.
func (f *Fleet) Workers(ctx context.Context) (sessions, checks []string, err error) {
	if sessions, err = ask[[]string](ctx, f.bridge, "Workers", Ticket{}); err == nil {
		checks, err = ask[[]string](ctx, f.bridge, "Workers", Ticket{Check: true})
	}
	return sessions, checks, err
}

// TryRemote asks the remote whether it would take a job, and changes nothing.
func (f *Fleet) TryRemote(ctx context.Context, commit string) error {
	return f.remote.push(ctx, commit+":"+jobsPrefix+"trial", "--dry-run")
}

// Carries says why a worker would not see a commit's files as this machine does. Checks there would then prove nothing.
func (f *Fleet) Carries(ctx context.Context, commit string) error {
	const fix = "; run it without a fleet: --set fleet.address="
	repo := f.p.Repo
	modules, err := repo.Lookup(commit, ".gitmodules")
	var inUse string
	if modules.IsFile() {
		inUse, err = repo.Config(ctx, "--name-only", "--get-regexp", `^submodule\..*\.url$`)
	}
	if err != nil {
		return err
	}
	if inUse != "" {
		return errors.New("this repository has submodules, which workers do not check out" + fix)
	}
	lfs, err := repo.UsesLFS(commit)
	if lfs {
		return errors.New("this repository uses Git LFS, whose files do not travel to and from workers" + fix)
	}
	return err
}

// Sweep removes the jobs that a killed supervisor left and no record waits for. Only the supervisor may.
func (f *Fleet) Sweep(ctx context.Context) error {
	jobs, err := f.remote.Left(ctx)
	if len(jobs) == 0 {
		return err
	}
	records, err := f.p.Records(ctx, nil)
	if err != nil {
		return err
	}
	running := map[string]bool{}
	for _, r := range records {
		running[sessionID(r)] = r.OnFleet()
	}
	for _, job := range jobs {
		if !running[job.ID] {
			f.dismiss(job)
		}
	}
	return nil
}

func (f *Fleet) ticket(job *Ref) Ticket {
	return Ticket{Job: job.ID, Repo: f.repo, Check: job.Check != nil, Timeout: time.Duration(f.p.Config.Fleet.HeartbeatTimeoutSeconds) * time.Second}
}

// dismiss ends a job's workflow and removes its ref, in the background.
func (f *Fleet) dismiss(job *Ref) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.chores.Go(func() {
		_, _ = ask[bool](f.open, f.bridge, "End", f.ticket(job))
		_ = job.remove(f.open)
	})
}

// warn says that something fails which is being tried again. Many jobs meet the same fault, so it says so once a minute.
func (f *Fleet) warn(err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if time.Since(f.warnedAt) > time.Minute && f.open.Err() == nil {
		f.warnedAt = time.Now()
		f.events.Say(event.Warning, "", err.Error()+"; trying again")
	}
}

// submit has Temporal run a job, also after it has lost its database. Once the
// workflow is over, the channel gives the reason for its failure, or "".
func (f *Fleet) submit(ctx context.Context, t Ticket) <-chan string {
	over := make(chan string, 1)
	go func() {
		for ; ctx.Err() == nil && f.open.Err() == nil; time.Sleep(t.Beat()) {
			if problem, err := ask[string](f.open, f.bridge, "Run", t); err == nil {
				over <- problem
				return
			} else if ctx.Err() == nil {
				f.warn(err)
			}
		}
	}()
	return over
}

// Check runs a check on a worker. Temporal gives it to another if that one is lost.
func (f *Fleet) Check(ctx context.Context, c reaper.Check) (*worktree.Failure, error) {
	if err := f.Carries(ctx, c.Commit); err != nil {
		return nil, reaper.Halt{Err: err}
	}
	log := c.Log
	c.Log = ""
	job := f.remote.Ref("check-" + string(proc.NewOwner()))
	job.Check = &c
	job.configure(f.p.Config)
	defer f.dismiss(job)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	problem, err := "", job.Push(context.WithoutCancel(ctx))
	if err == nil {
		select {
		case problem = <-f.submit(ctx, f.ticket(job)):
			err = f.insist(ctx, job)
		case <-ctx.Done():
		}
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err == nil && !job.Done:
		err = errors.New(cmp.Or(problem, "its workflow was ended"))
	}
	if err != nil {
		return nil, reaper.Haltf("a check cannot run on the fleet: %w", err)
	}
	if log != "" {
		(&mirror{path: func(string) string { return log }}).update(job)
	}
	return job.Failure, nil
}

// insist fetches a job, through an outage of the remote.
func (f *Fleet) insist(ctx context.Context, job *Ref) error {
	for {
		err := job.Fetch(ctx)
		if err == nil || errors.Is(err, ErrLost) || ctx.Err() != nil {
			return err
		}
		f.warn(err)
		time.Sleep(f.ticket(job).Beat())
	}
}

func sessionID(r *store.Record) string { return "session-" + string(r.Session.Owner) }
