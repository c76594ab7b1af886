package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"autobuild/internal/proc"
)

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
	uvInstall  = "UV_TOOL_BIN_DIR=/usr/local/bin UV_TOOL_DIR=/opt/uv UV_PYTHON_INSTALL_DIR=/opt/python uv tool install --python 3.12 "
)

func profileOf(agent string) profile {
	switch agent {
	case "claude":
		return profile{
			folder: ".claude", folderVar: "CLAUDE_CONFIG_DIR", file: ".credentials.json", keychain: "Claude Code-credentials",
			keyVars:     "ANTHROPIC_AUTH_TOKEN ANTHROPIC_API_KEY CLAUDE_CODE_OAUTH_TOKEN ANTHROPIC_CUSTOM_HEADERS",
			settingVars: "ANTHROPIC_* CLAUDE_CODE_DISABLE_* CLAUDE_CODE_USE_* CLAUDE_CODE_MAX_* DISABLE_* API_TIMEOUT_MS BASH_*_MS",
			statusArgs:  "auth status", loginArgs: "auth login", install: npmInstall + "@anthropic-ai/claude-code",
		}
	case "codex":
		return profile{
			folder: ".codex", folderVar: "CODEX_HOME", file: "auth.json", settings: "config.toml", keyVars: "CODEX_API_KEY OPENAI_API_KEY",
			settingVars: "OPENAI_BASE_URL", loginArgs: "login --device-auth", install: npmInstall + "@openai/codex",
		}
	case "gemini":
		return profile{
			folder: ".gemini", file: "oauth_creds.json", settings: "settings.json", keyVars: "GEMINI_API_KEY GOOGLE_API_KEY",
			settingVars: "GOOGLE_GEMINI_BASE_URL GOOGLE_CLOUD_* GOOGLE_GENAI_* GEMINI_MODEL", install: npmInstall + "@google/gemini-cli",
		}
	case "opencode":
		return profile{
			folder: ".local/share/opencode", file: "auth.json", keyVars: anyKey + " OPENCODE_CONFIG_CONTENT",
			settingVars: "OPENCODE_DISABLE_*" + anyAddress, loginArgs: "auth login", install: npmInstall + "opencode-ai",
		}
	case "aider":
		return profile{keyVars: anyKey, settingVars: "AIDER_*" + anyAddress, install: uvInstall + "aider-chat"}
	case "openhands":
		return profile{keyVars: "LLM_API_KEY", settingVars: "LLM_*", install: uvInstall + "openhands"}
	}
	return profile{}
}

// login is how one command is logged in. Its folder is shared by all of that
// agent's sandboxes, so a token that one refreshes serves the others.
type login struct {
	profile
	dir  string // on the host, or "" for none
	kept bool   // made by Login, and not copied from the host
}

func loginDir(state, agent, kind string) string { return filepath.Join(state, "logins", agent, kind) }

func findLogin(state string, spec Spec) login {
	l := login{profile: profileOf(spec.Agent)}
	kept := loginDir(state, spec.Agent, "kept")
	switch {
	case spec.Agent != "" && spec.Provider != "":
		l.keyVars = strings.ToUpper(spec.Provider) + "_API_KEY"
	case l.folder == "":
	case spec.login != "" || hasFile(kept, l.file):
		l.dir, l.kept, l.keyVars = cmp.Or(spec.login, kept), true, ""
	default:
		l.dir = loginDir(state, spec.Agent, "copied")
	}
	return l
}

func hasFile(dir, name string) bool {
	info, err := os.Lstat(filepath.Join(dir, name))
	return err == nil && info.Mode().IsRegular()
}

func (l login) hostFile(name string) string {
	return filepath.Join(cmp.Or(os.Getenv(l.folderVar), filepath.Join(home(), l.folder)), name)
}

