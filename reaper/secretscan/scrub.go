package secretscan

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"autobuild/internal/git"
	"autobuild/internal/secret"
)

// Scrub returns tip or, if its History holds the value of a credential, a copy of that history
// with a marker in place of each. A commit that is on a branch already is never copied.
func (s *Scanner) Scrub(ctx context.Context, tip string, others ...string) (string, error) {
	if tip == "" || !secret.AnyKnown() {
		return tip, nil
	}
	found, err := s.History(ctx, tip, others...)
	if err != nil {
		return "", err
	}
	job := scrubbing{Scanner: s, values: map[string]bool{}}
	for _, f := range found {
		if f.Class == secret.Known {
			job.values[f.Value] = true
		}
	}
	if len(job.values) == 0 {
		return tip, nil
	}
	commits, err := s.listCommits(ctx, tip, append(s.oldTips(others), "--branches", "--remotes"))
	if err != nil {
		return "", err
	}
	for _, commit := range commits {
		if err := job.copyCommit(ctx, commit); err != nil {
			return "", err
		}
	}
	return s.copyOf(tip), nil
}

func (s *Scanner) copyOf(commit string) string { return cmp.Or(s.scrubbed[commit], commit) }

// scrubbing is one call of Scrub.
type scrubbing struct {
	*Scanner
	values map[string]bool // that must go
}

func (s scrubbing) unwanted(m secret.Match) bool { return s.values[m.Value] }

func (s scrubbing) clean(text string) string { return string(secret.Remove([]byte(text), s.unwanted)) }

// copyCommit keeps a commit's people and dates. Its parents have been copied.
func (s scrubbing) copyCommit(ctx context.Context, commit git.Object) error {
	if s.scrubbed[commit.ID] != "" {
		return nil
	}
	c := git.ParseCommit(commit)
	tree, err := s.copyTree(ctx, c)
	if err != nil {
		return err
	}
	start := "tree " + tree + "\n"
	for _, parent := range c.Parents {
		start += "parent " + s.copyOf(parent) + "\n"
	}
	rest := s.clean(string(words(commit)))
	if start+rest == string(commit.Data) {
		return nil
	}
	s.scrubbed[c.ID], err = s.repo.Write("commit", []byte(start+unsigned(rest)))
	return err
}

// unsigned drops from a commit's words the signature, which would not fit a copy.
func unsigned(words string) string {
	headers, message, _ := strings.Cut(words, "\n\n")
	headers, _, _ = strings.Cut(headers, "\ngpgsig")
	return headers + "\n\n" + message
}

// copyTree makes a commit's changes again, without the values, to the copy of its first parent.
func (s scrubbing) copyTree(ctx context.Context, c git.Commit) (string, error) {
	var parent string
	if len(c.Parents) > 0 {
		parent = c.Parents[0]
	}
	changes, err := s.repo.Diff(parent, c.Tree)
	if err != nil {
		return "", err
	}
	gone, added := map[string]git.Entry{}, map[string]git.Entry{}
	for _, change := range changes {
		name := s.clean(change.Path)
		if change.New.ID == "" {
			gone[name] = git.Entry{}
			continue
		}
		added[name], err = s.copyFile(ctx, change.New)
		if err != nil {
			return "", fmt.Errorf("take a credential out of %s: %w", name, err)
		}
	}
	tree, err := s.repo.Edit(s.copyOf(parent), gone) // first, since a folder may become a file
	if err != nil {
		return "", err
	}
	return s.repo.Edit(tree, added)
}

func (s scrubbing) copyFile(ctx context.Context, file git.Entry) (git.Entry, error) {
	if err := s.read(ctx, []git.Entry{file}); err != nil || !slices.ContainsFunc(s.blobs[file.ID], s.unwanted) {
		return file, err
	}
	var content bytes.Buffer
	blob, readErr := s.repo.Read(file.ID)
	if err := errors.Join(readErr, s.copyContent(ctx, &content, blob)); err != nil {
		return file, err
	}
	id, err := s.repo.Write("blob", secret.Remove(content.Bytes(), s.unwanted))
	return git.Entry{Mode: file.Mode, ID: id}, err
}
