// Command autobuild works through a backlog of tasks with coding agents.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"autobuild/internal/git"
	"autobuild/internal/proc"
	"autobuild/internal/ui"
	"autobuild/internal/ui/completion"
	"autobuild/internal/watch"
	"autobuild/internal/workspace"
	"autobuild/session/agent/replay"
	"autobuild/session/runner"
	"autobuild/session/worktree"
)

// The exit codes that main chooses. A command that has its own returns an exitCode.
const (
	exitFailed  = 1
	exitRefused = 2

	exitSignalled = 128 // and the signal's number
)

// exitCode ends a command that has already said all there is to say.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

func main() { os.Exit(run(os.Args[1:])) }

// run is the one place that prints an error and chooses an exit code.
func run(args []string) int {
	out := ui.New()
	err := dispatch(context.Background(), out, args)
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if old, ok := errors.AsType[git.TooOldError](err); ok { // whatever else failed follows from that
		err = workspace.Refuse("%w", old)
	}
	out.Error(err)
	if isRefusal(err) {
		return exitRefused
	}
	return exitFailed
}

func isRefusal(err error) bool {
	_, refused := errors.AsType[workspace.Refusal](err)
	return refused
}

func dispatch(ctx context.Context, out *ui.UI, args []string) error {
	// The internal commands start once per session, so they skip building the parser.
	switch {
	case len(args) == 0:
		args = []string{"--help"}
	case args[0] == runner.Command:
		return runner.Serve(os.Stdin, os.Stdout)
	case args[0] == watch.WorkerCommand:
		return watch.Serve(ctx, os.Stdin, os.Stdout, runSignals())
	case args[0] == worktree.ConfinedCommand:
		streams := proc.Cmd{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
		return worktree.ServeConfined(ctx, args[1:], streams)
	case args[0] == "internal-replay":
		return replay.Run(ctx, os.Getenv, os.Stdout)
	}
	return runCommand(ctx, out, args)
}

// runCommand parses a command line, and runs its command.
func runCommand(ctx context.Context, out *ui.UI, args []string) error {
	c := &cli{app: app{ctx: ctx, ui: out}}
	defer c.close()
	parser, err := newParser(c)
	if err != nil {
		return err
	}
	if args[0] == completion.Command && len(args) == 2 {
		_, err := fmt.Fprint(out.Out, completion.Answer(parser.Model.Node, args[1], c.taskChoices))
		return err
	}
	command, err := parser.Parse(args)
	if err != nil {
		return workspace.Refuse("%w; see: autobuild --help", err)
	}
	if c.Dir != "" {
		c.startedIn, _ = os.Getwd() // only --detach needs it
		if err := os.Chdir(c.Dir); err != nil {
			return workspace.Refuse("-C: %w", err)
		}
	}
	if err := c.noteSelection(command); err != nil {
		return err
	}
	err = command.Run(&c.app)
	return c.explainDamage(c.explainRunID(err))
}
