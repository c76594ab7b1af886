package testfiles

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// doubtfulFiles have names that are as often the product's. They count if their text has the mark.
var doubtfulFiles = []struct {
	paths string
	mark  func() *regexp.Regexp
}{
	{"**/test*.py", lazy(`(?s)\bclass \w+\([^)]*Test.*\bdef test`)},
	{"**/check{,s,[_-]*}.{c,cc,cpp}", lazy(`(?s)<check\.h>|\bmain\s*\(.*(?i:assert)`)},
	{"**/*{test,tests,testing,assert,asserts,require,must,expect,check,helper,helpers}/*.go", lazy(`\btesting\.TB?\b`)},
}

func (v view) readsLikeATest(name string) bool {
	for _, row := range doubtfulFiles {
		if matches(row.paths, name) {
			return row.mark().MatchString(v.read(name))
		}
	}
	return false
}

// isTestData reports whether a file is named like the data of tests, and one of base's tests names it or its folder.
func (s *search) isTestData(name string) bool {
	file := path.Base(name)
	owner, _, isFixture := strings.Cut("/"+name, "/fixtures/")
	owner = path.Join(".", owner)
	isFixture = isFixture && !slices.ContainsFunc(s.base.files(path.Join(owner, "fixtures")), isCode)
	if isCode(name) || !isFixture && !matches("test[_-]*.*", file) {
		return false
	}
	return slices.ContainsFunc(s.baseTests(), func(test string) bool {
		text := s.base.read(test)
		isNear := slices.Contains(upwards(test), owner)
		namesFolder := strings.Contains(text, owner+"/fixtures") || isNear && fixturesFolder().MatchString(text)
		return strings.Contains(text, file) || isFixture && namesFolder
	})
}

var (
	fixturesFolder = lazy(`["'/]fixtures["'/]`)
	// testDeclaration is stricter than testMarks, since it must tell tests from the product.
	testDeclaration = lazy(`(?m)^\s*(?:(?:async )?def test|(?:RSpec\.)?(?:describe|it|test)[( ]\s*["'\x60])`)
)

// isGivenToRunner reports whether a runner is pointed at a file, and either it declares tests or its folder holds
// no product. So `jest src` makes no test of the code beside the tests.
func (w *walk) isGivenToRunner(name string) bool {
	declaresTests := func(file string) bool { return isCode(file) && testDeclaration().MatchString(w.read(file)) }
	mayBeProduct := func(file string) bool {
		if !isCode(file) || isOneOf(runnerFiles+helperNames+" helper{,s}.*", path.Base(file)) {
			return false
		}
		return strings.TrimSpace(w.read(file)) != "" && !declaresTests(file)
	}
	return slices.ContainsFunc(upwards(name), func(given string) bool {
		if !w.given[given] {
			return false
		}
		files := w.firstWith(given).files(given)
		isAllTests := !slices.ContainsFunc(files, mayBeProduct) && slices.ContainsFunc(files, declaresTests)
		return isAllTests || declaresTests(name)
	})
}
