// Package config reads and checks the settings. It does no I/O.
//
// Reading, checking, `--set`, the listing and the schema are all driven by the
// fields of Config, so a new setting is one new field. Its tags are:
//
//	yaml, json   the key
//	default      the default, written as in the file
//	validate     rules of go-playground/validator, and ref, inside and folder
//	description  one or two sentences for the schema
//	split        "commas" if `a, b` is a list of two, which a command is not
//
// A field is a string, bool, int, float64, []string or a struct of such fields.
package config

// Path is where the settings are, from the top of the repository.
const Path = ".autobuild/config.yml"

// SessionsDir holds a folder of logs for each session, from the top of the checkout.
const SessionsDir = ".autobuild/sessions"

// The values of Config.Integration.
const (
	ModePR        = "pr"
	ModeAutoMerge = "auto-merge"
	ModeBranch    = "branch"
)

// The values of Config.Sandbox that need code of their own.
const (
	NoSandbox  = "none"
	Bubblewrap = "bubblewrap"
	Podman     = "podman"
)

// Sandboxed reports whether the settings ask for a sandbox.
func (c Config) Sandboxed() bool { return c.Sandbox != NoSandbox && c.Sandbox != "" }

// SetupAuto, in Config.Setup, stands for the commands that a worktree's lockfiles call for.
const SetupAuto = "auto"

// version is the newest format that this program reads.
const version = 1