// hostLogin reads the user's own login, and says where it is.
func (l login) hostLogin(ctx context.Context) (data []byte, where string) {
	if runtime.GOOS == "darwin" && l.keychain != "" {
		if data, err := proc.Output(ctx, proc.Cmd{Argv: []string{"security", "find-generic-password", "-w", "-s", l.keychain}}); err == nil {
			return data, "the macOS Keychain"
		}
	}
	data, _ = os.ReadFile(l.hostFile(l.file))
	return data, l.hostFile(l.file)
}

// prepare copies the host's login and settings, if they have changed since they were last copied.
func (l login) prepare(ctx context.Context) error {
	if l.dir == "" {
		return nil
	}
	lock := flock.New(l.dir + ".flock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	root, err := os.OpenRoot(l.dir) // agents write here, and may leave links
	if err != nil {
		return err
	}
	defer root.Close()
	files := map[string][]byte{}
	for name := range strings.FieldsSeq(l.settings) {
		files[name], _ = os.ReadFile(l.hostFile(name))
	}
	if !l.kept {
		files[l.file], _ = l.hostLogin(ctx)
	}
	for name, data := range files {
		stamp, sum := l.dir+"."+name+".sum", sha256.Sum256(data)
		if last, _ := os.ReadFile(stamp); bytes.Equal(last, sum[:]) && (hasFile(l.dir, name) || data == nil) {
			continue
		}
		if err := errors.Join(replace(root, name, data), os.WriteFile(stamp, sum[:], 0o600)); err != nil {
			return err
		}
	}
	return nil
}

// replace gives a file new content in one step, or removes it if there is none.
func replace(root *os.Root, name string, data []byte) error {
	if data == nil {
		return root.RemoveAll(name)
	}
	temp := rand.Text()
	return errors.Join(root.WriteFile(temp, data, 0o600), root.Rename(temp, name))
}

// LoginInUse names the login that the agent gets inside, or is "" if none is found.
func (s Sandbox) LoginInUse(ctx context.Context, spec Spec) string {
	state, _ := StateDir()
	l := findLogin(state, spec)
	if l.kept {
		return "the login kept by `autobuild login`"
	}
	passed, _ := s.passedEnv()
	for name := range strings.FieldsSeq(l.keyVars) {
		if slices.ContainsFunc(passed, func(entry string) bool { return strings.HasPrefix(entry, name+"=") && entry != name+"=" }) {
			return name + " in sandbox_env"
		} else if os.Getenv(name) != "" {
			return name + " in the environment"
		}
	}
	if l.dir == "" {
		return ""
	}
	if data, where := l.hostLogin(ctx); data != nil {
		return "a copy of your login in " + where
	}
	return ""
}

// Login runs the agent's own login inside the sandbox, and keeps it. cmd is the
// agent's program with its streams. With fresh, the kept login is forgotten first.
func (s Sandbox) Login(ctx context.Context, agent string, cmd proc.Cmd, fresh bool) error {
	p := profileOf(agent)
	if p.folder == "" {
		return fmt.Errorf("agent %s has no login of its own: set its key in the environment, and name that in sandbox_env", agent)
	}
	state, err := StateDir()
	if err != nil {
		return err
	}
	dir := loginDir(state, agent, "kept")
	if fresh {
		if err := RemoveAll(dir); err != nil {
			return err
		}
	}
	cmd.Argv, cmd.Dir = append(cmd.Argv, strings.Fields(p.loginArgs)...), "/"
	c, err := s.Wrap(Spec{Name: "login", Owner: proc.NewOwner(), Agent: agent, login: dir}, cmd)
	if err != nil {
		return err
	}
	if err := c.Run(ctx); err != nil {
		return cmp.Or(c.Fault(ctx), fmt.Errorf("the login of %s failed: %w", agent, err))
	}
	if !hasFile(dir, p.file) {
		return fmt.Errorf("%s ended without saving a login: run `autobuild login` again, and finish its steps", agent)
	}
	return nil
}
