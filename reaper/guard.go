package reaper

import (
	"bytes"
	"slices"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/session/worktree"
)

// Guards looks at what a task would change, before any check is paid for.
type Guards struct {
	Repo   *git.Repo
	Config config.Config
	Pool   *worktree.Pool
}

// Inspect judges the changes that a task would make. It returns a *Finding if they may not land.
func (g Guards) Inspect(changes []git.Change, t *backlog.Task, r *store.Record) error {
	if len(changes) == 0 {
		return Find(store.NoDiff, "the work changes nothing")
	}
	if err := g.inspectSize(changes, t, r); err != nil {
		return err
	}
	var marked []string
	for _, c := range changes {
		if added, err := g.addsMarkers(c); err != nil {
			return err
		} else if added {
			marked = append(marked, c.Path)
		}
	}
	if len(marked) > 0 {
		return Find(store.Markers, "conflict markers are left in "+text.List(marked), marked...)
	}
	protected, err := g.Protected(changes, t)
	if err != nil || r.Undo {
		return err
	}
	if err := g.inspectLinks(changes); err != nil {
		return err
	}
	protected = slices.DeleteFunc(protected, func(c git.Change) bool {
		return worktree.MatchesAny(t.MayChange, c.Path) || g.approved(r, c.Path)
	})
	if len(protected) > 0 {
		return Find(store.Protected, "it changes the protected "+text.List(git.Paths(protected)), git.Paths(protected)...)
	}
	return nil
}

// inspectSize refuses a huge change, unless the task or a person allows it.
func (g Guards) inspectSize(changes []git.Change, t *backlog.Task, r *store.Record) error {
	if r.Undo || slices.Contains(r.Approved, SizeApproval(r)) {
		return nil
	}
	changes = slices.DeleteFunc(slices.Clone(changes), func(c git.Change) bool {
		return worktree.MatchesAny(t.MayChange, c.Path)
	})
	excess, err := worktree.Excess(g.Repo, changes)
	if excess == "" || err != nil {
		return err
	}
	f := Find(store.TooLarge, "the work is too large to land unseen: "+excess)
	f.Evidence = "Remove what the task does not need, such as packages, build output and dumps. " +
		"If it needs all of it, change nothing, and a person will decide."
	return f
}

// SizeApproval is how a record notes that a person accepted the size of its work, and of no later one.
func SizeApproval(r *store.Record) string { return r.Work + " (its size)" }

// inspectLinks refuses a link that would lead the checks to the user's checkout, where a fresh clone has nothing.
func (g Guards) inspectLinks(changes []git.Change) error {
	for _, c := range changes {
		if c.New.Mode != git.ModeLink {
			continue
		}
		link, err := g.Repo.Read(c.New.ID)
		if err != nil {
			return err
		}
		if g.Pool.IsOnlyHere(c.Path, string(link.Data)) {
			reason := text.Line(c.Path) + " is a link into a checkout on this machine; make it relative, or remove it"
			return Find(store.ChecksFailed, reason, c.Path)
		}
	}
	return nil
}

// Protected picks the changes that need a person's consent.
func (g Guards) Protected(changes []git.Change, t *backlog.Task) ([]git.Change, error) {
	patterns := slices.Concat(g.Config.ProtectedPaths, g.Config.Copy, []string{".gitmodules"})
	machinery := findMachinery(slices.Concat(g.Config.Checks, t.Checks))
	var protected []git.Change
	for _, c := range changes {
		alters, err := machinery.alteredBy(g.Repo, c)
		if err != nil {
			return nil, err
		}
		isSubmodule := c.Old.Mode == git.ModeSubmodule || c.New.Mode == git.ModeSubmodule
		if alters || isSubmodule || worktree.MatchesAny(patterns, c.Path) {
			protected = append(protected, c)
		}
	}
	return protected, nil
}

// Approval is how a record notes that a person accepted the work's version of a path, and no later one.
func Approval(name string, e git.Entry) string { return e.ID + " " + name }

func (g Guards) approved(r *store.Record, name string) bool {
	entry, err := g.Repo.Lookup(r.Work, name)
	return err == nil && slices.Contains(r.Approved, Approval(name, entry))
}

// addsMarkers reports whether a file has more conflict markers than before. Some files hold them on purpose.
func (g Guards) addsMarkers(c git.Change) (bool, error) {
	const largest = 8 << 20
	count := func(e git.Entry) (n int, err error) {
		if !e.IsFile() {
			return 0, nil
		}
		err = g.Repo.ReadAll([]string{e.ID}, largest, func(_ int, o git.Object) {
			if bytes.IndexByte(o.Data, 0) >= 0 {
				return
			}
			for line := range bytes.Lines(o.Data) {
				if bytes.HasPrefix(line, []byte("<<<<<<< ")) || bytes.HasPrefix(line, []byte(">>>>>>> ")) {
					n++
				}
			}
		})
		return n, err
	}
	now, err := count(c.New)
	if now == 0 || err != nil {
		return false, err
	}
	before, err := count(c.Old)
	return now > before, err
}
