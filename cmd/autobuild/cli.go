package main

import "github.com/alecthomas/kong"

// cli is the command line. Each command is a struct of its flags with a Run method, in a file of its name.
type cli struct {
	app

	setUpCommands     `group:"Set up"`
	taskCommands      `group:"Write tasks"`
	runCommands       `group:"Run"`
	lookCommands      `group:"Look"`
	controlCommands   `group:"Step in"`
	requestCommands   `group:"From a prompt"`
	evalCommands      `group:"Learn"`
	onePromptCommands `group:"One prompt"`
	forgeCommands     `group:"Work a forge"`

	Completion completionCmd `cmd:"" help:"Print the completion script for a shell."`
	Version    versionCmd    `cmd:"" help:"Print the version."`
}

type setUpCommands struct {
	Init   initCmd   `cmd:"" help:"Set a repository up: write GOAL.md, CLAUDE.md, the settings and the skills."`
	Doctor doctorCmd `cmd:"" help:"Find what would make a run fail."`
	Login  loginCmd  `cmd:"" help:"Log the agent in inside the sandbox, and keep that login."`
	Demo   demoCmd   `cmd:"" help:"Run an example backlog in a scratch repository, with no account."`
	Config configCmd `cmd:"" help:"Show the settings, or their schema."`
}

type taskCommands struct {
	Add     addCmd     `cmd:"" help:"Add a task under the next id, and commit it."`
	Import  importCmd  `cmd:"" help:"Turn another tool's backlog into task files."`
	Groom   groomCmd   `cmd:"" help:"Have a model read the open tasks, and settle its questions before a run."`
	Propose proposeCmd `cmd:"" help:"Offer your commits on a protected base branch as a pull request."`
	Lint    lintCmd    `cmd:"" help:"Find every problem in the task files and the settings."`
	Graph   graphCmd   `cmd:"" help:"Print the dependency tree, with states and the critical path."`
}

type runCommands struct {
	Run   runCmd   `cmd:"" help:"${run}"`
	Reap  reapCmd  `cmd:"" help:"Check and merge the work of finished sessions, and start none."`
	Stop  stopCmd  `cmd:"" help:"Stop one task or the run, and keep the work."`
	Clean cleanCmd `cmd:"" help:"Remove idle worktrees and the logs of landed tasks."`
}

type lookCommands struct {
	Status statusCmd `cmd:"" help:"List every task's state, and the live sessions."`
	Show   showCmd   `cmd:"" help:"Say why a task is where it is, and what to type next."`
	Logs   logsCmd   `cmd:"" help:"Print a session's transcript, with the output of its setup and checks."`
	Review reviewCmd `cmd:"" help:"Read the work that you have not yet read, with what needs you most first."`
	Report reportCmd `cmd:"" help:"Sum up what needs you, what landed, what is left, and the cost."`
}

type controlCommands struct {
	Retry   retryCmd   `cmd:"" help:"Try failed, stopped or reverted tasks again."`
	Answer  answerCmd  `cmd:"" help:"Answer a session's question."`
	Amend   amendCmd   `cmd:"" help:"Have a session change a task's work, as you say in a sentence."`
	Approve approveCmd `cmd:"" help:"Accept a task's work as it is, and send it to the checks."`
	Open    openCmd    `cmd:"" help:"Work on a task yourself, in a ready worktree and with its conversation."`
	Close   closeCmd   `cmd:"" help:"Mark tasks as done by hand, or drop them."`
	Undo    undoCmd    `cmd:"" help:"${undo}"`
}

type requestCommands struct {
	Plan   planCmd   `cmd:"" help:"Turn a prompt, or GOAL.md, into task files for you to review."`
	Do     doCmd     `cmd:"" help:"Turn a prompt into one checked and validated pull request."`
	Resume resumeCmd `cmd:"" help:"Carry on a plan or a do after questions, a kill, a limit or a spent budget."`
	List   listCmd   `cmd:"" help:"List the runs of plan and do."`
}

type evalCommands struct {
	Judge judgeCmd `cmd:"" help:"Have a model score past sessions, and group their failures."`
	Tune  tuneCmd  `cmd:"" help:"Try a change to the prompt of a failing kind of session, and show before and after."`
}

type onePromptCommands struct {
	Exec       execCmd       `cmd:"" help:"Run one prompt with one agent. It needs no backlog or repository."`
	Agents     agentsCmd     `cmd:"" help:"List the agents, with their versions and logins."`
	Trajectory trajectoryCmd `cmd:"" help:"Print the path of a session's ATIF trajectory."`
}

type forgeCommands struct {
	Watch watchCmd `cmd:"" help:"Turn issues into pull requests, and review pull requests."`
}

func newParser(c *cli) (*kong.Kong, error) {
	return kong.New(c,
		kong.Name("autobuild"),
		kong.Description("Point it at a backlog of tasks, walk away, and come back to merged work."),
		kong.Vars{"version": version()},
		kong.PostBuild(fillHelp),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
	)
}
