package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"autobuild/internal/proc"
	"autobuild/internal/text"
)

// KeyHelper is a shell command in the user's own settings that prints a key.
type KeyHelper struct {
	Name, Command string
	Env           []string // added to the user's
	Lifetime      time.Duration
}

// claudeSettings are the user's own, and never the project's.
type claudeSettings struct {
	table
	file string
}

// readClaudeSettings gives none for a provider, which has its own address, key and models.
func readClaudeSettings(a *Access) claudeSettings {
	if a.provider != nil {
		return claudeSettings{}
	}
	file := ProfileOf(a.from.Agent).HostFile("settings.json")
	return claudeSettings{a.readJSON(file), file}
}

func (s claudeSettings) env() (env []string) {
	for name, value := range s.find("env") {
		plain, isText := value.(string)
		if !isText {
			number, _ := json.Marshal(value) // it was read from JSON
			plain = string(number)
		}
		env = append(env, name+"="+plain)
	}
	return env
}

// setVariables lays the settings' variables over the environment, as Claude Code does, but only its own ones.
func (s claudeSettings) setVariables(a *Access) {
	for _, entry := range s.env() {
		if a.from.Takes(entry) {
			name, value, _ := strings.Cut(entry, "=")
			a.set(name, value)
			a.SetIn[name] = s.file
		}
	}
}

// holdHelper holds what apiKeyHelper prints. It returns the helper for the session, which prints a placeholder.
func (s claudeSettings) holdHelper(r route) string {
	a := r.access
	helper := KeyHelper{
		Name:     "apiKeyHelper in " + s.file,
		Command:  s.text("apiKeyHelper"),
		Env:      s.env(),
		Lifetime: 5 * time.Minute,
	}
	chosen := proc.Getenv(append(os.Environ(), helper.Env...), "CLAUDE_CODE_API_KEY_HELPER_TTL_MS")
	if millis, err := strconv.Atoi(chosen); err == nil {
		helper.Lifetime = time.Duration(millis) * time.Millisecond
	}
	a.OtherLogin = helper.Name
	ask := func(ctx context.Context) (string, error) { return a.from.AskHelper(ctx, helper) }
	return "echo " + text.Quote(a.holdChanging("the helper's key", ask, r))
}

// claudeConsoleKey finds the key that logging in with a Console account has stored, and says where.
func claudeConsoleKey(a *Access) (key, where string) {
	key = strings.TrimSpace(string(a.from.Keychain("Claude Code")))
	if key != "" {
		return key, "the macOS Keychain"
	}
	where = filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), os.Getenv("HOME")), ".claude.json")
	return parseLogin(a.from.Read(where)).text("primaryApiKey"), where
}
