package agent

import (
	"context"
	"slices"
	"strings"
	"time"

	"autobuild/internal/proc"
	"autobuild/internal/text"
)

const probeTimeout = 30 * time.Second

// Status says whether an agent can be used on this machine.
type Status struct {
	Path, Version string
	Found         bool
	// LoggedIn means that a login is present, not that the service accepts it.
	// It says nothing unless LoginKnown.
	LoggedIn, LoginKnown bool
	// Login names the login that pays, never its value.
	Login string
	// Fix says what to do when the agent is missing or logged out.
	Fix string
}

// login is one of: who pays, how to log in, or neither when there is no telling.
type login struct{ payer, fix string }

// Probe finds the agent's program, its version and its login. It spends no tokens.
func (a *Agent) Probe(ctx context.Context, program string, env []string) Status {
	status := a.ProbeLogin(ctx, program, env)
	if !status.Found || a.program != nil {
		return status
	}
	argv, err := a.Argv(program, env)
	if err != nil {
		return status
	}
	out, _ := output(ctx, argv, env, "--version") // a program that fails has no known version
	status.Version = findVersion(string(out))
	return status
}

// findVersion returns the first word that looks like 1.2 or v1.2, without the v.
func findVersion(out string) string {
	for word := range strings.FieldsSeq(out) {
		word = strings.TrimPrefix(word, "v")
		if strings.Contains(word, ".") && word[0] >= '0' && word[0] <= '9' {
			return text.Line(word)
		}
	}
	return ""
}

// ProbeLogin is Probe without the version, which some agents take seconds to give.
// A session with a provider uses that provider's key instead, which Command checks.
func (a *Agent) ProbeLogin(ctx context.Context, program string, env []string) Status {
	argv, err := a.Argv(program, env)
	if err != nil {
		return Status{Fix: err.Error()}
	}
	path, err := proc.LookPath(argv[0])
	if err != nil {
		if program != "" {
			return Status{Fix: "cannot run " + text.Quote(argv[0]) + ": correct the agent's command in the config"}
		}
		return Status{Fix: a.howToInstall()}
	}
	status := Status{Path: path, Found: true}
	if a.login != nil {
		l := a.login(ctx, argv, env)
		status.Login = l.payer
		status.Fix = l.fix
		status.LoggedIn = l.payer != ""
		status.LoginKnown = l != login{}
	}
	return status
}

func (a *Agent) howToInstall() string {
	if a.install == "" {
		return ""
	}
	return "install " + a.Title + ": " + a.install
}

// output runs an agent's program with more arguments, and returns what it prints.
func output(ctx context.Context, argv, env []string, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	return proc.Output(ctx, proc.Cmd{Argv: slices.Concat(argv, args), Env: env})
}

// keyLogin is the login of the first of the variables that is set.
func keyLogin(env []string, names ...string) (login, bool) {
	name, ok := firstSet(env, names...)
	if !ok {
		return login{}, false
	}
	return login{payer: name + " in the environment"}, true
}

func firstSet(env []string, names ...string) (string, bool) {
	for _, name := range names {
		if proc.Getenv(env, name) != "" {
			return name, true
		}
	}
	return "", false
}
