package testfiles

import (
	"path"
	"slices"
	"strings"
)

// javaScriptSettings are the files of runners that may name further files.
const javaScriptSettings = `
	{jest,vitest,ava,playwright,cypress,nyc,c8,wdio}{,.*,-*}.{config,conf,workspace,projects}{,.*}.*
	{jest,vitest}{,.*}.config.* karma.conf.* jest-*.json .mocharc* .nycrc* .c8rc* .taprc node.config.json`

// runnerFiles do nothing but set up a runner.
const runnerFiles = javaScriptSettings + `
	{jest,vitest}[.-]{setup,preset}.* mocha.opts jasmine.json
	conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml noxfile.py tox.toml .coveragerc
	sitecustomize.py usercustomize.py nextest.toml .rspec .rspec-local .simplecov Rakefile
	junit-platform.properties testng.xml phpunit.xml phpunit.xml.dist .batsrc .shellspec .proverc`

// runnerPaths are the same, where the folder matters too.
const runnerPaths = `
	**/node_modules/.bin/* **/node_modules/{jest,jest-*,vitest,mocha,ava,tap,c8,nyc}/** **/.mvn/{maven,jvm}.config
	**/{sitecustomize,usercustomize}/__init__.py **/*.{dist,egg}-info/entry_points.txt`

// linterFiles count only if the checks start their tool.
var linterFiles = []struct{ tools, files string }{
	{"golangci-lint", ".golangci.*"},
	{"staticcheck", "staticcheck.conf"},
	{"eslint", ".eslintrc* eslint.config.* .eslintignore"},
	{"prettier", ".prettierrc* prettier.config.* .prettierignore"},
	{"biome", "biome.json biome.jsonc"},
	{"ruff", "ruff.toml .ruff.toml"},
	{"mypy", "mypy.ini .mypy.ini"},
	{"pyright", "pyrightconfig.json"},
	{"flake8", ".flake8"},
	{"pylint", "pylintrc .pylintrc"},
	{"rubocop", ".rubocop*.yml"},
	{"clippy", "clippy.toml .clippy.toml"},
	{"fmt rustfmt", "rustfmt.toml .rustfmt.toml"},
	{"shellcheck", ".shellcheckrc"},
	{"pre-commit", ".pre-commit-config.yaml"},
}

// pythonTools are modules that one of the project's, with the same name, would be imported in place of.
const pythonTools = "pytest _pytest pluggy unittest doctest coverage nose2 tox nox mypy ruff flake8 pylint"

var viteTestKey = lazy(`\btest["']?\s*[:,]`)

// isRunnerFile reports whether all of a changed file is a runner's settings or hooks.
func (s *search) isRunnerFile(name string) bool {
	file := path.Base(name)
	if isOneOf(runnerFiles, file) || isOneOf(runnerPaths, name) {
		return true
	}
	if matches("vite.config.*", file) {
		return viteTestKey().MatchString(s.base.read(name) + s.work.read(name))
	}
	for _, row := range linterFiles {
		if isOneOf(row.files, file) {
			return s.walk.mentions(row.tools)
		}
	}
	return s.shadowsTool(name)
}

// shadowsTool reports whether a file is part of a new module that Python would take for a tool.
func (s *search) shadowsTool(name string) bool {
	for _, module := range upwards(name) {
		stem, _, _ := strings.Cut(path.Base(module), ".")
		isOnPath := s.walk.dirs[path.Dir(module)] || path.Dir(module) == "src"
		if isOnPath && isOneOf(pythonTools, stem) && !s.base.has(module) {
			return isOneOf("*.py *.pyc", path.Base(name))
		}
	}
	return false
}

const (
	configurableTools = namingRunners + " ava c8 nyc playwright rspec coverage golangci-lint eslint ruff mypy flake8 pylint"
	settingsOptions   = "-c --config --config-file --rcfile --options"
	hookOptions       = `
		-r --require --import --loader --file --setupFiles* --globalSetup --test-reporter --test-global-setup --reporter`
)

// noteSettings marks the settings and hooks that a runner's options name.
func (w *walk) noteSettings(words []string, at place) {
	names := make([]string, len(words))
	for i, word := range words {
		names[i] = programName(word)
	}
	if !hasOneOf(configurableTools, names) && !slices.Contains(words, "--test") {
		return
	}
	for _, word := range optionValues(words, settingsOptions) {
		for _, name := range w.resolve(word, at) {
			w.markSettings(name)
		}
	}
	for _, word := range optionValues(words, hookOptions) {
		w.markHook(word, at.dir)
	}
	if slices.Contains(names, "pytest") {
		for _, module := range optionValues(words, "-p") {
			w.markHook(strings.ReplaceAll(module, ".", "/"), at.dir)
		}
	}
}

