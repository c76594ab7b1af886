// Package worktree lends out the worktrees in which sessions and checks run.
//
// A caller takes a Slot from the Pool, checks out a commit, prepares it (copies
// and setup), runs commands in it, saves what they left, and releases it.
//
// It is not part of autobuild's library: its names may change in any release.
package worktree

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/git"
	"autobuild/internal/proc"
	"autobuild/internal/text"
	"autobuild/session/registry"
	"autobuild/session/sandbox"
)

// Use says what a worktree is for. Sessions get the even slots and checks the
// odd ones, so nothing that an agent left in a worktree can reach a check.
type Use int

// The uses of a worktree.
const (
	ForSession Use = iota
	ForCheck
	uses
)

// Pool is a repository's worktrees. They are outside the repository, where
// they cannot see its ignored files, and are reused with what setup made and their caches.
type Pool struct {
	store  store.Store
	config config.Config
	dir    string

	registries func() sandbox.Registries // nil admits none
}

// NewPool opens the pool. It creates nothing. From then on the repository's git runs nothing of an agent's unconfined.
func NewPool(s store.Store, c config.Config) (*Pool, error) {
	state, err := sandbox.StateDir()
	if err != nil {
		return nil, err
	}
	common := s.Repo.Location.Common
	sum := sha256.Sum256([]byte(common))
	name := fmt.Sprintf("%s-%x", text.Slug(filepath.Base(filepath.Dir(common)), 24), sum[:4])
	p := &Pool{store: s, config: c, dir: filepath.Join(state, name)}
	p.LearnSecrets()
	s.Repo.Override(p.overrides)
	return p, nil
}

// Sandbox is what confines the commands in the pool's worktrees.
func (p *Pool) Sandbox() sandbox.Sandbox {
	box := SandboxAt(p.store.Repo.Dir, p.config)
	box.Registries = p.registries
	return box
}

// AdmitRegistriesOf has the sandboxes admit the project's registries, as they are at a commit that can be trusted.
func (p *Pool) AdmitRegistriesOf(commit string) {
	p.registries = sync.OnceValue(func() sandbox.Registries { return registry.Find(p.store.Repo, commit, p.Sandbox()) })
}

// Repo is the repository whose worktrees these are.
func (p *Pool) Repo() *git.Repo { return p.store.Repo }

// AdmitRegistries has the sandboxes admit registries that another process has found.
func (p *Pool) AdmitRegistries(found sandbox.Registries) {
	p.registries = func() sandbox.Registries { return found }
}

// Registries are those that the sandboxes admit. It is nil if the pool has been told of none.
func (p *Pool) Registries() *sandbox.Registries {
	if p.registries == nil {
		return nil
	}
	return new(p.registries())
}

// Config is the settings that the pool was made with.
func (p *Pool) Config() config.Config { return p.config }

// Caches is the folder of what sandboxes keep from one run to the next.
func (p *Pool) Caches() string { return p.dir + ".caches" }

func (p *Pool) cache(use Use) string {
	if use == ForCheck {
		return filepath.Join(p.Caches(), "checks")
	}
	return filepath.Join(p.Caches(), "sessions")
}

// PreviewSlot is the first slot for a task's session, good only for seeing what its commands would be.
func (p *Pool) PreviewSlot(task string) *Slot {
	s := p.slot(int(ForSession), nil, proc.NewOwner())
	s.Task = task
	return s
}

// LinksToLocalCheckout reports whether a link at name in a worktree leads into the user's checkout, or to a
// worktree by its name.
func (p *Pool) LinksToLocalCheckout(name, target string) bool {
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(name), target)
		if filepath.IsLocal(target) {
			return false
		}
		target = filepath.Join(p.dir, "worktree", target)
	}
	target = filepath.Clean(target)
	checkout := p.store.Repo.Dir
	return target == checkout || strings.HasPrefix(target, checkout+"/") || p.isInSlot(target)
}

// isInSlot reports whether a clean path is one of the pool's worktrees, or lies in one.
func (p *Pool) isInSlot(path string) bool {
	rest, ok := strings.CutPrefix(path, filepath.Join(p.dir, slotPrefix))
	number, _, _ := strings.Cut(rest, "/")
	return ok && strings.Trim(number, "0123456789") == ""
}

// end ends what a dead owner left running.
func (p *Pool) end(owner proc.Owner) {
	p.Sandbox().Remove(owner)
	owner.End(0)
	sandbox.RemoveServiceData(owner)
}

