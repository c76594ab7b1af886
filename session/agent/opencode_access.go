package agent

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"autobuild/internal/proc"
	"autobuild/internal/text"
	"autobuild/session/sandbox/proxy"
)

const (
	opencodeContent = "OPENCODE_CONFIG_CONTENT"
	copilotHost     = "api.githubcopilot.com"
)

// OpenCode renews a login only on its way to the model, and only once it has expired. So it is sent to no model.
var opencodeRenewal = Renewal{
	Args: []string{"run", "--pure", "--agent", "renew", "--title", "renew", "renew"},
	Env: []string{
		opencodeContent + `={"model":"","share":"disabled","agent":{"renew":{"mode":"primary"}},` +
			`"enabled_providers":["openai"],"provider":{"openai":{"options":{"baseURL":"nowhere://none"}}}}`,
		"OPENCODE_DB=:memory:", "OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1",
		"npm_config_offline=true",
	},
}

// opencodeVariable is how its settings name a variable.
var opencodeVariable = regexp.MustCompile(`\{env:(\w+)\}`)

func opencodeToken(login table) Token { return tokenOf(login.find("openai"), "access", "expires") }

// opencodeAccess gives each provider that has a key, a login or an address a route, in the settings that win over all.
func opencodeAccess(a *Access) {
	content := a.parseJSON([]byte(a.get(opencodeContent)), opencodeContent)
	settings := opencodeProviders(a, content)
	logins := a.storedLogin()
	for _, v := range vendors() {
		if a.isUsed(v.service) {
			settings.at(v.opencode)
		}
	}
	for name := range logins {
		settings.at(name)
	}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if a.provider != nil && name != a.provider.opencode {
			delete(settings, name)
			continue
		}
		opencodeHoldProvider(a, name, settings.at(name), logins.find(name))
	}
	if len(settings) == 0 { // it has free models of its own
		a.admit("opencode.ai")
	}
	content["provider"] = map[string]any(settings)
	opencodeNoteSecrets(a, content)
	a.unset(anyAddress)
	a.set(opencodeContent, string(content.json()))
	if len(logins) > 0 {
		a.UsesLogin = true
		a.Files[".local/share/opencode/auth.json"] = logins.json()
	}
	a.setDefault("OPENCODE_DISABLE_AUTOUPDATE", "1")
	a.setDefault("OPENCODE_DISABLE_LSP_DOWNLOAD", "1")
	a.admit("models.opencode.ai") // the list of models and prices
	// With these it takes its library for plugins to be installed, and does not ask npm for it.
	const lock = `{"packages":{"":{"dependencies":{"@opencode-ai/plugin":"*"}}}}`
	a.Files[".config/opencode/node_modules/.keep"] = nil
	a.Files[".config/opencode/package-lock.json"] = []byte(lock)
}

// opencodeProviders gathers the providers' settings as OpenCode does: the user's, the project's, then content's.
func opencodeProviders(a *Access, content table) table {
	dirs := []string{filepath.Join(userFolder("XDG_CONFIG_HOME", ".config"), "opencode")}
	if a.from.Root != "" {
		dirs = append(dirs, a.from.Root)
	}
	all := table{}
	for _, dir := range dirs {
		for _, name := range []string{"opencode.json", "opencode.jsonc"} {
			all.merge(a.readJSON(filepath.Join(dir, name)).find("provider"))
		}
	}
	all.merge(content.find("provider"))
	return all
}

func userFolder(variable, inHome string) string {
	return cmp.Or(os.Getenv(variable), filepath.Join(os.Getenv("HOME"), inHome))
}

