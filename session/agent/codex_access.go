package agent

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"autobuild/internal/proc"
)

const (
	chatgptSite = "https://chatgpt.com"
	chatgptAPI  = chatgptSite + "/backend-api/codex"
)

// The settings that a session gets. Others may hold the secrets of MCP servers, hooks, shells or telemetry.
const (
	codexModelSettings = "model model_provider model_reasoning_* model_verbosity model_context_window " +
		"model_auto_compact_* model_supports_* review_model oss_provider service_tier personality web_search features"
	codexOtherSettings = "model_providers openai_base_url chatgpt_base_url forced_* profile tools " +
		"instructions developer_instructions compact_prompt project_doc_* project_root_markers tool_output_* " +
		"projects.*.trust_level agents.max_* sandbox_workspace_write"
)

// codexLocalProviders are those that it knows with no settings.
var codexLocalProviders = map[string]string{"ollama": "localhost:11434", "lmstudio": "localhost:1234"}

var codexRenewal = Renewal{
	Args:  []string{"debug", "models", "-c", "model_provider=openai"},
	Early: withinFiveMinutes,
}

func codexToken(login table) Token {
	token := Token{Value: login.find("tokens").text("access_token")}
	_, claims, _ := strings.Cut(unsigned(token.Value), ".")
	data, _ := base64.RawURLEncoding.DecodeString(claims) // a token that is no JWT has no known expiry
	if expiry, ok := parseLogin(data)["exp"].(float64); ok {
		token.Expires = time.Unix(int64(expiry), 0)
	}
	return token
}

// unsigned is a JWT without its signature. It says the same, and proves nothing.
func unsigned(jwt string) string { return jwt[:max(0, strings.LastIndex(jwt, "."))] }

func codexAccess(a *Access) {
	settings := table{}
	if a.provider == nil {
		settings = codexSettings(a)
		codexHoldLogin(a, settings, codexHoldProviders(a, settings))
	} else {
		r := a.open(a.provider.responsesURL, a.provider.name)
		r.holdVariables(a.provider.KeyVars)
		for i, word := range a.Argv {
			a.Argv[i] = strings.ReplaceAll(word, a.provider.responsesURL, r.address())
		}
	}
	a.unset(openaiService.URLVars)
	settings["cli_auth_credentials_store"] = "file"
	settings["check_for_update_on_startup"] = false
	settings.at("analytics")["enabled"] = false
	// These two would use the login for more than the model.
	settings.at("features")["plugins"] = false
	settings.at("features")["apps"] = false
	a.Unwanted = append(a.Unwanted, "chatgpt.com", "*.chatgpt.com", "auth.openai.com")
	data, err := toml.Marshal(settings)
	a.fail(err)
	a.Files[".codex/config.toml"] = data
}

// codexSettings reads those of the user's own that a session needs.
func codexSettings(a *Access) table {
	path := ProfileOf(a.from.Agent).HostFile("config.toml")
	settings := table{}
	if toml.Unmarshal(a.from.Read(path), &settings) != nil { // the error would quote the file
		a.fail(fmt.Errorf("cannot read %s, which may hold a key: correct its TOML", path))
	}
	needed := settings.only(codexModelSettings + " " + codexOtherSettings)
	profiles := settings.find("profiles")
	for name := range profiles {
		needed.at("profiles", name).merge(profiles.find(name).only(codexModelSettings))
	}
	return needed
}

// codexHoldProviders holds the keys of the providers in the settings. It returns those that take OpenAI's login.
func codexHoldProviders(a *Access, settings table) (takeLogin []route) {
	profile := settings.find("profiles", settings.text("profile"))
	chosen := cmp.Or(profile.text("model_provider"), settings.text("model_provider"))
	a.admit(codexLocalProviders[chosen])
	all := settings.find("model_providers")
	for name := range all {
		p := all.find(name)
		if name != chosen { // the command that gives its token may hold a secret
			delete(p, "auth")
		}
		if len(p.only("base_url env_key experimental_bearer_token http_headers query_params")) == 0 {
			continue
		}
		env := a.from.Env   // as it was at first, since a variable may serve several providers
		if name == chosen { // its variables need not be in sandbox_env
			env = append(os.Environ(), env...)
		}
		r := codexHoldProvider(a, p, name, env)
		if p["requires_openai_auth"] == true {
			takeLogin = append(takeLogin, r)
		}
	}
	return takeLogin
}

