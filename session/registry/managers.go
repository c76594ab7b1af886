package registry

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"autobuild/internal/text"
)

// manager is a package manager, or several that share their settings.
type manager struct {
	manifests string // patterns of the names of files that show that a project uses it
	ask       func(user) answer
}

// answer is where a manager gets packages, and what tells it so in a sandbox, which lacks the user's settings.
type answer struct {
	addresses []string
	env       []string
	files     map[string]string // by their paths from HOME
}

var managers = []manager{
	{"package.json deno.json", askNpm},
	{"go.mod", askGo},
	{"pyproject.toml setup.py *requirements*.txt Pipfile tox.ini", askPip},
	{"uv.lock uv.toml", askUv},
	{"poetry.lock Pipfile.lock pdm.lock", always(pypi)},
	{"Cargo.toml", askCargo},
	{"pom.xml", askMaven},
	{"*.gradle *.gradle.kts", always(mavenCentral, gradlePlugins)},
	{"Gemfile *.gemspec", always(rubygems)},
	{"composer.json", always(packagist)},
	{"*.csproj *.fsproj", always(nuget)},
}

// Where managers go unless they are told otherwise. A container's manager may not be on the host to be asked.
const (
	npmjs         = "https://registry.npmjs.org/"
	goProxy       = "https://proxy.golang.org"
	goSums        = "sum.golang.org"
	pypi          = "https://pypi.org/simple"
	crates        = "https://index.crates.io"
	mavenCentral  = "https://repo.maven.apache.org"
	gradlePlugins = "https://plugins.gradle.org"
	rubygems      = "https://rubygems.org"
	packagist     = "https://repo.packagist.org"
	nuget         = "https://api.nuget.org"
)

var usualAddresses = []string{
	npmjs, goProxy, pypi, crates, mavenCentral, gradlePlugins, rubygems, "https://services.gradle.org",
}

// companions are the hosts that serve a registry's files, or the same packages under another name.
var companions = map[string]string{
	"registry.npmjs.org":    "registry.yarnpkg.com repo.yarnpkg.com",
	"proxy.golang.org":      "storage.googleapis.com",
	"pypi.org":              "files.pythonhosted.org",
	"index.crates.io":       "static.crates.io",
	"repo.maven.apache.org": "repo1.maven.org",
	"plugins.gradle.org":    "plugins-artifacts.gradle.org",
	"rubygems.org":          "index.rubygems.org",
}

func always(addresses ...string) func(user) answer {
	return func(user) answer { return answer{addresses: addresses} }
}

// set passes a variable that names registries into the sandbox, without a login that it holds.
func (a *answer) set(name, value string) {
	if value != "" {
		a.addresses = append(a.addresses, webAddress.FindAllString(value, -1)...)
		a.env = append(a.env, name+"="+withoutLogins(value))
	}
}

// keep is set for variables that the user has set.
func (a *answer) keep(u user, names ...string) {
	for _, name := range names {
		a.set(name, u.getenv(name))
	}
}

var login = regexp.MustCompile(`://[^/\s]*@`)

func withoutLogins(content string) string { return login.ReplaceAllString(content, "://") }

// askNpm answers for pnpm, Yarn and Bun too. A file, unlike a variable, leaves the last word to the project's .npmrc.
func askNpm(u user) (a answer) {
	settings := map[string]any{"registry": npmjs}
	_ = json.Unmarshal(u.ask("npm config list --json --logs-max=0 --no-update-notifier"), &settings)
	var npmrc string
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		address, _ := settings[key].(string)
		if !text.Matches("registry @*:registry", key) {
			continue
		}
		a.addresses = append(a.addresses, address)
		if address != npmjs {
			npmrc += key + "=" + withoutLogins(address) + "\n"
		}
	}
	a.files = map[string]string{".npmrc": npmrc}
	a.addresses = append(a.addresses, u.addressesIn(".yarnrc.yml", u.read(".yarnrc.yml"))...)
	a.keep(u, "YARN_NPM_REGISTRY_SERVER", "YARN_REGISTRY", "COREPACK_NPM_REGISTRY", "pnpm_config_registry")
	return a
}

