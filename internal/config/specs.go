package config

import (
	"strings"

	"autobuild/session/agent"
)

// spec is what is known of a setting besides its field.
type spec struct {
	key    string // with dots, if nested
	preset string // the default, written as in the file
	rules  string // of go-playground/validator, and those that newValidator adds
	commas bool   // whether `a, b` is a list of two, which a command is not
	help   string // one or two sentences, for the schema and for completion
}

// oneOf is the rule that a value be one of these.
func oneOf(values []string) string { return "oneof=" + strings.Join(values, " ") }

// reasonKinds are those of reaper/reasons, which imports this package.
var reasonKinds = []string{
	"unmet", "assumptions", "unchecked", "untested", "tests", "outside",
	"sensitive", "dependency", "size", "unusual", "troubled", "overruled",
}

// specs has one entry for each field of Config, in the same order.
var specs = []spec{
	{
		key: "version", preset: "1", rules: "min=1",
		help: "The version of this file's format.",
	},
	{
		key: "base_branch", preset: "main", rules: "ref",
		help: "The branch that holds the backlog and receives the work.",
	},
	{
		key: "integration", preset: "pr", rules: "oneof=pr auto-merge branch",
		help: "What becomes of checked work: a pull request, a merge into the base branch, or a branch left for you.",
	},
	{
		key:  "push",
		help: "Push the base branch at each landing in auto-merge mode.",
	},
	{
		key: "remote", preset: "origin", rules: "ref",
		help: "The git remote to fetch from and push to.",
	},
	{
		key: "pr_auto_merge",
		help: "Merge each pull request, in dependency order, once it is up to date with the base branch " +
			"and passes your checks and the forge's. Branch protection is obeyed.",
	},
	{
		key:  "pr_draft",
		help: "Open pull requests as drafts. A draft is not merged until you mark it ready.",
	},
	{
		key: "pr_max_rounds", preset: "3", rules: "min=0",
		help: "How many sessions may answer a pull request's failed checks and requests for changes.",
	},
	{
		key: "pr_grace_seconds", preset: "60", rules: "min=0,max=2000000000",
		help: "How long pr_auto_merge waits after a push for the forge's checks to appear, and then for " +
			"the forge to allow the merge.",
	},
	{
		key: "forge", rules: "omitempty,oneof=github gitea",
		help: "The kind of forge: github also stands for GitHub Enterprise, and gitea for Forgejo. " +
			"By default it is told from the remote and your logins.",
	},
	{
		key: "integration_max_retries", preset: "2", rules: "min=0",
		help: "How often to retry after a passing network or forge error.",
	},
	{
		key: "merge_style", preset: "merge", rules: "oneof=merge squash",
		help: "Whether a task lands as a merge commit or as one squashed commit.",
	},
	{
		key: "commit_message", preset: "'{title}'", rules: "required",
		help: "The message of a landing commit. {id} and {title} are filled in.",
	},
	{
		key: "tasks_dir", preset: "tasks", rules: "folder",
		help: "The folder of task files, from the top of the repository.",
	},
	{
		key: "max_parallel", preset: "3", rules: "min=1,max=1024",
		help: "The most sessions at once.",
	},
	{
		key: "max_parallel_checks", rules: "min=0,max=1024",
		help: "How many tasks' work may be checked at once. 0 means as many as max_parallel.",
	},
	{
		key: "max_queue_window", rules: "min=0",
		help: "The most tasks checked ahead in the merge queue. 0 is automatic, and 1 is a serial queue.",
	},
	{
		key: "checks",
		help: "Shell commands that must pass on the merged result before a task lands. " +
			"An entry with run and paths is only for work on those paths.",
	},
	{
		key: "check_timeout_seconds", preset: "1800", rules: "min=1,max=2000000000",
		help: "How long a check may run before it counts as failed.",
	},
	{
		key: "verify_checks", preset: "true",
		help: "Run the checks. With false, work lands unchecked.",
	},
	{
		key: "verify_after_merge", preset: "true",
		help: "Accepted for older settings files. The merged tree is always what is checked.",
	},
	{
		key:  "setup",
		help: "Shell commands that prepare each worktree, or auto to choose them by lockfile.",
	},
	{
		key:  "services",
		help: "Servers that each session and each check gets for itself: postgres, redis, or a shell command.",
	},
	{
		key: "copy", rules: "dive,inside", commas: true,
		help: "Ignored files to copy from your checkout into each worktree.",
	},
	{
		key: "protected_paths", commas: true,
		help: "Paths that a task may change only with your approval or its own may_change, " +
			"besides the built-in ones. An entry that starts with ! takes one away.",
	},
	{
		key: "sensitive_paths", commas: true,
		help: "Paths whose changes review shows first, besides the built-in ones. " +
			"An entry that starts with ! takes one away.",
	},
	{
		key: "hold_for_review", rules: "dive," + oneOf(reasonKinds), commas: true,
		help: "The kinds of reason for which checked work waits for your approval, while the rest merges.",
	},
	{
		key: "test_paths", commas: true,
		help: "Paths that hold tests or their data, besides those that the usual conventions name.",
	},
	{
		key: "agent", preset: "claude", rules: oneOf(append(agent.Names(), agent.Replay)),
		help: "The coding agent that sessions run.",
	},
	{
		key:  "model",
		help: "The model to ask for. By default it is the agent's own choice.",
	},
	{
		key:  "provider",
		help: "The provider of the model, for agents that have several.",
	},
	{
		key:  "claude_cmd",
		help: "The command that starts Claude Code. By default it is claude.",
	},
	{
		key:  "agent_cmd",
		help: "The command that starts the agent. By default it is the agent's usual name.",
	},
	{
		key: "dangerously_bypass_permissions", preset: "true",
		help: "Let the agent act without asking for permission.",
	},
	{
		key:  "require_sandbox_for_bypass",
		help: "Refuse to bypass permissions without a sandbox or AUTOBUILD_SANDBOX=1.",
	},
	{
		key:    "permission_mode",
		preset: "acceptEdits",
		rules:  "oneof=acceptEdits auto bypassPermissions default dontAsk manual plan",
		help:   "Claude Code's permission mode when permissions are not bypassed.",
	},
	{
		key: "allowed_tools", preset: "Edit, Write, Read", commas: true,
		help: "The tools allowed when permissions are not bypassed. Git and the checks are allowed too.",
	},
	{
		key: "sandbox", preset: "auto", rules: "oneof=auto none bubblewrap srt docker podman",
		help: "What confines sessions, setup, checks and commit hooks. auto takes the first that works here.",
	},
	{
		key: "sandbox_check_network", preset: "true",
		help: "Let checks and commit hooks in a sandbox reach the allowed hosts. Setup and sessions always can.",
	},
	{
		key: "sandbox_allow_hosts", rules: "dive,host", commas: true,
		help: "What a sandbox may reach besides the model and the registries: names, wildcards and local ports.",
	},
	{
		key:  "sandbox_env",
		help: "Variables for sessions, setup and checks, as KEY to pass yours or KEY=VALUE.",
	},
	{
		key:  "sandbox_mounts",
		help: "More files to show in a sandbox, as host:container[:ro|rw]. They are read-only by default.",
	},
	{
		key:  "sandbox_mount_roots",
		help: "The folders from which sandbox_mounts may come.",
	},
	{
		key:  "sandbox_image",
		help: "The image for docker or podman. By default one that holds the agent is built.",
	},
	{
		key:  "sandbox_dockerfile",
		help: "A Dockerfile to build the image from. Its folder is the build context.",
	},
	{
		key: "sandbox_memory_mb", preset: "8192", rules: "min=0",
		help: "The most memory for one container, in MiB. 0 means no limit.",
	},
	{
		key: "sandbox_cpus", rules: "min=0",
		help: "The most processors for one container. 0 means no limit.",
	},
	{
		key: "sandbox_pids", preset: "4096", rules: "min=0",
		help: "The most processes and threads in one container. 0 leaves it to docker or podman.",
	},
	{
		key: "session_max_turns", preset: "80", rules: "min=1",
		help: "The most turns in one session.",
	},
	{
		key: "task_timeout_seconds", preset: "3600", rules: "min=1,max=2000000000",
		help: "How long one session may run.",
	},
	{
		key: "stall_timeout_seconds", preset: "600", rules: "min=0,max=2000000000",
		help: "How long a session may show no activity. 0 means no limit.",
	},
	{
		key: "kill_grace_seconds", preset: "20", rules: "min=0,max=2000000000",
		help: "How long an agent gets to exit before it is killed.",
	},
	{
		key: "timeout_max_retries", preset: "2", rules: "min=0",
		help: "How often a task that timed out starts again.",
	},
	{
		key: "max_repairs", preset: "2", rules: "min=0",
		help: "How many further sessions may repair a task that failed.",
	},
	{
		key: "max_followups", preset: "5", rules: "min=0",
		help: "The most follow-ups that one task may file as todo. The rest are filed as draft.",
	},
	{
		key:  "verifier",
		help: "Have a fresh, read-only session judge the diff against the task before it goes to the checks.",
	},
	{
		key: "verifier_agent", rules: "omitempty," + oneOf(agent.NamesOf((*agent.Agent).CanAnswer)),
		help: "The agent that verifies. By default it is agent.",
	},
	{
		key:  "verifier_model",
		help: "The model that verifies. By default it is model, or for another agent its own choice.",
	},
	{
		key: "max_iterations", rules: "min=0",
		help: "The most sessions that a run starts. 0 means no limit.",
	},
	{
		key: "run_budget_seconds", rules: "min=0,max=2000000000",
		help: "How long after its start a run may start sessions. 0 means no limit.",
	},
	{
		key: "run_budget_usd", rules: "min=0",
		help: "The most US dollars that a run may spend. 0 means no limit.",
	},
	{
		key: "task_budget_usd", rules: "min=0",
		help: "The most US dollars that one task may spend. 0 means no limit.",
	},
	{
		key: "plan_budget_usd", preset: "10", rules: "min=0",
		help: "The most US dollars that planning one request may spend. 0 means no limit.",
	},
	{
		key: "judge_budget_usd", preset: "5", rules: "min=0",
		help: "The most US dollars that one autobuild judge may spend. 0 means no limit.",
	},
	{
		key: "tune_budget_usd", preset: "20", rules: "min=0",
		help: "The most US dollars that one autobuild tune may spend, its judging included. 0 means no limit.",
	},
	{
		key: "max_fix_rounds", preset: "2", rules: "min=0",
		help: "How often autobuild do may add tasks to fix a result that fails its validation.",
	},
	{
		key: "notify_command",
		help: "A shell command to run when a run ends, halts or needs you. " +
			"It gets AUTOBUILD_EVENT and AUTOBUILD_MESSAGE.",
	},
	{
		key:  "fleet",
		help: "Run sessions and checks on other machines.",
	},
	{
		key: "fleet.address", rules: "omitempty,host_port",
		help: "The Temporal server, as host:port. With one, sessions and checks run on workers.",
	},
	{
		key: "fleet.namespace", preset: "default",
		help: "The Temporal namespace.",
	},
	{
		key: "fleet.task_queue", preset: "autobuild",
		help: "The name that a run and its workers share.",
	},
	{
		key:  "fleet.tls",
		help: "Connect with TLS. A certificate file or an API key turns it on too.",
	},
	{
		key:  "fleet.tls_ca_file",
		help: "The certificates to trust in place of the system's, as a PEM file.",
	},
	{
		key:  "fleet.tls_cert_file",
		help: "This machine's certificate, as a PEM file.",
	},
	{
		key:  "fleet.tls_key_file",
		help: "The key of tls_cert_file, if it is in a file of its own.",
	},
	{
		key:  "fleet.api_key_env",
		help: "The name of the environment variable that holds the Temporal API key.",
	},
	{
		key: "fleet.remote", rules: "omitempty,ref",
		help: "The git remote through which work travels. By default it is remote.",
	},
	{
		key: "fleet.heartbeat_timeout_seconds", preset: "60", rules: "min=1,max=86400",
		help: "How long a worker may be silent before it counts as lost.",
	},
	{
		key: "fleet.snapshot_seconds", preset: "60", rules: "min=1,max=86400",
		help: "How often a worker pushes a running session's work, cost and log.",
	},
}
