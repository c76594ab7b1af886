package sandbox

// profile is what a sandbox must know of an agent.
type profile struct {
	folder      string // under HOME: where it keeps its login
	folderVar   string // the variable that moves that folder on the host
	file        string // the login in that folder
	settings    string // other files there, without which the login cannot be used
	keyVars     string // patterns of the variables that log it in
	settingVars string // and of its other variables
	keychain    string // its item in the macOS Keychain
	statusArgs  string // make it exit with 1 when logged out
	loginArgs   string
	install     string // into the default image
}

const (
	anyKey     = "ANTHROPIC_API_KEY OPENAI_API_KEY GEMINI_API_KEY OPENROUTER_API_KEY DEEPSEEK_API_KEY"
	anyAddress = " ANTHROPIC_BASE_URL OPENAI_BASE_URL OPENAI_API_BASE"
	npmInstall = "npm install -g "
	uvInstall  = "UV_TOOL_BIN_DIR=/usr/local/bin UV_TOOL_DIR=/opt/uv UV_PYTHON_INSTALL_DIR=/opt/python " +
		"uv tool install --python 3.12 "
)

// profileOf is empty for an agent that autobuild does not know.
func profileOf(agent string) profile {
	switch agent {
	case "claude":
		return profile{
			folder:    ".claude",
			folderVar: "CLAUDE_CONFIG_DIR",
			file:      ".credentials.json",
			keyVars:   "ANTHROPIC_AUTH_TOKEN ANTHROPIC_API_KEY CLAUDE_CODE_OAUTH_TOKEN ANTHROPIC_CUSTOM_HEADERS",
			settingVars: "ANTHROPIC_* CLAUDE_CODE_DISABLE_* CLAUDE_CODE_USE_* CLAUDE_CODE_MAX_* " +
				"DISABLE_* API_TIMEOUT_MS BASH_*_MS",
			keychain:   "Claude Code-credentials",
			statusArgs: "auth status",
			loginArgs:  "auth login",
			install:    npmInstall + "@anthropic-ai/claude-code",
		}
	case "codex":
		return profile{
			folder:      ".codex",
			folderVar:   "CODEX_HOME",
			file:        "auth.json",
			settings:    "config.toml",
			keyVars:     "CODEX_API_KEY OPENAI_API_KEY",
			settingVars: "OPENAI_BASE_URL",
			loginArgs:   "login --device-auth",
			install:     npmInstall + "@openai/codex",
		}
	case "gemini":
		return profile{
			folder:      ".gemini",
			file:        "oauth_creds.json",
			settings:    "settings.json",
			keyVars:     "GEMINI_API_KEY GOOGLE_API_KEY",
			settingVars: "GOOGLE_GEMINI_BASE_URL GOOGLE_CLOUD_* GOOGLE_GENAI_* GEMINI_MODEL",
			install:     npmInstall + "@google/gemini-cli",
		}
	case "opencode":
		return profile{
			folder:      ".local/share/opencode",
			file:        "auth.json",
			keyVars:     anyKey + " OPENCODE_CONFIG_CONTENT",
			settingVars: "OPENCODE_DISABLE_*" + anyAddress,
			loginArgs:   "auth login",
			install:     npmInstall + "opencode-ai",
		}
	case "aider":
		return profile{keyVars: anyKey, settingVars: "AIDER_*" + anyAddress, install: uvInstall + "aider-chat"}
	case "openhands":
		return profile{keyVars: "LLM_API_KEY", settingVars: "LLM_*", install: uvInstall + "openhands"}
	}
	return profile{}
}
