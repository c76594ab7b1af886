package detect

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"autobuild/internal/text"
)

// dependencySets has the text of each set of optional dependencies, by its name.
type dependencySets map[string]string

// wantedSets picks the sets that the checks need. For tests those are the ones named for tests, or else the ones for
// development, which tend to hold much more. Another is added if it alone has the project's version of a tool.
func wantedSets(sets dependencySets, tools []string) (wanted []string) {
	for _, names := range [][]string{{"test", "tests", "testing"}, {"dev", "develop", "development", "local"}} {
		wanted = slices.DeleteFunc(names, func(name string) bool { return sets[name] == "" })
		if len(wanted) > 0 {
			break
		}
	}
	for _, tool := range tools {
		lists := func(name string) bool { return listsPackage(sets[name], tool) && setName().MatchString(name) }
		all := slices.Sorted(maps.Keys(sets))
		first := slices.IndexFunc(all, lists)
		if first >= 0 && !slices.ContainsFunc(wanted, lists) {
			wanted = append(wanted, all[first])
		}
	}
	return wanted
}

var setName = text.Pattern(`^\w[\w.-]*$`)

func listsPackage(list, name string) bool {
	return regexp.MustCompile(`(?im)(^|[\s"'\[])` + regexp.QuoteMeta(name) + `($|[^\w.-])`).MatchString(list)
}

// dependsOn reports whether any of the project's lists of dependencies has a package.
func (p project) dependsOn(name string) bool {
	files := p.glob("pyproject.toml", "setup.*", "Pipfile", "*requirements*.txt", "requirements/*.txt")
	return slices.ContainsFunc(files, func(file string) bool { return listsPackage(p.read(file), name) })
}

// table is what pyproject.toml has under a dotted key, or nil.
func (p project) table(key string) (table map[string]any) {
	_ = toml.Unmarshal([]byte(p.read("pyproject.toml")), &table) // the installer will say what is wrong with it
	for name := range strings.SplitSeq(key, ".") {
		table, _ = table[name].(map[string]any)
	}
	return table
}

func (p project) setsIn(keys ...string) dependencySets {
	sets := dependencySets{}
	for _, key := range keys {
		for name, list := range p.table(key) {
			sets[name] = fmt.Sprint(list)
		}
	}
	return sets
}

func (p project) projectName() string {
	name, _ := p.table("project")["name"].(string)
	return name
}

var (
	extraInSetupCfg = text.Pattern(`(?m)^([\w-]+)\s*=(.*(?:\n[ \t].*)*)`)
	extraInSetupPy  = text.Pattern(`["']([\w-]+)["']\s*:([^\]]*)`)
)

func (p project) extras(tools []string) []string {
	sets := p.setsIn("project.optional-dependencies", "tool.poetry.extras")
	_, inSetupPy, _ := strings.Cut(p.read("setup.py"), "extras_require")
	inSetupCfg := section(p.read("setup.cfg"), "options.extras_require")
	for _, extra := range slices.Concat(
		extraInSetupCfg().FindAllStringSubmatch(inSetupCfg, -1), extraInSetupPy().FindAllStringSubmatch(inSetupPy, -1),
	) {
		sets[extra[1]] = extra[2] + "\n"
	}
	return wantedSets(sets, tools)
}

func (p project) groups(tools []string) []string {
	return wantedSets(p.setsIn("dependency-groups"), tools)
}

func (p project) poetryGroups() dependencySets { return p.setsIn("tool.poetry.group") }

// requirements lists the requirements files of the project, of its tests and of some tools.
func (p project) requirements(tools []string) []string {
	sets := dependencySets{}
	files := map[string][]string{}
	all := p.glob("requirements?*.txt", "requirements/*.txt", "*?requirements.txt", "*/requirements.txt")
	for _, file := range all {
		name := strings.Trim(strings.Replace(strings.TrimSuffix(file, ".txt"), "requirements", "", 1), "-_./")
		if path.Base(file) == "requirements.txt" && !oneOf(name, "test tests testing dev") {
			continue // it is another part's
		}
		sets[name] += p.read(file) + "\n"
		files[name] = append(files[name], file)
	}
	wanted := p.present("requirements.txt", "requirements/base.txt")
	for _, name := range wantedSets(sets, tools) {
		wanted = addNew(wanted, files[name]...)
	}
	return wanted
}

// hookVersion pins a tool that the project has only from pre-commit, since another version may want another format.
func (p project) hookVersion(tool string) string {
	pinned := regexp.MustCompile(`repo: *\S*[/-]` + tool + `(?:-pre-commit\S*)?\n +rev:.*?["' ]v?(\d+\.[\d.]+)`)
	version := pinned.FindStringSubmatch(p.at(".").read(".pre-commit-config.yaml"))
	if version == nil || p.dependsOn(tool) {
		return ""
	}
	return "==" + version[1]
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
