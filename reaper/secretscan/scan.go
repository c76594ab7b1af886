// Package secretscan finds the secrets that commits hold and their base does not.
//
// It is not part of autobuild's library: its names may change in any release.
package secretscan

import (
	"context"
	"slices"
	"strings"

	"autobuild/internal/git"
	"autobuild/internal/secret"
)

// Finding is a secret, and where it is.
type Finding struct {
	secret.Match
	Path   string // "" for a commit's message, author or committer
	Commit string // "" if only changes were looked at
}

// Scanner compares work with one base. It is for one goroutine.
type Scanner struct {
	repo *git.Repo
	base string

	blobs    map[string][]secret.Match // what each blob that has been read holds
	held     map[string]bool           // by a secret's value, whether base holds it, if that is known
	scrubbed map[string]string         // by commit, what Scrub has made of it
}

// New makes a Scanner. What the files of the commit base hold is no finding.
func New(repo *git.Repo, base string) *Scanner {
	return &Scanner{
		repo: repo, base: base,
		blobs: map[string][]secret.Match{}, held: map[string]bool{}, scrubbed: map[string]string{},
	}
}

// Changes finds the secrets in the names and contents of changed files.
func (s *Scanner) Changes(ctx context.Context, changes []git.Change) ([]Finding, error) {
	found, err := s.inChanges(ctx, changes)
	if err != nil {
		return nil, err
	}
	return s.unheld(ctx, found)
}

// History finds the secrets in each commit that leads to tip, and to neither base nor any of others.
func (s *Scanner) History(ctx context.Context, tip string, others ...string) ([]Finding, error) {
	commits, err := s.newCommits(ctx, tip, others)
	if err != nil {
		return nil, err
	}
	var all []Finding
	for _, commit := range commits {
		changes, err := s.ownChanges(git.ParseCommit(commit))
		if err != nil {
			return nil, err
		}
		found, err := s.inChanges(ctx, changes)
		if err != nil {
			return nil, err
		}
		for _, m := range distinct(secret.Find(words(commit))) {
			found = append(found, Finding{Match: m})
		}
		for _, f := range found {
			f.Commit = commit.ID
			all = append(all, f)
		}
	}
	return s.unheld(ctx, all)
}

// inChanges leaves out what a file held before its change too.
func (s *Scanner) inChanges(ctx context.Context, changes []git.Change) (found []Finding, err error) {
	var files []git.Entry
	for _, c := range changes {
		files = append(files, c.New)
	}
	if err := s.read(ctx, files); err != nil {
		return nil, err
	}
	for _, c := range changes {
		matches := s.blobs[c.New.ID]
		if len(matches) > 0 {
			if err := s.read(ctx, []git.Entry{c.Old}); err != nil {
				return nil, err
			}
			matches = without(matches, s.blobs[c.Old.ID])
		}
		if c.Old.ID == "" {
			matches = distinct(append(secret.Find([]byte(c.Path)), matches...))
		}
		for _, m := range matches {
			found = append(found, Finding{Match: m, Path: c.Path})
		}
	}
	return found, nil
}

// distinct keeps one match of each secret, and none that is doubtful.
func distinct(matches []secret.Match) []secret.Match {
	seen := map[string]bool{}
	return slices.DeleteFunc(matches, func(m secret.Match) bool {
		repeated := seen[m.Value]
		seen[m.Value] = true
		return repeated || m.Class == secret.Doubtful
	})
}

func without(matches, old []secret.Match) []secret.Match {
	isOld := map[string]bool{}
	for _, m := range old {
		isOld[m.Value] = true
	}
	return slices.DeleteFunc(slices.Clone(matches), func(m secret.Match) bool { return isOld[m.Value] })
}

// unheld leaves out the findings that base holds, in whatever file. Only here is git started, and base read.
func (s *Scanner) unheld(ctx context.Context, found []Finding) ([]Finding, error) {
	var clues []string
	for _, f := range found {
		if _, known := s.held[f.Value]; !known {
			s.held[f.Value] = false
			clues = append(clues, f.Clues()...)
		}
	}
	if len(clues) > 0 {
		if err := s.searchBase(ctx, clues); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(found, func(f Finding) bool { return s.held[f.Value] }), nil
}

// searchBase notes the secrets in the names of base's files, and in those files that have one of the clues.
func (s *Scanner) searchBase(ctx context.Context, clues []string) error {
	allNames, err := s.repo.FileNames(ctx, s.base)
	if err != nil {
		return err
	}
	for _, m := range secret.Find(allNames) {
		s.held[m.Value] = true
	}
	names, err := s.repo.FilesWith(ctx, s.base, clues)
	if err != nil {
		return err
	}
	files := make([]git.Entry, len(names))
	for i, name := range names {
		files[i], err = s.repo.Lookup(s.base, name)
		if err != nil {
			return err
		}
	}
	err = s.read(ctx, files)
	for _, file := range files {
		for _, m := range s.blobs[file.ID] {
			s.held[m.Value] = true
		}
	}
	return err
}

// words is all of a commit that a person or a program chose: what follows its tree and its parents.
func words(commit git.Object) []byte {
	rest := string(commit.Data)
	for strings.HasPrefix(rest, "tree ") || strings.HasPrefix(rest, "parent ") {
		_, rest, _ = strings.Cut(rest, "\n")
	}
	return []byte(rest)
}
