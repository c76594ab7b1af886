package main

import (
	"github.com/alecthomas/kong"

	"autobuild/session/agent"
)

// helpTexts holds the help that is worked out, or too long for a struct tag. A tag refers to it as help:"${name}".
func helpTexts() map[string]string {
	withLogin := agent.NamesOf(func(a *agent.Agent) bool { return a.Profile.HasLogin() })
	return map[string]string{
		"${exec_agent}":    agent.Choices(agent.Names()) + ".",
		"${exec_provider}": agent.Choices(agent.Providers()) + ". Needs a model.",
		"${login_agent}":   agent.Choices(withLogin) + ". By default, the one in the settings.",
	}
}

// fillHelp puts the help texts in place. kong.Vars would too, but expands every variable again for
// each flag, at each start. A name that is not in the table is left for kong, which refuses it.
func fillHelp(k *kong.Kong) error {
	texts := helpTexts()
	fill := func(help *string) {
		if text, ok := texts[*help]; ok {
			*help = text
		}
	}
	return kong.Visit(k.Model, func(node kong.Visitable, next kong.Next) error {
		switch node := node.(type) {
		case *kong.Node:
			fill(&node.Help)
		case *kong.Value:
			fill(&node.Help)
		}
		return next(nil)
	})
}