func codexHoldProvider(a *Access, p table, name string, env []string) route {
	r := a.open(cmp.Or(p.text("base_url"), openaiService.URL), "base_url of Codex's provider "+name)
	query := p.find("query_params") // which may hold a key
	if len(query) > 0 && a.from.ProxyURL != "" {
		values := url.Values{}
		for key := range query {
			values.Set(key, query.text(key))
		}
		r.api.URL.RawQuery = values.Encode()
		delete(p, "query_params")
	}
	p["base_url"] = r.address()
	key := proc.Getenv(env, p.text("env_key"))
	if key != "" {
		a.set(p.text("env_key"), r.hold(key))
	}
	token := p.text("experimental_bearer_token")
	if token != "" {
		p["experimental_bearer_token"] = r.hold(token)
	}
	headers := p.find("http_headers")
	for header := range headers {
		headers[header] = r.holdHeader(header, headers.text(header))
	}
	variables := p.find("env_http_headers")
	for header := range variables {
		value := proc.Getenv(env, variables.text(header))
		if value != "" {
			a.set(variables.text(header), r.holdAs(a.placeholder(value), header, value))
		}
	}
	return r
}

// codexHoldLogin holds OpenAI's own key or login, for OpenAI's API and for the routes that take it too.
func codexHoldLogin(a *Access, settings table, routes []route) {
	login := table{}
	if a.get("CODEX_API_KEY") == "" { // which wins over the stored login
		login = a.storedLogin()
	}
	base := settings.text("openai_base_url")
	prefersPlan := login.text("OPENAI_API_KEY") == "" || login.text("auth_mode") == "chatgpt"
	if prefersPlan && codexToken(login).Value != "" {
		r := a.open(cmp.Or(base, chatgptAPI), "Codex's openai_base_url")
		settings["openai_base_url"] = r.address()
		codexHoldPlan(a, settings, login, append(routes, r))
		return
	}
	base = cmp.Or(base, a.get(openaiService.URLVars), openaiService.URL)
	own := a.open(base, "OPENAI_BASE_URL or Codex's openai_base_url")
	settings["openai_base_url"] = own.address()
	// That key is another service's, whatever its variable is called.
	taken := settings.find("model_providers", settings.text("model_provider")).text("env_key")
	for _, r := range append(routes, own) {
		for name := range strings.FieldsSeq(openaiService.KeyVars) {
			key := proc.Getenv(a.from.Env, name)
			if key != "" && name != taken {
				a.set(name, r.hold(key))
			}
		}
		key := login.text("OPENAI_API_KEY")
		if key != "" {
			a.UsesLogin = true
			a.Files[".codex/auth.json"] = table{"auth_mode": "apikey", "OPENAI_API_KEY": r.hold(key)}.json()
		}
	}
}

// codexHoldPlan holds a ChatGPT login. The one that goes in never needs a refresh, and cannot have one.
func codexHoldPlan(a *Access, settings, login table, routes []route) {
	const backend = "/backend-api"
	site := strings.TrimSuffix(strings.TrimSuffix(settings.text("chatgpt_base_url"), "/"), backend)
	account := a.open(cmp.Or(site, chatgptSite), "Codex's chatgpt_base_url").only(backend + "/wham")
	settings["chatgpt_base_url"] = account.address() + backend
	tokens := login.find("tokens")
	a.Files[".codex/auth.json"] = table{
		"auth_mode":    "chatgptAuthTokens", // whose tokens are another program's to renew
		"last_refresh": time.Now().UTC().Format(time.RFC3339),
		"tokens": table{
			"id_token":      unsigned(tokens.text("id_token")) + ".unsigned",
			"access_token":  a.holdToken(append(routes, account)...),
			"refresh_token": "",
			"account_id":    tokens["account_id"],
		},
	}.json()
}
