package testfiles

import (
	"path"
	"slices"
	"strings"
)

const (
	testRunners       = namingRunners + " ava playwright rspec"
	configurableTools = testRunners + " c8 nyc coverage golangci-lint eslint ruff mypy flake8 pylint"
	settingsOptions   = "-c --config --config-file --rcfile --options"
	hookOptions       = `
		-r --require --import --loader --file --setupFiles* --globalSetup --test-global-setup
		--reporter --test-reporter`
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
	if hasOneOf(testRunners, names) || slices.Contains(words, "--test") {
		w.noteGiven(operands(withoutWrappers(words)), at)
	}
	for _, word := range optionValues(words, settingsOptions) {
		for _, name := range w.resolve(word, at) {
			if !isOneOf("*.py *.go *.rb", path.Base(name)) { // to unittest and rspec, -c is something else
				w.markSettings(name)
			}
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

func (w *walk) noteGiven(words []string, at place) {
	for _, word := range words {
		for _, name := range w.resolve(strings.TrimPrefix(word, "<rootDir>/"), at) {
			w.given[name] = true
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
	hookKey = lazy(`\b(?:setupFiles\w*|global(?:Setup|Teardown)|test(?:Environment|Runner|Sequencer)|` +
		`testResultsProcessor|environment|runner|reporters?|preset|snapshot(?:Serializers|Resolver)|resolver|` +
		`transform|require|extends|file|pytest_plugins)["']?\s*[:=]\s*(\[[^\]]*\]|\{[^}]*\}|(?:\s*- .*)+|.*)`)
	// testsKey matches a setting that says where the tests are.
	testsKey       = lazy(`\b(?:testpaths|spec|roots|testDir)["']?\s*[:=]\s*(\[[^\]]*\]|.*(?:\n[ \t]+[^:=\n]+)*)`)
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
	for _, name := range w.pick(dir, hasSettingsName) {
		file := path.Base(name)
		if isOneOf(javaScriptSettings+" pytest.ini "+sharedFiles, file) {
			for _, match := range testsKey().FindAllStringSubmatch(w.read(name), -1) {
				w.noteGiven(pathLike().FindAllString(match[1], -1), place{dir: dir, script: name})
			}
		}
		switch {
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
	switch path.Ext(file) {
	case ".json", ".ini", ".toml", ".cfg":
		return true
	}
	return file[0] == '.' || strings.Contains(file, "conf") || strings.HasPrefix(file, "vitest")
}
