package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"autobuild/internal/git"
)

// ErrLost means that a job's ref is gone, or that someone else has moved it.
var ErrLost = errors.New("the job was withdrawn, or another worker has it")

// Ref is one job's ref, as it was last read or written. It is for one goroutine.
type Ref struct {
	Job
	ID     string
	Commit string

	remote *Remote
	tree   string
	unsure []string // our commits whose push may have arrived although it failed
}

func (r *Ref) remoteRef() string { return jobsPrefix + r.ID }
func (r *Ref) localRef() string  { return r.remote.prefix + r.ID }

// Fetch reads the job from the remote. With ErrLost, it is as it was last seen.
func (r *Ref) Fetch(ctx context.Context) error {
	fetch := func() error { return r.remote.fetch(ctx, "+"+r.remoteRef()+":"+r.localRef()) }
	fetchErr := r.remote.transfer(ctx, r.remoteRef(), fetch, ifGone(jobLost))

	object, err := r.remote.repo.Read(r.localRef())
	if err != nil || object.ID == "" {
		return errors.Join(fetchErr, err)
	}
	commit := git.ParseCommit(object)
	_, body, _ := strings.Cut(commit.Message, "\n\n")
	var job Job
	if json.Unmarshal([]byte(body), &job) != nil || job.Version != jobVersion {
		return fmt.Errorf("%s is not a job of format version %d; run the same release of autobuild on every machine",
			r.remoteRef(), jobVersion)
	}
	r.Job = job
	r.Commit = commit.ID
	r.tree = commit.Tree
	return fetchErr
}

// Push writes the job and its logs to the remote, unless that has changed since it was read.
func (r *Ref) Push(ctx context.Context) error {
	id, err := r.writeCommit()
	if err != nil {
		return err
	}
	// The local ref comes first, so that whatever is on the remote can be found again and removed.
	if err := r.remote.repo.SetRef(r.localRef(), id); err != nil {
		return err
	}
	return r.swap(ctx, id)
}

// writeCommit stores the job as a commit. Its parents make git send the commits that the job needs.
func (r *Ref) writeCommit() (string, error) {
	repo := r.remote.repo
	r.Version = jobVersion
	data, err := json.MarshalIndent(r.Job, "", " ")
	if err != nil {
		return "", err
	}
	if r.tree == "" {
		r.tree, err = repo.EmptyTree()
		if err != nil {
			return "", err
		}
	}
	commit := git.Commit{Tree: r.tree, Message: "job " + r.ID + "\n\n" + string(data) + "\n"}
	for _, id := range append([]string{r.Commit}, r.commits()...) {
		if id != "" && !slices.Contains(commit.Parents, id) {
			commit.Parents = append(commit.Parents, id)
		}
	}
	return repo.WriteCommit(commit)
}

// swap moves the remote's ref from r.Commit to id, or deletes it for "".
func (r *Ref) swap(ctx context.Context, id string) error {
	ref := r.remoteRef()
	push := func() error { return r.remote.push(ctx, id+":"+ref, "--force-with-lease="+ref+":"+r.Commit) }
	judge := func(tip string) verdict {
		if tip == id {
			return succeeded
		}
		if slices.Contains(r.unsure, tip) { // an earlier push of ours did arrive
			r.Commit = tip
		}
		if tip != r.Commit {
			return jobLost
		}
		return tryAgain
	}
	if err := r.remote.transfer(ctx, ref, push, judge); err != nil {
		if id != "" {
			r.unsure = append(r.unsure, id)
		}
		return err
	}
	r.Commit = id
	r.unsure = nil
	return nil
}

// remove deletes the ref on both sides. From then on no worker can write to it.
func (r *Ref) remove(ctx context.Context) error {
	push := func() error { return r.remote.push(ctx, ":"+r.remoteRef()) }
	if err := r.remote.transfer(ctx, r.remoteRef(), push, ifGone(succeeded)); err != nil {
		return err
	}
	return r.Forget()
}

// Forget deletes the local copy.
func (r *Ref) Forget() error { return r.remote.repo.SetRef(r.localRef(), "") }
