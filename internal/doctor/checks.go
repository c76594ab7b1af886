package doctor

import (
	"context"
	"errors"
	"slices"
	"strings"

	"autobuild/internal/config"
	"autobuild/internal/git"
	"autobuild/internal/proc"
	"autobuild/internal/text"
	"autobuild/reaper"
	"autobuild/session/sandbox"
	"autobuild/session/worktree"
)

// checks checks that there are checks, and that setup and the checks will find their programs.
func (e *exam) checks(ctx context.Context) {
	c := e.p.Config
	if !c.VerifyChecks {
		e.warn("checks are turned off, so work lands untested").
			suggest("set verify_checks: true")
		return
	}
	if !reaper.HasCheck(c.Checks) {
		e.noChecks(ctx)
	}
	if !c.Fleet.On() { // the workers' programs cannot be seen from here
		e.findPrograms(ctx)
	}
	e.otherwisePass("%s", strings.Join(c.Checks, "; "))
}

func (e *exam) findPrograms(ctx context.Context) {
	c := e.p.Config
	for i, command := range slices.Concat(c.Setup, c.Checks) {
		program := firstProgram(command)
		isPath := strings.Contains(program, "/") // a file of the project's may be a task's to write
		if program == "" || command == config.SetupAuto || isPath {
			continue
		}
		missing := Fail
		if i > 0 && len(c.Setup) > 0 {
			missing = Warn // setup may install it
		}
		e.findProgram(ctx, program, command, missing)
	}
}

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
		e.add(missing, problem, program, command).
			suggest("have setup install it")
	case !installed:
		where := "PATH"
		if e.p.Config.Sandboxed() {
			where = "PATH in the sandbox"
		}
		e.add(missing, "%s is not on %s, and `%s` needs it", program, where, command).
			suggest("install it, or fix the command")
	case untracked >= 0 && len(e.p.Config.Setup) == 0:
		e.warn("no worktree has your %s, so `%s` runs another %s", search.InCheckout[untracked], command, program).
			suggest("have setup install it")
	}
}

// inWorktree reports whether a worktree of base has a file before setup runs.
func (e *exam) inWorktree(name string) bool {
	tracked, _ := e.p.Repo.Lookup(e.base.Base, name) // what git cannot look up counts as untracked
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
