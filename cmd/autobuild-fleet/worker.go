package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"autobuild/internal/config"
	"autobuild/internal/event"
	"autobuild/internal/fleet"
	"autobuild/internal/fleet/temporal"
	"autobuild/internal/fleet/worker"
	"autobuild/internal/proc"
	"autobuild/internal/text"
	"autobuild/internal/ui"
	"autobuild/internal/workspace"
	"autobuild/session/sandbox"
)

type workerCmd struct {
	Repo []string `required:"" sep:"none" placeholder:"URL" help:"A repository to serve. Repeat it for each."`

	Slots      int  `default:"3" help:"The most sessions at once."`
	CheckSlots *int `placeholder:"N" help:"The most checks at once. By default it is as many as --slots."`

	Name   string   `help:"What status and doctor call this worker. By default it is the host's name."`
	Config string   `placeholder:"FILE" help:"This machine's settings: fleet, claude_cmd, agent_cmd and the sandbox."`
	Set    []string `placeholder:"KEY=VALUE" sep:"none" help:"Override one of those settings."`

	Drain time.Duration `default:"1h" help:"${drainHelp}"`
}

const drainHelp = "How long jobs may go on after SIGTERM, before they are saved for another worker."

func (*workerCmd) Help() string {
	return "Example:\n\n  autobuild-fleet worker --repo git@example.com:team/app.git --slots 4 " +
		"--set fleet.address=temporal.example.com:7233"
}

func (c *workerCmd) Run(out *ui.UI) error {
	sessions, checks, err := c.slots()
	if err != nil {
		return err
	}
	name, err := c.name()
	if err != nil {
		return err
	}
	settings, err := c.settings(out)
	if err != nil {
		return workspace.Refuse("%w", err)
	}
	drain, halt := c.signals(out.Log)
	settings.Sandbox, err = sandbox.Choose(drain, settings)
	if err != nil {
		return workspace.Refuse("%w", err)
	}
	w := &worker.Worker{Name: name, Config: settings, Events: out.Log}
	if err := trySandbox(drain, settings, out); err != nil {
		return workspace.Refuse("%w", err)
	}
	server, err := temporal.Dial(drain, w)
	if err != nil {
		return workspace.Refuse("%w", err)
	}
	state, err := sandbox.StateDir()
	if err != nil {
		return err
	}
	proc.WatchOrphans()
	defer w.Close()
	for _, address := range c.Repo {
		if err := w.Serve(drain, address, filepath.Join(state, "workers", name)); err != nil {
			return err
		}
	}
	return server.Serve(drain, halt, sessions, checks)
}

// slots are the most jobs of each kind at once.
func (c *workerCmd) slots() (sessions, checks int, err error) {
	sessions, checks = c.Slots, c.Slots
	if c.CheckSlots != nil {
		checks = *c.CheckSlots
	}
	if min(sessions, checks) < 0 || sessions+checks == 0 {
		return 0, 0, workspace.Refuse("--slots and --check-slots cannot be below 0, and one must be above it")
	}
	return sessions, checks, nil
}

// name is the worker's name, which also names its folder.
func (c *workerCmd) name() (string, error) {
	name := c.Name
	if name == "" {
		name, _ = os.Hostname() // with none, the refusal below asks for --name
	}
	if !text.ValidRef(name) || strings.Contains(name, "/") {
		return "", workspace.Refuse("%q cannot name a worker; give --name letters, digits and dashes", name)
	}
	return name, nil
}

// trySandbox keeps a worker whose sandbox cannot start from taking a job, which would halt that job's run.
func trySandbox(ctx context.Context, c config.Config, out *ui.UI) error {
	box := sandbox.Sandbox{Config: c}
	if !box.On() {
		return nil
	}
	if err := box.Build(ctx, "", false, out.Err); err != nil {
		return err
	}
	_, err := box.Try(ctx, sandbox.Spec{}, "git", "--version")
	return err
}

// settings reads --config and --set, and warns of what has no effect on a worker.
func (c *workerCmd) settings(out *ui.UI) (config.Config, error) {
	var data []byte
	if c.Config != "" {
		var err error
		data, err = os.ReadFile(c.Config)
		if err != nil {
			return config.Config{}, err
		}
	}
	loaded, err := config.Load(c.Config, data, c.Set)
	if err != nil {
		return config.Config{}, err
	}
	for _, warning := range loaded.Warnings {
		out.Warn(warning)
	}
	for _, e := range loaded.Entries() {
		if e.Origin != config.OriginDefault && e.Key != "version" && !fleet.OwnSetting(e.Key) {
			out.Warn(e.Origin + ": " + e.Key + " is ignored here, because it comes from each run's settings")
		}
	}
	if !loaded.Fleet.On() {
		return config.Config{}, errors.New("no Temporal server is named; " +
			"add --set fleet.address=HOST:PORT, or --config with a file that has it")
	}
	return loaded.Config, nil
}

// signals gives a context that the first signal ends, and one that the second or the end of --drain does.
func (c *workerCmd) signals(events event.Sink) (drain, halt context.Context) {
	drain, startDrain := context.WithCancel(context.Background())
	halt, startHalt := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT)
	go func() {
		<-signals
		startDrain()
		events.Say(event.Note, "", "draining: taking nothing more, and finishing what is running; "+
			"signal again to hand that over too")
		select {
		case <-signals:
		case <-time.After(c.Drain):
		}
		events.Say(event.Note, "", "stopping the sessions and pushing their work")
		startHalt()
	}()
	return drain, halt
}
