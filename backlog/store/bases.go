package store

import (
	"cmp"
	"slices"
)

// A task has one chain of records, whatever bases it is run on. Each record
// points at the newest of every other base, so that none hides another.

// choose returns the record that counts for s.OnBase, given the chain's newest. With none, that is the newest itself.
func (s Store) choose(newest *Record) (*Record, error) {
	all := []*Record{newest}
	for _, id := range newest.Bases {
		c, err := s.Repo.ReadCommit(id)
		if err != nil {
			return nil, err
		}
		r, err := decodeRecord(newest.Task, c)
		if err != nil {
			return nil, err
		}
		all = append(all, r)
	}
	at := max(0, slices.IndexFunc(all, func(r *Record) bool { return r.Base == s.OnBase }))
	chosen := all[at]
	chosen.Others = slices.Delete(all, at, at+1)
	return chosen, nil
}

// All is the task's newest record on each base, r first. It is empty for a nil r.
func (r *Record) All() []*Record {
	if r == nil {
		return nil
	}
	return append([]*Record{r}, r.Others...)
}

// Running is the record of the task's session that has not ended, on whichever base, or nil.
func (r *Record) Running() *Record {
	for _, each := range r.All() {
		if each.Kind == Started {
			return each
		}
	}
	return nil
}

// Branch is the name of the local branch that holds the record's work.
func (r *Record) Branch() string { return cmp.Or(r.OwnBranch, Branch(r.Task)) }

// BranchRef is Branch as a full ref name.
func (r *Record) BranchRef() string { return "refs/heads/" + r.Branch() }

// baseMark stands between the task and the base in the name of a branch that is one base's own.
// No id of a task contains it.
const baseMark = ","

// NextSession gives the record a session number, and a branch, that no other base is using.
func (r *Record) NextSession() {
	if !r.HasWork() {
		r.OwnBranch = ""
	}
	for _, other := range r.Others {
		r.Sessions = max(r.Sessions, other.Sessions)
		if !r.HasWork() && other.OwnBranch == "" && other.HasOpenWork() {
			r.OwnBranch = Branch(r.Task) + baseMark + flat(r.Base)
		}
	}
	r.Sessions++
}
