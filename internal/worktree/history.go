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

// madeHere reports whether an object was made in the worktree, and not borrowed or fetched.
func (s *Slot) madeHere(id string) bool {
	return git.Exists(filepath.Join(s.private(), "objects", id[:2], id[2:]))
}

func (s *Slot) readHistory(head string) (h history, err error) {
	seen := map[string]bool{}
	for next := []string{head}; len(next) > 0; {
		id := next[0]
		next = next[1:]
		switch {
		case seen[id]:
		case s.madeHere(id):
			c, err := s.repo().ReadCommit(id)
			if err != nil {
				return h, err
			}
			h.own = append(h.own, c)
			next = slices.Concat(c.Parents, next)
		default:
			h.bases = append(h.bases, id)
		}
		seen[id] = true
	}
	return h, nil
}

// cleanHistory returns head or, if the session's commits would land more than its work, one commit in
// their place. They would if they hold what setup made or something huge, or if they undo others' work.
func (s *Slot) cleanHistory(ctx context.Context, of Session, head string) (string, error) {
	h, err := s.readHistory(head)
	if err != nil || head == of.Since {
		return head, err
	}
	parents, err := s.trueParents(ctx, of, h, head)
	if err != nil {
		return "", err
	}
	burdened, err := s.isBurdened(h)
	if err != nil {
		return "", err
	}
	changes, err := s.repo().Diff(of.Since, head)
	if err != nil {
		return "", err
	}
	undo := map[string]git.Entry{}
	for _, c := range changes {
		if s.inventory.made(c) {
			undo[c.Path] = c.Old
		}
	}
	if !burdened && len(undo) == 0 && slices.Equal(parents, h.bases) {
		return head, nil
	}
	commit := git.Commit{Parents: parents, Message: h.message()}
	if len(parents) == 0 {
		commit.Parents = []string{of.Since}
	}
	if commit.Tree, err = s.repo().Edit(head, undo); err != nil {
		return "", err
	}
	return s.repo().Author(ctx).Commit(ctx, commit)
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

// isBurdened reports whether a session's commits hold what setup made, or something huge, even if it is gone again.
func (s *Slot) isBurdened(h history) (bool, error) {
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
	if littered := slices.ContainsFunc(all, s.inventory.made); littered || len(h.own) < 2 {
		return littered, nil
	}
	excess, err := Excess(s.repo(), all)
	return excess != "", err
}

// trueParents is h.bases, with the session's start in place of each commit whose changes head lacks.
// `git reset --soft main` leaves such a history if main has moved, and a merge would take it as their deletion.
func (s *Slot) trueParents(ctx context.Context, of Session, h history, head string) (parents []string, err error) {
	for _, base := range h.bases {
		wasMerged := base == of.Merging && slices.ContainsFunc(h.own, func(c git.Commit) bool {
			return len(c.Parents) > 1 && slices.Contains(c.Parents, base)
		})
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
	files, err := repo.WriteCommit(git.Commit{Tree: tip.Tree, Parents: []string{of.Since}, Message: "The session's files\n"})
	if err != nil {
		return false, err
	}
	merge, err := repo.Merge(ctx, base, files, "")
	if err != nil {
		return false, err
	}
	changes, err := repo.Diff(tip.Tree, merge.Tree)
	if base == of.Merging { // it was asked to settle these
		changes = slices.DeleteFunc(changes, func(c git.Change) bool { return slices.Contains(merge.Conflicts, c.Path) })
	}
	return len(changes) > 0, err
}
