// Command autobuild drains a backlog of tasks with coding agents.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/alecthomas/kong"

	"autobuild/internal/git"
	"autobuild/internal/ui"
	"autobuild/internal/ui/completion"
	"autobuild/internal/watch"
	"autobuild/internal/workspace"
	"autobuild/session/agent/replay"
	"autobuild/session/runner"
)

// cli is the command line.
type cli struct {
	app

	Init    initCmd    `cmd:"" group:"Set up" help:"Set a repository up: write GOAL.md, CLAUDE.md, the settings and the skills."`
	Doctor  doctorCmd  `cmd:"" group:"Set up" help:"Find what would make a run fail."`
	Login   loginCmd   `cmd:"" group:"Set up" help:"Log the agent in inside the sandbox, and keep that login."`
	Demo    demoCmd    `cmd:"" group:"Set up" help:"Run an example backlog in a scratch repository, with no account."`
	Config  configCmd  `cmd:"" group:"Set up" help:"Show the settings, or their schema."`
	Add     addCmd     `cmd:"" group:"Write tasks" help:"Add a task under the next id, and commit it."`
	Import  importCmd  `cmd:"" group:"Write tasks" help:"Turn another tool's backlog into task files."`
	Lint    lintCmd    `cmd:"" group:"Write tasks" help:"Find every problem in the task files and the settings."`
	Graph   graphCmd   `cmd:"" group:"Write tasks" help:"Print the dependency tree, with states and the critical path."`
	Run     runCmd     `cmd:"" group:"Run" help:"Work through the backlog: run each task, check the work, and merge it or open a pull request."`
	Reap    reapCmd    `cmd:"" group:"Run" help:"Check and merge the work of finished sessions, and start none."`
	Stop    stopCmd    `cmd:"" group:"Run" help:"Stop one task or the run, and keep the work."`
	Clean   cleanCmd   `cmd:"" group:"Run" help:"Remove idle worktrees and the logs of landed tasks."`
	Status  statusCmd  `cmd:"" group:"Look" help:"List every task's state, and the live sessions."`
	Show    showCmd    `cmd:"" group:"Look" help:"Say why a task is where it is, and what to type next."`
	Logs    logsCmd    `cmd:"" group:"Look" help:"Print a session's transcript, with the output of its setup and checks."`
	Report  reportCmd  `cmd:"" group:"Look" help:"Sum up a run: what needs you, what landed, and what it cost."`
	Retry   retryCmd   `cmd:"" group:"Step in" help:"Try failed, stopped or reverted tasks again."`
	Answer  answerCmd  `cmd:"" group:"Step in" help:"Answer a session's question."`
	Approve approveCmd `cmd:"" group:"Step in" help:"Accept a task's work as it is, and send it to the checks."`
	Undo    undoCmd    `cmd:"" group:"Step in" help:"Revert a merged task, if the checks pass without it, and keep it from running again."`

	Plan   planCmd   `cmd:"" group:"From a prompt" help:"Turn a prompt, or GOAL.md, into task files for you to review."`
	Do     doCmd     `cmd:"" group:"From a prompt" help:"Turn a prompt into one checked and validated pull request."`
	Resume resumeCmd `cmd:"" group:"From a prompt" help:"Carry on a plan or a do after questions, a kill, a limit or a spent budget."`
	List   listCmd   `cmd:"" group:"From a prompt" help:"List the runs of plan and do."`

	Judge judgeCmd `cmd:"" group:"Learn" help:"Have a model score past sessions, and group their failures."`
	Tune  tuneCmd  `cmd:"" group:"Learn" help:"Try a change to the prompt of a failing kind of session, and show before and after."`

	Exec       execCmd       `cmd:"" group:"One prompt" help:"Run one prompt with one agent. It needs no backlog or repository."`
	Agents     agentsCmd     `cmd:"" group:"One prompt" help:"List the agents, with their versions and logins."`
	Trajectory trajectoryCmd `cmd:"" group:"One prompt" help:"Print the path of a session's ATIF trajectory."`

	Watch watchCmd `cmd:"" group:"Work a forge" help:"Turn issues into pull requests, and review pull requests."`

	Completion completionCmd `cmd:"" help:"Print the completion script for a shell."`
	Version    versionCmd    `cmd:"" help:"Print the version."`
}

// The exit codes that main chooses. A command that has its own returns an exitCode.
const (
	exitFailed  = 1
	exitRefused = 2
)

// exitCode ends a command that has already said all there is to say.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	out := ui.New()
	err := dispatch(context.Background(), out, args)
	if code, ok := errors.AsType[exitCode](err); ok || err == nil {
		return int(code)
	}
	old, tooOld := errors.AsType[git.TooOldError](err)
	if tooOld { // whatever else failed follows from that
		err = workspace.Refuse("%w", old)
	}
	out.Error(err)
	if _, refused := errors.AsType[workspace.Refusal](err); refused {
		return exitRefused
	}
	return exitFailed
}

func dispatch(ctx context.Context, out *ui.UI, args []string) error {
	// The binary's other selves start once per session, so they skip building the parser.
	switch {
	case len(args) == 0:
		args = []string{"--help"}
	case args[0] == runner.Command:
		return runner.Serve(os.Stdin, os.Stdout)
	case args[0] == watch.WorkerCommand:
		return watch.Serve(ctx, os.Stdin, os.Stdout, interrupts())
	case args[0] == "internal-replay":
		return replay.Run(ctx, os.Getenv, os.Stdout)
	}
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
		c.startedIn, _ = os.Getwd()
		if err := os.Chdir(c.Dir); err != nil {
			return workspace.Refuse("-C: %w", err)
		}
	}
	if err := c.noteSelection(command); err != nil {
		return err
	}
	return c.explainDamage(c.explainRunID(command.Run(&c.app)))
}

func newParser(c *cli) (*kong.Kong, error) {
	return kong.New(c, kong.Name("autobuild"), kong.Vars{"version": version()}, kong.PostBuild(fillHelp),
		kong.Description("Point it at a backlog of tasks, walk away, and come back to merged work."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}))
}
