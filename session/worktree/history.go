package worktree

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"autobuild/internal/git"
)

// history is the commits that a session made, newest first, and those of others that they stand on.
type history struct {
	own   []git.Commit
	bases []string
}

// madeHere returns a test of whether a commit was made in the worktree, and not borrowed or fetched.
// Such a commit is loose there or, after a `git gc`, is in the reflog under its own subject.
func (s *Slot) madeHere() func(id string) bool {
	logged := map[string]string{}
	for line := range strings.Lines(s.readPrivate("logs/HEAD")) {
		if ids := strings.Fields(line); len(ids) > 1 {
			logged[ids[1]] += line
		}
	}
	return func(id string) bool {
		if git.Exists(filepath.Join(s.private(), "objects", id[:2], id[2:])) {
			return true
		}
		c, err := s.repo().ReadCommit(id)
		if err != nil {
			return false
		}
		subject, _, _ := strings.Cut(c.Message, "\n")
		subject = strings.Join(strings.Fields(subject), " ") // as the reflog has it
		return strings.Contains(logged[id], ": "+subject+"\n")
	}
}

func (s *Slot) readHistory(head string) (history, error) {
	var h history
	madeHere := s.madeHere()
	seen := map[string]bool{}
	next := []string{head}
	for len(next) > 0 {
		id := next[0]
		next = next[1:]
		if seen[id] {
			continue
		}
		seen[id] = true
		if !madeHere(id) {
			h.bases = append(h.bases, id)
			continue
		}
		c, err := s.repo().ReadCommit(id)
		if err != nil {
			return h, err
		}
		h.own = append(h.own, c)
		next = slices.Concat(c.Parents, next)
	}
	return h, nil
}

func isMerge(c git.Commit) bool { return len(c.Parents) > 1 }

// merged reports whether one of the session's own commits merges the commit id.
func (h history) merged(id string) bool {
	return slices.ContainsFunc(h.own, func(c git.Commit) bool { return isMerge(c) && slices.Contains(c.Parents, id) })
}

// cleanHistory saves head or, if the session's commits would land more than its work, one commit in
// their place. They would if they hold what setup made or something huge, or if they undo others' work.
func (s *Slot) cleanHistory(ctx context.Context, of Session, head string) (Saved, error) {
	saved := Saved{Head: head, Work: head}
	h, err := s.readHistory(head)
	if err != nil || head == of.Since {
		return saved, err
	}
	parents, err := s.trueParents(ctx, of, h, head)
	if err != nil {
		return saved, err
	}
	unwanted, err := s.holdsUnwantedFiles(h)
	if err != nil {
		return saved, err
	}
	changes, err := s.repo().Diff(of.Since, head)
	if err != nil {
		return saved, err
	}
	saved.StandsOn = parents
	saved.Merges = len(parents) > 1 || slices.ContainsFunc(h.own, isMerge)
	undo := map[string]git.Entry{}
	for _, c := range changes {
		if s.inventory.made(c) {
			undo[c.Path] = c.Old
		}
	}
	if !unwanted && len(undo) == 0 && slices.Equal(parents, h.bases) {
		return saved, nil
	}
	commit := git.Commit{Parents: parents, Message: h.message()}
	if len(parents) == 0 {
		commit.Parents = []string{of.Since}
	}
	commit.Tree, err = s.repo().Edit(head, undo)
	if err != nil {
		return saved, err
	}
	saved.Head, err = s.repo().Author(ctx).Commit(ctx, commit)
	saved.Work = saved.Head
	return saved, err
}

