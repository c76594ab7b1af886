package agent

// Profile is what a sandbox must know of an agent. Spaces separate the items of each list.
type Profile struct {
	Folder      string // under HOME: where it keeps its login
	FolderVar   string // the variable that moves that folder on the host
	File        string // the login in that folder
	Settings    string // other files there, without which the login cannot be used
	KeyVars     string // patterns of the variables that log it in
	SettingVars string // and of its other variables
	Keychain    string // its item in the macOS Keychain
	StatusArgs  string // make it exit with 1 when logged out
	LoginArgs   string // make it log in
	Install     string // the command that puts it into the default image
}

// HasLogin reports whether the agent stores a login, and does not only read a key from the environment.
func (p Profile) HasLogin() bool { return p.Folder != "" }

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
)
