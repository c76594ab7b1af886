// Package testfiles finds what, in a change, decides what the checks assert.
//
// It is not part of autobuild's library: its names may change in any release.
package testfiles

import (
	"slices"

	"autobuild/internal/git"
)

// Role is how a file takes part in the checks.
type Role int

// The roles.
const (
	Test   Role = iota // tests, and their data, snapshots and helpers
	Runner             // a runner's settings and hooks
	Script             // a script that a check runs, such as a Makefile
	// Unsure is a script that a check reaches, and that may as well be the code under test.
	Unsure
)

// Change is a change to a file that takes part in the checks.
type Change struct {
	git.Change
	Role Role
	// OldTests is the new file with base's tests, and OldCode is base's file with the new tests.
	// For a file that does nothing else they are simply Old and New.
	OldTests, OldCode git.Entry
}

// Finder looks at a repository's trees.
type Finder struct {
	Repo *git.Repo
	// IsNamed reports whether the user's settings name a path as a test's.
	IsNamed func(path string) bool
}

// Reach is what shell commands lead to.
type Reach struct {
	// Files are the scripts that they run and the test files that they run or compare with.
	// A stub that can only fail is not among them.
	Files []string
	// Runner says that they, or those scripts, start a runner that package census can ask, or speak of a JUnit file.
	Runner bool
}

// Reach follows commands through the scripts of a tree.
func (f Finder) Reach(tree string, commands []string) (Reach, error) {
	w := newReader(f.Repo).view(tree).walk(commands)
	var files []string
	for name := range w.roles {
		if w.has(name) && !w.isStubFile(name) {
			files = append(files, w.files(name)...)
		}
	}
	slices.Sort(files)
	files = slices.Compact(files)
	return Reach{Files: files, Runner: w.runner || w.mentionsReport(commands, files)}, w.err
}

// Tests lists the files of a tree that hold tests. Data, helpers, stubs and empty files are not among them.
func (f Finder) Tests(tree string) ([]string, error) {
	v := newReader(f.Repo).view(tree)
	tests := f.tests(v)
	return tests, v.err
}

func (f Finder) tests(v view) []string {
	return slices.DeleteFunc(v.files("."), func(name string) bool {
		isNamed := f.IsNamed != nil && f.IsNamed(name)
		return !v.holdsTests(name, isNamed)
	})
}
