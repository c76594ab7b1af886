package fleet

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"sync"
	"time"

	"autobuild/internal/event"
	"autobuild/internal/workspace"
	"autobuild/session/runner"
)

// Fleet is a project's workers, as a place where sessions and checks run.
type Fleet struct {
	p      *workspace.Project
	events event.Sink
	local  runner.Runners // of sessions that began before the settings named a fleet
	remote *Remote
	repo   string // as RepoName gives it
	bridge *bridge

	ctx      context.Context // ends at Close
	cancel   context.CancelFunc
	cleanups sync.WaitGroup // of jobs that are being discarded

	mu       sync.Mutex
	requests map[string]*requests // by task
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
		return nil, workspace.Refuse("a fleet needs a git remote that its workers can reach, "+
			"and there is no remote %q; add it with git remote add, or set fleet.remote", name)
	}
	f := &Fleet{
		p:        p,
		events:   events,
		local:    runner.Runners{Store: p.Store, Pool: p.Pool},
		remote:   NewRemote(p.Repo, name, url.QueryEscape(p.Config.BaseBranch)),
		repo:     RepoName(address, p.Repo.Dir),
		bridge:   &bridge{settings: p.Config.Fleet, dir: p.Repo.Dir},
		requests: map[string]*requests{},
	}
	f.ctx, f.cancel = context.WithCancel(ctx)
	return f, nil
}

// Close lets go of the fleet. Sessions that are running there carry on.
func (f *Fleet) Close() {
	const patience = 30 * time.Second // what is not removed by then, the next Sweep removes
	giveUp := time.AfterFunc(patience, f.cancel)
	defer giveUp.Stop()
	f.mu.Lock() // no cleanup starts meanwhile
	defer f.mu.Unlock()
	f.cleanups.Wait()
	f.cancel()
	_ = f.bridge.disconnect(nil) // nothing depends on how it ends
}

// Workers names the workers that Temporal has lately seen asking for each kind of job.
func (f *Fleet) Workers(ctx context.Context) (sessions, checks []string, err error) {
	sessions, err = f.bridge.workers(ctx, Ticket{})
	if err != nil {
		return nil, nil, err
	}
	checks, err = f.bridge.workers(ctx, Ticket{Check: true})
	return sessions, checks, err
}

// TryRemote asks the remote whether it would take a job, and changes nothing.
func (f *Fleet) TryRemote(ctx context.Context, commit string) error {
	return f.remote.push(ctx, commit+":"+jobsPrefix+"trial", "--dry-run")
}

// Carries says why a worker would not see a commit's files as this machine does, or is nil if it would.
// Checks there would otherwise prove nothing.
func (f *Fleet) Carries(ctx context.Context, commit string) error {
	const fix = "; run it without a fleet: --set fleet.address="
	submodules, err := f.usesSubmodules(ctx, commit)
	if err != nil {
		return err
	}
	if submodules {
		return errors.New("this repository has submodules, which workers do not check out" + fix)
	}
	lfs, err := f.p.Repo.UsesLFS(commit)
	if lfs {
		return errors.New("this repository uses Git LFS, whose files do not travel to and from workers" + fix)
	}
	return err
}

// usesSubmodules reports whether a commit has submodules, and this machine checks any out.
func (f *Fleet) usesSubmodules(ctx context.Context, commit string) (bool, error) {
	modules, err := f.p.Repo.Lookup(commit, ".gitmodules")
	if err != nil || !modules.IsFile() {
		return false, err
	}
	inUse, err := f.p.Repo.Config(ctx, "--name-only", "--get-regexp", `^submodule\..*\.url$`)
	return inUse != "", err
}

// Sweep removes the jobs that a killed supervisor left and no record waits for. Only the supervisor may.
func (f *Fleet) Sweep(ctx context.Context) error {
	jobs, err := f.remote.LocalJobs(ctx)
	if len(jobs) == 0 {
		return err
	}
	records, err := f.p.Records(ctx, nil)
	if err != nil {
		return err
	}
	running := map[string]bool{}
	for _, r := range records {
		running[sessionJobID(r)] = r.OnFleet()
	}
	for _, job := range jobs {
		if !running[job.ID] {
			f.discard(job)
		}
	}
	return nil
}

func (f *Fleet) ticket(job *Ref) Ticket {
	timeout := time.Duration(f.p.Config.Fleet.HeartbeatTimeoutSeconds) * time.Second
	return Ticket{Job: job.ID, Repo: f.repo, Check: job.Check != nil, Timeout: timeout}
}

// discard ends a job's workflow and removes its ref, in the background.
func (f *Fleet) discard(job *Ref) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.cleanups.Go(func() {
		_ = f.bridge.end(f.ctx, f.ticket(job)) // a workflow that goes on finds no ref, and fails
		_ = job.remove(f.ctx)                  // the next Sweep tries again
	})
}

// warn says that something fails which is being tried again.
// Many jobs meet the same fault, so it says so once a minute.
func (f *Fleet) warn(err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if time.Since(f.warnedAt) > time.Minute && f.ctx.Err() == nil {
		f.warnedAt = time.Now()
		f.events.Say(event.Warning, "", err.Error()+"; trying again")
	}
}

// submit has Temporal run a job, also after it has lost its database. Once the
// workflow is over, the channel gives the reason for its failure, or "".
func (f *Fleet) submit(ctx context.Context, t Ticket) <-chan string {
	over := make(chan string, 1)
	go func() {
		for ctx.Err() == nil && f.ctx.Err() == nil {
			problem, err := f.bridge.run(f.ctx, t)
			if err == nil {
				over <- problem
				return
			}
			if ctx.Err() == nil {
				f.warn(err)
			}
			time.Sleep(t.Interval())
		}
	}()
	return over
}
