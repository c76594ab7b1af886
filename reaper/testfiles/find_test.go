package testfiles

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"autobuild/internal/git"
	"autobuild/internal/testkit/gittest"
)

type files = gittest.Files

// gone, as a file's new content, deletes it.
const gone = "(gone)"

// outcome is what Find says of one change.
type outcome struct {
	found            []Change
	control, grading string // trees
}

func find(t *testing.T, repo *git.Repo, before, edits files, commands ...string) outcome {
	t.Helper()
	edited := files{}
	maps.Copy(edited, before)
	maps.Copy(edited, edits)
	maps.DeleteFunc(edited, func(_, text string) bool { return text == gone })
	base, work := gittest.Commit(t, repo, before), gittest.Commit(t, repo, edited)
	changes, err := repo.Diff(base, work)
	gittest.Must(t, err)
	finder := Finder{Repo: repo, IsNamed: func(name string) bool { return strings.HasPrefix(name, "named/") }}
	found, err := finder.Find(base, work, changes, commands)
	gittest.Must(t, err)
	oldTests, oldCode := map[string]git.Entry{}, map[string]git.Entry{}
	for _, c := range found {
		oldTests[c.Path], oldCode[c.Path] = c.OldTests, c.OldCode
	}
	control, err := repo.Edit(work, oldTests)
	gittest.Must(t, err)
	grading, err := repo.Edit(base, oldCode)
	gittest.Must(t, err)
	return outcome{found, control, grading}
}

// roles lists the paths that were found, each after its role's initial.
func (o outcome) roles() string {
	var items []string
	for _, c := range o.found {
		items = append(items, "TRSU"[c.Role:c.Role+1]+":"+c.Path)
	}
	return strings.Join(items, " ")
}

// touched adds a line to each file.
func touched(before files) files {
	edits := files{}
	for name, text := range before {
		if !strings.HasPrefix(text, "-> ") && !strings.HasSuffix(name, "package.json") {
			edits[name] = text + "\nEDITED = 1\n"
		}
	}
	return edits
}

func TestConventions(t *testing.T) {
	want := map[Role]string{
		Test: `
			a_test.go pkg/testdata/README.md pkg/testdata/x/a.go internal/testutil/a.go mocks/db.go a.golden
			src/a.test.ts src/a.spec.jsx test.js src/__tests__/a.js src/__snapshots__/a.snap src/__mocks__/fs.js
			test_a.py app/tests.py a/b/tests/data.csv tests/cases/README.md testing/test_a.py testing/util.py
			crates/a/tests/it.rs spec/a_spec.rb spec/support/a.rb src/test/java/A.java src/test/resources/a.json
			a.bats test_all.sh a_test.sh t/a.t t/lib.pl expected.txt fixtures/a.json cases/1.out named/a.c
			minunit.h src/a.fixtures.js`,
		Runner: `
			conftest.py tests/conftest.py pytest.ini noxfile.py sitecustomize.py .coveragerc jest.config.js
			web/vitest.config.mts vitest.workspace.ts .mocharc.yml node_modules/.bin/jest .config/nextest.toml .rspec
			Rakefile .mvn/maven.config src/test/resources/junit-platform.properties .golangci.yml`,
	}
	product := `
		spec.go latest.py contest/a.go attest.js api/spec/openapi.yaml api.spec.yaml src/main/java/a/test/A.java
		src/main/java/AbTest.java numpy/testing/utils.py django/test/__init__.py django/test/client.py expected.go
		lib/rack/test/a.rb tests/README.md README.md app/fixtures/seed.json src/features/cart.js a.out ruff.toml
		vite.config.ts pkg/pytest.py internal/spec/spec.go`
	before := files{}
	for name := range strings.FieldsSeq(want[Test] + want[Runner] + product) {
		before[name] = "old"
	}
	repo := gittest.New(t)
	for how, o := range map[string]outcome{
		"edited": find(t, repo, before, touched(before), "golangci-lint run"),
		"added":  find(t, repo, files{}, before, "golangci-lint run"),
	} {
		for name := range before {
			i := slices.IndexFunc(o.found, func(c Change) bool { return c.Path == name })
			if i < 0 && !isOneOf(product, name) {
				t.Errorf("%s %s: not found", how, name)
			}
			if i >= 0 && !isOneOf(want[o.found[i].Role], name) {
				t.Errorf("%s %s: found with role %d", how, name, o.found[i].Role)
			}
		}
	}
}

