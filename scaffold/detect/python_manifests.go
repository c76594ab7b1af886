package detect

import (
	"regexp"
	"slices"
	"strings"
)

// forTests picks, of the sets of dependencies that exist, those that tests need: the ones
// named for tests, or else the ones for development, which tend to hold much more.
func forTests(exists func(name string) bool) []string {
	for _, names := range [][]string{{"test", "tests", "testing"}, {"dev", "develop", "development"}} {
		found := slices.DeleteFunc(names, func(name string) bool { return !exists(name) })
		if len(found) > 0 {
			return found
		}
	}
	return nil
}

func (p project) testExtras() []string {
	declared := p.pyproject("project.optional-dependencies") + p.pyproject("tool.poetry.extras") +
		section(p.read("setup.cfg"), "options.extras_require")
	_, inSetupPy, _ := strings.Cut(p.read("setup.py"), "extras_require")
	return forTests(func(name string) bool {
		key := regexp.MustCompile(`["']` + name + `["']\s*:`)
		return hasKey(declared, name) || key.MatchString(inSetupPy)
	})
}

func (p project) testGroups() []string {
	return forTests(func(name string) bool { return hasKey(p.pyproject("dependency-groups"), name) })
}

// requirements lists the requirements files of the project and of its tests.
func (p project) requirements() []string {
	named := func(name string) []string {
		return p.present(
			"requirements-"+name+".txt", "requirements_"+name+".txt", "requirements/"+name+".txt",
			name+"-requirements.txt", name+"_requirements.txt", name+"/requirements.txt",
		)
	}
	files := p.present("requirements.txt", "requirements/base.txt")
	for _, name := range forTests(func(name string) bool { return len(named(name)) > 0 }) {
		files = append(files, named(name)...)
	}
	return files
}

func (p project) usesPoetry() bool {
	return p.pyproject("tool.poetry") != "" || p.pyproject("tool.poetry.dependencies") != ""
}

// installable reports whether the project is a package. Many a pyproject.toml only holds
// the settings of tools, or lists what an application needs.
func (p project) installable() bool {
	if p.has("setup.py") || p.pyproject("build-system") != "" {
		return true
	}
	if p.mentions("[tool.setuptools", "pyproject.toml") {
		return true
	}
	// Told nothing, setuptools finds what is in src. Code at the top often cannot be installed.
	return p.has("src") && p.pyproject("project.scripts") != ""
}

func (p project) pyproject(table string) string { return section(p.read("pyproject.toml"), table) }

// section returns the lines under a heading of a TOML or INI file.
func section(file, heading string) string {
	var body strings.Builder
	inside := false
	for line := range strings.Lines(file) {
		if strings.HasPrefix(line, "[") {
			inside = strings.HasPrefix(line, "["+heading+"]")
		} else if inside {
			body.WriteString(strings.TrimRight(line, "\r\n") + "\n")
		}
	}
	return body.String()
}

func hasKey(section, key string) bool {
	return regexp.MustCompile(`(?m)^\s*["']?` + key + `["']?\s*=`).MatchString(section)
}