// cleanSnapshot does for uncommitted files what cleanHistory does for commits. After `git reset main` the last
// commit may have all of main's changes while the files lack them, and the snapshot would be their deletion.
func (s *Slot) cleanSnapshot(ctx context.Context, of Session, committed, saved Saved) (Saved, error) {
	tookInOthers := slices.ContainsFunc(committed.StandsOn, func(base string) bool { return base != of.Since })
	if saved.Work == committed.Work || !tookInOthers {
		return saved, nil
	}
	h, err := s.readHistory(committed.Head)
	if err != nil {
		return saved, err
	}
	h.bases = committed.StandsOn
	parents, err := s.trueParents(ctx, of, h, saved.Work)
	if err != nil || slices.Equal(parents, h.bases) {
		return saved, err
	}
	changes, err := s.repo().Diff(parents[0], saved.Work)
	if err != nil {
		return saved, err
	}
	changed := git.Paths(changes)
	commit, err := s.repo().ReadCommit(saved.Work)
	if err != nil {
		return saved, err
	}
	beingMerged := commit.Parents[1:]
	parents = append(parents, beingMerged...)
	message := of.Message
	if len(h.own) > 0 {
		message = h.message()
	}
	work, err := s.repo().Author(ctx).Commit(ctx, git.Commit{Tree: commit.Tree, Parents: parents, Message: message})
	if err != nil {
		return saved, err
	}
	isUnchanged := func(name string) bool { return !slices.Contains(changed, name) }
	saved.Leftovers = slices.DeleteFunc(saved.Leftovers, isUnchanged)
	saved.Head, saved.Work = work, work
	saved.StandsOn = parents
	return saved, nil
}

func (h history) message() string {
	var messages []string
	for _, c := range slices.Backward(h.own) {
		messages = append(messages, strings.TrimSpace(c.Message))
	}
	if len(messages) == 0 {
		return "Remove what setup made\n"
	}
	return strings.Join(messages, "\n\n") + "\n"
}

// holdsUnwantedFiles reports whether a session's commits hold what setup
// made, or something huge, even if it is gone again.
func (s *Slot) holdsUnwantedFiles(h history) (bool, error) {
	var all []git.Change
	for _, c := range h.own {
		if len(c.Parents) != 1 {
			continue
		}
		changes, err := s.repo().Diff(c.Parents[0], c.ID)
		if err != nil {
			return false, err
		}
		all = append(all, slices.DeleteFunc(changes, func(c git.Change) bool { return c.New.ID == "" })...)
	}
	if slices.ContainsFunc(all, s.inventory.made) {
		return true, nil
	}
	if len(h.own) < 2 { // squashing one commit would drop nothing
		return false, nil
	}
	excess, err := Excess(s.repo(), all)
	return excess != "", err
}

// trueParents is h.bases, with the session's start in place of each commit whose changes head lacks.
// `git reset --soft main` leaves such a history if main has moved, and a merge would take it as their deletion.
func (s *Slot) trueParents(ctx context.Context, of Session, h history, head string) (parents []string, err error) {
	for _, base := range h.bases {
		wasMerged := base == of.Merging && h.merged(base)
		if base != of.Since && !wasMerged {
			lacks, err := s.lacksChanges(ctx, of, head, base)
			if err != nil {
				return nil, err
			}
			if lacks {
				base = of.Since
			}
		}
		if !slices.Contains(parents, base) {
			parents = append(parents, base)
		}
	}
	return parents, nil
}

// lacksChanges reports whether head's files would be different if base were merged into them.
func (s *Slot) lacksChanges(ctx context.Context, of Session, head, base string) (bool, error) {
	repo := s.repo()
	tip, err := repo.ReadCommit(head)
	if err != nil {
		return false, err
	}
	onStart := git.Commit{Tree: tip.Tree, Parents: []string{of.Since}, Message: "The session's files\n"}
	files, err := repo.WriteCommit(onStart)
	if err != nil {
		return false, err
	}
	merge, err := repo.Merge(ctx, base, files, "")
	if err != nil {
		return false, err
	}
	changes, err := repo.Diff(tip.Tree, merge.Tree)
	if err != nil {
		return false, err
	}
	noConflict := func(c git.Change) bool { return !slices.Contains(merge.Conflicts, c.Path) }
	if slices.ContainsFunc(changes, noConflict) {
		return true, nil
	}
	if len(merge.Conflicts) == 0 || base == of.Merging {
		return false, nil
	}
	// Only files in conflict differ. If base changed other files too, the work has those,
	// so the session has seen base and chosen its own lines.
	theirs, err := repo.Diff(of.Since, base)
	return !slices.ContainsFunc(theirs, noConflict), err
}