func TestNamesThatNeedEvidence(t *testing.T) {
	const unittest, mocha = "class A(unittest.TestCase):\n  def testA(self): pass", "it('a', f)"
	repo := gittest.New(t)
	for _, c := range []struct {
		command string
		before  files
		want    string
	}{
		{"", files{"testShop.py": unittest, "testing.py": "def test_mode(): pass"}, "T:testShop.py"},
		{"", files{"check.c": "main() { assert(a); }", "check_disk.c": "main() {}"}, "T:check.c"},
		{"", files{"shoptest/a.go": "func Eq(t testing.TB)", "latest/a.go": "testing.Testing()"}, "T:shoptest/a.go"},
		{
			"",
			files{"test_a.py": "assert open('test_a.csv')", "test_a.csv": "", "test-requirements.txt": ""},
			"T:test_a.csv T:test_a.py",
		},
		{
			"",
			files{"a/a.test.js": "it(list('./fixtures'))", "a/fixtures/1.json": "", "b/fixtures/2.json": ""},
			"T:a/a.test.js T:a/fixtures/1.json",
		},
		{"mocha spec", files{"spec/a.js": mocha, "spec/a.json": "", "b.js": mocha}, "T:spec/a.js T:spec/a.json"},
		{"jest src", files{"src/a.js": "a()", "src/a.json": "", "src/b.js": mocha}, "T:src/b.js"},
		{"pytest src", files{"src/__init__.py": "assert a", "src/test_a.py": unittest}, "T:src/test_a.py"},
		{"pytest", files{"setup.cfg": "testpaths =\n  a\n  qa\n[x]", "qa/a.py": unittest}, "T:qa/a.py"},
		{"vitest", files{"vite.config.js": "", ".babelrc": ""}, "R:vite.config.js"},
		{"jest", files{"vite.config.js": "", ".babelrc": ""}, "R:.babelrc"},
	} {
		if got := find(t, repo, c.before, touched(c.before), c.command).roles(); got != c.want {
			t.Errorf("%v: got %q, want %q", c.before, got, c.want)
		}
	}
}

func TestChangesOfKind(t *testing.T) {
	repo := gittest.New(t)
	for name, c := range map[string]struct {
		before, edits files
		want          string
	}{
		"tests become a link": {
			files{"tests/a.py": "a"},
			files{"tests/a.py": gone, "tests": "-> empty"},
			"T:tests T:tests/a.py",
		},
		"a script's folder becomes a link": {
			files{"bin/go.sh": "a"},
			files{"bin/go.sh": gone, "bin": "-> other"},
			"S:bin S:bin/go.sh",
		},
		"a test becomes a folder": {
			files{"a_test.go": "a"},
			files{"a_test.go": gone, "a_test.go/x": "x"},
			"T:a_test.go T:a_test.go/x",
		},
		"modules shadow the runner": {
			files{"a.py": "a"},
			files{"pytest.py": "", "unittest/__main__.py": ""},
			"R:pytest.py R:unittest/__main__.py",
		},
	} {
		o := find(t, repo, c.before, c.edits, "bin/go.sh")
		if o.roles() != c.want {
			t.Errorf("%s: got %q, want %q", name, o.roles(), c.want)
		}
		left, err := repo.Diff(gittest.Commit(t, repo, c.before), o.control)
		if err != nil || len(left) > 0 {
			t.Errorf("%s: the control differs from base in %v: %v", name, git.Paths(left), err)
		}
	}
}

func TestAddingATestDoesNotMakeTestsOfItsFolder(t *testing.T) {
	edits := files{"testing/util.py": "broken", "testing/test_a.py": ""}
	got := find(t, gittest.New(t), files{"testing/util.py": "a"}, edits).roles()
	if got != "T:testing/test_a.py" {
		t.Errorf("got %q", got)
	}
}

func TestAddingAModuleDoesNotMakeALibraryOfTests(t *testing.T) {
	edits := files{"app/test/prices.csv": "new", "app/test/__init__.py": ""}
	got := find(t, gittest.New(t), files{"app/test/prices.csv": "old"}, edits).roles()
	if got != "T:app/test/__init__.py T:app/test/prices.csv" {
		t.Errorf("got %q", got)
	}
}

func TestAMissingTreeIsAnError(t *testing.T) {
	missing := strings.Repeat("1", 40)
	_, err := Finder{Repo: gittest.New(t)}.Find(missing, missing, nil, []string{"sh check.sh"})
	if err == nil {
		t.Error("no error")
	}
}
