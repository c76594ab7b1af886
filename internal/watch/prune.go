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

// endedMark is the extension that a job's lock gets when the job ends. Its time is that of the last worker's end.
const endedMark = ".ended"

// prune removes what the clone keeps of the jobs that ended more than keep_days ago. A job's mark goes last.
func (w *worker) prune(ctx context.Context) {
	files, _ := os.ReadDir(filepath.Join(w.Dir, "jobs"))
	for _, file := range files {
		id, ended := strings.CutSuffix(file.Name(), endedMark)
		if info, err := file.Info(); !ended || err != nil || info.ModTime().After(time.Now().AddDate(0, 0, -w.KeepDays)) {
			continue
		}
		if err := forget(ctx, w.clone(), id); err == nil {
			_ = os.Remove(jobFile(w.Dir, id, endedMark))
		} else if ctx.Err() == nil {
			w.events.Say(event.Warning, "", "cannot remove what is kept of "+id+": "+err.Error())
		}
	}
}

// forget removes a job's run, refs and logs, which all have its id in their names.
func forget(ctx context.Context, clone, id string) error {
	p, err := workspace.OpenRepo(ctx, clone)
	if err != nil {
		return err
	}
	defer p.Close()
	run, err := request.Read(p.Store, id)
	if run != nil {
		if err = request.Select(ctx, p, id, nil); err == nil {
			err = request.Forget(ctx, p)
		}
	}
	if err != nil {
		return err
	}
	refs, err := p.Repo.Refs(ctx, "refs/")
	for name := range refs {
		if strings.Contains(name, id) {
			err = errors.Join(err, p.Repo.SetRef("refs/"+name, ""))
		}
	}
	for _, dir := range []string{p.Path(config.SessionsDir), p.Claim("").Path(), p.Working("").Path()} {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if strings.HasPrefix(entry.Name(), id) {
				err = errors.Join(err, worktree.RemoveAll(filepath.Join(dir, entry.Name())))
			}
		}
	}
	return err
}
