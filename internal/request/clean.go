package request

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/control"
	"autobuild/internal/git"
	"autobuild/internal/workspace"
)

// FindLitter is control.FindLitter, with the logs of the requests that are done and
// without those of the requests at work. If p is one request's, it is only that one's.
func FindLitter(ctx context.Context, p *workspace.Project, all bool) (*control.Litter, error) {
	if all && p.Request != "" && p.Working(p.Request).Held() {
		return nil, stopItFirst(p.Request)
	}
	litter, litterErr := control.FindLitter(ctx, p, all)
	requests, requestsErr := All(ctx, p.Store)
	if err := errors.Join(litterErr, requestsErr); err != nil {
		return nil, err
	}
	for _, kept := range litter.Kept {
		if all && p.Request != "" && git.Exists(kept.Path) {
			return nil, workspace.Refuse("%s is open, and %s; save what you need from %s, and delete that folder",
				kept.Task, kept.Reason, kept.Path)
		}
	}
	litter.Logs = disposableLogs(p, requests, litter.Logs)
	if p.Request != "" {
		litter.Caches = ""
	}
	return litter, nil
}

// disposableLogs corrects a sorted list of the log folders that could go, by what is known of the requests.
func disposableLogs(p *workspace.Project, requests []*Record, found []string) []string {
	logs := []string{}
	for _, folder := range logFolders(p) {
		owner := ownerOfLog(requests, folder)
		notSelected := p.Request != "" && owner.ID != p.Request
		atWork := owner.State == Running && p.Working(owner.ID).Held()
		if notSelected || atWork {
			continue
		}
		dir := filepath.Join(config.SessionsDir, folder)
		_, listed := slices.BinarySearch(found, dir)
		if listed || owner.State == Done {
			logs = append(logs, dir)
		}
	}
	return logs
}

// ownerOfLog is the request that owns a log folder. It is an empty record if none does.
func ownerOfLog(requests []*Record, folder string) *Record {
	for _, r := range requests {
		if OwnsLog(r.ID, folder) {
			return r
		}
	}
	return &Record{}
}

// Forget deletes all that is kept of p's request, except the branch with its result.
func Forget(ctx context.Context, p *workspace.Project) error {
	lease, err := p.Working(p.Request).Take(0)
	if err != nil {
		return err
	}
	defer lease.Release()
	checkout, err := p.Repo.CheckoutOf(ctx, p.LocalRef())
	if err != nil {
		return err
	}
	records, err := p.Records(ctx, nil)
	if err != nil {
		return err
	}
	if checkout.Dir != "" {
		return workspace.Refuse("%s is checked out in %s; switch to another branch there",
			p.Config.BaseBranch, checkout.Dir)
	}
	var errs []error
	for _, o := range p.Openings() {
		if !o.Usable() { // its commits go with the run
			errs = append(errs, p.Pool.Opened(o.Dir).Remove(), p.ForgetOpening(o))
		}
	}
	for _, r := range store.Sorted(records) {
		if p.Own(r) == nil {
			continue
		}
		if p.Claim(r.Task).Held() {
			return fmt.Errorf("%s has a session; end it first with: autobuild stop --run %s", r.Task, p.Request)
		}
		errs = append(errs, p.Discard(r))
	}
	errs = append(errs, os.RemoveAll(p.Path(workspace.RunsDir+"/"+p.Request)))
	if err := errors.Join(errs...); err != nil {
		return err
	}
	return p.ForgetRequest(p.Request, p.Config.BaseBranch)
}
