package main

import (
	"context"
	"slices"
	"strings"

	"autobuild/integrate"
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
		switch {
		case file.Created:
			a.ui.Say("wrote  %s", file.Path)
		case file.Change != "":
			a.ui.Say("edited %s: %s", file.Path, file.Change)
		default:
			a.ui.Say("kept   %s", file.Path)
		}
	}
	if err != nil {
		return err
	}
	p.Warnings = nil // those were about the settings as they were before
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
	a.ui.Say("")
	sayChoices(a, "Base branch:", facts.BaseBranch)
	sayChoices(a, "Integration:", facts.Integration)
	sayChoices(a, "Tasks:", facts.TasksDir)
	if len(facts.Setup) == 0 {
		sayChoices(a, "Setup:", scaffold.Choice{Value: "none"})
	}
	sayChoices(a, "Setup:", facts.Setup...)
	if reaper.HasCheck(detect.Values(facts.Checks)) {
		sayChoices(a, "Checks:", facts.Checks...)
	} else {
		a.ui.Say("Checks:       %s", noChecksAdvice)
	}
	sayChoices(a, "Services:", facts.Services...)
	sayChoices(a, "Copy:", facts.Copy...)
	a.ui.Say("Sandbox:      %s", describeSandbox(a.ctx, p))
	sayChoices(a, "Left out:", facts.LeftOut...)

	commit := `git add -A && git commit -m "Set up autobuild"`
	if facts.Integration.Value == config.ModePR {
		commit += " && " + integrate.PushCommand(a.ctx, p)
	}
	a.ui.Say(`
Next:
  1. Say what you want in GOAL.md, and write tasks: autobuild add "Title"
     In Claude Code, /autobuild-author-goal and /autobuild-plan-backlog help with both.
  2. %s
  3. autobuild doctor --rehearse
  4. autobuild run`, commit)
}

// sayChoices prints values beside a label. A reason follows the values that share it.
func sayChoices(a *app, label string, choices ...scaffold.Choice) {
	for i, c := range choices {
		a.ui.Say("%-13s %s", label, scaffold.Short(c.Value))
		label = ""
		why := c.Why
		if len(c.Paths) > 0 {
			why += "; only for " + text.List(c.Paths)
		}
		nextShares := i+1 < len(choices) && choices[i+1].Why == c.Why && slices.Equal(choices[i+1].Paths, c.Paths)
		if why != "" && !nextShares {
			a.ui.Say("%15s (%s)", "", scaffold.Short(why))
		}
	}
}

// projectFacts is what the settings file says, if there is one, and else what can be detected.
func projectFacts(ctx context.Context, p *workspace.Project, overrides []string) (scaffold.Facts, error) {
	hasFile := git.Exists(p.Path(config.Path))
	given, err := config.Load("", nil, overrides)
	if err != nil {
		return scaffold.Facts{}, workspace.Refuse("%w", err)
	}
	// Settings that are gone from the checkout may be broken, and init is the way to replace them.
	err = p.Configure(ctx, overrides)
	if err != nil && hasFile {
		return scaffold.Facts{}, err
	}
	wasSetUp := err == nil && p.HasConfig()
	sandbox := given.Sandbox
	if hasFile {
		sandbox = p.Config.Sandbox
	}
	facts, err := scaffold.Detect(ctx, p.Repo, sandbox)
	if err != nil {
		return facts, err
	}
	switch {
	case hasFile:
		facts.Override(p.Repo.Dir, p.Config, func(string) bool { return true }, "as in "+config.Path)
	case wasSetUp: // its tasks stay where they are
		isTasksDir := func(key string) bool { return key == "tasks_dir" }
		facts.Override(p.Repo.Dir, p.Config, isTasksDir, "the earlier settings had it")
	}
	isSet := func(key string) bool { return !hasFile && given.Origin(key) == config.OriginSet }
	facts.Override(p.Repo.Dir, given.Config, isSet, "you gave it with --set")
	return facts, nil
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
