package main

import (
	"cmp"
	"errors"

	"autobuild/internal/watch"
	"autobuild/internal/workspace"
)

type watchCmd struct {
	Start  watchStartCmd `cmd:"" default:"withargs" help:"${watch_start}"`
	Init   watchInitCmd  `cmd:"" help:"Write a config for watch, unless there is one."`
	Config struct {
		Show watchShowCmd `cmd:"" help:"List watch's settings, with the line that each came from."`
	} `cmd:"" help:"Show watch's settings."`
}

func (*watchCmd) Help() string {
	return "By itself it is watch start, and takes that command's flags: --once, --config and --json."
}

// watchFile is embedded by the commands of watch.
type watchFile struct {
	File string `name:"config" type:"path" placeholder:"FILE" help:"${watch_config}"`
}

func (f watchFile) path() string { return cmp.Or(f.File, watch.ConfigPath()) }

func (f watchFile) load(a *app) (*watch.Config, error) {
	c, err := watch.Load(f.path())
	if err == nil {
		err = c.Override(a.Set)
	}
	if err != nil {
		return nil, workspace.Refuse("%w", err)
	}
	return c, nil
}

type watchStartCmd struct {
	Once bool `help:"Poll once, finish the work that is due, and exit."`
	watchFile
	jsonFlag
}

func (*watchStartCmd) Help() string {
	return "The first poll of a repository only notes what is there. SIGTERM stops it and keeps the work.\n\n" +
		"Examples:\n\n  autobuild watch\n  autobuild watch --once"
}

func (c *watchStartCmd) Run(a *app) error {
	if err := refuseInSession(); err != nil {
		return err
	}
	config, err := c.load(a)
	if err != nil {
		return err
	}
	ctx, stop := untilSignal(a.ctx, runSignals())
	err = watch.Run(ctx, config, watch.Options{Once: c.Once, Events: a.log(c.JSON)})
	interrupted := stop()
	if c.Once && interrupted != nil { // without --once, a signal is how it is meant to end
		return interrupted
	}
	if errors.Is(err, watch.ErrTrouble) {
		return exitCode(exitFailed)
	}
	return err
}

type watchInitCmd struct{ watchFile }

func (*watchInitCmd) Help() string { return "Example:\n\n  autobuild watch init" }

func (c *watchInitCmd) Run(a *app) error {
	written, err := watch.Init(c.path())
	if err != nil {
		return err
	}
	if !written {
		a.ui.Say("Kept %s, which exists.", c.path())
		return nil
	}
	a.ui.Say("Wrote %s\nNext: name your repositories and the people to allow there, "+
		"put each token in its file, and type: autobuild watch", c.path())
	return nil
}

type watchShowCmd struct {
	watchFile
	jsonFlag
}

func (*watchShowCmd) Help() string { return "Example:\n\n  autobuild watch config show" }

func (c *watchShowCmd) Run(a *app) error {
	config, err := c.load(a)
	if err != nil {
		return err
	}
	return a.showSettings(config.Entries, c.JSON)
}
