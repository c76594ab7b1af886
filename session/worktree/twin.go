package worktree

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"autobuild/internal/git"
	"autobuild/internal/proc"
	"autobuild/session/sandbox/proxy"
)

// Twin is a worktree that can be given what the user's checkout has, to learn whether that makes a command pass.
//
// Those files may hold secrets that no setting lends. So a twin first downloads what it needs, and is then cut off
// from other machines. It has no log, shares no cache, and is removed even if we are killed.
type Twin struct {
	slot    *Slot
	commit  string
	offline *Pool
	janitor *proc.Process
	alive   io.Closer // the janitor waits for the end of this pipe
}

// janitorScript removes its arguments once its input ends. Go's module cache has read-only folders.
const janitorScript = `read -r _; exec 2>/dev/null; chmod -R u+w "$@"; rm -rf "$@"`

// NewTwin sets up a twin of a commit for some checks. Close it afterwards.
func (p *Pool) NewTwin(ctx context.Context, commit string, checks []string) (*Twin, error) {
	s, err := p.Take(ForCheck, proc.NewOwner())
	if err != nil {
		return nil, err
	}
	s.isTwin = true
	t := &Twin{slot: s, commit: commit, offline: p.offline()}
	err = errors.Join(s.remove(), t.startJanitor())
	if err == nil {
		err = t.download(ctx, checks)
	}
	if err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

// offline is the same pool with sandboxes that reach only the allowed ports of this machine.
func (p *Pool) offline() *Pool {
	isRemote := func(entry string) bool {
		host, err := proxy.ParseHost(entry)
		return err != nil || !host.IsLocalPort()
	}
	cut := *p
	cut.registries = nil
	cut.config.SandboxAllowHosts = slices.DeleteFunc(slices.Clone(p.config.SandboxAllowHosts), isRemote)
	if len(cut.config.SandboxAllowHosts) == 0 {
		cut.config.SandboxCheckNetwork = false
	}
	return &cut
}

func (t *Twin) startJanitor() error {
	input, alive, err := os.Pipe()
	if err != nil {
		return err
	}
	defer input.Close()
	t.alive = alive
	argv := append([]string{"sh", "-c", janitorScript, "sh"}, t.slot.folders()...)
	t.janitor, err = proc.Start(proc.Cmd{Argv: argv, Stdin: input})
	return err
}

// download runs setup and, in a sandbox, the checks, since some tools fetch their packages only then.
func (t *Twin) download(ctx context.Context, checks []string) error {
	s := t.slot
	if err := s.Checkout(ctx, t.commit, ""); err != nil {
		return err
	}
	failure, err := s.Prepare(ctx, io.Discard)
	if failure != nil || err != nil || !s.sandboxed() {
		return err
	}
	_, err = s.RunSeries(ctx, Series{Commands: checks, KeepGoing: true}, io.Discard)
	return err
}

// Setup lists the setup commands.
func (t *Twin) Setup() []string { return t.slot.expand(t.offline.config.Setup) }

// Try runs commands with some paths as the checkout has them, and with more entries in sandbox_env.
// It returns an entry for each command that ran, which is nil if it passed.
func (t *Twin) Try(ctx context.Context, commands, paths, env []string) ([]*Failure, error) {
	pool := *t.offline
	pool.config.SandboxEnv = slices.Concat(pool.config.SandboxEnv, env)
	s := t.slot
	s.pool = &pool
	if err := s.Checkout(ctx, t.commit, ""); err != nil {
		return nil, err
	}
	if !s.inventory.hasRun(firstStep) { // the last try spoiled what setup made
		if _, err := s.Prepare(ctx, io.Discard); err != nil {
			return nil, err
		}
	}
	for _, name := range paths {
		if err := t.mirror(name); err != nil {
			return nil, err
		}
	}
	return s.RunSeries(ctx, Series{Commands: commands, KeepGoing: true}, io.Discard)
}

// mirror makes a path as it is in the checkout. It keeps what setup made, which may need the network to make again.
func (t *Twin) mirror(name string) error {
	s := t.slot
	if !git.Exists(filepath.Join(s.repo().Dir, name)) {
		root, err := os.OpenRoot(s.Git.Dir)
		if err != nil {
			return err
		}
		defer root.Close()
		return root.RemoveAll(name)
	}
	files, err := s.listCopies([]string{name})
	isSetups := func(c copied) bool { return s.inventory.has(c.name) }
	return cmp.Or(err, s.copyFiles(slices.DeleteFunc(files, isSetups)))
}

// Close removes the twin.
func (t *Twin) Close() error {
	if t.janitor != nil {
		_ = t.alive.Close()
		_ = t.janitor.Wait() // Destroy reports what it has left
	}
	return t.slot.Destroy()
}
