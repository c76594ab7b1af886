package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"

	"autobuild/internal/proc"
	"autobuild/internal/ui"
	"autobuild/internal/workspace"
	"autobuild/session"
)

type execCmd struct {
	Prompt        string   `arg:"" optional:"" help:"The prompt. Without it, or with -, it is read from stdin."`
	File          string   `short:"f" placeholder:"FILE" help:"Read the prompt from FILE."`
	Agent         string   `short:"a" placeholder:"AGENT" help:"${exec_agent}"`
	Model         string   `short:"M" placeholder:"MODEL" help:"The model to ask for."`
	Provider      string   `placeholder:"NAME" help:"${exec_provider}"`
	Timeout       string   `placeholder:"TIME" help:"Stop the agent after this long: seconds, or 90s, 10m, 1h."`
	ReadOnly      bool     `help:"Let the agent read files, and change none."`
	Schema        string   `placeholder:"FILE" help:"Ask for a reply that follows this JSON Schema (draft-07)."`
	Sandbox       string   `placeholder:"KIND" help:"auto, none, bubblewrap, srt, podman or docker."`
	Mount         []string `placeholder:"HOST:PATH[:ro|rw]" sep:"none" help:"${exec_mount}"`
	Rebuild       bool     `help:"Build or pull the container's image anew."`
	Env           []string `placeholder:"KEY[=VALUE]" sep:"none" help:"Pass a variable to the agent."`
	TrajectoryDir string   `placeholder:"DIR" help:"Keep the session's folder, with its trajectory and logs, in DIR."`
	Output        string   `short:"o" placeholder:"FILE" help:"Write the JSON to FILE too."`
	DryRun        bool     `help:"Print the command, with secrets masked, and start nothing."`
}

func (*execCmd) Help() string {
	return `JSON goes to stdout, and the reply to stderr.

Example:

  autobuild exec -a codex --timeout 10m "Fix the failing test"`
}

func (c *execCmd) Run(a *app) error {
	if err := refuseInSession(); err != nil {
		return err
	}
	o, err := c.options(a)
	if err != nil {
		return workspace.Refuse("%w", err)
	}
	if c.DryRun {
		command, err := session.DryRun(a.ctx, o)
		if err != nil {
			return workspace.Refuse("%w", err)
		}
		a.ui.Say("%s", command)
		return nil
	}
	if c.Output != "" { // found out before anything is spent; an earlier result must not pass for this one
		if err := os.WriteFile(c.Output, nil, 0o666); err != nil {
			return workspace.Refuse("--output: %w", err)
		}
	}
	proc.AdoptOrphans()
	ctx, stop := untilSignal(a.ctx, interrupts())
	result, err := session.Exec(ctx, o)
	interrupted := stop()
	if err != nil {
		return cmp.Or(interrupted, workspace.Refuse("%w", err))
	}
	saveErr := c.save(result)
	a.ui.Reply(result.FinalText)
	if err := errors.Join(saveErr, a.ui.JSON(result)); err != nil {
		return err
	}
	if result.Error == "" {
		return nil
	}
	a.ui.Error(errors.New(result.Error))
	return cmp.Or(interrupted, error(exitCode(exitFailed)))
}

// save writes the result to --output, if that is given.
func (c *execCmd) save(result *session.Result) error {
	if c.Output == "" {
		return nil
	}
	data, err := json.MarshalIndent(result, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(c.Output, append(data, '\n'), 0o666)
}

func (c *execCmd) options(a *app) (o session.Options, err error) {
	o = session.Options{
		Agent:         c.Agent,
		Model:         c.Model,
		Provider:      c.Provider,
		ReadOnly:      c.ReadOnly,
		Env:           c.Env,
		Sandbox:       c.Sandbox,
		Mounts:        c.Mount,
		Rebuild:       c.Rebuild,
		BuildLog:      a.ui.Err,
		Settings:      a.Set,
		TrajectoryDir: c.TrajectoryDir,
		Warn:          a.ui.Warn,
	}
	if c.Timeout != "" {
		o.Timeout, err = parseTimeout(c.Timeout)
		if err != nil {
			return o, err
		}
	}
	if c.Schema != "" {
		o.Schema, err = readText(c.Schema, a.ui.In)
		if err != nil {
			return o, err
		}
	}
	o.Prompt, err = c.prompt(a)
	return o, err
}

func (c *execCmd) prompt(a *app) (string, error) {
	switch {
	case c.Prompt != "" && c.File != "":
		return "", errors.New("give the prompt as an argument or with -f, not both")
	case c.Prompt == "" && c.File == "" && ui.IsTerminal(a.ui.In):
		return "", errors.New("give a prompt: as an argument, with -f FILE, or on stdin")
	case c.Prompt == "" || c.Prompt == "-":
		return readText(cmp.Or(c.File, "-"), a.ui.In)
	}
	return c.Prompt, nil
}

// parseTimeout reads a duration, or a number of seconds.
func parseTimeout(written string) (time.Duration, error) {
	withUnit := written
	if _, err := strconv.ParseFloat(written, 64); err == nil {
		withUnit += "s"
	}
	timeout, err := time.ParseDuration(withUnit)
	if err != nil || timeout <= 0 {
		return 0, fmt.Errorf("--timeout: %q is not a length of time above zero: write 90, 90s, 10m or 1h", written)
	}
	return timeout, nil
}
