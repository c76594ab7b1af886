package doctor

import (
	"context"
	"errors"
	"slices"

	"autobuild/internal/git"
	"autobuild/internal/proc"
	"autobuild/internal/text"
	"autobuild/session/sandbox"
	"autobuild/session/worktree"
)

// findProgram looks for a command's program as setup and the checks will. If it is missing, the finding has that level.
func (e *exam) findProgram(ctx context.Context, program, command string, missing Level) {
	search := e.p.Pool.Search(program)
	if slices.ContainsFunc(search.InCheckout, e.inWorktree) {
		return
	}
	inCheckout := func(name string) bool { return git.Exists(e.p.Path(name)) }
	untracked := slices.IndexFunc(search.InCheckout, inCheckout)
	installed := e.installed(ctx, program, search)
	command = text.Line(command)
	switch {
	case !installed && untracked >= 0:
		const problem = "%s is only among your checkout's untracked files, which no worktree has, and `%s` needs it"
		e.add(missing, "have setup install it", problem, program, command)
	case !installed:
		where := "PATH"
		if e.p.Config.Sandboxed() {
			where = "PATH in the sandbox"
		}
		e.add(missing, "install it, or fix the command", "%s is not on %s, and `%s` needs it", program, where, command)
	case untracked >= 0 && len(e.p.Config.Setup) == 0:
		const problem = "no worktree has your %s, so `%s` runs another %s"
		e.add(Warn, "have setup install it", problem, search.InCheckout[untracked], command, program)
	}
}

// inWorktree reports whether a worktree of base has a file before setup runs.
func (e *exam) inWorktree(name string) bool {
	tracked, _ := e.p.Repo.Lookup(e.base.Base, name)
	if tracked.ID != "" {
		return true
	}
	return worktree.MatchesAny(e.p.Config.Copy, name) && git.Exists(e.p.Path(name))
}

// installed reports whether setup and checks can find a program outside their worktree.
func (e *exam) installed(ctx context.Context, program string, search *worktree.ProgramSearch) bool {
	argv := []string{"sh", "-c", `command -v "$0"`, program}
	box := e.p.Pool.Sandbox()
	if !box.On() {
		return proc.Run(ctx, proc.Cmd{Argv: argv, Env: search.Environ(worktree.Environ())}) == nil
	}
	if e.DryRun {
		return true
	}
	_, err := box.Try(ctx, sandbox.Spec{Redirect: search}, argv...)
	return err == nil || errors.Is(err, sandbox.ErrCannotStart) // another check says that
}
