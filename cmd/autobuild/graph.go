package main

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
	status, err := p.Status(a.ctx, true)
	if err != nil {
		return err
	}
	for _, problem := range status.Snapshot.Problems() {
		a.ui.Warn(problem.String())
	}
	if c.JSON {
		return a.ui.JSON(status.Graph())
	}
	return a.ui.Graph(status.Graph(), c.Format)
}
