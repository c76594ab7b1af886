package registry

import (
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"autobuild/internal/text"
	"autobuild/session/sandbox"
)

// format is a kind of file that can name a registry.
type format struct {
	paths string // patterns of the end of its path
	// places picks the parts of the file that say where packages come from.
	places func(content string) []string
}

var formats = []format{
	{".npmrc", matching(`(?m)^[ \t]*(@[^:\s]+:)?registry[ \t]*=.*`)},
	{".yarnrc", matching(`(?m)^[ \t]*"?(@[^:\s]+:)?registry"?[ \t].*`)},
	{".yarnrc.yml", matching(`(?m)^[ \t]*npmRegistryServer:.*`)},
	{"pnpm-workspace.yaml", matching(`(?m)^registry:.*|^registries:.*(\n[ \t].*)*`)},
	{"bunfig.toml", atKeys("install.registry install.registry.url install.scopes.*")},
	{
		"*requirements*.txt *requirements*.in constraints*.txt requirements/*",
		matching(`(?m)^[ \t]*(-i|-f|--index-url|--extra-index-url|--find-links).*`),
	},
	{"pyproject.toml", atKeys("tool.uv.index.url tool.uv.*index-url tool.poetry.source.url tool.pdm.source.url")},
	{"uv.toml", atKeys("index.url *index-url")},
	{"Pipfile", atKeys("source.url")},
	{".cargo/config.toml .cargo/config", atKeys("source.*.registry registries.*.index")},
	{"Gemfile", matching(`(?m)^[ \t]*source[ \t(].*`)},
	{"pom.xml .m2/settings.xml", matching(`(?s)<(repositories|pluginRepositories|mirror)>.*?</(\w*ositories|mirror)>`)},
	{"*.gradle *.gradle.kts", matching(`maven\s*(\{[^}]*|\([^)]*)`)},
	{"gradle-wrapper.properties maven-wrapper.properties", matching(`(?m)^(distribution|wrapper)Url=.*`)},
}

// webAddress is a URL among other text.
var webAddress = regexp.MustCompile(`https?://[^\s"'<>,|()\\]+`)

func matching(pattern string) func(string) []string {
	return func(content string) []string { return regexp.MustCompile(pattern).FindAllString(content, -1) }
}

// atKeys picks the strings of a TOML file whose dotted keys match any of the patterns.
func atKeys(patterns string) func(string) []string {
	return func(content string) (values []string) {
		var document map[string]any
		_ = toml.Unmarshal([]byte(content), &document) // its manager cannot read a broken file either
		eachString("", document, func(key, value string) {
			if text.Matches(patterns, key) {
				values = append(values, value)
			}
		})
		return values
	}
}

func eachString(key string, value any, use func(key, value string)) {
	switch value := value.(type) {
	case string:
		use(key, value)
	case map[string]any:
		for name, inner := range value {
			eachString(strings.TrimPrefix(key+"."+name, "."), inner, use)
		}
	case []any:
		for _, item := range value {
			eachString(key, item, use)
		}
	}
}

func formatOf(file string) (format, bool) {
	name := path.Base(file)
	withFolder := path.Join(path.Base(path.Dir(file)), name)
	for _, f := range formats {
		if text.Matches(f.paths, name) || text.Matches(f.paths, withFolder) {
			return f, true
		}
	}
	return format{}, false
}

// CanName reports whether a project's file is of a kind that can name a registry, and is the project's own.
func CanName(file string) bool {
	if _, ok := formatOf(file); !ok || strings.Contains(file, "\n") {
		return false
	}
	isForeign := func(folder string) bool { return text.Matches("node_modules vendor testdata *fixtures*", folder) }
	return !slices.ContainsFunc(strings.Split(path.Dir(file), "/"), isForeign)
}

// addressesIn lists the URLs of the registries that a file names.
func (u user) addressesIn(file, content string) []string {
	f, ok := formatOf(file)
	if !ok {
		return nil
	}
	places := strings.Join(f.places(strings.TrimPrefix(content, "\ufeff")), "\n")
	places = strings.ReplaceAll(places, `\:`, ":") // as properties files write it
	return webAddress.FindAllString(os.Expand(places, u.getenv), -1)
}

// Added lists the hosts that a change to a file would have sandboxes admit, other than the well-known registries.
func Added(box sandbox.Sandbox, file string, before, after []byte) (added []string) {
	u := userOf(box)
	known := hostsOf(slices.Concat(u.addressesIn(file, string(before)), usualAddresses))
	for _, host := range hostsOf(u.addressesIn(file, string(after))) {
		switch {
		case slices.Contains(known, host):
		case strings.Contains(strings.ToLower(string(after)), host.Name):
			added = append(added, host.String())
		default: // its value may be a secret
			added = append(added, "that a variable names")
		}
	}
	return added
}
