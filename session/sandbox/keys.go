package sandbox

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"autobuild/internal/proc"
	"autobuild/internal/text"
	"autobuild/session/agent"
	"autobuild/session/sandbox/proxy"
)

// holdKeys takes the agent's keys and its login out of what the command gets, and keeps them for the proxy.
func (c *Command) holdKeys(passed []string) (err error) {
	if c.spec.login != "" {
		// Only the agent's own program runs here, and where a login leads is its maker's to change.
		c.access = &agent.Access{Hosts: []string{"*"}}
		return nil
	}
	from := agent.Outside{
		Env:       c.env,
		Argv:      c.Argv,
		Agent:     c.spec.Agent,
		Provider:  c.spec.Provider,
		Root:      c.box.Root,
		Read:      c.readTrusted,
		Login:     c.login.read,
		Kept:      c.login.kept,
		Token:     c.login.token,
		Takes:     func(entry string) bool { return c.takesSetting(entry, passed) },
		Keychain:  readKeychain,
		AskHelper: c.askHelper,
	}
	if len(passed) > 0 {
		from.Usual = map[string]string{c.box.Config.VerifierAgent: ""}
		from.Usual[c.box.Config.Agent] = c.box.Config.Provider
	}
	if !c.box.inVirtualMachine() {
		from.ProxyURL = proxyURL
	}
	c.access, err = agent.PlanAccess(from)
	c.env = c.access.Env
	c.Argv = c.access.Argv
	return err
}

// takesSetting reports whether a variable in the agent's settings is one of the agent's own that it could inherit.
// What sandbox_env sets wins over it.
func (c *Command) takesSetting(entry string, passed []string) bool {
	name, _, _ := strings.Cut(entry, "=")
	isOwn := text.Matches(c.login.KeyVars+" "+c.login.URLVars+" "+c.login.SettingVars, name)
	return isOwn && c.mayInherit(entry) && proc.Getenv(passed, name) == ""
}

// addAccess adds the agent's APIs and its other hosts to the proxy's rules.
func (c *Command) addAccess(rules *proxy.Rules) {
	for _, api := range c.access.APIs {
		rules.APIs = append(rules.APIs, *api)
	}
	rules.Hosts = append(rules.Hosts, parseHosts(c.access.Hosts)...)
	rules.Unwanted = append(rules.Unwanted, parseHosts(c.access.Unwanted)...)
}

// parseHosts leaves out what is no host. If the agent needs it, its refusal is recorded.
func parseHosts(entries []string) (hosts []proxy.Host) {
	for _, entry := range entries {
		if host, err := proxy.ParseHost(entry); err == nil {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

// writeSettings gives the agent a new folder of its own in HOME, with nothing that an earlier command left there.
func (c *Command) writeSettings() error {
	if !c.login.HasLogin() {
		return nil
	}
	c.login.dropCopies()
	if err := os.MkdirAll(c.spec.Home, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(c.spec.Home) // that command may have left links
	if err != nil {
		return err
	}
	defer root.Close()
	for path := range strings.FieldsSeq(c.login.Folder + " " + c.login.Obeys) {
		if err := c.makeFolders(root, filepath.Dir(path)); err != nil {
			return err
		}
		if err := RemoveAll(filepath.Join(c.spec.Home, path)); err != nil {
			return err
		}
	}
	for path, data := range c.access.Files {
		err = errors.Join(err, c.makeFolders(root, filepath.Dir(path)), root.WriteFile(path, data, 0o600))
		if c.box.usesStandIn() {
			err = errors.Join(err, root.Lchown(path, standIn, standIn))
		}
	}
	return err
}

// LoginInUse names the login that the agent gets, and says whether it stays outside. It is "" if none is found.
func (s Sandbox) LoginInUse(spec Spec) string {
	c, err := s.planLogin(spec)
	if err != nil {
		return ""
	}
	return c.describeLogin()
}

// checkLogin is LoginInUse that also fails if the login cannot be renewed, or its helper gives no key.
func (s Sandbox) checkLogin(ctx context.Context, spec Spec, program []string) (string, error) {
	spec.Program = program
	c, err := s.planLogin(spec)
	if err == nil && c.access.CurrentKey != nil {
		_, err = c.access.CurrentKey(ctx)
	}
	if err != nil {
		return "", err
	}
	return c.describeLogin(), nil
}

// planLogin is as much of Wrap as decides how the agent is logged in.
func (s Sandbox) planLogin(spec Spec) (*Command, error) {
	state, stateErr := StateDir()
	passed, err := s.passedEnv()
	if err := errors.Join(stateErr, err); err != nil {
		return nil, cannotStart(err)
	}
	c := &Command{Cmd: proc.Cmd{Dir: "/"}, box: s, spec: spec, login: s.findLogin(state, spec)}
	c.env = c.environ(os.Environ(), passed, nil)
	if err := c.holdKeys(passed); err != nil {
		return nil, err
	}
	c.mounts, _ = s.extraMounts() // what is wrong with them is for Wrap to report
	file := c.login.HostFile(c.login.File)
	if c.login.HasLogin() && c.Shows(file) {
		c.access.LoginInside = true
		c.access.Readable = append(c.access.Readable, file)
	}
	return c, nil
}

func (c *Command) describeLogin() string {
	var parts []string
	logins := strings.Join(c.loginNames(), " and ")
	switch {
	case logins == "" && !c.access.LoginInside:
		return ""
	case !c.access.LoginInside:
		parts = append(parts, logins+", held outside the sandbox")
	case logins != "":
		parts = append(parts, logins)
	}
	if len(c.access.Readable) > 0 {
		parts = append(parts, "inside the sandbox, the agent can read "+strings.Join(c.access.Readable, ", "))
	}
	return strings.Join(parts, "; ")
}

// loginNames says where each of the agent's logins and keys is from.
func (c *Command) loginNames() (names []string) {
	if c.access.UsesLogin {
		names = append(names, c.login.name())
	}
	if c.access.OtherLogin != "" {
		names = append(names, c.access.OtherLogin)
	}
	passed, _ := c.box.passedEnv() // planLogin has read it already
	for _, name := range c.access.Held() {
		switch {
		case c.access.SetIn[name] != "":
			names = append(names, name+" in "+c.access.SetIn[name])
		case proc.Getenv(passed, name) != "":
			names = append(names, name+" in sandbox_env")
		case os.Getenv(name) != "":
			names = append(names, name+" in the environment")
		}
	}
	return names
}
