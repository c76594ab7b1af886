package main

type showCmd struct {
	ID string `arg:"" help:"The task."`
	jsonFlag
}

func (*showCmd) Help() string { return "Example:\n\n  autobuild show task-007" }

func (c *showCmd) Run(a *app) error {
	_, detail, err := a.detail(c.ID)
	if err != nil {
		return err
	}
	if c.JSON {
		return a.ui.JSON(detail)
	}
	a.ui.Detail(detail)
	return nil
}
