package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"autobuild/internal/keyval"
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
	Sandbox       string   `placeholder:"KIND" help:"none, bubblewrap, podman or docker."`
	Mount         []string `placeholder:"HOST:PATH[:ro|rw]" sep:"none" help:"Show more files in the sandbox, from under sandbox_mount_roots."`
	Rebuild       bool     `help:"Build or pull the container's image anew."`
	Env           []string `placeholder:"KEY[=VALUE]" sep:"none" help:"Pass a variable to the agent."`
	TrajectoryDir string   `placeholder:"DIR" help:"Keep the session's folder, with its trajectory and logs, in DIR."`
	Output        string   `short:"o" placeholder:"FILE" help:"Write the JSON to FILE too."`
	DryRun        bool     `help:"Print the command, with secrets masked, and start nothing."`
}

func (*execCmd) Help() string {
	return "JSON goes to stdout, and the reply to stderr.\n\nExample:\n\n  autobuild exec -a codex --timeout 10m \"Fix the failing test\""
}

func (c *execCmd) Run(a *app) error {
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
	ctx, stop := untilSignal(a.ctx)
	result, err := session.Exec(ctx, o)
	interrupted := stop()
	if err != nil {
		return cmp.Or(interrupted, workspace.Refuse("%w", err))
	}
	if c.Output != "" {
		data, _ := json.MarshalIndent(result, "", "  ")
		err = os.WriteFile(c.Output, append(data, '\n'), 0o666)
	}
	a.ui.Reply(result.FinalText)
	if err := errors.Join(err, a.ui.JSON(result)); err != nil || result.Error == "" {
		return err
	}
	a.ui.Error(errors.New(result.Error))
	return cmp.Or(interrupted, error(exitCode(exitFailed)))
}

// untilSignal returns a context that a signal ends. stop returns that signal's exit code, or nil.
func untilSignal(parent context.Context) (ctx context.Context, stop func() error) {
	ctx, cancel := context.WithCancelCause(parent)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // nohup is respected
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		select {
		case sig := <-signals:
			cancel(exitCode(128 + sig.(syscall.Signal)))
		case <-ctx.Done():
		}
	}()
	return ctx, func() error {
		defer cancel(nil)
		signal.Stop(signals)
		return context.Cause(ctx)
	}
}

func (c *execCmd) options(a *app) (o session.Options, err error) {
	o = session.Options{
		Prompt: c.Prompt, Agent: c.Agent, Model: c.Model, Provider: c.Provider, ReadOnly: c.ReadOnly, Env: c.Env,
		Sandbox: c.Sandbox, Mounts: c.Mount, Rebuild: c.Rebuild, BuildLog: a.ui.Err,
		Settings: a.Set, TrajectoryDir: c.TrajectoryDir, Warn: a.ui.Warn,
	}
	if err := refuseInSession(); err != nil {
		return o, err
	}
	if c.Timeout != "" {
		written := c.Timeout
		if _, err := strconv.ParseFloat(written, 64); err == nil {
			written += "s"
		}
		if o.Timeout, err = time.ParseDuration(written); err != nil || o.Timeout <= 0 {
			return o, fmt.Errorf("--timeout: %q is not a length of time above zero: write 90, 90s, 10m or 1h", c.Timeout)
		}
	}
	if c.Schema != "" {
		if o.Schema, err = readPrompt(c.Schema, a.ui.In); err != nil {
			return o, err
		}
	}
	switch {
	case c.Prompt != "" && c.File != "":
		err = errors.New("give the prompt as an argument or with -f, not both")
	case c.Prompt == "" && c.File == "" && ui.IsTerminal(a.ui.In):
		err = errors.New("give a prompt: as an argument, with -f FILE, or on stdin")
	case c.Prompt == "" || c.Prompt == "-":
		o.Prompt, err = readPrompt(cmp.Or(c.File, "-"), a.ui.In)
	}
	return o, err
}

// readPrompt reads text for an agent from a file, or from stdin if the name is "-".
func readPrompt(name string, stdin io.Reader) (string, error) {
	const limit = 10 << 20 // no agent takes more
	from := stdin
	if name == "-" {
		name = "stdin"
	} else {
		file, err := os.Open(name)
		if err != nil {
			return "", err
		}
		defer file.Close()
		from = file
	}
	data, err := io.ReadAll(io.LimitReader(from, limit+1))
	if err != nil {
		return "", err
	} else if len(data) > limit {
		return "", fmt.Errorf("%s is larger than 10 MB: name the file in a shorter prompt, for the agent to read", name)
	}
	content, bad := keyval.Decode(data)
	if bad != nil {
		return "", fmt.Errorf("%s:%d: this is not Unicode text: save it as UTF-8", name, bad.Line)
	}
	return content, nil
}
