package workspace

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"autobuild/internal/git"
)

// Unpushed is what the local base has, and the remote's lacks.
type Unpushed struct {
	Changes []git.Change
	// Merged is the newest local commit whose changes the remote has under other commits, as after a squash merge.
	// Changes are those since then. It is "" if there is none.
	Merged string
}

// Unpushed compares the local base with the remote's, as it was last fetched.
func (p *Project) Unpushed(ctx context.Context) (u Unpushed, err error) {
	if p.BaseRef() == p.LocalRef() {
		return u, nil
	}
	local, localErr := p.Repo.Resolve(p.LocalRef())
	remote, remoteErr := p.Repo.Resolve(p.BaseRef())
	if err := cmp.Or(localErr, remoteErr); err != nil || local == "" || remote == local {
		return u, err
	}
	common := ""
	if remote != "" {
		common, err = p.Repo.MergeBase(ctx, local, remote)
	}
	haveParted := common != "" && common != local && common != remote
	if haveParted {
		u.Merged, err = p.newestMerged(ctx, common, local, remote)
	}
	if err != nil {
		return u, err
	}
	u.Changes, err = p.Repo.Diff(cmp.Or(u.Merged, common), local)
	return u, err
}

// newestMerged finds the newest local commit each of whose changed files the remote has, or has had since common.
// A file may have changed again there, as a task's does when it lands.
func (p *Project) newestMerged(ctx context.Context, common, local, remote string) (string, error) {
	commits, commitsErr := p.Repo.Run(ctx, "rev-list", "--first-parent", "--max-count=100", local, "^"+common, "--")
	objects, objectsErr := p.Repo.Run(ctx, "rev-list", "--objects", "--no-object-names", remote, "^"+common, "--")
	if err := cmp.Or(commitsErr, objectsErr); err != nil {
		return "", err
	}
	isMissing := func(c git.Change) bool {
		now, err := p.Repo.Lookup(remote, c.Path)
		hasHadIt := c.New.ID != "" && strings.Contains(objects, c.New.ID)
		return err != nil || now != c.New && !hasHadIt
	}
	for commit := range strings.FieldsSeq(commits) {
		changes, err := p.Repo.Diff(common, commit)
		if err != nil {
			return "", err
		}
		if len(changes) > 0 && !slices.ContainsFunc(changes, isMissing) {
			return commit, nil
		}
	}
	return "", nil
}
