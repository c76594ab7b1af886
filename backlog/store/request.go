package store

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"

	"autobuild/internal/git"
)

// requestsPrefix holds the record of each `plan` and `do`.
const requestsPrefix = "refs/autobuild/requests/"

// Working is the lock of the one process that may work on a request.
func (s Store) Working(id string) Lock { return Lock{s.Repo.Path("autobuild", "requests", id)} }

// Requests lists the ids of the requests.
func (s Store) Requests(ctx context.Context) ([]string, error) {
	refs, err := s.Repo.Refs(ctx, requestsPrefix)
	return slices.Sorted(maps.Keys(refs)), err
}

// ReadRequest decodes a request's newest record, and returns its commit, or "" if there is none.
func (s Store) ReadRequest(id string, into any) (string, error) {
	object, err := s.Repo.Read(requestsPrefix + id)
	if err != nil || object.ID == "" {
		return "", err
	}
	return object.ID, decode(requestsPrefix+id, git.ParseCommit(object), into)
}

// SaveRequest stores a record on top of the commit old, and keeps other commits reachable.
func (s Store) SaveRequest(id, old string, record any, keep ...string) (string, error) {
	parents := append([]string{old}, keep...)
	parents = slices.Compact(slices.DeleteFunc(parents, func(id string) bool { return id == "" }))
	commit, err := s.writeCommit("request "+id, record, parents)
	if err != nil {
		return "", err
	}
	return commit, s.swap(git.Update{Ref: requestsPrefix + id, Old: old, New: commit})
}

// ForgetRequest deletes a request's record, with the branch that was its tasks' base
// and what is kept of the runs there.
func (s Store) ForgetRequest(id, base string) error {
	err := errors.Join(
		os.RemoveAll(s.RunPath(base)),
		s.Repo.SetRef(runRef(base), ""),
		s.Repo.SetRef(marksRef(base), ""),
		s.Repo.SetRef("refs/heads/"+base, ""),
	)
	if err != nil {
		return err
	}
	return s.Repo.SetRef(requestsPrefix+id, "")
}

// AtWork lists the requests that a process is working on. It starts no git.
func (s Store) AtWork() (ids []string) {
	entries, _ := os.ReadDir(s.Working("").path) // there is no folder before the first request
	for _, e := range entries {
		if s.Working(e.Name()).Held() {
			ids = append(ids, e.Name())
		}
	}
	return ids
}
