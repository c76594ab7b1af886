package main

import (
	"cmp"
	"errors"
	"io"

	"autobuild/internal/config"
	"autobuild/internal/git"
	"autobuild/internal/watch"
	"autobuild/internal/workspace"
	"autobuild/session/prompt"
)

type configCmd struct {
	Show   configShowCmd   `cmd:"" help:"List every setting, with its value and where that came from."`
	Schema configSchemaCmd `cmd:"" help:"Print a JSON Schema of the settings file, for editors."`
	Prompt configPromptCmd `cmd:"" help:"Print the prompt of a kind of session, or list the kinds."`
}

type configShowCmd struct{ jsonFlag }

func (*configShowCmd) Help() string {
	return "Outside a repository it lists those of watch.\n\nExample:\n\n  autobuild config show --set max_parallel=8"
}

func (c *configShowCmd) Run(a *app) error {
	p, err := a.project()
	if errors.Is(err, git.ErrNoRepository) && git.Exists(watch.ConfigPath()) {
		return (&watchShowCmd{jsonFlag: c.jsonFlag}).Run(a)
	}
	if err != nil {
		return err
	}
	return a.showSettings(p.Settings.Entries(), c.JSON)
}

func (a *app) showSettings(entries []config.Entry, asJSON bool) error {
	if asJSON {
		return a.printJSON(map[string]any{"settings": entries})
	}
	return a.ui.Settings(entries)
}

type configSchemaCmd struct{}

func (*configSchemaCmd) Help() string {
	return "Example:\n\n  autobuild config schema > autobuild.schema.json"
}

func (c *configSchemaCmd) Run(a *app) error {
	schema, err := config.Schema()
	if err != nil {
		return err
	}
	_, err = a.ui.Out.Write(schema)
	return err
}

type configPromptCmd struct {
	Kind    string `arg:"" optional:"" help:"The kind of session."`
	BuiltIn bool   `help:"Print autobuild's own, even if the project has one in .autobuild/prompts/."`
}

func (*configPromptCmd) Help() string {
	return `Example:

  mkdir -p .autobuild/prompts
  autobuild config prompt --built-in verifier > .autobuild/prompts/verifier.md`
}

func (c *configPromptCmd) Run(a *app) error {
	var root string // with none, only the built-in prompts are found
	if !c.BuiltIn {
		p, err := a.project()
		if err != nil {
			return err
		}
		root = p.Repo.Dir
	}
	if c.Kind == "" {
		return listPrompts(a, root)
	}
	found, err := prompt.Load(root, c.Kind)
	if err != nil {
		return workspace.Refuse("%w", err)
	}
	_, err = io.WriteString(a.ui.Out, found.Text)
	return err
}

func listPrompts(a *app, root string) error {
	for _, kind := range prompt.Kinds() {
		found, err := prompt.Load(root, kind)
		if err != nil {
			return workspace.Refuse("%w", err)
		}
		a.ui.Say("%-10s %s", kind, cmp.Or(found.Path, "built in"))
	}
	return nil
}
