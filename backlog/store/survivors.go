package store

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"autobuild/internal/git"
)

// survivors finds, by ref, the newest commit that is left of each broken ref that a run does not fix.
func (s Store) survivors(ctx context.Context, broken []string) (map[string]string, error) {
	found := map[string]string{}
	var records []string
	for _, ref := range broken {
		if fixable(ref) {
			continue
		}
		if !strings.HasPrefix(ref, "refs/heads/") {
			records = append(records, ref)
			continue
		}
		tip, err := s.Repo.LastWholeTip(ctx, ref)
		if err != nil {
			return nil, err
		}
		found[ref] = tip
	}
	if len(records) == 0 {
		return found, nil
	}
	// Records have no reflog, but each names what it is a record of.
	var strays []stray
	err := s.Repo.EachCommit(ctx, func(c git.Commit) {
		stray := identify(c)
		if slices.Contains(records, stray.ref) {
			strays = append(strays, stray)
		}
	})
	if err != nil {
		return nil, err
	}
	for _, stray := range oldestFirst(strays) {
		whole, err := s.hasParents(stray.Commit)
		if err != nil {
			return nil, err
		}
		if whole {
			found[stray.ref] = stray.ID
		}
	}
	return found, nil
}

// hasParents reports whether the commits that a record keeps are all there.
func (s Store) hasParents(c git.Commit) (bool, error) {
	whole := true
	err := s.Repo.ReadAll(c.Parents, 0, func(_ int, o git.Object) { whole = whole && o.ID != "" })
	return whole, err
}

// stray is a record that was found among the objects, and not through its ref.
type stray struct {
	git.Commit
	ref  string
	time time.Time // a run's records all have the time of its start
}

// identify works out which ref a commit was written for. That is "" if it is no record.
func identify(c git.Commit) stray {
	var body struct {
		Task, ID, Base       string
		Time, Updated, Start stamp
	}
	if decode("", c, &body) != nil {
		return stray{}
	}
	subject, _, _ := strings.Cut(c.Message, "\n")
	switch {
	case body.Task != "" && strings.HasPrefix(subject, body.Task+" "):
		return stray{c, tasksPrefix + body.Task, body.Time.Time}
	case subject == "request "+body.ID:
		return stray{c, requestsPrefix + body.ID, body.Updated.Time}
	case subject == "run "+body.ID:
		return stray{c, runRef(body.Base), body.Start.Time}
	case subject == marksSubject:
		return stray{c, marksRef(body.Base), body.Time.Time}
	}
	return stray{}
}

// stamp is a time, or zero for a key that holds something else in this kind of record.
type stamp struct{ time.Time }

func (s *stamp) UnmarshalJSON(data []byte) error {
	_ = s.Time.UnmarshalJSON(data) // anything else leaves it zero
	return nil
}

// oldestFirst orders records by their time, and those of one time by their place in the chain.
func oldestFirst(strays []stray) []stray {
	previous := map[string]string{}
	for _, s := range strays {
		previous[s.ID] = firstParent(s.Commit)
	}
	depth := func(id string) (n int) {
		for ; id != ""; id = previous[id] {
			n++
		}
		return n
	}
	slices.SortFunc(strays, func(a, b stray) int {
		return cmp.Or(a.time.Compare(b.time), cmp.Compare(depth(a.ID), depth(b.ID)))
	})
	return strays
}
