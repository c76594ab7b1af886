package census

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"autobuild/session/sandbox"
)

func summary(c Census) (lines []string) {
	for _, test := range c.Tests {
		lines = append(lines, string(test.Outcome)+" "+test.Suite+": "+test.Name())
	}
	for _, suite := range c.Unloaded {
		lines = append(lines, "unloaded "+suite)
	}
	return lines
}

func TestReportsAreRead(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		runner, report string
		want           []string
	}{
		"a Go test that runs twice counts by its last try": {"go", `
=== RUN   TestA
--- FAIL: TestA (0.00s)
=== RUN   TestA
--- PASS: TestA (0.00s)
FAIL	shop	0.1s`, []string{"passed shop: TestA"}},

		"a Go test that times out has failed": {"go", `
=== RUN   TestA
panic: test timed out after 1s
FAIL	shop	1.0s`, []string{"failed shop: TestA"}},

		"a Go test that exits with 0 is absent": {"go", `
=== RUN   TestA
ok  	shop	0.1s`, nil},

		"what a Go test logs is no result": {"go", `
=== RUN   TestA
    a_test.go:5: the fixture said:
        === RUN   TestA
        --- FAIL: TestA (0.00s)
        === RUN   TestB
        --- PASS: TestB (0.00s)
--- PASS: TestA (0.00s)
ok  	shop	0.1s`, []string{"passed shop: TestA"}},

		"a Rust program that exits early hides no later one": {"cargo", `/w
     Running unittests src/lib.rs (target/debug/deps/shop-0123456789abcdef)
running 2 tests
test a ... ok
test exits ...      Running tests/api.rs (target/debug/deps/api-0123456789abcdef)
running 1 test
test b ... ok
test result: ok. 1 passed`, []string{"passed api tests/api.rs: b", "passed shop src/lib.rs: a"}},

		"the tests of a nested cargo are left out": {"cargo", `/w
     Running ` + "`/w/target/debug/deps/shop-0123456789abcdef`" + `
running 1 test
test outer ... 
running 1 test
test inner ... FAILED
test result: FAILED. 0 passed
ok
test result: ok. 1 passed`, []string{"passed shop: outer"}},

		"doc tests are numbered by line": {"cargo", `/w
   Doc-tests shop
running 3 tests
test src/lib.rs - Cart<K, V>::add (line 10) - compile fail ... FAILED
test src/lib.rs - Cart<K, V>::add (line 9) ... ok
test src/lib.rs - (line 1) ... ok
test result: FAILED. 2 passed`, []string{
			"passed shop docs: Cart<K, V> > add > doc 1",
			"failed shop docs: Cart<K, V> > add > doc 2",
			"passed shop docs: crate > doc 1",
		}},

		"a name loses the worktree's path, and a cut line is passed over": {"pytest", `
{"file": "/w/t.py", "path": ["test_a", "[/w/data/x]"], "outcome": "passed"}
{"file": "/w/t.py", "path": ["test_b"], "outc`, []string{"passed t.py: test_a > [data/x]"}},
	} {
		top := newTop("/w")
		got := parsers[c.runner](c.report, top)
		got.tidy(top)
		if !slices.Equal(summary(got), c.want) {
			t.Errorf("%s: got %q", name, summary(got))
		}
	}
}

func TestAJUnitFileOfOtherTestsIsNoRepeat(t *testing.T) {
	t.Parallel()
	known := spellings(Census{Tests: []Test{{Path: []string{"cart", "adds"}}}})
	for names, want := range map[string]bool{"cart adds": true, "adds": true, "adds,removes": false} {
		var file Census
		for name := range strings.SplitSeq(names, ",") {
			file.Tests = append(file.Tests, Test{Path: []string{name}})
		}
		if repeats(file, known) != want {
			t.Errorf("%s: got %t", names, !want)
		}
	}
}

func TestAPlainCommandCostsNothing(t *testing.T) {
	t.Parallel()
	for command, asked := range map[string]bool{
		"true": false, "test ! -e broken": false, "true && go test": true, "echo $(pytest)": true, "cat a >b.xml": true,
	} {
		dir := filepath.Join(t.TempDir(), "taker")
		prelude := NewTaker(t.TempDir(), dir).Begin(command, &sandbox.Spec{})
		_, err := os.Stat(dir)
		if (prelude != "") != asked || (err == nil) != asked {
			t.Errorf("%s: got the prelude %q, and %v", command, prelude, err)
		}
	}
}

func TestADeletedHookIsWrittenAgain(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for range 2 {
		hooks, err := installHooks(dir)
		if err == nil {
			err = os.Remove(filepath.Join(hooks, "node.cjs"))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}
