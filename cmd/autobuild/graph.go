package main

import "autobuild/internal/status"

type graphCmd struct {
	Format string `enum:"tree,mermaid,dot" default:"tree" help:"tree, mermaid or dot."`
	jsonFlag
}

func (*graphCmd) Help() string {
	return "Example:\n\n  autobuild graph --format dot | dot -Tsvg > tasks.svg"
}

func (c *graphCmd) Run(a *app) error {
	p, err := a.project()
	if err != nil {
		return err
	}
	overview, err := status.Read(a.ctx, p, true)
	if err != nil {
		return err
	}
	for _, problem := range overview.Snapshot.Problems() {
		a.ui.Warn(problem.String())
	}
	if c.JSON {
		return a.ui.JSON(overview.Graph())
	}
	return a.ui.Graph(overview.Graph(), c.Format)
}
