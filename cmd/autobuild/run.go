package main

import (
	"errors"
	"os"
	"time"

	"autobuild/internal/doctor"
	"autobuild/internal/git"
	"autobuild/internal/scheduler"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/session/sandbox"
)

type runCmd struct {
	IDs        []string `arg:"" optional:"" name:"id" help:"Run only these tasks, and what they need."`
	DryRun     bool     `xor:"detach" help:"Say what would start, in order, and start nothing."`
	Until      string   `placeholder:"TIME" help:"Start nothing after this time: 07:00, 7am, 90m, or a date and time."`
	Wait       bool     `help:"Keep running when no task is left, for tasks that are committed later."`
	Detach     bool     `xor:"detach" help:"Run in the background."`
	Branch     string   `placeholder:"NAME" help:"${run_branch}"`
	AllowDirty bool     `help:"Start although the checkout has uncommitted changes. Also AUTOBUILD_ALLOW_DIRTY_BASE=1."`
	Env        []string `placeholder:"KEY[=VALUE]" sep:"none" help:"Pass a variable to sessions, setup and checks."`
	Rebuild    bool     `help:"Build or pull the sandbox's image again first."`
	jsonFlag
}

func (*runCmd) Help() string {
	return "Examples:\n\n  autobuild run --until 07:00 --set run_budget_usd=40\n  autobuild run task-007 --dry-run"
}

func (c *runCmd) Run(a *app) (err error) {
	o := scheduler.Options{Only: c.IDs, Wait: c.Wait}
	if c.Until != "" {
		o.Until, err = scheduler.ParseUntil(c.Until, time.Now())
		if err != nil {
			return err
		}
	}
	p, err := a.projectToChange()
	if err != nil {
		return err
	}
	if err := c.prepareSandbox(a, p); err != nil {
		return workspace.Refuse("%w", err)
	}
	preflight := doctor.Options{
		DryRun:     c.DryRun,
		AllowDirty: c.AllowDirty || os.Getenv("AUTOBUILD_ALLOW_DIRTY_BASE") == "1",
	}
	if c.Branch != "" {
		var madeAt string
		madeAt, err = scheduler.OntoBranch(a.ctx, p, c.Branch, c.DryRun)
		if err != nil {
			return err
		}
		defer func() { c.leaveBranch(a, p, madeAt, err) }()
	}
	switch {
	case c.DryRun:
		return c.preview(a, p, preflight)
	case c.Detach:
		return detach(a, p)
	}
	return a.runBacklog(p, o, preflight, c.JSON)
}

// prepareSandbox applies --env and --rebuild, chooses the sandbox, and builds its image while its output can be shown.
func (c *runCmd) prepareSandbox(a *app, p *workspace.Project) error {
	if len(c.Env) > 0 {
		if p.Config.Fleet.On() {
			return errors.New("--env does not travel to a fleet: start each worker with --set sandbox_env=KEY")
		}
		env, err := sandbox.Variables(c.Env)
		if err != nil {
			return err
		}
		p.Config.SandboxEnv = append(p.Config.SandboxEnv, env...)
		if err := p.Use(a.ctx, p.Config); err != nil {
			return err
		}
	}
	if err := p.ChooseSandbox(a.ctx); err != nil {
		return err
	}
	if c.DryRun || c.Detach {
		return nil
	}
	return p.Pool.Sandbox().Build(a.ctx, "", c.Rebuild, a.ui.Err)
}

// leaveBranch says how other commands reach the run's branch. After a refusal it
// deletes a branch that it made, which would lack whatever is committed to fix the cause.
func (c *runCmd) leaveBranch(a *app, p *workspace.Project, madeAt string, result error) {
	refused := isRefusal(result) || errors.Is(result, exitCode(exitRefused))
	switch {
	case refused && madeAt != "":
		// It fails if the branch has moved, and then the branch must stay.
		_ = p.Repo.UpdateRefs(git.Update{Ref: p.LocalRef(), Old: madeAt})
	case !refused && !c.JSON && !c.DryRun:
		a.ui.Say("For any other command to act on %s, add:%s", text.Quote(c.Branch), p.Flags)
	}
}

func (c *runCmd) preview(a *app, p *workspace.Project, preflight doctor.Options) error {
	preflight.Tasks = c.IDs
	if err := doctor.Preflight(a.ctx, p, preflight, a.ui.Warn); err != nil {
		return err
	}
	preview, err := scheduler.DryRun(a.ctx, p, c.IDs)
	if err != nil {
		return err
	}
	if c.JSON {
		return a.ui.JSON(preview)
	}
	a.ui.Preview(preview)
	return nil
}
