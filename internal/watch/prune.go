package watch

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"autobuild/internal/config"
	"autobuild/internal/event"
	"autobuild/internal/request"
	"autobuild/internal/workspace"
	"autobuild/session/worktree"
)

// prune removes what the clone keeps of the jobs that ended more than keep_days ago.
// The file that marks a job as ended goes last, so the next worker tries again after a failure.
func (w *worker) prune(ctx context.Context) {
	for _, id := range jobsEndedBy(w.Dir, time.Now().AddDate(0, 0, -w.KeepDays)) {
		err := forgetJob(ctx, w.cloneDir(), id)
		if err == nil {
			_ = os.Remove(jobFile(w.Dir, id, endedExt)) // if it stays, the next worker tries again
		} else if ctx.Err() == nil {
			w.events.Say(event.Warning, "", "cannot remove what is kept of "+id+": "+err.Error())
		}
	}
}

// jobsEndedBy lists the ids of the jobs that ended no later than cutoff. One that cannot be read is left out.
func jobsEndedBy(dir string, cutoff time.Time) []string {
	files, _ := os.ReadDir(jobsDir(dir))
	var ids []string
	for _, file := range files {
		id, ended := strings.CutSuffix(file.Name(), endedExt)
		if !ended {
			continue
		}
		info, err := file.Info()
		if err == nil && !info.ModTime().After(cutoff) {
			ids = append(ids, id)
		}
	}
	return ids
}

// forgetJob removes a job's run, refs and logs, which all have its id in their names.
func forgetJob(ctx context.Context, clone, id string) error {
	p, err := workspace.OpenRepo(ctx, clone)
	if err != nil {
		return err
	}
	defer p.Close()
	if err := forgetRun(ctx, p, id); err != nil {
		return err
	}
	return errors.Join(removeRefs(ctx, p, id), removeFiles(p, id))
}

// forgetRun does nothing for a job that has no run, such as a review.
func forgetRun(ctx context.Context, p *workspace.Project, id string) error {
	run, err := request.Read(p.Store, id)
	if run == nil {
		return err
	}
	if err := request.Select(ctx, p, id, nil); err != nil {
		return err
	}
	return request.Forget(ctx, p)
}

func removeRefs(ctx context.Context, p *workspace.Project, id string) error {
	refs, err := p.Repo.Refs(ctx, "refs/")
	for name := range refs {
		if strings.Contains(name, id) {
			err = errors.Join(err, p.Repo.SetRef("refs/"+name, ""))
		}
	}
	return err
}

// removeFiles removes a job's logs and locks.
func removeFiles(p *workspace.Project, id string) error {
	var err error
	for _, dir := range []string{p.Path(config.SessionsDir), p.Claim("").Path(), p.Working("").Path()} {
		entries, _ := os.ReadDir(dir) // it may never have been made
		for _, entry := range entries {
			if strings.HasPrefix(entry.Name(), id) {
				err = errors.Join(err, worktree.RemoveAll(filepath.Join(dir, entry.Name())))
			}
		}
	}
	return err
}
