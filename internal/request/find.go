package request

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"autobuild/backlog/store"
	"autobuild/internal/scheduler"
	"autobuild/internal/workspace"
)

// Read returns a request's record, or nil if it has none.
func Read(s store.Store, id string) (*Record, error) {
	if !ValidID(id) {
		return nil, nil
	}
	r := &Record{}
	commit, err := s.ReadRequest(id, r)
	if commit == "" || err != nil {
		return nil, err
	}
	r.commit = commit
	return r, nil
}

// All lists the records, newest first. Beside an error it returns those that could be read.
func All(ctx context.Context, s store.Store) ([]*Record, error) {
	var all []*Record
	ids, err := s.Requests(ctx)
	for _, id := range ids {
		r, readErr := Read(s, id)
		err = errors.Join(err, readErr)
		if r != nil {
			all = append(all, r)
		}
	}
	slices.SortFunc(all, func(a, b *Record) int { return b.Created.Compare(a.Created) })
	return all, err
}

// Find is the request that a person named. With no name it is the latest that is not done or at work.
func Find(ctx context.Context, s store.Store, id string) (*Record, error) {
	if id == "" {
		return latestResumable(ctx, s)
	}
	r, err := Read(s, id)
	if r != nil || err != nil {
		return r, err
	}
	if run, _ := s.FindRun(ctx, id); run != nil { // if the runs cannot be read, the refusal below stands
		return nil, workspace.Refuse("%s is a run of the backlog; to carry on, type: autobuild run", run.ID)
	}
	return nil, workspace.Refuse("no run has the id %q; see: autobuild list", id)
}

func latestResumable(ctx context.Context, s store.Store) (*Record, error) {
	all, err := All(ctx, s)
	for _, r := range all {
		if r.State != Done && !s.Working(r.ID).Held() {
			return r, err
		}
	}
	if err != nil {
		return nil, err
	}
	return nil, workspace.Refuse("no plan or do is waiting to be resumed; see: autobuild list")
}

// Asker is the id of the one request that waits for answers, or "" if none does.
func Asker(ctx context.Context, s store.Store) (string, error) {
	all, err := All(ctx, s)
	var ids []string
	for _, r := range all {
		if r.State != Done && len(r.pending()) > 0 {
			ids = append(ids, r.ID)
		}
	}
	switch len(ids) {
	case 0:
		return "", err
	case 1:
		return ids[0], err
	}
	return "", workspace.Refuse("the runs %s have questions; name the one that these answers are for",
		strings.Join(ids, ", "))
}

// OwnerOf is the id of the request whose task this is, or "".
func OwnerOf(s store.Store, task string) (string, error) {
	r, err := Read(s, requestIDOf(task))
	if r == nil || r.Kind != KindDo {
		return "", err
	}
	return r.ID, nil
}

// Steerable refuses to change a task of p's request where the change would never reach the result.
// An undo can also come too late for a request that is at work.
func Steerable(p *workspace.Project, undo bool) error {
	r, err := Read(p.Store, p.Request)
	switch {
	case r == nil:
		return err
	case r.State == Done:
		return workspace.Refuse("the run %s is done, so its tasks no longer change its result; "+
			"use git on its branch, or start another with: autobuild do", r.ID)
	case undo && p.Working(r.ID).Held():
		return stopItFirst(r.ID)
	}
	return nil
}

// stopItFirst is the error of a command that cannot go ahead while a request is at work.
func stopItFirst(id string) error {
	return fmt.Errorf("%w; end it first with: autobuild stop --run %s", scheduler.ErrBusy, id)
}