// CheckedOutElsewhere tells, by full ref name, which task branches are checked out outside the
// pool. Those are not ours to move. An opened task's counts even while its worktree is detached, or deleted.
func (p *Pool) CheckedOutElsewhere(ctx context.Context) (map[string]bool, error) {
	theirs := map[string]bool{}
	for _, o := range p.store.AllOpenings() {
		if o.Ready {
			theirs[o.BranchRef()] = true
		}
	}
	if !p.personMayBeOnTaskBranch() { // the usual answer, for no process start
		return theirs, nil
	}
	all, err := p.store.Repo.CheckedOut(ctx)
	for branch, at := range all {
		if filepath.Base(filepath.Dir(at.Dir)) != filepath.Base(p.dir) { // git reports paths with links resolved
			theirs[branch] = true
		}
	}
	return theirs, err
}

// personMayBeOnTaskBranch reads the HEAD files of the checkouts outside the pool.
func (p *Pool) personMayBeOnTaskBranch() bool {
	repo := p.store.Repo
	if git.Exists(repo.Path("reftable")) { // the HEAD files say nothing
		return true
	}
	heads := []string{repo.Path("HEAD")}
	worktrees, _ := os.ReadDir(repo.Path("worktrees")) // missing if there are none
	for _, w := range worktrees {
		place := readText(repo.Path("worktrees", w.Name(), "gitdir"))
		if !strings.Contains(place, filepath.Base(p.dir)+"/"+slotPrefix) {
			heads = append(heads, repo.Path("worktrees", w.Name(), "HEAD"))
		}
	}
	return slices.ContainsFunc(heads, func(head string) bool {
		return strings.Contains(readText(head), store.BranchRef(""))
	})
}

// slotPrefix and its number name a slot's worktree.
const slotPrefix = "autobuild-"

func (p *Pool) slot(n int, lease *store.Lease, owner proc.Owner) *Slot {
	name := slotPrefix + strconv.Itoa(n)
	repo := p.store.Repo
	checkout := repo.At(filepath.Join(p.dir, name), repo.Path("worktrees", name)).With(owner.Env())
	return &Slot{N: n, Git: checkout, name: name, pool: p, lease: lease, owner: owner}
}

// Take lends the lowest free slot. All that runs in it will carry owner's mark.
func (p *Pool) Take(use Use, owner proc.Owner) (*Slot, error) {
	for n := int(use); ; n += int(uses) {
		lease, err := p.store.Slot(n).Take(0)
		if errors.Is(err, store.ErrHeld) {
			continue
		}
		if err != nil {
			return nil, err
		}
		last := lease.Holder()
		if last.Unsaved {
			lease.Abandon()
			continue
		}
		s := p.slot(n, lease, owner)
		if last.Owner != "" { // it died at some unknown step
			p.end(last.Owner)
			err = s.remove()
		}
		if err = errors.Join(err, lease.Sign(store.Holder{Owner: owner})); err != nil {
			lease.Abandon()
			return nil, err
		}
		return s, nil
	}
}

// Reclaim takes the slot of a dead runner, if it holds work that is not saved. Otherwise it returns nil.
func (p *Pool) Reclaim(n int, owner proc.Owner) (*Slot, error) {
	lock := p.store.Slot(n)
	last := lock.Holder()
	if last.Owner != owner || !last.Unsaved {
		return nil, nil
	}
	lease, err := lock.Take(time.Minute)
	if err != nil {
		return nil, err
	}
	s := p.slot(n, lease, owner)
	p.Sandbox().TakeBack(s.Git.Dir)
	s.loadInventory()
	return s, nil
}

// Sweep ends what dead holders left running, and removes their worktrees, or
// with all every idle one. It spares the unsaved work of the owners for which
// running reports true. It returns the folders that it removed, or with dry would remove.
func (p *Pool) Sweep(all, dry bool, running func(proc.Owner) bool) (removed []string, err error) {
	for _, n := range p.store.Slots() {
		lease, takeErr := p.store.Slot(n).Take(0)
		if takeErr != nil { // it is in use
			continue
		}
		last := lease.Holder()
		awaitsSaving := last.Unsaved && running(last.Owner)
		keptForReuse := last.Owner == "" && !all
		if awaitsSaving || keptForReuse {
			lease.Abandon()
			continue
		}
		s := p.slot(n, lease, "")
		if s.exists() {
			removed = append(removed, s.Git.Dir)
		}
		if dry {
			lease.Abandon()
			continue
		}
		p.end(last.Owner)
		err = errors.Join(err, s.Destroy())
	}
	if all && !dry {
		_ = os.Remove(p.dir) // only if it is empty
	}
	return removed, err
}
