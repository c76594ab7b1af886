package main

import (
	"errors"
	"path"
	"slices"
	"strings"

	"autobuild/backlog/edit"
	"autobuild/backlog/importer"
	"autobuild/integrate"
	"autobuild/internal/config"
	"autobuild/internal/issues"
	"autobuild/internal/keyval"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
)

type importCmd struct {
	File   string   `arg:"" optional:"" help:"${import_file}"`
	Issues string   `placeholder:"LABEL" help:"Import the remote's open issues that have this label, or update them."`
	Allow  []string `placeholder:"LOGIN" help:"With --issues, whose words count beside yours."`
	DryRun bool     `help:"Say what would be added, and write nothing."`
	jsonFlag
}

func (*importCmd) Help() string {
	return "Examples:\n\n  autobuild import TODO.md --dry-run\n  autobuild import --issues autobuild"
}

func (c *importCmd) Validate() error {
	byLabel := strings.TrimSpace(c.Issues) != ""
	switch {
	case byLabel == (c.File != ""):
		return errors.New("give either a file or --issues LABEL")
	case !byLabel && len(c.Allow) > 0:
		return errors.New("--allow goes with --issues")
	}
	return nil
}

func (c *importCmd) Run(a *app) error {
	p, err := a.projectToChange()
	if err != nil {
		return err
	}
	if c.File == "" {
		return c.importIssues(a, p)
	}
	result, err := edit.Import(p, c.File, c.DryRun)
	if err != nil {
		return err
	}
	result.Checks = slices.DeleteFunc(result.Checks, func(check string) bool {
		return slices.Contains(p.Config.Checks, check)
	})
	if c.JSON {
		return a.ui.JSON(struct {
			Version int `json:"version"`
			*importer.Result
		}{workspace.JSONVersion, result})
	}
	c.print(a, p.Config, result)
	c.printNext(a, p, len(result.Files))
	return nil
}

func (c *importCmd) importIssues(a *app, p *workspace.Project) error {
	result, err := issues.Import(a.ctx, p, issues.Options{Label: c.Issues, Allow: c.Allow, DryRun: c.DryRun})
	if err != nil {
		return err
	}
	if c.JSON {
		return a.ui.JSON(struct {
			Version int `json:"version"`
			*issues.Result
		}{workspace.JSONVersion, result})
	}
	for _, u := range result.Updated {
		a.ui.Say("updated  %s  %s  (%s)", path.Join(p.Config.TasksDir, u.Name), u.Status, u.Reason)
	}
	c.print(a, p.Config, &result.Result)
	c.printNext(a, p, len(result.Files)+len(result.Updated))
	return nil
}

func (c *importCmd) print(a *app, settings config.Config, result *importer.Result) {
	brief := func(s string) string { return text.Line(text.Head(s, 200)) }
	for _, f := range result.Files {
		a.ui.Say("new      %s  %s  %s", path.Join(settings.TasksDir, f.Name), f.Status, brief(f.Title))
	}
	for _, skip := range result.Skipped {
		a.ui.Say("skipped  %s: %s", brief(skip.Item), text.Line(skip.Reason))
	}
	for _, warning := range result.Warnings {
		a.ui.Warn(warning)
	}
	verb := "Imported"
	if c.DryRun {
		verb = "Would import"
	}
	tasks := text.Count(len(result.Files), "task")
	a.ui.Say("%s %s (%s), and skipped %d.", verb, tasks, result.Format, len(result.Skipped))
	if len(result.Checks) > 0 {
		a.ui.Say("\nIt names these commands for verification. To make them checks, list them in %s:\nchecks:",
			config.Path)
		for _, check := range slices.Concat(settings.Checks, result.Checks) {
			a.ui.Say("  - %s", keyval.Quote(check))
		}
	}
}

// printNext says how to get the files that were written to where a run reads them.
func (c *importCmd) printNext(a *app, p *workspace.Project, written int) {
	if written == 0 || c.DryRun {
		return
	}
	command := "git add " + text.Quote(p.Config.TasksDir) + ` && git commit -m "Import the backlog"`
	if p.RemoteURL != "" {
		command += " && " + integrate.PushCommand(a.ctx, p)
	}
	a.ui.Say("\nNext: read them, then type: %s", command)
	if strings.HasSuffix(command, integrate.Propose) {
		a.ui.Say("%s is protected, so that offers them as a pull request.", p.Config.BaseBranch)
	}
}
