package request

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/control"
	"autobuild/internal/scheduler"
	"autobuild/internal/workspace"
)

// ownsLog reports whether a log folder is of one of the request's sessions or checks.
func (r *Record) ownsLog(name string) bool {
	const rest = `-(result|(classify(-q\d+)?|area\d+|whole|validate-[0-9a-f]+)-\d+|t\d+(-f\d+)*(\.verify-.*|-\d+))$`
	mine, _ := regexp.MatchString("^"+r.ID+rest, name)
	return mine
}

// FindLitter is steer.FindLitter, with the logs of the requests that are done and
// without those of the requests at work. If p is one request's, it is only that one's.
func FindLitter(ctx context.Context, p *workspace.Project, all bool) (*control.Litter, error) {
	if all && p.Request != "" && p.Working(p.Request).Held() {
		return nil, fmt.Errorf("%w; end it first with: autobuild stop --run %s", scheduler.ErrBusy, p.Request)
	}
	l, err1 := control.FindLitter(ctx, p, all)
	requests, err2 := All(ctx, p.Store)
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	sessions, _ := os.ReadDir(p.Path(config.SessionsDir))
	found := l.Logs
	l.Logs = []string{}
	for _, session := range sessions {
		dir, owner := filepath.Join(config.SessionsDir, session.Name()), &Record{}
		if i := slices.IndexFunc(requests, func(r *Record) bool { return r.ownsLog(session.Name()) }); i >= 0 {
			owner = requests[i]
		}
		spared := p.Request != "" && owner.ID != p.Request || owner.State == Running && p.Working(owner.ID).Held()
		if _, litter := slices.BinarySearch(found, dir); !spared && (litter || owner.State == Done) {
			l.Logs = append(l.Logs, dir)
		}
	}
	if p.Request != "" {
		l.Caches = ""
	}
	return l, nil
}

// Forget deletes all that is kept of p's request, except the branch with its result.
func Forget(ctx context.Context, p *workspace.Project) error {
	lease, err := p.Working(p.Request).Take(0)
	if err != nil {
		return err
	}
	defer lease.Release()
	at, err1 := p.Repo.CheckoutOf(ctx, p.LocalRef())
	records, err2 := p.Records(ctx, nil)
	if err := errors.Join(err1, err2); err != nil {
		return err
	} else if at.Dir != "" {
		return workspace.Refuse("%s is checked out in %s; switch to another branch there", p.Config.BaseBranch, at.Dir)
	}
	for _, r := range store.Sorted(records) {
		if p.Own(r) == nil {
			continue
		} else if p.Claim(r.Task).Held() {
			return fmt.Errorf("%s has a session; end it first with: autobuild stop --run %s", r.Task, p.Request)
		}
		err = errors.Join(err, p.Discard(r))
	}
	if err := errors.Join(err, os.RemoveAll(p.Path(workspace.RunsDir+"/"+p.Request))); err != nil {
		return err
	}
	return p.ForgetRequest(p.Request, p.Config.BaseBranch)
}
