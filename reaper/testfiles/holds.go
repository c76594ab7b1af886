package testfiles

import (
	"path"
	"regexp"
	"strings"
)

// supportFolders hold what tests use, and what belongs to other projects.
const supportFolders = dataFolders + " fixtures data helpers support __mocks__ mocks node_modules vendor"

// testMarks are, by a file's name, what its text has if it holds tests.
var testMarks = []struct {
	files string
	mark  func() *regexp.Regexp
}{
	{"*.go", lazy(`(?m)^func (?:Test|Fuzz|Example)\w*\((?:\)|\w+ \*\w+\.[TF]\))`)},
	{"*.py", lazy(`(?m)^\s*(?:(?:async )?def test|assert\b|class \w+\(.*Test)`)},
	{"*.rs", lazy(`#\[(?:\w+::)*(?:test|rstest|test_case)\b`)},
	{"*." + javaScript, lazy(`\b(?:test|it|describe|expect\w*|assert)\b\s*[.(<]`)},
	{"*.{java,kt,scala,groovy}", lazy(`@\w*Test\b|\btest\w*\s*\(|\bassert|\bshould`)},
	{"*.rb", lazy(`\b(?:def test_|it|test|describe|specify|assert\w*)\b|def test_`)},
}

// holdsTests reports whether a file has tests in it. isNamed says that the user's settings call it a test's.
func (v view) holdsTests(name string, isNamed bool) bool {
	file := path.Base(name)
	isCandidate := path.Ext(file) == ".rs" || isNamed || v.isConventional(name)
	if !isCandidate || hasOneOf(supportFolders, strings.Split(path.Dir(name), "/")) {
		return false
	}
	if isOneOf(runnerFiles+helperNames+" __init__.py", file) && !strings.HasSuffix(file, "_test.go") {
		return false
	}
	for _, row := range testMarks {
		if isOneOf(row.files, file) {
			return row.mark().MatchString(v.read(name))
		}
	}
	isProgram := path.Ext(file) == "" && strings.HasPrefix(v.read(name), "#!")
	if !isCode(name) && !isProgram && !isOneOf("*.t *.feature", file) {
		return false
	}
	return countSteps(name, v.read(name), true) > 0 && !isStub(v.read(name))
}
