package modelapi

import (
	"fmt"
	"os"
	"path/filepath"

	"autobuild/internal/proc"
	"autobuild/internal/testkit/tools"
)

// Key is the dummy credential that every agent is given.
const Key = "dummy-key"

const codexConfig = `model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false

[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
env_key = "CODEX_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
`

// Env writes the agents' settings into home, a temporary folder, and returns
// a whole environment in which claude, codex, gemini and opencode each talk
// only to this server, without telemetry, updates or waiting to retry.
// Of ours it keeps only PATH, behind the installed tools.
func (s *Server) Env(home string) ([]string, error) {
	files := map[string]string{
		".codex/config.toml": fmt.Sprintf(codexConfig, s.URL),
		".gemini/settings.json": encode(object{
			"security": object{"auth": object{"selectedType": "gemini-api-key"}},
			"privacy":  object{"usageStatisticsEnabled": false},
			"general":  object{"enableAutoUpdate": false, "enableAutoUpdateNotification": false, "maxAttempts": 1},
			"model":    object{"name": "gemini-2.5-pro"}, // or a router model is asked first
		}),
	}
	for name, content := range files {
		path := filepath.Join(home, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return nil, err
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			return nil, err
		}
	}
	return []string{
		"HOME=" + home,
		"PATH=" + filepath.Join(tools.Dir(), "bin") + string(os.PathListSeparator) + os.Getenv("PATH"),
		// A request for anywhere else comes here too, and is refused.
		"HTTPS_PROXY=" + s.URL, "NO_PROXY=127.0.0.1,localhost",

		"ANTHROPIC_BASE_URL=" + s.URL, "ANTHROPIC_API_KEY=" + Key,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1", "CLAUDE_CODE_MAX_RETRIES=0",

		"CODEX_API_KEY=" + Key,

		"GOOGLE_GEMINI_BASE_URL=" + s.URL, "GEMINI_API_KEY=" + Key,

		"OPENCODE_CONFIG_CONTENT=" + encode(object{
			"share": "disabled", "model": "anthropic/claude-sonnet-4-5",
			"provider": object{"anthropic": object{"options": object{"baseURL": s.URL + "/v1", "apiKey": Key}}},
		}),
		"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1",
		"OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "npm_config_offline=true",
	}, nil
}

// Subscription returns env with Claude Code logged in to a plan instead of by API key.
func Subscription(env []string) []string {
	env = proc.Without(env, func(name string) bool { return name == "ANTHROPIC_API_KEY" })
	return append(env, "CLAUDE_CODE_OAUTH_TOKEN="+Key)
}
