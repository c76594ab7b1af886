package watch

import (
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"autobuild/backlog/store"
	"autobuild/internal/git"
	"autobuild/internal/proc"
	"autobuild/internal/workspace"
)

const (
	fetchTimeout = 30 * time.Minute
	refPrefix    = "refs/autobuild/watch/" // of what is fetched into the clone
	// gitConfigName is the file in .git that holds gitConfig. The clone's own config includes it.
	gitConfigName = "watch.config"
)

// gitConfig keeps the user's own git settings from applying to a personality: no
// other address or login, no signature, and no hook.
// A redirect would take the token along.
const gitConfig = `[remote "origin"]
	url = %[1]q
	fetch = +refs/heads/*:refs/remotes/origin/*
[url %[1]q]
	insteadOf = %[1]q
	pushInsteadOf = %[1]q
[credential]
	helper =
[http]
	followRedirects = false
[commit]
	gpgSign = false
[core]
	hooksPath = %[2]q
`

// basicAuth is the login and the token, as HTTP sends them.
func (w *worker) basicAuth() string {
	return base64.StdEncoding.EncodeToString([]byte(w.Login + ":" + w.Token))
}

func (w *worker) cloneDir() string { return filepath.Join(w.Dir, "clone") }

// openClone opens the repository's clone, which all its jobs share, with the base
// branch checked out as it is now. Only this process's own git commands get the token.
func (w *worker) openClone(ctx context.Context, owner proc.Owner) (*workspace.Project, error) {
	if err := w.exclusively(ctx, owner, func() error { return w.setUpClone(ctx, owner) }); err != nil {
		return nil, err
	}
	p, err := workspace.OpenRepo(ctx, w.cloneDir())
	if err != nil {
		return nil, err
	}
	p.Repo.Checkout = p.Repo.With(owner.Env(),
		"GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=http."+w.URL+".git.extraHeader",
		"GIT_CONFIG_VALUE_0=Authorization: Basic "+w.basicAuth())
	if err := w.exclusively(ctx, owner, func() error { return w.updateClone(ctx, p) }); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// exclusively runs a step while no other worker is changing the clone.
func (w *worker) exclusively(ctx context.Context, owner proc.Owner, step func() error) error {
	lease, err := awaitLock(ctx, store.LockAt(filepath.Join(w.Dir, "clone.flock")))
	if err != nil {
		return err
	}
	defer lease.Release()
	if err := takeOver(lease, owner); err != nil {
		return err
	}
	return step()
}

// setUpClone makes the clone if there is none, and writes its settings afresh.
func (w *worker) setUpClone(ctx context.Context, owner proc.Owner) error {
	if !git.Exists(w.cloneDir()) {
		if err := w.createClone(ctx, owner); err != nil {
			return err
		}
	}
	gitDir := filepath.Join(w.cloneDir(), ".git")
	settings := fmt.Appendf(nil, gitConfig, w.URL+".git", filepath.Join(gitDir, "hooks"))
	return writeFile(filepath.Join(gitDir, gitConfigName), settings)
}

// createClone makes an empty repository under another name first, so that a kill leaves no half of one.
func (w *worker) createClone(ctx context.Context, owner proc.Owner) error {
	temp := w.cloneDir() + ".new"
	_ = os.RemoveAll(temp) // git init completes what is left of an earlier try, or says why it cannot
	parent := git.Checkout{Dir: w.Dir}.With(append(os.Environ(), owner.Env())...)
	if _, err := parent.Run(ctx, "init", "--quiet", "--template=", temp); err != nil {
		return err
	}
	if _, err := parent.Run(ctx, "-C", temp, "config", "include.path", gitConfigName); err != nil {
		return err
	}
	return os.Rename(temp, w.cloneDir())
}

// updateClone removes what old jobs left, and checks out the tip of the base branch.
func (w *worker) updateClone(ctx context.Context, p *workspace.Project) error {
	// Git fetches nothing while a ref is damaged.
	if err := p.RepairRefs(ctx, w.Base, func(string) {}); err != nil {
		return err
	}
	w.prune(ctx)
	tip, err := w.fetchBase(ctx, p)
	if err != nil {
		return err
	}
	git.BreakLock(p.Repo.Path("index.lock"))
	git.BreakLock(p.Repo.Path("HEAD.lock"))
	// The host reads settings and prompts from here, and a link could lead it to a token.
	_, err = p.Repo.Run(ctx, "-c", "core.symlinks=false", "checkout", "--quiet", "--force", "--detach", tip)
	return err
}

func (w *worker) fetchBase(ctx context.Context, p *workspace.Project) (string, error) {
	branch := "refs/heads/" + w.Base
	tip, err := fetch(ctx, p, branch, refPrefix+"base")
	if err == nil {
		return tip, nil
	}
	found, listErr := p.Repo.Run(ctx, "ls-remote", "origin", branch)
	if listErr == nil && found == "" {
		return "", fmt.Errorf("the repository has no branch %s; push it, or name another in base_branch", w.Base)
	}
	return "", err
}

// fetch copies a ref of the remote to one that no other process moves, and returns its commit.
func fetch(ctx context.Context, p *workspace.Project, theirs, ours string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	git.BreakLock(p.Repo.Path(ours + ".lock"))
	_, err := p.Repo.Run(ctx, "fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head",
		"--no-recurse-submodules", "--refmap=", "origin", "+"+theirs+":"+ours)
	if err != nil {
		return "", err
	}
	return p.Repo.Resolve(ours)
}