// markHook marks the file that a runner loads by a name that may lack its extension.
func (w *walk) markHook(word, dir string) {
	word = path.Join(dir, strings.TrimPrefix(word, "<rootDir>"))
	if strings.ContainsAny(word, "*?[{$") {
		return
	}
	for _, name := range w.glob(word + "{,.py,.rb,." + javaScript + "}") {
		if !w.isFolder(name) {
			w.mark(name, Runner)
		}
	}
}

var (
	// hookKey matches a setting whose value is one or more files that the runner loads.
	hookKey = lazy(`\b(?:setupFiles\w*|global(?:Setup|Teardown)|test(?:Environment|Runner|Sequencer|ResultsProcessor)|` +
		`environment|runner|reporters?|preset|snapshot(?:Serializers|Resolver)|resolver|transform|require|extends|file|` +
		`pytest_plugins)["']?\s*[:=]\s*(\[[^\]]*\]|\{[^}]*\}|(?:\s*- .*)+|.*)`)
	pathLike       = lazy(`(?:<rootDir>)?[\w@./-]+`)
	relativeImport = lazy(`(?:from|import|require\()\s*["'](\.[^"']*)["']`)
	loadOption     = lazy(`(?:^|[\s"'])(?:-p|-r|--require)["',\s]+([\w./-]+)`)
)

// markSettings marks a file of settings, and those that it names.
func (w *walk) markSettings(name string) {
	if w.isFolder(name) || !w.isNew("settings", name) {
		return
	}
	if !isOneOf(sharedFiles, path.Base(name)) {
		w.mark(name, Runner)
	}
	w.markNamedHooks(name, w.read(name))
}

func (w *walk) markNamedHooks(name, text string) {
	dir := path.Dir(name)
	var words []string
	for _, match := range hookKey().FindAllStringSubmatch(text, -1) {
		words = append(words, pathLike().FindAllString(match[1], -1)...)
	}
	for _, match := range loadOption().FindAllStringSubmatch(text, -1) {
		words = append(words, match[1])
	}
	for _, word := range words {
		if isOneOf("*.py *.ini *.toml *.cfg", path.Base(name)) {
			w.markHook(strings.ReplaceAll(word, ".", "/"), dir)
		} else if strings.ContainsAny(word, "./") {
			w.markHook(word, dir)
		}
	}
	for _, match := range relativeImport().FindAllStringSubmatch(text, -1) {
		// Settings may import the product too, as a plugin's own do.
		isShared := hasOneOf("config base shared preset setup jest vitest", letterRuns(match[1]))
		if isShared && !strings.Contains(match[1], "src/") {
			for _, other := range w.glob(path.Join(dir, match[1]) + "{,.json,." + javaScript + "}") {
				w.markSettings(other)
			}
		}
	}
}

// noteHooks marks the files that are named by the settings in a folder.
func (w *walk) noteHooks(dir string) {
	if !w.isNew("hooks", dir) {
		return
	}
	for _, name := range w.list(dir) {
		switch file := path.Base(name); {
		case !hasSettingsName(file):
		case isOneOf(javaScriptSettings+" conftest.py pytest.ini .rspec", file):
			w.markSettings(name)
		case matches("vite.config.*", file):
			_, tests, _ := strings.Cut(w.read(name), "test:")
			w.markNamedHooks(name, tests)
		case file == "package.json":
			w.markNamedHooks(name, jsonValues(w.read(name), packageKeys))
		case isOneOf("pyproject.toml setup.cfg tox.ini", file):
			w.markNamedHooks(name, strings.Join(settingValues(name, w.read(name), "*pytest*.addopts"), "\n"))
		}
	}
}

// hasSettingsName is a quick look that spares most files of a large folder the patterns.
func hasSettingsName(file string) bool {
	if strings.HasPrefix(file, ".") || strings.Contains(file, "conf") {
		return true
	}
	return slices.Contains([]string{".json", ".ini", ".toml", ".cfg"}, path.Ext(file)) || strings.HasPrefix(file, "vitest")
}
