package reaper

import (
	"cmp"
	"context"
	"slices"

	"autobuild/backlog/store"
	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/reaper/protected"
	"autobuild/session/worktree"
)

// protectedGate stops a change to a protected path, unless the task or a person allows it.
type protectedGate struct{}

func (protectedGate) Name() string { return "protected path gate" }

func (protectedGate) Inspect(ctx context.Context, w Work) (*Finding, error) {
	rules, err := protected.Read(ctx, w.Pool, w.Onto, w.Tree)
	if err != nil {
		return nil, err
	}
	var paths, approvals, registries []string
	byHooks := false
	for _, c := range rules.Pick(w.Changes) {
		version, isHooks, err := versionToApprove(w, c)
		if err != nil {
			return nil, err
		}
		approval := Approval(c.Path, version)
		isAllowed := worktree.MatchesAny(w.Task.MayChange, c.Path) || slices.Contains(w.Record.Approved, approval)
		if isAllowed || w.Record.Undo && !isHooks {
			continue
		}
		paths, approvals = append(paths, c.Path), append(approvals, approval)
		registries = append(registries, rules.AddedRegistries(c)...)
		byHooks = byHooks || isHooks
	}
	if len(paths) == 0 {
		return nil, nil
	}
	f := Find(store.Protected, "it changes the protected "+text.List(paths), paths...)
	f.Approvals = approvals
	if byHooks {
		f.Reason = "your commit hooks, run on its work, change the protected " + text.List(paths)
		f.Evidence, err = hooksPatch(ctx, w, paths)
	}
	if len(registries) > 0 {
		f.Reason += ", and would let sandboxes reach the registry " + text.List(registries)
	}
	return f, err
}

// versionToApprove is the work's own version of a changed path, so that an approval outlasts a merge with newer work.
// If hooks have changed the path, it is theirs.
func versionToApprove(w Work, c git.Change) (version git.Entry, isHooks bool, err error) {
	if w.Unhooked != "" {
		before, err := w.Repo.Lookup(w.Unhooked, c.Path)
		if before != c.New || err != nil {
			return c.New, true, err
		}
	}
	version, err = w.Repo.Lookup(w.Record.Work, c.Path)
	return cmp.Or(version, c.New), false, err // the merge may have followed a rename
}

// hooksPatch shows what hooks did to some paths, which a person can see on no branch.
func hooksPatch(ctx context.Context, w Work, paths []string) (string, error) {
	const mostPaths = 100
	diff := []string{"--literal-pathspecs", "diff-tree", "-r", "--patch", w.Unhooked, w.Tree, "--"}
	patch, err := w.Repo.Run(ctx, append(diff, paths[:min(len(paths), mostPaths)]...)...)
	return text.Head(text.Redact(patch), 8<<10), err
}

// Approval is how a record notes that a person accepted one version of a path, and no later one.
func Approval(name string, e git.Entry) string { return e.ID + " " + name }
