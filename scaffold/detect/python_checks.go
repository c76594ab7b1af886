package detect

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"autobuild/internal/text"
)

// pipTools are the programs that setup installs if a check runs them.
const pipTools = "pytest ruff mypy black flake8 isort pylint pyright coverage"

// pythonTool is a linter that a project asks for by giving it settings.
type pythonTool struct {
	// name is how programs knows it, and hook how pre-commit does.
	name, hook, arguments string
	// heading starts its section of a shared file, and files are its own.
	heading, files string
}

var pythonTools = []pythonTool{
	{"ruff", "ruff(-check)?", "ruff check .", "ruff", "ruff.toml .ruff.toml"},
	{"ruff-format", "ruff-format", "ruff format --check .", "ruff.format", ""},
	{"black", "black", "black --check .", "black", ""},
	{"isort", "isort", "isort --check-only .", "isort", ".isort.cfg"},
	{"flake8", "flake8", "flake8", "flake8", ".flake8"},
	{"mypy", "mypy", "mypy", "mypy", "mypy.ini .mypy.ini"},
}

// asksFor says where the folder has settings for a tool, or is "".
func (p project) asksFor(tool pythonTool) string {
	own := p.first(strings.Fields(tool.files)...)
	if own != "" {
		return p.path(own) + ": the project has settings for " + tool.heading
	}
	heading := regexp.MustCompile(`(?m)^\[\[?(tool[.:])?` + regexp.QuoteMeta(tool.heading) + `[\].]`)
	for _, name := range []string{"pyproject.toml", "setup.cfg", "tox.ini"} {
		if heading.MatchString(p.read(name)) {
			return p.path(name) + ": it has a section for " + tool.heading
		}
	}
	ruffFile := p.first("ruff.toml", ".ruff.toml")
	if tool.name == "ruff-format" && p.mentions("[format]", ruffFile) {
		return p.path(ruffFile) + ": it has a section for the format"
	}
	const hooks = ".pre-commit-config.yaml"
	// As a hook, mypy sees none of the dependencies, so it says little of how the real thing would do.
	hook := regexp.MustCompile(`(?m)^[ -]*id: *["']?(local-)?` + tool.hook + `["']?\s*(#.*)?$`)
	if tool.name != "mypy" && hook.MatchString(p.at(".").read(hooks)) {
		return hooks + ": it has a hook for " + tool.name
	}
	return ""
}

// offerPython offers the linters that the part has settings for, and its tests.
func (f *finder) offerPython(p *part) {
	guess := func(dir, command, why string) {
		f.offer(candidate{dir: dir, command: command, why: why, guessed: true})
	}
	for _, tool := range pythonTools {
		arguments, why := f.pythonLinter(p, tool)
		replaced := oneOf(tool.name, "black isort flake8") && f.runs("ruff-format", p.dir)
		if why != "" && !replaced {
			guess(p.dir, p.inVenv(p.dir, "python")+" -m "+arguments, why)
		}
	}

	manage := p.manageScript()
	runner := p.testRunner(f.parts)
	switch {
	case manage != "" && runner != "pytest":
		dir := path.Dir(p.path(manage)) // Django looks for tests under the current folder
		guess(dir, p.interpreter(dir)+" manage.py test", p.path(manage)+": the usual check for Django")
	case runner != "":
		dir := p.dir
		if manage != "" && !p.mentions("DJANGO_SETTINGS_MODULE", pytestSettings...) {
			dir = path.Dir(p.path(manage))
		}
		guess(dir, p.interpreter(dir)+" -m "+runner, p.path(p.manifest)+": the usual check for Python")
	}
}

var ruffFixes = text.Pattern(`(?m)^fix *= *true`)

// pythonLinter gives the arguments that run a tool on a part, and the reason to do so, or "".
func (f *finder) pythonLinter(p *part, tool pythonTool) (arguments, why string) {
	if tool.name == "mypy" {
		return f.mypy(p, tool)
	}
	settings := p.project
	isRuff := strings.HasPrefix(tool.name, "ruff") // it looks for its settings in the folders above
	if isRuff && p.asksFor(tool) == "" && !f.runs(tool.name, ".") {
		settings = f.top
	}
	arguments = tool.arguments
	ruffFile := settings.first("ruff.toml", ".ruff.toml")
	if tool.name == "ruff" && ruffFixes().MatchString(settings.pyproject("tool.ruff")+settings.read(ruffFile)) {
		arguments += " --no-fix"
	}
	return arguments, cmp.Or(settings.asksFor(tool), f.wantedByCI(tool.name, p.dir))
}

// mypy must see the dependencies. If the top has only its settings, it runs in each part below.
func (f *finder) mypy(p *part, tool pythonTool) (arguments, why string) {
	top := &part{project: f.top}
	hasInner := slices.ContainsFunc(f.parts, func(other *part) bool {
		return other.language == python && other.dir != "."
	})
	topIsForOthers := hasInner && !top.holdsOwnDependencies() && top.mypySubject() != ""
	switch {
	case topIsForOthers && p.dir == ".":
		return "", ""
	case topIsForOthers && p.asksFor(tool) == "" && !f.runs("mypy", "."):
		why = top.asksFor(tool)
		return "mypy --config-file " + text.Quote(relative(p.dir, source(why))) + p.mypySubject(), why
	}
	return "mypy" + p.mypySubject(), p.asksFor(tool)
}

var pytestSettings = []string{"pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini"}