// Config holds every setting. It survives a round trip through JSON.
type Config struct {
	Version int `yaml:"version" json:"version" default:"1" validate:"min=1" description:"The version of this file's format."`

	BaseBranch            string `yaml:"base_branch" json:"base_branch" default:"main" validate:"ref" description:"The branch that holds the backlog and receives the work."`
	Integration           string `yaml:"integration" json:"integration" default:"pr" validate:"oneof=pr auto-merge branch" description:"What becomes of checked work: a pull request, a merge into the base branch, or a branch left for you."`
	Push                  bool   `yaml:"push" json:"push" description:"Push the base branch at each landing in auto-merge mode."`
	Remote                string `yaml:"remote" json:"remote" default:"origin" validate:"ref" description:"The git remote to fetch from and push to."`
	PRAutoMerge           bool   `yaml:"pr_auto_merge" json:"pr_auto_merge" description:"Merge each pull request, in dependency order, once it is up to date with the base branch and passes your checks and the forge's. Branch protection is obeyed."`
	PRDraft               bool   `yaml:"pr_draft" json:"pr_draft" description:"Open pull requests as drafts. A draft is not merged until you mark it ready."`
	PRMaxRounds           int    `yaml:"pr_max_rounds" json:"pr_max_rounds" default:"3" validate:"min=0" description:"How many sessions may answer a pull request's failed checks and requests for changes."`
	PRGraceSeconds        int    `yaml:"pr_grace_seconds" json:"pr_grace_seconds" default:"60" validate:"min=0,max=2000000000" description:"How long pr_auto_merge waits after a push for the forge's checks to appear, and then for the forge to allow the merge."`
	Forge                 string `yaml:"forge" json:"forge" validate:"omitempty,oneof=github gitea" description:"The kind of forge: github also stands for GitHub Enterprise, and gitea for Forgejo. By default it is told from the remote and your logins."`
	IntegrationMaxRetries int    `yaml:"integration_max_retries" json:"integration_max_retries" default:"2" validate:"min=0" description:"How often to retry after a passing network or forge error."`
	MergeStyle            string `yaml:"merge_style" json:"merge_style" default:"merge" validate:"oneof=merge squash" description:"Whether a task lands as a merge commit or as one squashed commit."`
	CommitMessage         string `yaml:"commit_message" json:"commit_message" default:"'{title}'" validate:"required" description:"The message of a landing commit. {id} and {title} are filled in."`
	TasksDir              string `yaml:"tasks_dir" json:"tasks_dir" default:"tasks" validate:"folder" description:"The folder of task files, from the top of the repository."`

	MaxParallel       int `yaml:"max_parallel" json:"max_parallel" default:"3" validate:"min=1,max=1024" description:"The most sessions at once."`
	MaxParallelChecks int `yaml:"max_parallel_checks" json:"max_parallel_checks" validate:"min=0,max=1024" description:"How many tasks' work may be checked at once. 0 means as many as max_parallel."`
	MaxQueueWindow    int `yaml:"max_queue_window" json:"max_queue_window" validate:"min=0" description:"The most tasks checked ahead in the merge queue. 0 is automatic, and 1 is a serial queue."`

	Checks              []string `yaml:"checks" json:"checks" description:"Shell commands that must pass on the merged result before a task lands."`
	CheckTimeoutSeconds int      `yaml:"check_timeout_seconds" json:"check_timeout_seconds" default:"1800" validate:"min=1,max=2000000000" description:"How long a check may run before it counts as failed."`
	VerifyChecks        bool     `yaml:"verify_checks" json:"verify_checks" default:"true" description:"Run the checks. With false, work lands unchecked."`
	VerifyAfterMerge    bool     `yaml:"verify_after_merge" json:"verify_after_merge" default:"true" description:"Accepted for older settings files. The merged tree is always what is checked."`
	Setup               []string `yaml:"setup" json:"setup" description:"Shell commands that prepare each worktree, or auto to choose them by lockfile."`
	Copy                []string `yaml:"copy" json:"copy" validate:"dive,inside" split:"commas" description:"Ignored files to copy from your checkout into each worktree."`
	ProtectedPaths      []string `yaml:"protected_paths" json:"protected_paths" default:"GOAL.md, CLAUDE.md, AGENTS.md, .autobuild/, .claude/, .github/workflows/" split:"commas" description:"Paths that a task may change only with your approval or its own may_change."`

	Agent                        string   `yaml:"agent" json:"agent" default:"claude" validate:"oneof=claude codex gemini opencode aider openhands command replay" description:"The coding agent that sessions run."`
	Model                        string   `yaml:"model" json:"model" description:"The model to ask for. By default it is the agent's own choice."`
	Provider                     string   `yaml:"provider" json:"provider" description:"The provider of the model, for agents that have several."`
	ClaudeCmd                    string   `yaml:"claude_cmd" json:"claude_cmd" description:"The command that starts Claude Code. By default it is claude."`
	AgentCmd                     string   `yaml:"agent_cmd" json:"agent_cmd" description:"The command that starts the agent. By default it is the agent's usual name."`
	DangerouslyBypassPermissions bool     `yaml:"dangerously_bypass_permissions" json:"dangerously_bypass_permissions" default:"true" description:"Let the agent act without asking for permission."`
	RequireSandboxForBypass      bool     `yaml:"require_sandbox_for_bypass" json:"require_sandbox_for_bypass" description:"Refuse to bypass permissions without a sandbox or AUTOBUILD_SANDBOX=1."`
	PermissionMode               string   `yaml:"permission_mode" json:"permission_mode" default:"acceptEdits" validate:"oneof=acceptEdits auto bypassPermissions default dontAsk manual plan" description:"Claude Code's permission mode when permissions are not bypassed."`
	AllowedTools                 []string `yaml:"allowed_tools" json:"allowed_tools" default:"Edit, Write, Read" split:"commas" description:"The tools allowed when permissions are not bypassed. Git and the checks are allowed too."`

	Sandbox             string   `yaml:"sandbox" json:"sandbox" default:"none" validate:"oneof=none bubblewrap docker podman" description:"What confines sessions, setup, checks and commit hooks."`
	SandboxCheckNetwork bool     `yaml:"sandbox_check_network" json:"sandbox_check_network" default:"true" description:"Let checks and commit hooks in a sandbox use the network. Setup and sessions always can."`
	SandboxEnv          []string `yaml:"sandbox_env" json:"sandbox_env" description:"Variables for sessions, setup and checks, as KEY to pass yours or KEY=VALUE."`
	SandboxMounts       []string `yaml:"sandbox_mounts" json:"sandbox_mounts" description:"More files to show in a sandbox, as host:container[:ro|rw]. They are read-only by default."`
	SandboxMountRoots   []string `yaml:"sandbox_mount_roots" json:"sandbox_mount_roots" description:"The folders from which sandbox_mounts may come."`
	SandboxImage        string   `yaml:"sandbox_image" json:"sandbox_image" description:"The image for docker or podman. By default one that holds the agent is built."`
	SandboxDockerfile   string   `yaml:"sandbox_dockerfile" json:"sandbox_dockerfile" description:"A Dockerfile to build the image from. Its folder is the build context."`
	SandboxMemoryMB     int      `yaml:"sandbox_memory_mb" json:"sandbox_memory_mb" default:"8192" validate:"min=0" description:"The most memory for one container, in MiB. 0 means no limit."`
	SandboxCPUs         float64  `yaml:"sandbox_cpus" json:"sandbox_cpus" validate:"min=0" description:"The most processors for one container. 0 means no limit."`
	SandboxPids         int      `yaml:"sandbox_pids" json:"sandbox_pids" default:"4096" validate:"min=0" description:"The most processes and threads in one container. 0 leaves it to docker or podman."`

	SessionMaxTurns     int `yaml:"session_max_turns" json:"session_max_turns" default:"80" validate:"min=1" description:"The most turns in one session."`
	TaskTimeoutSeconds  int `yaml:"task_timeout_seconds" json:"task_timeout_seconds" default:"3600" validate:"min=1,max=2000000000" description:"How long one session may run."`
	StallTimeoutSeconds int `yaml:"stall_timeout_seconds" json:"stall_timeout_seconds" default:"600" validate:"min=0,max=2000000000" description:"How long a session may show no activity. 0 means no limit."`
	KillGraceSeconds    int `yaml:"kill_grace_seconds" json:"kill_grace_seconds" default:"20" validate:"min=0,max=2000000000" description:"How long an agent gets to exit before it is killed."`
	TimeoutMaxRetries   int `yaml:"timeout_max_retries" json:"timeout_max_retries" default:"2" validate:"min=0" description:"How often a task that timed out starts again."`
	MaxRepairs          int `yaml:"max_repairs" json:"max_repairs" default:"2" validate:"min=0" description:"How many further sessions may repair a task that failed."`
	MaxFollowups        int `yaml:"max_followups" json:"max_followups" default:"5" validate:"min=0" description:"The most follow-ups that one task may file as todo. The rest are filed as draft."`

	Verifier      bool   `yaml:"verifier" json:"verifier" description:"Have a fresh, read-only session judge the diff against the task before it goes to the checks."`
	VerifierAgent string `yaml:"verifier_agent" json:"verifier_agent" validate:"omitempty,oneof=claude codex gemini opencode aider command" description:"The agent that verifies. By default it is agent."`
	VerifierModel string `yaml:"verifier_model" json:"verifier_model" description:"The model that verifies. By default it is model, or for another agent its own choice."`

	MaxIterations    int     `yaml:"max_iterations" json:"max_iterations" validate:"min=0" description:"The most sessions that a run starts. 0 means no limit."`
	RunBudgetSeconds int     `yaml:"run_budget_seconds" json:"run_budget_seconds" validate:"min=0,max=2000000000" description:"How long after its start a run may start sessions. 0 means no limit."`
	RunBudgetUSD     float64 `yaml:"run_budget_usd" json:"run_budget_usd" validate:"min=0" description:"The most US dollars that a run may spend. 0 means no limit."`
	TaskBudgetUSD    float64 `yaml:"task_budget_usd" json:"task_budget_usd" validate:"min=0" description:"The most US dollars that one task may spend. 0 means no limit."`
	PlanBudgetUSD    float64 `yaml:"plan_budget_usd" json:"plan_budget_usd" default:"10" validate:"min=0" description:"The most US dollars that planning one request may spend. 0 means no limit."`
	JudgeBudgetUSD   float64 `yaml:"judge_budget_usd" json:"judge_budget_usd" default:"5" validate:"min=0" description:"The most US dollars that one autobuild judge may spend. 0 means no limit."`
	TuneBudgetUSD    float64 `yaml:"tune_budget_usd" json:"tune_budget_usd" default:"20" validate:"min=0" description:"The most US dollars that one autobuild tune may spend, its judging included. 0 means no limit."`
	MaxFixRounds     int     `yaml:"max_fix_rounds" json:"max_fix_rounds" default:"2" validate:"min=0" description:"How often autobuild do may add tasks to fix a result that fails its validation."`
	NotifyCommand    string  `yaml:"notify_command" json:"notify_command" description:"A shell command to run when a run ends, halts or needs you. It gets AUTOBUILD_EVENT and AUTOBUILD_MESSAGE."`

	Fleet Fleet `yaml:"fleet" json:"fleet" description:"Run sessions and checks on other machines."`
}
