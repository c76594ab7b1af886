package main

import (
	"github.com/alecthomas/kong"

	"autobuild/session/agent"
)

// helpTexts holds the help that is worked out, or too long for a struct tag. A tag refers to it as help:"${name}".
func helpTexts() map[string]string {
	withLogin := agent.NamesOf(func(a *agent.Agent) bool { return a.Profile.HasLogin() })
	return map[string]string{
		"${exec_agent}":    agent.Choices(agent.Names()) + ".",
		"${exec_provider}": agent.Choices(agent.Providers()) + ". Needs a model.",
		"${login_agent}":   agent.Choices(withLogin) + ". By default, the one in the settings.",

		"${run}":  "Work through the backlog: run each task, check the work, and merge it or open a pull request.",
		"${undo}": "Revert merged tasks, if the checks pass without them, and keep them from running again.",
		"${watch_start}": "Poll the repositories, turn issues into pull requests, and review pull requests. " +
			"This is what plain watch does.",

		"${run_id}":     "Act on the run with this id: one of plan, of do or of the backlog.",
		"${add_title}":  "What the task is. Its body is read from standard input, unless that is a terminal.",
		"${demo_agent}": "The agent. With any but replay, such as claude, a real model does the work at your cost.",
		"${do_onto}":    "Add commits to this branch of the remote, such as an open pull request's.",
		"${exec_mount}": "Show more files in the sandbox, from under sandbox_mount_roots.",
		"${judge_kind}": "Only sessions of this kind: task, verifier, inquiry, second-look, classify, planner, " +
			"validate, groom or review.",
		"${plan_prompt}":   "What you want. With -, it is read from stdin. Without it, GOAL.md is the prompt.",
		"${report_format}": "One of text, markdown (for a CI job summary) and html (one self-contained page).",
		"${run_branch}":    "Merge the work into this branch, made from the base branch if it is new.",
		"${watch_config}":  "Use this config, and not ~/.config/autobuild/watch.yml.",

		"${clean_all}": "Also discard all work that has not landed, with its branches, records and logs. " +
			"With --run, that whole run but for its result branch.",
		"${doctor_rehearse}": "Also make a worktree, run setup, the checks and those of unfinished tasks, " +
			"and try a commit and a push. No tokens are spent.",
		"${import_file}": "A Markdown plan or checklist, spec-kit tasks.md, task-master tasks.json, " +
			"beads issues.jsonl, ralph prd.json or agents.md.",
		"${resume_answers}": `Answers to its questions: pending-questions.json filled in, or {"q1": "TEXT"}. ` +
			"With -, stdin.",
	}
}

// fillHelp puts the help texts in place. kong.Vars would too, but expands every variable again for
// each flag, at each start. A name that is not in the table is left for kong, which refuses it.
func fillHelp(k *kong.Kong) error {
	texts := helpTexts()
	fill := func(help *string) {
		if text, ok := texts[*help]; ok {
			*help = text
		}
	}
	return kong.Visit(k.Model, func(node kong.Visitable, next kong.Next) error {
		switch node := node.(type) {
		case *kong.Node:
			fill(&node.Help)
		case *kong.Value:
			fill(&node.Help)
		}
		return next(nil)
	})
}
