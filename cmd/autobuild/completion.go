package main

import (
	"autobuild/internal/status"
	"autobuild/internal/text"
	"autobuild/internal/ui/completion"
	"autobuild/internal/workspace"
)

type completionCmd struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (*completionCmd) Help() string {
	return `It completes commands, flags, settings and task ids. The deb and rpm packages install it for you.

Examples:

  eval "$(autobuild completion bash)"   # in ~/.bashrc
  eval "$(autobuild completion zsh)"    # in ~/.zshrc, after compinit
  autobuild completion fish > ~/.config/fish/completions/autobuild.fish`
}

func (c *completionCmd) Run(a *app) error {
	script, err := completion.Script(c.Shell)
	if err != nil {
		return err
	}
	_, err = a.ui.Out.Write(script)
	return err
}

// taskChoices lists the committed tasks. A shell has no place for an error, so then there are none.
func (a *app) taskChoices(dir string, overrides []string) (choices []completion.Choice) {
	p, err := workspace.Open(a.ctx, dir, overrides)
	if err != nil {
		return nil
	}
	defer p.Close()
	overview, err := status.Read(a.ctx, p, false)
	if err != nil {
		return nil
	}
	for _, row := range overview.Tasks {
		if text.ValidRef(row.ID) {
			choices = append(choices, completion.Choice{Word: row.ID, Help: string(row.State) + ": " + row.Title})
		}
	}
	return choices
}
