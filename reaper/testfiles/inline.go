package testfiles

import (
	"path"
	"strings"

	"autobuild/internal/git"
)

// inlineKinds are the languages whose source files may hold tests. A file without any of the marks has none.
var inlineKinds = []struct {
	files, marks string
	splice       splicer
}{
	{"*.rs", "test ``` ~~~", spliceRust},
	{"*.py", ">>>", splicePython},
	{"*." + javaScript, "import.meta.vitest", byOutline(outlineVitest)},
}

// inlineTests looks for a change to the tests inside a source file.
func (s *search) inlineTests(c git.Change) (Change, bool) {
	file := path.Base(c.Path)
	if isOneOf("*.txt *.rst *.md", file) && s.runsDocument(c.Path) {
		return whole(c, Test), examples(s.text(c.Old)) != examples(s.text(c.New))
	}
	for _, kind := range inlineKinds {
		if !isOneOf(kind.files, file) {
			continue
		}
		if path.Ext(file) == ".rs" && s.both.firstWith(c.Path).isRustTestModule(c.Path) {
			return whole(c, Test), true
		}
		if !containsAny(s.text(c.Old)+s.text(c.New), kind.marks) {
			break
		}
		if path.Ext(file) == ".py" && !s.usesDoctest(c.Path, "doctest") {
			break
		}
		return s.spliceSource(c, splicing{role: Test, splice: kind.splice})
	}
	return Change{}, false
}

func containsAny(text, marks string) bool {
	for mark := range strings.FieldsSeq(marks) {
		if strings.Contains(text, mark) {
			return true
		}
	}
	return false
}

// spliceSource is splice for code, which the control must neither bring back nor give to base.
func (s *search) spliceSource(c git.Change, how splicing) (Change, bool) {
	source := c
	if c.Old.ID == "" {
		source.Old = s.origin(c)
	}
	found, counts := s.splice(source, how)
	found.Change = c
	if c.New.ID == "" {
		found.OldTests = git.Entry{}
	}
	if c.Old.ID == "" {
		found.OldCode = git.Entry{}
	}
	return found, counts
}

// origin is the deleted file that an added one was moved from, if there is one: most of its lines are in the new one.
func (s *search) origin(added git.Change) git.Entry {
	const maxCandidates = 200
	lines := map[string]bool{}
	for line := range strings.Lines(s.text(added.New)) {
		lines[line] = true
	}
	var best git.Entry
	bestShare, candidates := 0.6, 0
	for _, c := range s.changes {
		if c.New.ID != "" || path.Ext(c.Path) != path.Ext(added.Path) || candidates >= maxCandidates {
			continue
		}
		candidates++
		kept := 0
		for line := range strings.Lines(s.text(c.Old)) {
			if lines[line] {
				kept += len(line)
			}
		}
		share := float64(kept) / float64(1+len(s.text(c.Old)))
		if share > bestShare {
			best, bestShare = c.Old, share
		}
	}
	return best
}

// usesDoctest reports whether the checks, or the settings above a file, have a word that turns doctest on.
func (s *search) usesDoctest(name, word string) bool {
	if s.walk.mentions("*" + word + "*") {
		return true
	}
	for _, dir := range upwards(path.Dir(name)) {
		for file := range strings.FieldsSeq("pytest.ini .pytest.ini pytest.toml pyproject.toml setup.cfg tox.ini") {
			if strings.Contains(s.base.read(path.Join(dir, file)), "--"+word) {
				return true
			}
		}
	}
	// Under unittest, a test module collects them.
	for _, test := range s.base.glob("{test,tests}/*.py") {
		if word == "doctest" && strings.Contains(s.base.read(test), "DocTestSuite") {
			return true
		}
	}
	return false
}

// runsDocument reports whether doctest may run a file of prose.
func (s *search) runsDocument(name string) bool {
	if s.walk.words[path.Base(name)] && s.walk.mentions("doctest") {
		return true
	}
	return s.walk.mentions("pytest") && s.usesDoctest(name, "doctest-glob")
}
