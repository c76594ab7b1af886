package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const userKey = "made-up-key-of-the-user"

// accessCase is what a user has. In each text, %s stands for the user's key.
type accessCase struct {
	name, agent, provider string
	usual                 string
	env                   []string
	file, content         string // under HOME
	login, keychain       string
	// The proxy must add the key for the API at this URL alone. With none, the key goes in or is not used.
	api    string
	host   string
	inside bool
}

var accessCases = []accessCase{
	{name: "key", agent: "claude", env: []string{"ANTHROPIC_AUTH_TOKEN=%s"}, api: "https://api.anthropic.com"},
	{
		name: "header", agent: "claude", api: "https://gate.test/a",
		env: []string{"ANTHROPIC_CUSTOM_HEADERS=A: b\nMy-Auth: Bearer %s", "ANTHROPIC_BASE_URL=https://gate.test/a"},
	},
	{name: "Console login in the Keychain", agent: "claude", keychain: "Claude Code", api: anthropicService.URL},
	{
		name: "token before Console", agent: "claude", file: ".claude.json", content: `{"primaryApiKey": "other"}`,
		env: []string{"CLAUDE_CODE_OAUTH_TOKEN=%s"}, api: anthropicService.URL,
	},
	{
		name: "settings are not the provider's", agent: "claude", provider: "openrouter", keychain: "Claude Code",
		file: ".claude/settings.json", content: `{"env": {"ANTHROPIC_AUTH_TOKEN": "%s"}}`,
	},
	{name: "key is not the provider's", agent: "claude", provider: "openrouter", env: []string{"ANTHROPIC_API_KEY=%s"}},
	{
		name: "Bedrock", agent: "claude", host: "bedrock-runtime.eu-west-1.amazonaws.com", inside: true,
		env: []string{"CLAUDE_CODE_USE_BEDROCK=1", "AWS_REGION=eu-west-1", "AWS_BEARER_TOKEN_BEDROCK=%s"},
	},
	{
		name: "env_key", agent: "codex", env: []string{"MINE=%s"}, api: "http://localhost:1234/v1",
		file:    ".codex/config.toml",
		content: "[model_providers.p]\nbase_url = 'http://localhost:1234/v1'\nenv_key = 'MINE'",
	},
	{
		name: "inline token", agent: "codex", api: "https://p.test", file: ".codex/config.toml",
		content: "model_providers.p = {base_url = 'https://p.test', experimental_bearer_token = '%s'}",
	},
	{
		name: "OpenAI's variable for another's key", agent: "codex", api: "https://p.test",
		env: []string{"OPENAI_API_KEY=%s"}, file: ".codex/config.toml",
		content: "model_provider = 'p'\nmodel_providers.p = {base_url = 'https://p.test', env_key = 'OPENAI_API_KEY'}",
	},
	{
		name: "key in the query", agent: "codex", file: ".codex/config.toml",
		content: "model_providers.p = {base_url = 'https://p.test', query_params = {key = '%s'}}",
	},
	{
		name: "headers alone", agent: "codex", file: ".codex/config.toml", api: openaiService.URL,
		content: "model_providers.p = {requires_openai_auth = true, http_headers = {X-Key = '%s'}}",
	},
	{
		name: "other services' secrets", agent: "codex", file: ".codex/config.toml",
		content: "notify = ['tell', '%s']\nshell_environment_policy.set.A = '%s'\notel.exporter.headers.A = '%s'\n" +
			"mcp_servers.m = {args = ['%s'], env = {A = '%s'}, http_headers = {A = '%s'}}\n" +
			"profiles.p.mcp_servers.m.env.A = '%s'\nmodel_providers.p.auth.args = ['%s']\nunknown = '%s'",
	},
	{
		name: "other services' secrets", agent: "gemini", file: ".gemini/settings.json",
		content: `{"mcpServers": {"m": {"env": {"A": "%s"}}}, "tools": {"callCommand": "call %s"}, "hooks": ["%s"]}`,
	},
	{
		name: "model's header", agent: "opencode", file: ".config/opencode/opencode.json", api: "https://p.test",
		content: `{"provider": {"p": {"api": "https://p.test", "models": {"m": {"headers": {"X-Key": "%s"}}}}}}`,
	},
	{
		name: "cloud's secret", agent: "opencode", file: ".config/opencode/opencode.json", inside: true,
		content: `{"provider": {"amazon-bedrock": {"options": {"secretAccessKey": "%s"}}}}`,
	},
	{name: "key", agent: "gemini", env: []string{"GEMINI_API_KEY=%s"}, api: geminiService.URL},
	{
		name: "Vertex", agent: "gemini", env: []string{"GOOGLE_API_KEY=%s"}, api: vertexService.URL,
		file: ".gemini/settings.json", content: `{"security": {"auth": {"selectedType": "vertex-ai"}}} // mine`,
	},
	{name: "key", agent: "opencode", env: []string{"ANTHROPIC_API_KEY=%s"}, api: "https://api.anthropic.com/v1"},
	{
		name: "provider", agent: "opencode", provider: "together", env: []string{"TOGETHER_API_KEY=%s"},
		api: "https://api.together.xyz/v1",
	},
	{
		name: "named variable", agent: "opencode", api: "https://p.test",
		env: []string{
			`OPENCODE_CONFIG_CONTENT={"provider":{"p":{"options":{"baseURL":"https://p.test","apiKey":"{env:P}",}}}}`,
			"P=%s",
		},
	},
	{
		name: "gateway in its settings", agent: "opencode", login: `{"openai": {"type": "api", "key": "%s"}}`,
		file:    ".config/opencode/opencode.json",
		content: `{"provider": {"openai": {"options": {"baseURL": "https://p.test"}}}}`, api: "https://p.test",
	},
	{
		name: "listed provider", agent: "opencode", login: `{"p": {"type": "api", "key": "%s"}}`,
		file: ".cache/opencode/models.json", content: `{"p": {"api": "https://p.test"}}`, api: "https://p.test",
	},
	{
		name: "provider with several addresses", agent: "opencode", login: `{"opencode": {"type": "api", "key": "%s"}}`,
		host: "opencode.ai", inside: true,
	},
	{name: "refresh token", agent: "opencode", login: `{"p": {"type": "oauth", "access": "a", "refresh": "%s"}}`},
	{name: "key", agent: "aider", env: []string{"DEEPSEEK_API_KEY=%s"}, api: "https://api.deepseek.com"},
	{
		name: "provider", agent: "openhands", provider: "groq", api: "https://api.groq.com/openai/v1",
		env: []string{"GROQ_API_KEY=%s", "LLM_API_KEY=%s", "LLM_MODEL=groq/m"},
	},
	{name: "key", agent: Shell, env: []string{"OPENAI_API_KEY=%s"}, host: openaiService.URL, inside: true},
	{name: "check", usual: "claude", env: []string{"ANTHROPIC_API_KEY=%s"}, api: "https://api.anthropic.com"},
	{
		name: "check with env_key", usual: "codex", env: []string{"MINE=%s"},
		file: ".codex/config.toml", content: "model_providers.p = {base_url = 'https://p.test', env_key = 'MINE'}",
	},
}