// opencodeHoldProvider rewrites one provider's settings and its login, which may be nil.
func opencodeHoldProvider(a *Access, name string, settings, login table) {
	// Each is read as it was at first, since a variable may serve several providers.
	expand := func(value string) string {
		return opencodeVariable.ReplaceAllStringFunc(value, func(found string) string {
			return proc.Getenv(a.from.Env, opencodeVariable.FindStringSubmatch(found)[1])
		})
	}
	options := settings.at("options")
	s := opencodeService(a, name, login)
	base := cmp.Or(expand(options.text("baseURL")), a.get(s.URLVars), settings.text("api"), s.URL)
	if base == "" {
		opencodeLeaveInside(a, name, options, login)
		return
	}
	r := a.open(base, "the address of OpenCode's provider "+name)
	options["baseURL"] = r.address()
	for variable := range strings.FieldsSeq(s.KeyVars) {
		key := proc.Getenv(a.from.Env, variable)
		if key != "" {
			a.set(variable, r.hold(key))
		}
	}
	key := options.text("apiKey")
	if key != "" && !strings.HasPrefix(key, "{file:") {
		options["apiKey"] = r.hold(expand(key))
	}
	for _, headers := range opencodeHeaders(settings) {
		for header := range headers {
			headers[header] = r.holdHeader(header, expand(headers.text(header)))
		}
	}
	switch {
	case login.text("key") != "":
		login["key"] = r.hold(login.text("key"))
	case login.text("type") != "oauth":
	case name == "openai":
		login["access"] = a.holdToken(r)
		login["refresh"] = ""
		login["expires"] = farFuture
	case name == "github-copilot": // its one token never changes
		login["access"] = r.hold(login.text("access"))
		login["refresh"] = r.hold(login.text("refresh"))
		a.Unwanted = append(a.Unwanted, r.api.URL.Host)
	default:
		login["access"] = r.hold(login.text("access"))
		login["refresh"] = ""
	}
}

// opencodeHeaders finds those of a provider, and those of each of its models.
func opencodeHeaders(provider table) []table {
	all := []table{provider.find("options", "headers")}
	for model := range provider.find("models") {
		all = append(all, provider.find("models", model, "headers"))
	}
	return all
}

// opencodeNoteSecrets lists the secrets that are still in the settings, such as those that sign a cloud's requests.
func opencodeNoteSecrets(a *Access, settings table) {
	for name := range settings {
		opencodeNoteSecrets(a, settings.find(name))
		value := settings.text(name)
		isThere := value != "" && !proxy.HasPlaceholder(value) && !strings.HasPrefix(value, "{")
		if isThere && text.IsSecretName(name) {
			text.Hide([]string{name + "=" + value})
			a.leaveInside(name + " in OpenCode's settings")
		}
	}
}

// farFuture is the year 2286, in milliseconds.
const farFuture = 9_999_999_999_999

// opencodeService finds where a provider is by default. Its URL is "" if it has no single known one.
func opencodeService(a *Access, name string, login table) service {
	isPlan := login.text("type") == "oauth"
	if name == "github-copilot" && isPlan {
		domain := login.text("enterpriseUrl")
		if domain != "" {
			return service{URL: "https://copilot-api." + strings.Trim(strings.TrimPrefix(domain, "https://"), "/")}
		}
		return service{URL: "https://" + copilotHost}
	}
	if name == "openai" && isPlan {
		return service{URL: chatgptAPI}
	}
	for _, v := range vendors() {
		if v.opencode != name {
			continue
		}
		if name == "anthropic" {
			v.URL += "/v1"
		}
		return v.service
	}
	return opencodeListedService(a, name)
}

// opencodeListedService looks a provider up in the list that OpenCode keeps on the host.
// If its models have addresses of their own, those are admitted.
func opencodeListedService(a *Access, name string) service {
	data := a.from.Read(filepath.Join(userFolder("XDG_CACHE_HOME", ".cache"), "opencode", "models.json"))
	listed := parseLogin(data).find(name)
	s := service{URL: listed.text("api")}
	variables, _ := listed["env"].([]any)
	if len(variables) == 1 {
		s.KeyVars, _ = variables[0].(string)
	}
	if strings.Contains(s.URL, "$") {
		return service{}
	}
	models := listed.find("models")
	for model := range models {
		own := models.find(model, "provider").text("api")
		if own != "" && own != s.URL {
			a.admit(s.URL, own)
			return service{}
		}
	}
	return s
}

// opencodeLeaveInside is for a provider that cannot be pointed at the proxy. Its refresh token stays out all the same.
func opencodeLeaveInside(a *Access, name string, options, login table) {
	if strings.HasPrefix(name, "opencode") {
		a.admit("opencode.ai")
	}
	if login.text("type") == "oauth" {
		login["refresh"] = ""
	}
	secrets := []string{options.text("apiKey"), login.text("key"), login.text("access"), login.text("token")}
	for _, secret := range secrets {
		if secret != "" {
			hide(secret)
			a.leaveInside("the key for " + name)
		}
	}
}