func askGo(u user) (a answer) {
	settings := map[string]string{"GOPROXY": u.getenv("GOPROXY"), "GOSUMDB": u.getenv("GOSUMDB")}
	const question = "GOTOOLCHAIN=local go env -json GOPROXY GOSUMDB GONOSUMDB GONOPROXY GOPRIVATE GOINSECURE"
	_ = json.Unmarshal(u.ask(question), &settings)
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		a.set(name, settings[name])
	}
	for address := range strings.FieldsFuncSeq(cmp.Or(settings["GOPROXY"], goProxy), isGoSeparator) {
		if strings.Contains(address, ".") && !strings.Contains(address, "://") {
			address = "https://" + address
		}
		a.addresses = append(a.addresses, address)
	}
	sums, _, _ := strings.Cut(cmp.Or(settings["GOSUMDB"], goSums), "+")
	if strings.Contains(sums, ".") {
		a.addresses = append(a.addresses, "https://"+sums)
	}
	return a
}

func isGoSeparator(r rune) bool { return r == ',' || r == '|' }

// pipSetting is a line of `pip config list`, or of the file that it reads.
var pipSetting = regexp.MustCompile(
	`(?m)^(?:global\.|install\.)?((?:extra-)?index[-_]url|trusted-host|find-links)\s*=\s*'?([^'\r\n]*)`)

func askPip(u user) (a answer) {
	// Debian has no pip outside a virtual environment, but the one in there reads these files.
	const question = `pip3 config list || pip config list ||
		cat /etc/pip.conf ~/.pip/pip.conf "${XDG_CONFIG_HOME:-$HOME/.config}/pip/pip.conf" "$PIP_CONFIG_FILE"`
	settings := map[string]string{}
	for _, line := range pipSetting.FindAllStringSubmatch(string(u.ask(question)), -1) {
		name := "PIP_" + strings.ToUpper(strings.ReplaceAll(line[1], "-", "_"))
		settings[name] = strings.TrimSpace(strings.ReplaceAll(line[2], `\n`, " "))
	}
	for _, name := range []string{"PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_TRUSTED_HOST", "PIP_FIND_LINKS"} {
		a.set(name, cmp.Or(u.getenv(name), settings[name]))
	}
	a.addresses = append(a.addresses, cmp.Or(u.getenv("PIP_INDEX_URL"), settings["PIP_INDEX_URL"], pypi))
	return a
}

// askUv reads uv's settings, since it has no command that prints them.
func askUv(u user) (a answer) {
	const file = ".config/uv/uv.toml"
	settings := tablesOf(u.read(file), "index", "index-url", "extra-index-url")
	a.addresses = u.addressesIn(file, settings)
	a.files = map[string]string{file: settings}
	a.keep(u, "UV_INDEX", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL")
	if u.getenv("UV_DEFAULT_INDEX") == "" && u.getenv("UV_INDEX_URL") == "" {
		a.addresses = append(a.addresses, pypi)
	}
	return a
}

// askCargo reads Cargo's settings, since only its nightly builds print them.
func askCargo(u user) (a answer) {
	const file = ".cargo/config.toml"
	settings := tablesOf(u.read(file), "source", "registries")
	a.addresses = append(u.addressesIn(file, settings), crates)
	a.files = map[string]string{".cache/cargo/config.toml": settings}
	return a
}

// askMaven admits the user's mirrors. Maven uses them in a sandbox only if its settings are mounted there.
func askMaven(u user) answer {
	const file = ".m2/settings.xml"
	return answer{addresses: append(u.addressesIn(file, u.read(file)), mavenCentral)}
}

// tablesOf is a TOML file with only some of its top-level keys, and without its tokens and logins.
func tablesOf(content string, keys ...string) string {
	var document map[string]any
	_ = toml.Unmarshal([]byte(content), &document) // its manager cannot read a broken file either
	maps.DeleteFunc(document, func(key string, _ any) bool { return !slices.Contains(keys, key) })
	kept, _ := toml.Marshal(document) // what was read can be written
	return withoutLogins(tokenLine.ReplaceAllString(string(kept), ""))
}

var tokenLine = regexp.MustCompile(`(?m)^\s*(token|credential-provider) = .*`)
