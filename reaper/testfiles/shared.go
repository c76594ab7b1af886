package testfiles

import "autobuild/internal/git"

const (
	sharedFiles = "package.json pyproject.toml setup.cfg tox.ini"
	packageKeys = "jest mocha ava"
)

type splicing struct{}

func (s *search) sharedFile(string) (splicing, bool)         { return splicing{}, false }
func (s *search) splice(git.Change, splicing) (Change, bool) { return Change{}, false }
func (s *search) inlineTests(git.Change) (Change, bool)      { return Change{}, false }
func jsonValues(_, _ string) string                          { return "" }
func settingValues(_, _, _ string) []string                  { return nil }
