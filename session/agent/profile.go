package agent

import (
	"cmp"
	"os"
	"path/filepath"
	"time"
)

// Profile is what a sandbox must know of an agent. Spaces separate the items of each list.
type Profile struct {
	Folder      string // under HOME: where it keeps its login
	FolderVar   string // the variable that moves that folder on the host, or the one above FolderBelow
	FolderBelow string
	File        string // the login in that folder
	Obeys       string // what else under HOME it takes settings or instructions from
	KeyVars     string // the variables that log it in
	URLVars     string // those that move its model's API, and may hold a password
	SettingVars string // patterns of its other variables
	Keychain    string // its item in the macOS Keychain
	StatusArgs  string // make it exit with 1 when logged out
	LoginArgs   string // make it log in
	LoginVars   string // as KEY=VALUE: make it do that with no browser at hand
	Install     string // the command that puts it into the default image
	Renewal     Renewal

	// access holds its keys outside, and points it at the proxy.
	access func(*Access)
	// token finds the access token in its stored login.
	token func(login table) Token
}

// Renewal is how an agent's own program is made to renew its stored login, with no call to a model.
type Renewal struct {
	Args, Env []string
	// Early is how long before the token's expiry the program is sure to do that.
	Early time.Duration
}

// Token is a login's access token. Expires is zero if there is no telling.
type Token struct {
	Value   string
	Expires time.Time
}

// TokenIn finds the access token in the text of a stored login. Its Value is "" if there is none.
func (p Profile) TokenIn(login []byte) Token {
	if p.token == nil {
		return Token{}
	}
	token := p.token(parseLogin(login))
	hide(token.Value)
	return token
}

// tokenOf reads a token and its expiry, in milliseconds since 1970, from two keys of a table.
func tokenOf(t table, valueKey, expiryKey string) Token {
	token := Token{Value: t.text(valueKey)}
	if expiry, ok := t[expiryKey].(float64); ok {
		token.Expires = time.UnixMilli(int64(expiry))
	}
	return token
}

// HasLogin reports whether the agent stores a login, and does not only read a key from the environment.
func (p Profile) HasLogin() bool { return p.Folder != "" }

// HostFile is the path of a file in the user's own folder of the agent.
func (p Profile) HostFile(name string) string {
	moved := os.Getenv(p.FolderVar)
	if moved != "" {
		return filepath.Join(moved, p.FolderBelow, name)
	}
	return filepath.Join(cmp.Or(os.Getenv("HOME"), "/"), p.Folder, name)
}

// ProfileOf returns an agent's profile, which is empty for an unknown name.
func ProfileOf(name string) Profile {
	a, err := Get(name)
	if err != nil {
		return Profile{}
	}
	return a.Profile
}

// What several profiles share.
const (
	anyKey     = "ANTHROPIC_API_KEY OPENAI_API_KEY GEMINI_API_KEY OPENROUTER_API_KEY DEEPSEEK_API_KEY"
	anyAddress = "ANTHROPIC_BASE_URL OPENAI_BASE_URL OPENAI_API_BASE"
	npmInstall = "npm install -g "
	uvInstall  = "UV_TOOL_BIN_DIR=/usr/local/bin UV_TOOL_DIR=/opt/uv UV_PYTHON_INSTALL_DIR=/opt/python " +
		"uv tool install --python 3.12 "
	// withinFiveMinutes is the Early of a program that renews a token in its last five minutes.
	withinFiveMinutes = 4 * time.Minute
)
