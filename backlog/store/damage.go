package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"autobuild/backlog"
	"autobuild/internal/git"
	"autobuild/internal/text"
)

// ourRefs are the prefixes of all the refs that autobuild makes.
var ourRefs = []string{"refs/autobuild/", branchPrefix, "refs/heads/autobuild-run/", "refs/heads/autobuild-do/"}

// Damage is a ref of ours that leads to no commit, as a power cut can leave it.
type Damage struct {
	Ref string
	Fix string
	// Fixable says that a run fixes it by itself.
	Fixable bool
}

// Problem says what is wrong.
func (d Damage) Problem() string { return git.BrokenRefError{Ref: d.Ref}.Error() }

// isCopy reports whether a ref only mirrors one on a remote.
func isCopy(ref string) bool {
	name, ours := strings.CutPrefix(ref, "refs/autobuild/")
	kind, _, _ := strings.Cut(name, "/")
	return ours && slices.Contains([]string{"remote", "fleet", "watch"}, kind)
}

func isTaskBranch(ref string) bool { return strings.HasPrefix(ref, branchPrefix) }

func fixable(ref string) bool { return isCopy(ref) || isTaskBranch(ref) }

// RepairRefs rebuilds damaged task branches, removes damaged copies, and tells of each. Any other damaged
// ref is an error, and nothing is changed: to guess at a record could pay for a task again, or drop its work.
func (s Store) RepairRefs(ctx context.Context, base string, tell func(string)) error {
	broken, err := s.brokenRefs(ctx)
	if err != nil {
		return err
	}
	for _, ref := range broken {
		if !fixable(ref) {
			return git.BrokenRefError{Ref: ref}
		}
	}
	for _, ref := range broken {
		tip, err := s.correctTip(ctx, ref)
		if err != nil {
			return err
		}
		err = s.Covered(base, []string{"packed-refs"}, func() error { return s.Repo.ReplaceBrokenRef(ref, tip) })
		if err != nil {
			return err
		}
		if tip == "" {
			tell(ref + " was damaged, and has been removed")
		} else {
			tell(ref + " was damaged, and has been rebuilt at " + git.Short(tip))
		}
	}
	return nil
}

// brokenRefs lists our broken refs, with each record whose work was lost along with its branch.
func (s Store) brokenRefs(ctx context.Context) ([]string, error) {
	broken, err := s.Repo.BrokenRefs(ctx, ourRefs...)
	if err != nil {
		return nil, err
	}
	for _, ref := range broken {
		r, err := s.recordOfBranch(ref)
		if errors.As(err, &git.BrokenRefError{}) { // it is listed already
			continue
		}
		if err != nil {
			return nil, err
		}
		if r == nil || r.Work == "" {
			continue
		}
		work, err := s.Repo.Resolve(r.Work)
		if err != nil {
			return nil, err
		}
		if work == "" && !slices.Contains(broken, tasksPrefix+r.Task) {
			broken = append(broken, tasksPrefix+r.Task)
		}
	}
	return broken, nil
}

// recordOfBranch is the record whose work a ref holds, or nil.
func (s Store) recordOfBranch(ref string) (*Record, error) {
	name, isBranch := strings.CutPrefix(ref, branchPrefix)
	if !isBranch {
		return nil, nil
	}
	task, _, _ := strings.Cut(name, baseMark)
	newest, err := s.Record(task)
	var owner *Record
	for _, r := range newest.All() {
		if r.BranchRef() == ref && (owner == nil || r.HasOpenWork()) {
			owner = r
		}
	}
	return owner, err
}

// correctTip is where a fixable ref belongs, or "" if it is not needed.
// A branch keeps the commits that were made on top of its record's work, if they survive.
func (s Store) correctTip(ctx context.Context, ref string) (string, error) {
	if isCopy(ref) {
		return "", nil
	}
	r, err := s.recordOfBranch(ref)
	if err != nil {
		return "", err
	}
	last, err := s.Repo.LastWholeTip(ctx, ref)
	if err != nil || r == nil || r.Work == "" {
		return last, err
	}
	if last != "" && last != r.Work {
		ahead, err := s.Repo.Contains(ctx, last, r.Work)
		if ahead || err != nil {
			return last, err
		}
	}
	if r.State == backlog.StateDone {
		return "", nil
	}
	return r.Work, nil
}

// Damage lists our damaged refs, each with its fix. It changes nothing.
func (s Store) Damage(ctx context.Context) ([]Damage, error) {
	broken, err := s.brokenRefs(ctx)
	if err != nil {
		return nil, err
	}
	survivors, err := s.survivors(ctx, broken)
	if err != nil {
		return nil, err
	}
	all := make([]Damage, len(broken))
	for i, ref := range broken {
		all[i] = Damage{Ref: ref, Fix: "autobuild run fixes it", Fixable: true}
		if !fixable(ref) {
			all[i] = Damage{Ref: ref, Fix: s.fixByHand(ref, survivors[ref])}
		}
	}
	return all, nil
}

// fixByHand tells a person how to point a broken ref at the commit that survives, or to delete it if none does.
func (s Store) fixByHand(ref, survivor string) string {
	command := "rm -f " + text.Quote(s.Repo.Path(ref)) + " && git update-ref "
	if survivor == "" {
		return "nothing of it survives; to go on without it, type: " + command + "-d " + text.Quote(ref)
	}
	return fmt.Sprintf("to put back the newest that survives, type: %s%s %s", command, text.Quote(ref), survivor)
}
