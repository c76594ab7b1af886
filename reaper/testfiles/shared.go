package testfiles

import (
	"path"
	"strings"

	"autobuild/internal/git"
)

// sharedFiles hold a runner's settings among other things.
const sharedFiles = "package.json pyproject.toml setup.cfg tox.ini Cargo.toml pom.xml"

const packageKeys = "jest mocha ava c8 nyc tap vitest jasmine"

// runnerKeys are the parts of shared files that judge. Those that have tools count if the checks start one of them.
var runnerKeys = []struct{ file, tools, keys string }{
	{"pyproject.toml", "", `
		tool.pytest tool.coverage tool.tox project.entry-points.pytest11 tool.poetry.plugins.pytest11`},
	{"pyproject.toml", "poe", "tool.poe"},
	{"pyproject.toml", "pdm", "tool.pdm.scripts"},
	{"pyproject.toml", "hatch", "tool.hatch.envs.*.scripts"},
	{"pyproject.toml", "taskipy", "tool.taskipy"},
	{"pyproject.toml", "ruff", "tool.ruff"},
	{"pyproject.toml", "mypy", "tool.mypy"},
	{"pyproject.toml", "pyright basedpyright", "tool.*pyright"},
	{"pyproject.toml", "pylint", "tool.pylint"},
	{"pyproject.toml", "black", "tool.black"},
	{"{setup.cfg,tox.ini}", "", "tool:pytest pytest coverage:* options.entry_points.pytest11"},
	{"{setup.cfg,tox.ini}", "tox", "tox tox:* testenv*"},
	{"{setup.cfg,tox.ini}", "flake8", "flake8"},
	{"setup.cfg", "mypy", "mypy mypy-*"},
	{"Cargo.toml", "", `
		test profile.test package.autotests workspace.default-members {lib,bin,example,bench}.{test,doctest,harness}`},
	{"Cargo.toml", "clippy", "lints workspace.lints"},
	{".cargo/config{,.toml}", "", "alias target.*.runner build.{rustc,rustc-*wrapper,rustdoc,rustdocflags}"},
	{"bunfig.toml", "", "test"},
	{".npmrc", "", "script-shell ignore-scripts node-options if-present"},
	{"package.json", "", packageKeys},
	{"package.json", "eslint", "eslintConfig eslintIgnore"},
	{"tsconfig*.json", "tsc vue-tsc", `
		exclude compilerOptions.{strict*,noCheck,noImplicit*,noUnused*,noUnchecked*,checkJs}`},
}

// splicing says how to treat a file of which only a part judges.
type splicing struct {
	role   Role
	splice splicer
	// reverse gives base's text with the work's tests, if splice will not do for that.
	reverse splicer
}

// sharedFile says how to splice a manifest or a Makefile.
func (s *search) sharedFile(c git.Change) (splicing, bool) {
	name, file := c.Path, path.Base(c.Path)
	keys := ""
	for _, row := range runnerKeys {
		if matches("**/"+row.file, name) && (row.tools == "" || s.walk.mentions(row.tools)) {
			keys += " " + row.keys
		}
	}
	how := splicing{role: Runner}
	switch {
	case s.walk.makefiles[name] && c.Old.IsFile() && c.New.IsFile():
		how = splicing{Script, s.makefileSplicer(s.work, s.base), s.makefileSplicer(s.base, s.work)}
	case file == "pom.xml":
		how.splice = byOutline(outlineMaven)
	case isOneOf("{build,settings}.gradle{,.kts}", file):
		how.splice = byOutline(outlineGradle)
	case keys == "":
		return how, false
	case path.Ext(file) == ".json":
		how = s.jsonSplicing(name, keys)
	default:
		how.splice = byOutline(func(text string) *outline { return outlineSettings(name, text, keys) })
	}
	return how, true
}

func (s *search) jsonSplicing(name, keys string) splicing {
	isRun := func(script string) bool {
		return s.walk.runsScript(name, script) || s.workWalk.runsScript(name, script)
	}
	how := splicing{role: Runner}
	how.splice = jsonSplicer(func(key string) bool {
		script, isScript := strings.CutPrefix(key, "scripts.")
		return isScript && isRun(script) || isKey(keys, key)
	})
	before, now := parseManifest(s.base.read(name)).Scripts, parseManifest(s.work.read(name)).Scripts
	for _, scripts := range []map[string]string{before, now} {
		for script := range scripts {
			if isRun(script) && before[script] != now[script] {
				how.role = Script
			}
		}
	}
	return how
}

// splice swaps the part of a file that judges, and reports whether the change touches that part.
// A file that cannot be read is swapped whole.
func (s *search) splice(c git.Change, how splicing) (Change, bool) {
	found := whole(c, how.role)
	if !s.isReadable(c.Old) || !s.isReadable(c.New) {
		return found, true
	}
	if how.reverse == nil {
		how.reverse = how.splice
	}
	before, now := s.text(c.Old), s.text(c.New)
	oldTests, isRead := spliceAsWritten(how.splice, now, before)
	oldCode, isReadInReverse := spliceAsWritten(how.reverse, before, now)
	if !isRead || !isReadInReverse {
		return found, true
	}
	// Each side is asked, since tests whose item or file has gone have no place in the new text.
	if oldTests == now && oldCode == before {
		return Change{}, false
	}
	if c.New.ID != "" {
		found.OldTests = s.store(c.New, oldTests)
	}
	if c.Old.ID != "" {
		found.OldCode = s.store(c.Old, oldCode)
	}
	return found, true
}

// spliceAsWritten keeps the host's line ends and byte order mark.
func spliceAsWritten(splice splicer, host, donor string) (string, bool) {
	own := withLastNewline(plain(host))
	spliced, ok := splice(own, withLastNewline(plain(donor)))
	if spliced == own {
		return host, ok
	}
	if strings.Contains(host, "\r\n") {
		spliced = strings.ReplaceAll(spliced, "\n", "\r\n")
	}
	if strings.HasPrefix(host, byteOrderMark) {
		spliced = byteOrderMark + spliced
	}
	return spliced, ok
}

func withLastNewline(text string) string {
	if text == "" {
		return text
	}
	return strings.TrimSuffix(text, "\n") + "\n"
}

// store gives an entry new content.
func (r *reader) store(e git.Entry, text string) git.Entry {
	if text != r.text(e) {
		id, err := r.repo.Write("blob", []byte(text))
		r.note(err)
		e.ID = id
	}
	return e
}
