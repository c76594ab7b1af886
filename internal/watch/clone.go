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

const fetchTimeout = 30 * time.Minute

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

func (o order) credentials() string {
	return base64.StdEncoding.EncodeToString([]byte(o.Login + ":" + o.Token))
}

func (o order) clone() string { return filepath.Join(o.Dir, "clone") }

// openClone opens the repository's clone, which all its jobs share, with the base
// branch checked out as it is now. Only this process's own git commands get the token.
func (w *worker) openClone(ctx context.Context, owner proc.Owner) (*workspace.Project, error) {
	dir := w.clone()
	err := w.exclusively(ctx, owner, func() error {
		if !git.Exists(dir) {
			_ = os.RemoveAll(dir + ".new")
			for _, args := range [][]string{{"init", "--quiet", "--template=", dir + ".new"}, {"-C", dir + ".new", "config", "include.path", "watch.config"}} {
				if _, err := (git.Checkout{Dir: w.Dir}).With(append(os.Environ(), owner.Env())...).Run(ctx, args...); err != nil {
					return err
				}
			}
			if err := os.Rename(dir+".new", dir); err != nil {
				return err
			}
		}
		return writeFile(filepath.Join(dir, ".git", "watch.config"), fmt.Appendf(nil, gitConfig, w.URL+".git", filepath.Join(dir, ".git", "hooks")))
	})
	if err != nil {
		return nil, err
	}
	p, err := workspace.OpenRepo(ctx, dir)
	if err != nil {
		return nil, err
	}
	p.Repo.Checkout = p.Repo.With(owner.Env(),
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=http."+w.URL+".git.extraHeader", "GIT_CONFIG_VALUE_0=Authorization: Basic "+w.credentials())
	err = w.exclusively(ctx, owner, func() error {
		err := p.RepairRefs(ctx, w.Base, func(string) {}) // git fetches nothing while a ref is damaged
		if err != nil {
			return err
		}
		w.prune(ctx)
		tip, err := fetch(ctx, p, "refs/heads/"+w.Base, "refs/autobuild/watch/base")
		if err != nil {
			if found, listErr := p.Repo.Run(ctx, "ls-remote", "origin", "refs/heads/"+w.Base); listErr == nil && found == "" {
				return fmt.Errorf("the repository has no branch %s; push it, or name another in base_branch", w.Base)
			}
			return err
		}
		git.BreakLock(p.Repo.Path("index.lock"))
		git.BreakLock(p.Repo.Path("HEAD.lock"))
		// The host reads settings and prompts from here, and a link could lead it to a token.
		_, err = p.Repo.Run(ctx, "-c", "core.symlinks=false", "checkout", "--quiet", "--force", "--detach", tip)
		return err
	})
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// exclusively runs a step while no other worker is changing the clone.
func (w *worker) exclusively(ctx context.Context, owner proc.Owner, step func() error) error {
	lease, err := await(ctx, store.LockAt(filepath.Join(w.Dir, "clone.flock")))
	if err != nil {
		return err
	}
	defer lease.Release()
	lease.Holder().Owner.End(time.Second)
	if err := lease.Sign(store.Holder{Owner: owner}); err != nil {
		return err
	}
	return step()
}

// fetch copies a ref of the remote to one that no other process moves, and returns its commit.
func fetch(ctx context.Context, p *workspace.Project, theirs, ours string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	git.BreakLock(p.Repo.Path(ours + ".lock"))
	if _, err := p.Repo.Run(ctx, "fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-recurse-submodules", "--refmap=", "origin", "+"+theirs+":"+ours); err != nil {
		return "", err
	}
	return p.Repo.Resolve(ours)
}
