package doctor

import (
	"context"
	"errors"
	"slices"
	"strings"

	"autobuild/internal/config"
	"autobuild/internal/proc"
	"autobuild/internal/text"
	"autobuild/session"
	"autobuild/session/sandbox"
	"autobuild/session/worktree"
)

func (e *exam) sandbox(ctx context.Context) {
	box := e.p.Pool.Sandbox()
	if _, err := box.Wrap(sandbox.Spec{}, proc.Cmd{Argv: []string{"true"}}); err != nil {
		e.add(Fail, "", "%v", err)
		return
	}
	switch c := e.p.Config; {
	case !box.On() && (len(c.SandboxMounts) > 0 || !c.SandboxCheckNetwork || c.SandboxImage+c.SandboxDockerfile != ""):
		e.add(Warn, "set sandbox to bubblewrap, podman or docker", "there is no sandbox, so its mounts, image and network settings do nothing")
	case !box.On() || e.DryRun:
	default:
		if _, err := box.Try(ctx, sandbox.Spec{Network: box.CheckNetwork()}, "git", "--version"); errors.Is(err, sandbox.ErrCannotStart) {
			e.add(Fail, "see docs/guides/security.md", "%s", text.Line(err.Error()))
		} else if err != nil {
			e.add(Fail, "install git there", "git does not run in the sandbox: %s", text.Line(err.Error()))
		}
		e.pass("%s confines sessions, setup, checks and commit hooks", c.Sandbox)
	}
}

// Confined starts the chosen agent in the
// sandbox. It says what it found there, or why no session could start.
func Confined(ctx context.Context, root string, c config.Config, choice session.Choice) (string, error) {
	a, request, err := session.Request(root, c, choice)
	if err != nil {
		return "", err
	}
	program, err := a.Argv(request.Program, worktree.Environ())
	if err != nil {
		return "", err
	}
	version, login, err := sandbox.Sandbox{Config: c, Root: root}.Probe(ctx, sandbox.Spec{Agent: a.Name, Provider: request.Provider}, program)
	parts := []string{strings.TrimSpace(a.Name + " " + version), login}
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), "; "), err
}
