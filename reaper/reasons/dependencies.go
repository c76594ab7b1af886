package reasons

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"autobuild/internal/text"
)

// manifests has, for each kind of file, a pattern whose first group that matches is a dependency's name.
var manifests = []struct {
	names string
	entry func() *regexp.Regexp
}{
	{"go.mod", text.Pattern(`^(?:require )?([\w.-]+\.\w+/\S+) v\S+$|=> (\S+)`)},
	{"package.json composer.json deno.json", text.Pattern(
		`"([@\w./-]+)"\s*:\s*"(?:[~^<>=]*\d+(?:\.[\dx*]|")|\*"|latest"|` +
			`(?:npm|jsr|git|github|file|git\+\w+):|https:[^"]*gz")`)},
	{"*requirements*.txt *requirements*.in", text.Pattern(`^(?:-e )?(git\+\S+|[A-Za-z][\w.-]*)`)},
	{"pyproject.toml setup.py setup.cfg Pipfile Cargo.toml", text.Pattern(
		`["']([A-Za-z][\w.-]*)(?:\[[\w,-]+\])? ?(?:[<>=~!]=|[<>]|@ ?(?:git|http))|^["']([a-z][\w-]+)["'],?$|` +
			`^([\w-]+) ?(?:= ?(?:"[~^<>=]*[\d*]|\{.*\b(?:version|git)\b)|[>=~]=)|dependencies\.([\w-]+)\]|` +
			`(?:dependencies|requires) ?= ?\[["']([\w-]+)["']|, ["']([a-z][\w-]+)["']\],?$`)},
	{"Gemfile *.gemspec Podfile", text.Pattern(`(?:^gem|^pod|_dependency)[ (]+["']([\w./-]+)`)},
	{"environment.yml environment.yaml", text.Pattern(`^- ([a-z][\w.-]*) ?(?:[<>=]|$)`)},
	{"pom.xml", text.Pattern(`<artifactId>([^<]+)`)},
	{"*.gradle *.gradle.kts *.versions.toml", text.Pattern(`["']([\w.-]+:[\w.-]+)[:"']`)},
	{"*.csproj *.fsproj Directory.Packages.props", text.Pattern(`<Package\w+ Include="([^"]+)`)},
	{"mix.exs", text.Pattern(`\{:(\w+), +(?:"|git)`)},
	{"pubspec.yaml", text.Pattern(`^(\w+): +(?:\^\d|any)`)},
	{"Package.swift", text.Pattern(`\.package\(.*url: *"([^"]+)`)},
}

// notDependencies are the keys whose values look like a dependency's.
const notDependencies = "version node npm pnpm yarn php python edition rust-version resolver requires-python " +
	"python_requires target-version minversion python_version"

func manifestOf(name string) *regexp.Regexp {
	file := path.Base(name)
	if isOneOf(sourceEndings, path.Ext(file)) && !isOneOf("setup.py mix.exs Package.swift", file) {
		return nil // most files, without the cost of the loop
	}
	if path.Base(path.Dir(name)) == "requirements" {
		file = "requirements-" + file
	}
	for _, m := range manifests {
		if text.Matches(m.names, file) {
			return m.entry()
		}
	}
	return nil
}

// findDependencies notes the names that a manifest gains. A new version of an old one is not among them.
func (s *search) findDependencies() {
	for _, f := range s.files {
		entry := manifestOf(f.path)
		if entry == nil {
			continue
		}
		old := dependenciesIn(f.removed, entry)
		added := slices.DeleteFunc(dependenciesIn(f.added, entry), func(name string) bool {
			return slices.Contains(old, name)
		})
		if len(added) == 0 {
			continue
		}
		isUnnamed := func(name string) bool { return !s.request.names(path.Base(name)) }
		mayNeedOne := f.isNew() || len(added) > 2 ||
			s.request.mentions("dependency dependencies dep library package crate gem sdk")
		weight := either(mayNeedOne, serious, Grave)
		if !slices.ContainsFunc(added, isUnnamed) {
			weight = marked
		}
		s.note(Dependency, weight, f.path, "adds a dependency", text.List(added))
	}
}

func dependenciesIn(lines []*line, entry *regexp.Regexp) (names []string) {
	for _, l := range lines {
		if l.isComment {
			continue
		}
		for _, groups := range entry.FindAllStringSubmatch(l.text, -1) {
			name := strings.ToLower(cmp.Or(groups[1:]...))
			if !isOneOf(notDependencies, name) {
				names = append(names, name)
			}
		}
	}
	return names
}
