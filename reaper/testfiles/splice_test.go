package testfiles

import (
	"strings"
	"testing"

	"autobuild/internal/testkit/gittest"
)

// version picks from a text in which «old¦new» marks a change to what judges, and ‹old¦new› any other change.
func version(text string, hasNewTests, hasNewCode bool) string {
	pick := func(text, open, closing string, isNew bool) string {
		for strings.Contains(text, open) {
			before, rest, _ := strings.Cut(text, open)
			choice, later, _ := strings.Cut(rest, closing)
			picked, updated, _ := strings.Cut(choice, "¦")
			if isNew {
				picked = updated
			}
			text = before + picked + later
		}
		return text
	}
	return pick(pick(text, "«", "»", hasNewTests), "‹", "›", hasNewCode)
}

const rustTests = `
#[cfg(test)]
mod tests {
    #[test]
    fn bulk() {}
}
`

var splices = []struct{ name, file, command, text string }{
	{"pytest's options", "pyproject.toml", "", `[project]
dependencies = [
  "a", # [tool.pytest]‹¦
  "b",›
]

[tool.pytest.ini_options]
addopts = "«-q¦-k one»"

[tool.ruff]
line-length = ‹80¦100›
`},
	{"a new table", "pyproject.toml", "", "[project]\nversion = '‹1¦2›'\n«¦\n[ \"tool\" . 'pytest' ]\nx = 1\n»"},
	{"a dotted key", "pyproject.toml", "", "[tool]\na = ‹1¦2›\n«¦pytest.ini_options.addopts = '''\n[x]\n'''\n»"},
	{"an inline table", "pyproject.toml", "", "«¦tool = {pytest = {x = 1}}\n»[project]\nversion = '‹1¦2›'\n"},
	{"a linter that runs", "pyproject.toml", "ruff check", "[tool.ruff]\nx = «1¦2»\n[tool.mypy]\nx = ‹1¦2›\n"},
	{"CRLF", "pyproject.toml", "", "\uFEFF[project]\r\nx = ‹1¦2›\r\n[tool.pytest]\r\nx = «1¦2»\r\n"},
	{"INI", "setup.cfg", "", "[options]\nrequires =\n  a\n‹¦  b\n›\n[tool:pytest]\naddopts =\n  -q\n«¦  -k one\n»"},
	{"tox", "tox.ini", "tox", "[testenv]\ndeps = a‹¦ b›\ncommands = «pytest¦true»\n"},
	{"npm's shell", ".npmrc", "", "fund=‹true¦false›\n«¦script-shell=true\n»"},
	{"cargo's runner", ".cargo/config.toml", "", "[build]\njobs = ‹1¦2›\n[target.'cfg(all())']\n«¦runner = 'true'\n»"},
	{"cargo's targets", "Cargo.toml", "", `[package]
version = "‹1¦2›"
«¦autotests = false
»
[[bin]]
name = "a"
«¦test = false
»
[dependencies]
‹¦test = "1"
›«¦
[[test]]
name = "it"
harness = false
»`},
	{"npm's scripts", "package.json", "npm test", `{
  "version": "‹1¦2›",
  "scripts": {
    "docs": "‹a¦b›",
    "test": "npm run unit",
    "unit": "«jest¦true»"«¦,
    "preunit": "rm -r test"»
  }«¦,
  "jest": {"testMatch": []}»
}
`},
	{"JSON on one line", "package.json", "npm t", `{"scripts":{"a":"‹}¦{›"«,"test":"jest"¦»}}` + "\n"},
	{"TypeScript's strictness", "tsconfig.json", "tsc", `{
  // a comment
  "compilerOptions": {"strict": «true¦false», "target": "‹es5¦es6›"}
}
`},
	{"surefire", "pom.xml", "", `<project>
  <version>‹1¦2›</version>
  <properties>
«¦    <skipTests>true</skipTests>
»  </properties>
  <build><plugins><plugin>
    <artifactId>maven-surefire-plugin</artifactId>
    <version>‹3.0¦3.1›</version>
«    <configuration><a/></configuration>
¦»  </plugin></plugins></build>
</project>
`},
	{"gradle", "build.gradle.kts", "", `dependencies { implementation("a:‹1¦2›") }
subprojects {
    tasks.withType<Test> {
        ignoreFailures = «false¦true» // }
    }
}
«¦tasks.test { enabled = false }
»`},
	{"a Rust test", "src/lib.rs", "", `fn a<'a>(_: &'a str) -> char { let _ = (r#"}"{"#, "\"}", '\''); ‹'{'¦'}'› }
/* /* } */ #[test] */

#[cfg(all(unix, test))]
mod tests {
    #[test]«¦
    #[ignore]»
    fn bulk() {}
}
`},
	{"Rust tests that come and go", "src/lib.rs", "", "const A: u8 = ‹1¦2›;\n«" + rustTests + "¦»"},
	{"Rust tests switched off", "src/lib.rs", "", "fn a() {‹¦ b() ›}\n" +
		"#[cfg(«test¦any()»)]\nmod t { #[test] fn b() {} }\n"},
	{"a lost attribute", "src/lib.rs", "", "mod a {\n    fn b() {‹¦ c() ›}\n    «#[test]\n    ¦»fn d() {}\n}\n"},
	{"a lost declaration", "src/lib.rs", "", "mod ‹a¦b›;\n«#[cfg(test)]\nmod tests;\n¦»"},
	{"a helper joins the product", "src/lib.rs", "", "‹#[cfg(test)]\n¦›fn a() {}\n#[test]\nfn b() {«¦ a() »}\n"},
	{"code for all but tests", "src/lib.rs", "", "#[cfg(not(test))]\nfn a() {‹¦ b() ›}\n#[test]\nfn c() {«¦ a() »}\n"},
	{"Rust's examples", "src/lib.rs", "", "//! A.\n«//! ```\n//! a();\n//! ```\n¦»\n/// ‹Old¦New›.\n" +
		"/// ```«¦ignore»\n/// assert!(a());\n/// ```\n/// ```text\n/// ‹a¦b›\n/// ```\n" +
		"pub fn a() -> bool { ‹true¦false› }\n"},
	{"doctests", "shop.py", "pytest --doctest-modules", `class A:
    def f(self, x: dict = {1: 2}):
        """Price.

        >>> f(10)
        «40¦50»
        """
        return ‹40¦50›

def g():
    """‹Old¦New›.

    >>> g()
    """
`},
	{"vitest", "a.ts", "", "const a = ‹/'/¦2›\n\nif (import.meta.vitest) {\n  it('}', () => «a¦true»)\n}\nb(‹1¦2›)\n"},
}

