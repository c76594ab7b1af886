package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"autobuild/internal/proc"
	"autobuild/internal/text"
	"autobuild/session/agent"
)

const probeTimeout = 2 * time.Minute

// Try runs a short command in an empty sandbox, and returns what it printed.
// Its error is ErrCannotStart if the fault is the sandbox's.
func (s Sandbox) Try(ctx context.Context, spec Spec, argv ...string) (string, error) {
	if err := s.Build(ctx, spec.Agent, false, nil); err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	out := &proc.Tail{Limit: 64 << 10}
	spec.Name = "trial"
	spec.Owner = proc.NewOwner()
	c, err := s.Wrap(spec, proc.Cmd{Argv: argv, Dir: "/", Stdout: out})
	if err != nil {
		return "", err
	}
	if err = c.Run(ctx); err != nil {
		err = cmp.Or(c.Fault(ctx), err)
	}
	return out.String(), err
}

// Probe starts an agent's program inside, and says which login it gets there,
// or "" if there is no telling. It spends no tokens.
func (s Sandbox) Probe(ctx context.Context, spec Spec, program []string) (version, login string, err error) {
	if agent.ProfileOf(spec.Agent).Install != "" { // any other program might take --version for its prompt
		out, err := s.Try(ctx, spec, append(program, "--version")...)
		if err != nil {
			return "", "", fmt.Errorf("%s does not start in the sandbox: %w", spec.Agent, err)
		}
		version, _, _ = strings.Cut(strings.TrimSpace(out), "\n")
	}
	login, err = s.ProbeLogin(ctx, spec, program)
	return text.Line(version), login, err
}

// ProbeLogin is Probe without the version, which some agents take seconds to give.
func (s Sandbox) ProbeLogin(ctx context.Context, spec Spec, program []string) (string, error) {
	login, err := s.checkLogin(ctx, spec, program)
	if err != nil {
		return "", err
	}
	statusArgs := strings.Fields(agent.ProfileOf(spec.Agent).StatusArgs)
	if login != "" || len(statusArgs) == 0 || spec.Provider != "" {
		return login, nil
	}
	_, err = s.Try(ctx, spec, slices.Concat(program, statusArgs)...)
	if errors.Is(err, ErrCannotStart) {
		return "", err
	}
	if proc.ExitCode(err) == 1 {
		return "", fmt.Errorf("%s is not logged in inside the sandbox: "+
			"run `autobuild login`, or pass its key with sandbox_env", spec.Agent)
	}
	return "", nil
}
