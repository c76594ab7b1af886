package main

type showCmd struct {
	ID string `arg:"" help:"The task."`
	jsonFlag
}

func (*showCmd) Help() string { return "Example:\n\n  autobuild show task-007" }

func (c *showCmd) Run(a *app) error {
	p, err := a.project()
	if err != nil {
		return err
	}
	status, err := p.Status(a.ctx, true)
	if err != nil {
		return err
	}
	row, err := status.Row(c.ID)
	if err != nil {
		return err
	}
	detail, err := p.Detail(a.ctx, row)
	if err != nil {
		return err
	} else if c.JSON {
		return a.ui.JSON(detail)
	}
	a.ui.Detail(detail)
	return nil
}
