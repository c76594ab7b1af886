package worker

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"autobuild/backlog/store"
	"autobuild/internal/event"
	"autobuild/internal/fleet"
	"autobuild/internal/git"
	"autobuild/internal/proc"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/session/runner"
	"autobuild/session/worktree"
)

// warmRef keeps the latest base, so that the next fetch brings only what is newer.
const warmRef = "refs/autobuild/warm"

// clone is the worker's copy of one repository. Nothing is checked out in it.
type clone struct {
	store    store.Store
	remote   *fleet.Remote
	launcher *runner.Launcher
	lease    *store.Lease // keeps other workers out
	locks    namedLocks   // of the jobs and tasks that are being worked on
}

// Serve makes the worker serve the repository at address, from a clone in dir that it keeps from one start to the next.
func (w *Worker) Serve(ctx context.Context, address, dir string) error {
	here, _ := os.Getwd() // only a relative address needs it, and without it that cannot be cloned
	name := fleet.RepoName(address, here)
	if w.clones[name] != nil {
		return nil
	}
	dir = filepath.Join(dir, cloneFolder(name))
	if !git.Exists(dir) {
		if err := makeClone(ctx, address, dir); err != nil {
			return workspace.Refuse("cannot clone %s: %s", name, text.Redact(err.Error()))
		}
	}
	c, err := w.openClone(ctx, name, dir)
	if err != nil {
		return err
	}
	repo := c.store.Repo
	if _, err := repo.Run(ctx, "var", "GIT_COMMITTER_IDENT"); err != nil {
		return workspace.Refuse("git does not know who commits here; " +
			"set user.name and user.email with git config --global")
	}
	if !strings.HasPrefix(name, "/") { // it is on another host, and the way to it may have changed
		if _, err := repo.Run(ctx, "remote", "set-url", "--", "origin", address); err != nil {
			return err
		}
	}
	w.Events.Say(event.Note, "", "serving "+name+" from "+dir)
	return c.tidy(ctx)
}

// cloneFolder is a short name that differs for each repository.
func cloneFolder(repoName string) string {
	return fmt.Sprintf("%s-%.4x", text.Slug(path.Base(repoName), 24), sha256.Sum256([]byte(repoName)))
}

// openClone takes the clone in dir over from its last worker. Once it is locked, Close closes it, even after an error.
func (w *Worker) openClone(ctx context.Context, name, dir string) (*clone, error) {
	at, err := git.Locate(ctx, dir)
	if err != nil {
		return nil, err
	}
	owner := proc.NewOwner()
	repo := git.Open(at, owner.Env())
	c := &clone{store: store.Store{Repo: repo}, remote: fleet.NewRemote(repo, "origin", "worker")}
	c.lease, err = c.store.Supervisor("worker").Take(time.Second)
	if errors.Is(err, store.ErrHeld) {
		return nil, workspace.Refuse("another worker is using %s; give this one a --name of its own", dir)
	}
	if err != nil {
		return nil, err
	}
	pool, poolErr := worktree.NewPool(c.store, w.Config)
	c.launcher = &runner.Launcher{Runners: runner.Runners{Store: c.store, Pool: pool}}
	if w.clones == nil {
		w.clones = map[string]*clone{}
	}
	w.clones[name] = c
	c.lease.Holder().Owner.End(time.Second)
	return c, errors.Join(poolErr, c.lease.Sign(store.Holder{Owner: owner}))
}

// makeClone clones under another name first, so that a kill leaves no half of a clone in dir.
func makeClone(ctx context.Context, address, dir string) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return err
	}
	temp, err := os.MkdirTemp(filepath.Dir(dir), "cloning-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(temp)
	argv := []string{"git", "clone", "--quiet", "--no-checkout", "--no-local", "--origin=origin"}
	// If a session takes up Git LFS, its files are committed whole.
	// What lay behind a pointer would stay on this machine.
	for _, setting := range []string{"process=", "clean=", "smudge=", "required=false"} {
		argv = append(argv, "--config=filter.lfs."+setting)
	}
	argv = append(argv, "--", address, temp)
	env := append(git.CleanEnv(os.Environ()), "GIT_TERMINAL_PROMPT=0")
	if err := proc.Run(ctx, proc.Cmd{Argv: argv, Env: env}); err != nil {
		return err
	}
	return os.Rename(temp, dir)
}

// tidy ends what a killed worker left running, and packs the clone if that is due.
func (c *clone) tidy(ctx context.Context) error {
	c.store.BreakStaleLocks()
	records, recordsErr := c.store.Records(ctx, nil)
	jobs, jobsErr := c.remote.LocalJobs(ctx)
	err := errors.Join(recordsErr, jobsErr)
	for task := range records {
		c.launcher.Stop(task)
		err = errors.Join(err, c.launcher.Adopt(ctx, task))
	}
	for _, job := range jobs {
		err = errors.Join(err, job.Forget())
	}
	_, sweepErr := c.launcher.Pool.Sweep(false, false, func(proc.Owner) bool { return false })
	// A clone that cannot be packed still works.
	_, _ = c.store.Repo.Run(ctx, "-c", "gc.auto=6700", "-c", "gc.autoDetach=false", "gc", "--auto", "--quiet")
	return errors.Join(err, sweepErr)
}

func (c *clone) close() {
	c.launcher.Close()
	c.store.Repo.Close()
	c.lease.Release()
}
