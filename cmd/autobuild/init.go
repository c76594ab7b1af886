package main

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"autobuild/backlog/backlogmd"
	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/reaper"
	"autobuild/scaffold"
	"autobuild/scaffold/detect"
	"autobuild/scaffold/upgrade"
)

type initCmd struct{}

const noChecksAdvice = `none found, and no run merges a task that has none.
              List your test commands under checks in ` + config.Path + `.
              With no tests yet, list the command that will run them, and have the first task make it pass.`

func (*initCmd) Help() string { return "Example:\n\n  autobuild init" }

func (c *initCmd) Run(a *app) error {
	p, err := a.openRepo(a.ctx)
	if err != nil {
		return err
	}
	if upgrade.Running(p) {
		return upgrade.ErrRunning
	}
	facts, err := projectFacts(a.ctx, p, a.Set)
	if err != nil {
		return err
	}
	files, err := scaffold.Write(p.Repo.Dir, facts)
	for _, file := range files { // also those written before an error
		verb := "kept "
		if file.Created {
			verb = "wrote"
		}
		a.ui.Say("%s  %s", verb, file.Path)
	}
	if err != nil {
		return err
	}
	if err := p.Configure(a.ctx, a.Set); err != nil {
		return err
	}
	if err := upgrade.Migrate(a.ctx, p, a.ui.Say); err != nil {
		return err
	}
	c.print(a, p, facts)
	return nil
}

func (*initCmd) print(a *app, p *workspace.Project, facts scaffold.Facts) {
	if p.Tasks.Tool != nil {
		a.ui.Say("\nThe Backlog.md tasks in %s run where they are.", p.Config.TasksDir)
	}
	checks := strings.Join(facts.Checks, "; ")
	if !reaper.HasCheck(facts.Checks) {
		checks = noChecksAdvice
	}
	setup := cmp.Or(strings.Join(facts.Setup, "; "), "none")
	commit := `git add -A && git commit -m "Set up autobuild"`
	if facts.Integration == config.ModePR {
		commit += " && git push origin " + text.Quote(facts.BaseBranch)
	}
	a.ui.Say(`
Base branch:  %s
Integration:  %s
Setup:        %s
Checks:       %s
Sandbox:      %s

Next:
  1. Say what you want in GOAL.md, and write tasks: autobuild add "Title"
     In Claude Code, /autobuild-author-goal and /autobuild-plan-backlog help with both.
  2. %s
  3. autobuild doctor
  4. autobuild run`, facts.BaseBranch, facts.Integration, setup, checks, describeSandbox(a.ctx, p), commit)
}

// projectFacts is what the settings file says, if there is one, and else what can be detected.
func projectFacts(ctx context.Context, p *workspace.Project, overrides []string) (scaffold.Facts, error) {
	facts, err := detectLayout(ctx, p)
	if err != nil {
		return facts, err
	}
	if git.Exists(p.Path(config.Path)) {
		err := p.Configure(ctx, overrides)
		return scaffold.Facts{
			BaseBranch:  p.Config.BaseBranch,
			Integration: p.Config.Integration,
			TasksDir:    p.Config.TasksDir,
			Checks:      p.Config.Checks,
			Setup:       p.Config.Setup,
		}, err
	}
	facts.Checks, facts.Setup = detect.Checks(p.Repo.Dir)
	err = overrideFacts(&facts, overrides)
	return facts, err
}

// overrideFacts lets --set stand in for what was detected.
func overrideFacts(f *scaffold.Facts, overrides []string) error {
	detected := []string{"base_branch=" + f.BaseBranch, "integration=" + f.Integration, "tasks_dir=" + f.TasksDir}
	c, err := config.Load("", nil, slices.Concat(detected, overrides))
	if err != nil {
		return workspace.Refuse("%w", err)
	}
	f.BaseBranch = c.BaseBranch
	f.Integration = c.Integration
	f.TasksDir = c.TasksDir
	if c.Origin("checks") == config.OriginSet {
		f.Checks = c.Checks
	}
	if c.Origin("setup") == config.OriginSet {
		f.Setup = c.Setup
	}
	if c.Origin("sandbox") == config.OriginSet {
		f.Sandbox = c.Sandbox
	}
	return nil
}

// describeSandbox says what a run would use, or what it would lack.
func describeSandbox(ctx context.Context, p *workspace.Project) string {
	if err := p.ChooseSandbox(ctx); err != nil {
		return strings.ReplaceAll(err.Error(), "\n", "\n              ")
	}
	if !p.Config.Sandboxed() {
		return config.NoSandbox
	}
	return p.Config.Sandbox
}

// detectLayout asks git for the base branch, the way to deliver work, and the folder of a Backlog.md project.
func detectLayout(ctx context.Context, p *workspace.Project) (facts scaffold.Facts, err error) {
	facts.BaseBranch, err = scaffold.DetectBase(ctx, p.Repo)
	if err != nil {
		return facts, err
	}
	facts.Integration, err = scaffold.DetectIntegration(ctx, p.Repo)
	if err != nil {
		return facts, err
	}
	settings := store.SettingsReader{Repo: p.Repo, Base: facts.BaseBranch}
	facts.TasksDir = backlogmd.Detect(settings.Read)
	return facts, settings.Err
}
