package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"autobuild/internal/git"
	"autobuild/internal/proc"
	"autobuild/internal/text"
)

const (
	jobsPrefix     = "refs/autobuild/jobs/" // on the remote
	networkTimeout = 10 * time.Minute
	maxTransfers   = 8 // at once: sshd drops connections from the tenth on
)

// ErrLost means that a job's ref is gone, or that someone else has moved it.
var ErrLost = errors.New("the job was withdrawn, or another worker has it")

// Remote is the git remote through which jobs travel.
type Remote struct {
	repo      *git.Repo
	name      string
	prefix    string // of the local copies of the jobs' refs
	transfers chan struct{}
}

// NewRemote uses the remote of that name. owner tells its local refs from those of the repository's other users.
func NewRemote(repo *git.Repo, name, owner string) *Remote {
	return &Remote{repo, name, "refs/autobuild/fleet/" + owner + "/", make(chan struct{}, maxTransfers)}
}

func (r *Remote) git(ctx context.Context, args ...string) (string, error) {
	r.transfers <- struct{}{}
	defer func() { <-r.transfers }()
	ctx, cancel := context.WithTimeout(ctx, networkTimeout)
	defer cancel()
	return r.repo.Run(ctx, args...)
}

func (r *Remote) push(ctx context.Context, refspec string, flags ...string) error {
	_, err := r.git(ctx, slices.Concat([]string{"push", "--quiet", "--no-follow-tags", "--no-signed", "--recurse-submodules=no"}, flags, []string{"--", r.name, refspec})...)
	return err
}

// Left lists the jobs that have a local ref.
func (r *Remote) Left(ctx context.Context) (jobs []*Ref, err error) {
	refs, err := r.repo.Refs(ctx, r.prefix)
	for id := range refs {
		jobs = append(jobs, r.Ref(id))
	}
	return jobs, err
}

// Ref is the ref of the job with that id. Nothing is read yet.
func (r *Remote) Ref(id string) *Ref { return &Ref{remote: r, ID: id} }

// Ref is one job's ref, as it was last read or written. It is for one goroutine.
type Ref struct {
	Job
	ID     string
	Commit string

	remote *Remote
	tree   string
	unsure []string // our commits whose push may have arrived although it failed
}

func (r *Ref) there() string { return jobsPrefix + r.ID }
func (r *Ref) here() string  { return r.remote.prefix + r.ID }

// transfer tries a fetch or a push a few times. After each failure, settled is
// shown where the remote's ref is, and may end the tries with its own result.
func (r *Ref) transfer(ctx context.Context, try func() error, settled func(tip string) (bool, error)) error {
	for n := 0; ; n++ {
		err := try()
		if err == nil {
			return nil
		}
		if out, lookErr := r.remote.git(ctx, "ls-remote", "--exit-code", "--", r.remote.name, r.there()); lookErr == nil || proc.ExitCode(lookErr) == 2 {
			tip, _, _ := strings.Cut(out, "\t")
			if done, err := settled(tip); done {
				return err
			}
		}
		if n == 3 || ctx.Err() != nil {
			return fmt.Errorf("the remote %s: %s", r.remote.name, text.Head(text.Line(text.Redact(err.Error())), 500))
		}
		time.Sleep(200 * time.Millisecond << n)
	}
}

// Fetch reads the job from the remote. With ErrLost, it is as it was last seen.
func (r *Ref) Fetch(ctx context.Context) error {
	fetchErr := r.transfer(ctx, func() error {
		_, err := r.remote.git(ctx, "fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-recurse-submodules",
			"--no-auto-maintenance", "--refmap=", "--", r.remote.name, "+"+r.there()+":"+r.here())
		return err
	}, func(tip string) (bool, error) { return tip == "", ErrLost })
	object, err := r.remote.repo.Read(r.here())
	if err != nil || object.ID == "" {
		return errors.Join(fetchErr, err)
	}
	c := git.ParseCommit(object)
	var job Job
	if _, body, _ := strings.Cut(c.Message, "\n\n"); json.Unmarshal([]byte(body), &job) != nil || job.Version != version {
		return fmt.Errorf("%s is not a job of format version %d; run the same release of autobuild on every machine", r.there(), version)
	}
	r.Job, r.Commit, r.tree = job, c.ID, c.Tree
	return fetchErr
}

// Push writes the job and its logs to the remote, unless that has changed since it was read.
func (r *Ref) Push(ctx context.Context) (err error) {
	repo := r.remote.repo
	r.Version = version
	data, err := json.MarshalIndent(r.Job, "", " ")
	if err == nil && r.tree == "" {
		r.tree, err = repo.EmptyTree()
	}
	if err != nil {
		return err
	}
	c := git.Commit{Tree: r.tree, Message: "job " + r.ID + "\n\n" + string(data) + "\n"}
	for _, id := range append([]string{r.Commit}, r.commits()...) {
		if id != "" && !slices.Contains(c.Parents, id) {
			c.Parents = append(c.Parents, id)
		}
	}
	id, err := repo.WriteCommit(c)
	if err == nil {
		err = repo.SetRef(r.here(), id) // first, so that whatever is on the remote can be found again and removed
	}
	if err != nil {
		return err
	}
	return r.swap(ctx, id)
}

// swap moves the remote's ref from r.Commit to id, or deletes it for "".
func (r *Ref) swap(ctx context.Context, id string) error {
	err := r.transfer(ctx, func() error {
		return r.remote.push(ctx, id+":"+r.there(), "--force-with-lease="+r.there()+":"+r.Commit)
	}, func(tip string) (bool, error) {
		if tip == id {
			return true, nil
		} else if slices.Contains(r.unsure, tip) {
			r.Commit = tip
		}
		return tip != r.Commit, ErrLost
	})
	if err == nil {
		r.Commit, r.unsure = id, nil
	} else if id != "" {
		r.unsure = append(r.unsure, id)
	}
	return err
}

// remove deletes the ref on both sides. From then on no worker can write to it.
func (r *Ref) remove(ctx context.Context) error {
	err := r.transfer(ctx, func() error { return r.remote.push(ctx, ":"+r.there()) }, func(tip string) (bool, error) { return tip == "", nil })
	if err != nil {
		return err
	}
	return r.Forget()
}

// Forget deletes the local copy.
func (r *Ref) Forget() error { return r.remote.repo.SetRef(r.here(), "") }