// inVenv is the way from dir to a file in the bin folder of the part's environment.
func (p *part) inVenv(dir, name string) string {
	return text.Quote(relative(dir, p.home().path(".venv/bin/"+name)))
}

// interpreter is how a check in dir starts the part's Python.
func (p *part) interpreter(dir string) string {
	command := p.inVenv(dir, "python")
	if len(p.home().setup) == 0 {
		command = "PATH=" + p.inVenv(dir, "") + ":$PATH python3" // setup makes that once there is something to install
	}
	if dir == p.dir && !p.installable() && len(p.glob("src/*.py", "src/*/*.py")) > 0 {
		command = "PYTHONPATH=src " + command
	}
	return command
}

// mypySubject is what mypy must be told to read, unless its settings say.
func (p project) mypySubject() string {
	settings := p.pyproject("tool.mypy")
	for _, name := range []string{"mypy.ini", ".mypy.ini", "setup.cfg"} {
		settings += section(p.read(name), "mypy")
	}
	switch {
	case hasKey(settings, "(files|packages|modules)"):
		return ""
	case p.has("src"):
		return " src"
	}
	// Tests and scripts are seldom held to the same standard as the packages.
	var packages []string
	for _, marker := range p.glob("*/__init__.py") {
		if !isAside(path.Dir(marker)) {
			packages = append(packages, path.Dir(marker))
		}
	}
	return " " + cmp.Or(quoteAll(packages), ".")
}

// activation goes before a command of the project's own that must find what setup has installed.
func (f *finder) activation(c candidate, t trace) string {
	for _, one := range slices.Concat(t.calls, t.runners) {
		p := f.parts.owner(python, one.dir)
		mayUse := one.language == python || one.via == python || (one.via == "" && one.role == unknown)
		if c.guessed || p == nil || !mayUse || oneOf(one.tool, systemPrograms) {
			continue
		}
		if len(p.home().setup) > 0 || oneOf(path.Base(one.words[0]), pipTools) {
			return ". " + p.inVenv(c.dir, "activate")
		}
	}
	return ""
}

func (p project) flake8Settings() (settings string) {
	for _, name := range []string{".flake8", "setup.cfg", "tox.ini"} {
		settings += section(p.read(name), "flake8")
	}
	return settings
}

func (f *finder) flake8SkipsVenv(c call) bool {
	return strings.Contains(f.top.at(c.dir).flake8Settings()+strings.Join(c.words, " "), ".venv")
}

var flake8Excludes = text.Pattern(`(?m)^extend[-_]exclude\s*=(.*(?:\n[ \t].*)*)`)

// flake8Options keep flake8 out of the environment, which it alone would read.
func (f *finder) flake8Options(c candidate, t trace) string {
	if len(t.calls) != 1 || t.calls[0].tool != "flake8" || !strings.Contains(c.command, "flake8") {
		return ""
	}
	if len(f.subjects(t.calls[0])) > 0 || f.flake8SkipsVenv(t.calls[0]) {
		return ""
	}
	excluded := []string{".venv"}
	own := flake8Excludes().FindStringSubmatch(f.top.at(c.dir).flake8Settings())
	if own != nil { // the option replaces the setting
		excluded = append(excluded, strings.Fields(strings.ReplaceAll(own[1], ",", " "))...)
	}
	return " --extend-exclude " + text.Quote(strings.Join(excluded, ","))
}

// pythonNeeds gathers what the chosen checks need in a part's environment.
func (f *finder) pythonNeeds(p *part) (n needs) {
	n.tools = p.testTools(f.parts)
	serves := func(c call) bool {
		owner := f.parts.owner(python, c.dir)
		return owner != nil && owner.home() == p
	}
	for _, chosen := range f.chosen {
		for _, c := range slices.Concat(chosen.runners, chosen.calls) {
			tool := path.Base(c.words[0])
			if oneOf(tool, pipTools) && serves(c) {
				n.tools = addNew(n.tools, tool)
			}
		}
	}
	for _, c := range f.pipInstalls {
		if serves(c) {
			n.installs = addNew(n.installs, p.pipArguments(c)...)
		}
	}
	return n
}

var (
	requirement    = text.Pattern(`^([A-Za-z][\w.-]*)(\[[\w,-]+\])?([<>=~!][\w.*<>=~!,]+)?$`)
	withOwnExtras  = text.Pattern(`^\.\[[\w,-]+\]$`)
	pipOwnPrograms = "pip setuptools wheel build twine uv poetry pipenv tox nox hatch pre-commit codecov coveralls"
)

// pipArguments lists the packages and requirements files of one of CI's installs, each as arguments of its own.
func (p *part) pipArguments(c call) (installs []string) {
	args := c.words[slices.Index(c.words, "install"):]
	for i, word := range args[1:] {
		named := requirement().FindStringSubmatch(word)
		switch {
		case oneOf(args[i], "-r --requirement"):
			if p.at(c.dir).has(word) {
				installs = append(installs, "-r "+text.Quote(relative(p.dir, path.Join(c.dir, word))))
			}
		case oneOf(args[i], "-c --constraint --group --only-binary --no-binary --upgrade-strategy -t --target"):
		case withOwnExtras().MatchString(word) && c.dir == p.dir:
			installs = append(installs, "-e "+text.Quote(word))
		case named != nil && !oneOf(named[1], pipOwnPrograms) && !p.at(c.dir).has(word):
			installs = append(installs, text.Quote(word))
		}
	}
	return installs
}
