// Command autobuild-fleet is a worker of a fleet, and the part of `autobuild run` that talks to Temporal.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"

	"github.com/alecthomas/kong"

	"autobuild/internal/config"
	"autobuild/internal/fleet"
	"autobuild/internal/fleet/temporal"
	"autobuild/internal/proc"
	"autobuild/internal/ui"
	"autobuild/internal/workspace"
	"autobuild/session/agent/replay"
	"autobuild/session/runner"
	"autobuild/session/worktree"
)

type cli struct {
	Worker workerCmd `cmd:"" help:"Run sessions and checks for the runs that share this fleet."`
}

func main() {
	out := ui.New()
	err := dispatch(out, os.Args[1:])
	if err == nil {
		return
	}
	out.Error(err)
	if _, refused := errors.AsType[workspace.Refusal](err); refused {
		os.Exit(2)
	}
	os.Exit(1)
}

// dispatch runs one of the hidden commands with which autobuild starts this program, or else parses the arguments.
func dispatch(out *ui.UI, args []string) error {
	switch {
	case len(args) == 0:
		args = []string{"--help"}
	case args[0] == runner.Command:
		return runner.Serve(os.Stdin, os.Stdout)
	case args[0] == worktree.ConfinedCommand:
		streams := proc.Cmd{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
		return worktree.ServeConfined(context.Background(), args[1:], streams)
	case args[0] == "internal-replay":
		return replay.Run(context.Background(), os.Getenv, os.Stdout)
	case args[0] == fleet.BridgeCommand && len(args) == 2:
		var settings config.Fleet
		if err := json.Unmarshal([]byte(args[1]), &settings); err != nil {
			return err
		}
		return temporal.ServeBridge(settings, os.Stdin, os.Stdout)
	}
	parser, err := kong.New(&cli{},
		kong.Name(fleet.Program),
		kong.Description("Lend this machine to autobuild's runs."),
		kong.Vars{"drainHelp": drainHelp})
	if err != nil {
		return err
	}
	command, err := parser.Parse(args)
	if err != nil {
		return workspace.Refuse("%w; see: autobuild-fleet worker --help", err)
	}
	return command.Run(out)
}
