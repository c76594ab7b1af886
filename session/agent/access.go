package agent

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"

	"autobuild/internal/proc"
	"autobuild/internal/text"
	"autobuild/session/sandbox/proxy"
)

// shortestSecret is the length from which a key is looked for inside other texts. A shorter one may be a word.
const shortestSecret = 12

// Outside is what a command would have if its sandbox kept nothing from it.
type Outside struct {
	Env, Argv []string
	// Agent is the one that the command is, if any, with its Provider.
	Agent, Provider string
	// Usual are the agents that the settings name, each with its provider. Their keys are held from any command
	// that sandbox_env gives them to, such as a check.
	Usual map[string]string
	// Root is the user's checkout, or "".
	Root string
	// Read reads a file of settings, but never as a session may have written it. It gives nil for none.
	Read func(path string) []byte
	// Login reads the agent's stored login, which is nil if there is none. Kept says that `autobuild login` made it.
	Login func() []byte
	Kept  bool
	// Token gives that login's access token, renewed if need be.
	Token func(context.Context) (string, error)
	// Takes reports whether a KEY=VALUE of the agent's settings is for the command.
	Takes func(entry string) bool
	// Keychain reads an item of the macOS Keychain, which is nil if there is none.
	Keychain func(item string) []byte
	// AskHelper gives the key that a helper prints.
	AskHelper func(context.Context, KeyHelper) (string, error)
	// ProxyURL is the proxy's address inside. With none, the keys have to go in.
	ProxyURL string
}

// Access is how a confined command reaches its model: placeholders and the proxy's addresses for the
// command, and the keys for the proxy.
type Access struct {
	Env, Argv []string
	// Files are the agent's settings, by their paths from HOME.
	Files map[string][]byte
	APIs  []*proxy.API
	// Hosts must be admitted too. Unwanted ones are asked for, and are not needed.
	Hosts, Unwanted []string
	// Readable describes each secret that the command can read. LoginInside says that one of them is the agent's.
	Readable    []string
	LoginInside bool
	// UsesLogin says that the stored login serves. OtherLogin describes one that is neither that nor a variable.
	UsesLogin  bool
	OtherLogin string
	// SetIn has the file of settings that a variable is from, by the variable's name.
	SetIn map[string]string
	// CurrentKey is set if the key has to be renewed or asked for, which may fail.
	CurrentKey func(context.Context) (string, error)

	from         Outside
	provider     *provider
	placeholders map[string]string // by the keys that they stand for
	own          map[string]bool   // the variables that the agent's profile has set, or left inside
	left         map[string]bool   // those of them that keep their value
	err          error
}

// PlanAccess takes the keys out of what a command gets. It writes nothing.
func PlanAccess(from Outside) (*Access, error) {
	a := &Access{
		Env:          slices.Clone(from.Env),
		Argv:         slices.Clone(from.Argv),
		Files:        map[string][]byte{},
		SetIn:        map[string]string{},
		from:         from,
		provider:     providerNamed(from.Provider),
		placeholders: map[string]string{},
		own:          map[string]bool{},
		left:         map[string]bool{},
	}
	profile := ProfileOf(from.Agent)
	if profile.access != nil {
		profile.access(a)
	}
	if a.provider != nil {
		a.placeholder(a.get(a.provider.KeyVars))
	}
	if from.Agent != Shell {
		a.holdSpare()
	}
	a.replaceCopies()
	a.noteSecretsLeft()
	return a, a.err
}

// Held lists the variables in which the command has a placeholder.
func (a *Access) Held() (names []string) {
	for _, entry := range a.Env {
		name, value, _ := strings.Cut(entry, "=")
		if proxy.HasPlaceholder(value) {
			names = append(names, name)
		}
	}
	return names
}

func (a *Access) get(names string) string {
	name, _ := firstSet(a.Env, strings.Fields(names)...)
	return proc.Getenv(a.Env, name)
}

func (a *Access) set(name, value string) {
	a.unset(name)
	a.own[name] = true
	a.Env = append(a.Env, name+"="+value)
}

// setDefault sets a variable that the user has not.
func (a *Access) setDefault(name, value string) { a.set(name, cmp.Or(a.get(name), value)) }

