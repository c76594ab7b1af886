package worker

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"time"

	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/event"
	"autobuild/internal/fleet"
	"autobuild/internal/git"
	"autobuild/internal/proc"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/session/runner"
	"autobuild/session/worktree"
)

const (
	logsDir = config.SessionsDir
	// warmRef keeps the latest base, so that the next fetch brings only what is newer.
	warmRef = "refs/autobuild/warm"
)

// clone is the worker's copy of one repository. Nothing is checked out in it.
type clone struct {
	turns
	store  store.Store
	remote *fleet.Remote
	crew   *runner.Launcher
	lease  *store.Lease
}

// Serve makes the worker serve the repository at address, from a clone in dir that it keeps from one start to the next.
func (w *Worker) Serve(ctx context.Context, address, dir string) error {
	here, _ := os.Getwd()
	name := fleet.RepoName(address, here)
	if w.clones[name] != nil {
		return nil
	}
	dir = filepath.Join(dir, fmt.Sprintf("%s-%.4x", text.Slug(path.Base(name), 24), sha256.Sum256([]byte(name))))
	if !git.Exists(dir) {
		if err := makeClone(ctx, address, dir); err != nil {
			return workspace.Refuse("cannot clone %s: %s", name, text.Redact(err.Error()))
		}
	}
	at, err := git.Locate(ctx, dir)
	if err != nil {
		return err
	}
	owner := proc.NewOwner()
	repo := git.Open(at, owner.Env())
	c := &clone{store: store.Store{Repo: repo}, remote: fleet.NewRemote(repo, "origin", "worker")}
	if c.lease, err = c.store.Supervisor("worker").Take(time.Second); errors.Is(err, store.ErrHeld) {
		return workspace.Refuse("another worker is using %s; give this one a --name of its own", dir)
	} else if err != nil {
		return err
	}
	pool, err := worktree.NewPool(c.store, w.Config)
	c.crew = &runner.Launcher{Runners: runner.Runners{Store: c.store, Pool: pool}}
	if w.clones == nil {
		w.clones = map[string]*clone{}
	}
	w.clones[name] = c
	c.lease.Holder().Owner.End(time.Second)
	if err := errors.Join(err, c.lease.Sign(store.Holder{Owner: owner})); err != nil {
		return err
	}
	if _, err := repo.Run(ctx, "var", "GIT_COMMITTER_IDENT"); err != nil {
		return workspace.Refuse("git does not know who commits here; set user.name and user.email with git config --global")
	}
	if name[0] != '/' { // the way to it may have changed
		if _, err := repo.Run(ctx, "remote", "set-url", "--", "origin", address); err != nil {
			return err
		}
	}
	w.Events.Say(event.Note, "", "serving "+name+" from "+dir)
	return c.tidy(ctx)
}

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
	// If a session takes up Git LFS, its files are committed whole. What lay behind a pointer would stay on this machine.
	for _, setting := range []string{"process=", "clean=", "smudge=", "required=false"} {
		argv = append(argv, "--config=filter.lfs."+setting)
	}
	argv = append(argv, "--", address, temp)
	if err := proc.Run(ctx, proc.Cmd{Argv: argv, Env: append(git.CleanEnv(os.Environ()), "GIT_TERMINAL_PROMPT=0")}); err != nil {
		return err
	}
	return os.Rename(temp, dir)
}

// tidy ends what a killed worker left running, and packs the clone if that is due.
func (c *clone) tidy(ctx context.Context) error {
	c.store.BreakStaleLocks()
	records, err1 := c.store.Records(ctx, nil)
	jobs, err2 := c.remote.Left(ctx)
	err := errors.Join(err1, err2)
	for task := range records {
		c.crew.Stop(task)
		err = errors.Join(err, c.crew.Adopt(ctx, task))
	}
	for _, job := range jobs {
		err = errors.Join(err, job.Forget())
	}
	_, sweepErr := c.crew.Pool.Sweep(false, false, func(proc.Owner) bool { return false })
	_, _ = c.store.Repo.Run(ctx, "-c", "gc.auto=6700", "-c", "gc.autoDetach=false", "gc", "--auto", "--quiet")
	return errors.Join(err, sweepErr)
}

func (c *clone) close() {
	c.crew.Close()
	c.store.Repo.Close()
	c.lease.Release()
}