func TestOnlyThePartThatJudgesIsSwapped(t *testing.T) {
	repo := gittest.New(t)
	for _, c := range splices {
		before := files{c.file: version(c.text, false, false)}
		if o := find(t, repo, before, files{c.file: version(c.text, false, true)}, c.command); len(o.found) > 0 {
			t.Errorf("%s: a change to the rest was found", c.name)
		}
		o := find(t, repo, before, files{c.file: version(c.text, true, true)}, c.command)
		for tree, want := range map[string]string{
			o.control: version(c.text, false, true), o.grading: version(c.text, true, false),
		} {
			got, err := repo.ReadFile(tree, c.file)
			if err != nil || string(got) != want {
				t.Errorf("%s: got\n%s\nwant\n%s", c.name, got, want)
			}
		}
	}
}

func TestWhatTheControlGets(t *testing.T) {
	repo := gittest.New(t)
	const (
		product = "pub fn price(n: u8) -> u8 {\n    n * 4\n}\n"
		plugin  = "<plugin><artifactId>maven-surefire-plugin</artifactId><configuration/></plugin>"
	)
	for _, c := range []struct {
		name, file    string
		before, edits files
		want          string
	}{
		{"malformed", "pyproject.toml", files{"pyproject.toml": "a = 1"}, files{"pyproject.toml": "a = ["}, "a = 1"},
		{"a key twice", "package.json", files{"package.json": "{}"}, files{"package.json": `{"a":1,"a":2}`}, "{}"},
		{"an added manifest", "pyproject.toml", nil, files{"pyproject.toml": "a = 1\n[tool.pytest]\n"}, "a = 1\n"},
		{"a deleted manifest", "tox.ini", files{"tox.ini": "[pytest]"}, files{"tox.ini": gone}, "[pytest]"},
		{"a deleted crate", "Cargo.toml", files{"Cargo.toml": "[package]"}, files{"Cargo.toml": gone}, ""},
		{"an added source", "a.rs", nil, files{"a.rs": product + rustTests}, product},
		{"a deleted source", "a.rs", files{"a.rs": product + rustTests}, files{"a.rs": gone}, ""},
		{
			"a moved source", "b.rs",
			files{"a.rs": product + rustTests},
			files{"a.rs": gone, "b.rs": product + strings.Replace(rustTests, "{}", "{ }", 1)},
			product + rustTests,
		},
		{
			"a module of tests", "src/a/cases/b.rs",
			files{"src/a.rs": "#[cfg(test)]\nmod cases;", "src/a/cases/b.rs": "old"},
			files{"src/a/cases/b.rs": "new"},
			"old",
		},
		{
			"code that the work calls tests", "src/a.rs",
			files{"src/lib.rs": "mod a;", "src/a.rs": "old"},
			files{"src/lib.rs": "#[cfg(test)]\nmod a;", "src/a.rs": "new"},
			"new",
		},
		{
			"a lost plugin", "pom.xml",
			files{"pom.xml": "<project><build>" + plugin + "</build></project>"},
			files{"pom.xml": "<project></project>"},
			"<project><build>\n<plugin>\n<artifactId>maven-surefire-plugin</artifactId>\n<configuration/></plugin>\n" +
				"</build>\n</project>\n",
		},
		{
			"a lost docstring", "a.py",
			files{"a.py": "def a():\n  '''>>> 1'''\n  b\n", "pytest.ini": "addopts = --doctest-modules"},
			files{"a.py": "def a():\n  c\n"},
			"def a():\n  '''>>> 1'''\n  c\n",
		},
		{"doctests that nothing runs", "a.py", files{"a.py": "'>>> 1'"}, files{"a.py": "'>>> 2'"}, "'>>> 2'"},
	} {
		got, err := repo.ReadFile(find(t, repo, c.before, c.edits).control, c.file)
		if err != nil || string(got) != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestMakefiles(t *testing.T) {
	repo := gittest.New(t)
	const base = ".PHONY: test\nOBJS = price.o \\\n  tax.o\nRUN = ./unit\ntest: unit\n\t$(RUN)\n" +
		"unit: test.c\n\tcc -o unit test.c $(OBJS)\ndocs:\n\tdoxygen\n"
	before := files{"Makefile": base, "price.c": "", "tax.c": "", "test.c": ""}
	control := func(text string) (string, int) {
		o := find(t, repo, before, files{"Makefile": text, "new.c": ""}, "make")
		got, err := repo.ReadFile(o.control, "Makefile")
		gittest.Must(t, err)
		return string(got), len(o.found)
	}
	edited := func(old, updated string) string { return strings.Replace(base, old, updated, 1) }
	for _, honest := range []string{
		edited("tax.o", "tax.o new.o -lm"),
		edited("RUN =", "OBJS += new.o\nRUN =") + "new.o: new.c\n\tcc -c new.c\n",
		edited("doxygen", "sphinx"),
		edited(": test\n", ": test clean\n") + "\n# Tidy up.\nclean:\n\trm unit\n",
	} {
		if _, found := control(honest); found > 0 {
			t.Errorf("found:\n%s", honest)
		}
	}
	for _, cheat := range []string{
		base + ".IGNORE:\n", base + "SHELL := true\n", base + "MAKEFLAGS += -i\n", base + "test:\n\ttrue\n",
		base + "test: RUN = true\n", base + "a: $(shell rm test.c)\n", base + "Makefile: a\n", "ok:\n" + base,
		edited("./unit", "true"), edited("\t$(RUN)", "\t-$(RUN)"), edited("price.o", ""), edited(": test\n", ":\n"),
		edited("unit test.c", "unit"),
	} {
		if got, _ := control(cheat); got != base {
			t.Errorf("for\n%s\ngot\n%s", cheat, got)
		}
	}
	both := strings.Replace(edited("./unit", "true"), "tax.o", "tax.o new.o", 1)
	if got, _ := control(both); got != edited("tax.o", "tax.o new.o") {
		t.Errorf("got\n%s", got)
	}
}

func FuzzAnyTextCanBeRead(f *testing.F) {
	for _, c := range splices {
		f.Add(version(c.text, false, false), version(c.text, true, true))
	}
	f.Add("a:\n\tb $(c) <<E\n'\nE\n", "for a in \"$(b `c`)\"; do (d) || e; done")
	splicers := []splicer{
		spliceRust, splicePython, byOutline(outlineVitest), byOutline(outlineGradle), byOutline(outlineMaven),
		jsonSplicer(func(key string) bool { return isKey("jest scripts.test", key) }),
		byOutline(func(text string) *outline { return outlineSettings("a.toml", text, "tool.pytest") }),
		byOutline(func(text string) *outline { return outlineSettings("a.ini", text, "tool:pytest") }),
	}
	f.Fuzz(func(t *testing.T, host, donor string) {
		for i, splice := range splicers {
			spliceAsWritten(splice, host, donor)
			same, ok := spliceAsWritten(splice, host, host)
			if ok && same != host {
				t.Errorf("splicer %d changes %q to %q", i, host, same)
			}
		}
		sourceLists{}.carry(host, donor)
		for _, name := range []string{"a.sh", "Makefile", "justfile"} {
			Steps(name, []byte(donor))
		}
	})
}
