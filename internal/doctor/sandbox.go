package doctor

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"autobuild/internal/config"
	"autobuild/internal/proc"
	"autobuild/internal/text"
	"autobuild/session"
	"autobuild/session/sandbox"
	"autobuild/session/worktree"
)

// sandbox checks the sandbox's settings, and that git runs inside it.
func (e *exam) sandbox(ctx context.Context) {
	if e.noSandbox != nil {
		e.fail("%s", strings.ReplaceAll(e.noSandbox.Error(), "\n", "; "))
		return
	}
	box := e.p.Pool.Sandbox()
	if _, err := box.Wrap(sandbox.Spec{}, proc.Cmd{Argv: []string{"true"}}); e.failed(err) {
		return
	}
	if !box.On() {
		if hasSandboxSettings(e.p.Config) {
			e.warn("there is no sandbox, so its mounts, image and network settings do nothing").
				suggest("set sandbox: auto")
		}
		return
	}
	if e.DryRun {
		return
	}
	_, err := box.Try(ctx, sandbox.Spec{Network: box.CheckNetwork()}, "git", "--version")
	switch {
	case errors.Is(err, sandbox.ErrCannotStart):
		e.fail("%s", text.Line(err.Error())).
			suggest("see docs/guides/security.md")
	case err != nil:
		e.fail("git does not run in the sandbox: %s", text.Line(err.Error())).
			suggest("install git there")
	case e.badFilter != nil:
		said := e.badFilter.Error()
		e.fail("%s", cmp.Or(worktree.FilterFailure(said), text.Line(said)))
	default:
		e.pass("%s confines sessions, setup, checks and commit hooks", e.p.Config.Sandbox)
	}
}

func hasSandboxSettings(c config.Config) bool {
	hasImage := c.SandboxImage != "" || c.SandboxDockerfile != ""
	return hasImage || len(c.SandboxMounts) > 0 || !c.SandboxCheckNetwork
}

// Confined starts the chosen agent in the sandbox. It says what it found there, or why no session could start.
func Confined(ctx context.Context, root string, c config.Config, choice session.Choice) (string, error) {
	a, request, err := session.Request(root, c, choice)
	if err != nil {
		return "", err
	}
	program, err := a.Argv(request.Program, worktree.Environ())
	if err != nil {
		return "", err
	}
	box := worktree.SandboxAt(root, c)
	version, login, err := box.Probe(ctx, sandbox.Spec{Agent: a.Name, Provider: request.Provider}, program)
	return describeAgent(a.Name, version, login), err
}