func withKey(text string) string { return strings.ReplaceAll(text, "%s", userKey) }

// outside makes what the user has.
func (c accessCase) outside(t *testing.T) Outside {
	t.Helper()
	home := t.TempDir()
	t.Setenv("HOME", home)
	const moves = "CLAUDE_CONFIG_DIR CODEX_HOME GEMINI_CLI_HOME XDG_CONFIG_HOME XDG_CACHE_HOME ANTHROPIC_BASE_URL"
	for name := range strings.FieldsSeq(moves) {
		t.Setenv(name, "")
	}
	if c.file != "" {
		path := filepath.Join(home, c.file)
		content := []byte(withKey(c.content))
		err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600))
		if err != nil {
			t.Fatal(err)
		}
	}
	from := Outside{Agent: c.agent, Provider: c.provider, ProxyURL: "http://127.0.0.1:1"}
	from.Read = func(path string) []byte {
		data, _ := os.ReadFile(path)
		return data
	}
	from.Takes = func(string) bool { return true }
	from.Keychain = func(item string) []byte {
		if item == c.keychain {
			return []byte(userKey + "\n")
		}
		return nil
	}
	from.Usual = map[string]string{c.usual: ""}
	from.Login = func() []byte { return []byte(withKey(c.login)) }
	for _, entry := range c.env {
		from.Env = append(from.Env, withKey(entry))
	}
	return from
}

func hasKey(a *Access) bool { return strings.Contains(fmt.Sprintf("%s %s", a.Env, a.Files), userKey) }

func TestWhereTheKeyGoes(t *testing.T) {
	for _, c := range accessCases {
		t.Run(c.agent+" "+c.name, func(t *testing.T) {
			a, err := PlanAccess(c.outside(t))
			if err != nil {
				t.Fatal(err)
			}
			if hasKey(a) != c.inside || c.inside && !a.LoginInside {
				t.Errorf("inside are %q: %q %s", a.Readable, a.Env, a.Files)
			}
			var apis []string
			for _, api := range a.APIs {
				for _, key := range api.Keys {
					if value, _ := key.Value(context.Background()); value == userKey {
						apis = append(apis, api.URL.String())
					}
				}
			}
			if got := strings.Join(slices.Compact(apis), " "); got != c.api {
				t.Errorf("the key goes to %q, and not to %q", got, c.api)
			}
			if c.host != "" && !slices.Contains(a.Hosts, c.host) {
				t.Errorf("the hosts are %q", a.Hosts)
			}
		})
	}
}

func TestWithNoProxyTheKeyGoesIn(t *testing.T) {
	from := accessCases[0].outside(t)
	from.ProxyURL = ""
	a, err := PlanAccess(from)
	if err != nil || !hasKey(a) || len(a.Readable) != 1 || a.get("ANTHROPIC_BASE_URL") != anthropicService.URL {
		t.Errorf("%v: inside are %q: %q", err, a.Readable, a.Env)
	}
}

func TestBadSettingsAreNamedAndNotQuoted(t *testing.T) {
	for want, c := range map[string]accessCase{
		"ANTHROPIC_BASE_URL":      {agent: "claude", env: []string{"ANTHROPIC_BASE_URL=u:%s@gate.test"}},
		"config.toml":             {agent: "codex", file: ".codex/config.toml", content: "key = %s"},
		"OPENCODE_CONFIG_CONTENT": {agent: "opencode", env: []string{"OPENCODE_CONFIG_CONTENT={%s"}},
	} {
		_, err := PlanAccess(c.outside(t))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), userKey) {
			t.Errorf("%s: %v", want, err)
		}
	}
}
