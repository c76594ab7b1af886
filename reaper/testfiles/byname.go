package testfiles

import (
	"path"
	"slices"
	"strings"
)

// testHints rule out most paths at once, since matching all the conventions is slow.
var testHints = []string{"test", "spec", "mock", "fixture", "snap", "golden", "expected", "e2e", "cy", ".bats", ".feat"}

// IsTestByName reports whether a path alone shows that a file is a test, or something that only tests use.
func IsTestByName(name string) bool {
	lower := strings.ToLower(name)
	if !slices.ContainsFunc(testHints, func(hint string) bool { return strings.Contains(lower, hint) }) {
		return false
	}
	file, folders := path.Base(name), strings.Split(path.Dir(lower), "/")
	if hasOneOf(testFolders+" tests_*", folders) || isOneOf(testNames, file) || hasOneOf(dataFolders, folders) {
		return true
	}
	return isOneOf(helperNames+" conftest.py", file) || isOneOf(expectedNames, file) && !isCode(file)
}
