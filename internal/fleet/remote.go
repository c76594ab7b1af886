package fleet

import (
	"context"
	"slices"
	"strings"
	"time"

	"autobuild/internal/git"
	"autobuild/internal/proc"
)

const (
	jobsPrefix     = "refs/autobuild/jobs/" // on the remote
	networkTimeout = 10 * time.Minute
	maxTransfers   = 8 // at once: sshd drops connections from the tenth on
)

// Remote is the git remote through which jobs travel.
type Remote struct {
	repo      *git.Repo
	name      string
	prefix    string        // of the local copies of the jobs' refs
	transfers chan struct{} // a semaphore
}

// NewRemote uses the remote of that name. owner tells its local refs from those of the repository's other users.
func NewRemote(repo *git.Repo, name, owner string) *Remote {
	return &Remote{
		repo:      repo,
		name:      name,
		prefix:    "refs/autobuild/fleet/" + owner + "/",
		transfers: make(chan struct{}, maxTransfers),
	}
}

// Ref is the ref of the job with that id. Nothing is read yet.
func (r *Remote) Ref(id string) *Ref { return &Ref{remote: r, ID: id} }

// LocalJobs lists the jobs that have a local ref.
func (r *Remote) LocalJobs(ctx context.Context) ([]*Ref, error) {
	refs, err := r.repo.Refs(ctx, r.prefix)
	var jobs []*Ref
	for id := range refs {
		jobs = append(jobs, r.Ref(id))
	}
	return jobs, err
}

// git runs a command that contacts the remote.
func (r *Remote) git(ctx context.Context, args ...string) (string, error) {
	r.transfers <- struct{}{}
	defer func() { <-r.transfers }()
	ctx, cancel := context.WithTimeout(ctx, networkTimeout)
	defer cancel()
	return r.repo.Run(ctx, args...)
}

func (r *Remote) push(ctx context.Context, refspec string, flags ...string) error {
	push := []string{"push", "--quiet", "--no-follow-tags", "--no-signed", "--recurse-submodules=no"}
	_, err := r.git(ctx, slices.Concat(push, flags, []string{"--", r.name, refspec})...)
	return err
}

func (r *Remote) fetch(ctx context.Context, refspec string) error {
	_, err := r.git(ctx, "fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head",
		"--no-recurse-submodules", "--no-auto-maintenance", "--refmap=", "--", r.name, refspec)
	return err
}

// tip asks the remote where a ref is, which is "" if it has no such ref.
func (r *Remote) tip(ctx context.Context, ref string) (string, error) {
	const noSuchRef = 2
	out, err := r.git(ctx, "ls-remote", "--exit-code", "--", r.name, ref)
	if err != nil && proc.ExitCode(err) != noSuchRef {
		return "", err
	}
	commit, _, _ := strings.Cut(out, "\t")
	return commit, nil
}
