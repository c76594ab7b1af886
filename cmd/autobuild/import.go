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
	File   string `arg:"" help:"A Markdown checklist, spec-kit tasks.md, task-master tasks.json, beads issues.jsonl, ralph prd.json or agents.md."`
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
	result.Checks = slices.DeleteFunc(result.Checks, func(check string) bool { return slices.Contains(p.Config.Checks, check) })
	if c.JSON {
		return a.ui.JSON(struct {
			Version int `json:"version"`
			*importer.Result
		}{workspace.JSONVersion, result})
	}
	for _, f := range result.Files {
		a.ui.Say("new      %s  %s  %s", path.Join(p.Config.TasksDir, f.Name), f.Status, text.Line(text.Head(f.Title, 200)))
	}
	for _, skip := range result.Skipped {
		a.ui.Say("skipped  %s: %s", text.Line(text.Head(skip.Item, 200)), text.Line(skip.Reason))
	}
	for _, warning := range result.Warnings {
		a.ui.Warn(warning)
	}
	verb := "Imported"
	if c.DryRun {
		verb = "Would import"
	}
	a.ui.Say("%s %s (%s), and skipped %d.", verb, text.Count(len(result.Files), "task"), result.Format, len(result.Skipped))
	if len(result.Checks) > 0 {
		a.ui.Say("\nIt names these commands for verification. To make them checks, list them in %s:\nchecks:", config.Path)
		for _, check := range slices.Concat(p.Config.Checks, result.Checks) {
			a.ui.Say("  - %s", keyval.Quote(check))
		}
	}
	if len(result.Files) > 0 && !c.DryRun {
		a.ui.Say("\nNext: read them, then type: git add %s && git commit -m \"Import the backlog\"", text.Quote(p.Config.TasksDir))
	}
	return nil
}
