package testfiles

import (
	"path"
	"slices"
	"strings"
)

const (
	javaScript = "{js,jsx,mjs,cjs,ts,tsx,mts,cts}"
	shellFiles = "*.sh *.bash *.zsh *.ksh *.bats"
	// sourceFiles are code in any language but the shell's.
	sourceFiles = "*." + javaScript + " *.{go,py,pyi,rs,rb,java,kt,scala,groovy,c,h,cc,cpp,hpp,cs,php,pl,pm}" +
		" *.{swift,lua,ex,exs,dart,vue,svelte,zig}"
)

func isCode(name string) bool { return isOneOf(sourceFiles+" "+shellFiles, path.Base(name)) }

// testNames are the names that runners look for.
const testNames = `
	*_test.{go,py,rb,sh,bash,c,cc,cpp,exs,dart,php,lua} test_*.{py,rb,c,cc,cpp,php,lua} test.{py,rb,c} tests.{py,rb,c}
	*_tests.{py,sh} *_unittest.{py,cc} *_spec.{rb,sh,lua} tests.rs *.bats *.t *.feature
	test*.{sh,bash} *[.-]test.{sh,bash} *.{test,spec,test-d,cy,e2e,e2e-spec}.` + javaScript + `
	{test,tests,test-*,*[_-]test,*_spec}.` + javaScript + `
	{*Test,*Tests,*TestCase,*[a-z]IT,Test[A-Z]*}.{java,kt,scala,groovy,cs,php,swift}`

// helperNames are code that only tests use.
const helperNames = `
	{testutil,testutils,test_util,test_utils,testhelper,testhelpers,test_helper,test_helpers}.*
	{test-util,test-utils,test-helper,test-helpers,testUtils,testHelpers,test-setup,setupTests}.*
	{spec,rails}_helper.rb *_mock.go mock_*.go *.fixture{,s}.*
	{minunit,munit,greatest,acutest,utest,doctest,test,tests,test_*}.{h,hpp} *.mock.` + javaScript

// expectedNames are what output is compared with, unless they are code.
const expectedNames = `
	*.{snap,snapshot,ambr,golden,expected} *.{golden,expected,approved,verified}.*
	expected* *[_-]expected.* golden.* golden[_-]* {??*,[^a]}.out`

// testFolders hold tests, and dataFolders what those read. Both are matched in lower case.
const (
	testFolders = `
		test tests __tests__ __test__ *[_.-]tests *_test unittests e2e cypress testsuite __mocks__ mocks
		{android,integration,functional,common,jvm}test {integration,unit,e2e}-test
		test{,_,-}{util,utils,helper,helpers,support} testkit`
	dataFolders = `
		test{,_,-}{data,fixtures,cases} __{snapshots,fixtures,image_snapshots}__ *-snapshots golden goldens expected`
)

// doubtfulFolders are as often the product's. They count if they hold something with one of the names in evidence.
const (
	doubtfulFolders = "spec specs testing t features it"
	evidence        = `
		test_*.py *_test.py conftest.py *_spec.* {spec,rails}_helper.rb *[a-z]Spec.js *.t *.bats *.feature test*.sh`
)

// prose is what describes a folder.
const prose = "{README,CONTRIBUTING,LICENSE,CHANGELOG,NOTES,TODO,AGENTS,CLAUDE}{,.md,.rst,.txt}"

// isConventional reports whether a path is, by its name or its folder's, a test or something that only tests use.
func (v view) isConventional(name string) bool {
	file := path.Base(name)
	if strings.Contains("/"+name, "/src/main/") && !strings.Contains(name, "testdata/") {
		return v.isInTestFolder(strings.Split("/"+name, "/src/main/")[0] + "/file")
	}
	if isOneOf(prose, file) {
		return v.isInTestFolder(path.Dir(name)) || hasOneOf(dataFolders, strings.Split(path.Dir(name), "/"))
	}
	if isOneOf(testNames, file) || isOneOf(helperNames, file) || v.readsLikeATest(name) {
		return true
	}
	if isOneOf(expectedNames, file) && !isOneOf(sourceFiles, file) {
		return true
	}
	return v.isInTestFolder(name)
}

func (v view) isInTestFolder(name string) bool {
	return slices.ContainsFunc(upwards(path.Dir(strings.TrimPrefix(name, "/"))), v.isTestFolder)
}

func (v view) isTestFolder(dir string) bool {
	name := strings.ToLower(path.Base(dir))
	switch {
	case isOneOf(doubtfulFolders, name), name == "test" && v.firstWith(dir).isInLibrary(dir):
		return v.firstWith(dir).holdsEvidence(dir)
	case dir == "fixtures" || dir == "snapshots": // deeper down they may seed the product
		return !v.firstWith(dir).holds(dir, "__init__.py *.go")
	}
	return isOneOf(testFolders, name) || isOneOf(dataFolders, name)
}

// isInLibrary reports whether a folder is among what others import, as django/test and lib/rack/test are.
func (v view) isInLibrary(dir string) bool {
	isPython := path.Dir(dir) != "." && v.has(dir+"/__init__.py")
	isRuby := strings.HasPrefix(dir, "lib/") && v.holds(dir, "*.rb")
	return isPython || isRuby
}

func (v view) holdsEvidence(dir string) bool {
	// Deeper down, sources and such tests lie side by side, so that those say nothing about the folder.
	if isOneOf("spec specs", dir) && v.holds(dir, "*.{spec,test}."+javaScript) {
		return true
	}
	return v.holds(dir, evidence) || path.Base(dir) == "spec" && len(v.glob(dir+"/*/*_spec.rb")) > 0
}

// holds reports whether a folder has an entry that matches one of the patterns.
func (v view) holds(dir, patterns string) bool {
	return len(v.pick(dir, func(file string) bool { return isOneOf(patterns, file) })) > 0
}

// Words in a script's name, and folders, that mark it as one that judges.
const (
	judgingWords = `
		test tests testing runtests selftest check checks lint ci assert asserts assertions verify helper helpers
		spec specs smoke e2e harness suite`
	toolingFolders = "script scripts tool tools hack ci .ci .github .circleci checks check dev devtools xtask build-aux"
)

// nameWords are the words of a file's name, without its extension.
func nameWords(name string) []string {
	return letterRuns(strings.ToLower(strings.TrimSuffix(path.Base(name), path.Ext(name))))
}

func hasJudgingName(name string) bool { return hasOneOf(judgingWords, nameWords(name)) }

func isInToolingFolder(name string) bool {
	folders := strings.Split(path.Dir(name), "/")
	return hasOneOf(toolingFolders, folders) && !hasOneOf("src lib internal pkg", folders[:1])
}