func (a *Access) unset(names string) {
	a.Env = proc.Without(a.Env, func(name string) bool { return slices.Contains(strings.Fields(names), name) })
}

func (a *Access) fail(err error) { a.err = cmp.Or(a.err, err) }

// placeholder returns the one that stands for a key. By itself it opens no API.
func (a *Access) placeholder(key string) string {
	if key == "" || proxy.HasPlaceholder(key) {
		return key
	}
	hide(key)
	if a.from.ProxyURL == "" {
		return key
	}
	if a.placeholders[key] == "" {
		a.placeholders[key] = proxy.NewPlaceholder()
	}
	return a.placeholders[key]
}

func hide(secret string) { text.Hide([]string{"API_KEY=" + secret}) }

// admit lets the command reach hosts, or those of URLs, directly.
func (a *Access) admit(hosts ...string) {
	a.Hosts = append(a.Hosts, slices.DeleteFunc(hosts, func(host string) bool { return host == "" })...)
}

// leaveInside says that the command can read a part of the agent's login.
func (a *Access) leaveInside(description string) {
	a.LoginInside = true
	a.noteReadable(description)
}

// leaveVariable is leaveInside for a variable, which then keeps its value.
func (a *Access) leaveVariable(name string) {
	a.own[name] = true
	a.left[name] = true
	a.leaveInside(name)
}

func (a *Access) noteReadable(description string) {
	if !slices.Contains(a.Readable, description) {
		a.Readable = append(a.Readable, description)
	}
}

// holdSpare holds the keys that the command has, and that no agent in it has a use for.
// A project's tests can still call the API, if their client reads the usual variable for its base URL.
func (a *Access) holdSpare() {
	spare := strings.Fields(KeyVars(a.from.Agent, a.from.Provider))
	for _, name := range append(spare, a.usualKeyVars()...) {
		key := a.get(name)
		if key == "" || a.own[name] {
			continue
		}
		i := slices.IndexFunc(clientServices, func(s service) bool { return s.takes(name) })
		if i >= 0 {
			a.serve(clientServices[i].atUsersURL())
		} else {
			a.set(name, a.placeholder(key))
		}
	}
}

// usualKeyVars lists the variables in which the usual agents would get a placeholder.
func (a *Access) usualKeyVars() (names []string) {
	for agent, provider := range a.from.Usual {
		if agent == "" || agent == a.from.Agent {
			continue
		}
		usual, _ := PlanAccess(Outside{ // what is wrong with its settings is for its own sessions to report
			Env:      a.from.Env,
			Agent:    agent,
			Provider: provider,
			Read:     a.from.Read,
			Takes:    func(string) bool { return false },
			Keychain: func(string) []byte { return nil },
			Login:    func() []byte { return nil },
			ProxyURL: "http://proxy",
		})
		names = append(names, usual.Held()...)
	}
	return names
}

// replaceCopies puts a key's placeholder wherever else the key is, as under a second name.
func (a *Access) replaceCopies() {
	for key, placeholder := range a.placeholders {
		for i, entry := range a.Env {
			name, value, _ := strings.Cut(entry, "=")
			isCopy := len(key) >= shortestSecret || value == key && text.IsSecretName(name)
			if isCopy && !a.left[name] {
				a.Env[i] = name + "=" + strings.ReplaceAll(value, key, placeholder)
			}
		}
		if len(key) < shortestSecret {
			continue
		}
		for name, data := range a.Files {
			a.Files[name] = bytes.ReplaceAll(data, []byte(key), []byte(placeholder))
		}
	}
}

// noteSecretsLeft lists the variables that look like a secret, and still have their value.
func (a *Access) noteSecretsLeft() {
	for _, entry := range a.Env {
		name, value, _ := strings.Cut(entry, "=")
		if !text.IsSecretName(name) || value == "" || proxy.HasPlaceholder(value) {
			continue
		}
		if a.from.Agent == Shell || a.own[name] {
			a.leaveInside(name)
		} else {
			a.noteReadable(name)
		}
	}
	if a.from.ProxyURL == "" && a.UsesLogin && a.CurrentKey == nil {
		a.leaveInside("the login's key")
	}
}
