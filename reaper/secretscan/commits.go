package secretscan

import (
	"context"
	"slices"
	"strings"

	"autobuild/internal/git"
)

// newCommits lists the commits that lead to tip, and to neither base nor any of others. Parents come first.
func (s *Scanner) newCommits(ctx context.Context, tip string, others []string) ([]git.Object, error) {
	old := s.oldTips(others)
	if commits, err := s.shortLine(tip, old); commits != nil || err != nil {
		return commits, err
	}
	return s.listCommits(ctx, tip, old)
}

func (s *Scanner) oldTips(others []string) []string {
	return slices.DeleteFunc(append([]string{s.base}, others...), func(id string) bool { return id == "" })
}

// shortLine is the usual history, for no process start: a few commits in a row. For any other it returns nil.
func (s *Scanner) shortLine(tip string, old []string) ([]git.Object, error) {
	const longest = 32
	commits := []git.Object{}
	for !slices.Contains(old, tip) {
		commit, err := s.repo.Read(tip)
		parents := git.ParseCommit(commit).Parents
		if err != nil || len(parents) != 1 || len(commits) == longest {
			return nil, err
		}
		commits = append(commits, commit)
		tip = parents[0]
	}
	slices.Reverse(commits)
	return commits, nil
}

// listCommits asks git. not has commits, or options that name refs.
func (s *Scanner) listCommits(ctx context.Context, tip string, not []string) (commits []git.Object, err error) {
	args := slices.Concat([]string{"rev-list", "--topo-order", "--reverse", tip, "--not"}, not, []string{"--"})
	ids, err := s.repo.Run(ctx, args...)
	if err != nil {
		return nil, err
	}
	for id := range strings.FieldsSeq(ids) {
		commit, err := s.repo.Read(id)
		if err != nil {
			return nil, err
		}
		commits = append(commits, commit)
	}
	return commits, nil
}

// ownChanges lists the files that a commit has from none of its parents.
func (s *Scanner) ownChanges(c git.Commit) ([]git.Change, error) {
	if len(c.Parents) == 0 {
		return s.repo.Diff("", c.Tree)
	}
	changes, err := s.repo.Diff(c.Parents[0], c.Tree)
	if err != nil {
		return nil, err
	}
	for _, parent := range c.Parents[1:] {
		changes = slices.DeleteFunc(changes, func(change git.Change) bool {
			theirs, err := s.repo.Lookup(parent, change.Path)
			return err == nil && theirs == change.New // after an error the file is read
		})
	}
	return changes, nil
}
