package main

import (
	"path"
	"slices"

	"autobuild/backlog/edit"
	"autobuild/backlog/importer"
	"autobuild/internal/config"
	"autobuild/internal/keyval"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
)

type importCmd struct {
	File   string `arg:"" help:"${import_file}"`
	DryRun bool   `help:"Say what would be added, and write nothing."`
	jsonFlag
}

func (*importCmd) Help() string { return "Example:\n\n  autobuild import TODO.md --dry-run" }

func (c *importCmd) Run(a *app) error {
	p, err := a.projectToChange()
	if err != nil {
		return err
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
	if len(result.Files) > 0 && !c.DryRun {
		a.ui.Say("\nNext: read them, then type: git add %s && git commit -m \"Import the backlog\"",
			text.Quote(settings.TasksDir))
	}
}
