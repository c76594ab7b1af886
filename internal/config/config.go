// Package config reads and checks the settings. It does no I/O.
//
// Reading, checking, `--set`, the listing and the schema are all driven by the
// fields of Config and by the table in specs.go, so a new setting is one new
// field and one new entry there.
//
// A field is a string, bool, int, float64, []string or a struct of such fields.
// Its yaml and json tags both give its key.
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
	AutoSandbox = "auto" // sandbox.Choose turns it into another value
	NoSandbox   = "none"
	Bubblewrap  = "bubblewrap"
	SRT         = "srt"
	Podman      = "podman"
	Docker      = "docker"
	// ReplayOnly is what auto means for the replay agent: no sandbox, and so no other agent. It cannot be typed.
	ReplayOnly = "replay-only"
)

// Sandboxed reports whether the settings ask for a sandbox.
func (c Config) Sandboxed() bool {
	return c.Sandbox != NoSandbox && c.Sandbox != ReplayOnly && c.Sandbox != ""
}

// SetupAuto, in Config.Setup, stands for the commands that a worktree's lockfiles call for.
const SetupAuto = "auto"

// version is the newest format that this program reads.
const version = 1

// Config holds every setting; specs.go says what each means. It survives a round trip through JSON.
type Config struct {
	Version int `yaml:"version" json:"version"`

	BaseBranch            string `yaml:"base_branch" json:"base_branch"`
	Integration           string `yaml:"integration" json:"integration"`
	Push                  bool   `yaml:"push" json:"push"`
	Remote                string `yaml:"remote" json:"remote"`
	PRAutoMerge           bool   `yaml:"pr_auto_merge" json:"pr_auto_merge"`
	PRDraft               bool   `yaml:"pr_draft" json:"pr_draft"`
	PRMaxRounds           int    `yaml:"pr_max_rounds" json:"pr_max_rounds"`
	PRGraceSeconds        int    `yaml:"pr_grace_seconds" json:"pr_grace_seconds"`
	Forge                 string `yaml:"forge" json:"forge"`
	IntegrationMaxRetries int    `yaml:"integration_max_retries" json:"integration_max_retries"`
	MergeStyle            string `yaml:"merge_style" json:"merge_style"`
	CommitMessage         string `yaml:"commit_message" json:"commit_message"`
	TasksDir              string `yaml:"tasks_dir" json:"tasks_dir"`

	MaxParallel       int `yaml:"max_parallel" json:"max_parallel"`
	MaxParallelChecks int `yaml:"max_parallel_checks" json:"max_parallel_checks"`
	MaxQueueWindow    int `yaml:"max_queue_window" json:"max_queue_window"`

	Checks              []string `yaml:"checks" json:"checks"`
	CheckTimeoutSeconds int      `yaml:"check_timeout_seconds" json:"check_timeout_seconds"`
	VerifyChecks        bool     `yaml:"verify_checks" json:"verify_checks"`
	VerifyAfterMerge    bool     `yaml:"verify_after_merge" json:"verify_after_merge"`
	Setup               []string `yaml:"setup" json:"setup"`
	Services            []string `yaml:"services" json:"services"`
	Copy                []string `yaml:"copy" json:"copy"`
	ProtectedPaths      []string `yaml:"protected_paths" json:"protected_paths"`
	SensitivePaths      []string `yaml:"sensitive_paths" json:"sensitive_paths"`
	HoldForReview       []string `yaml:"hold_for_review" json:"hold_for_review"`
	TestPaths           []string `yaml:"test_paths" json:"test_paths"`

	Agent                        string   `yaml:"agent" json:"agent"`
	Model                        string   `yaml:"model" json:"model"`
	Provider                     string   `yaml:"provider" json:"provider"`
	ClaudeCmd                    string   `yaml:"claude_cmd" json:"claude_cmd"`
	AgentCmd                     string   `yaml:"agent_cmd" json:"agent_cmd"`
	DangerouslyBypassPermissions bool     `yaml:"dangerously_bypass_permissions" json:"dangerously_bypass_permissions"`
	RequireSandboxForBypass      bool     `yaml:"require_sandbox_for_bypass" json:"require_sandbox_for_bypass"`
	PermissionMode               string   `yaml:"permission_mode" json:"permission_mode"`
	AllowedTools                 []string `yaml:"allowed_tools" json:"allowed_tools"`

	Sandbox             string   `yaml:"sandbox" json:"sandbox"`
	SandboxCheckNetwork bool     `yaml:"sandbox_check_network" json:"sandbox_check_network"`
	SandboxAllowHosts   []string `yaml:"sandbox_allow_hosts" json:"sandbox_allow_hosts"`
	SandboxEnv          []string `yaml:"sandbox_env" json:"sandbox_env"`
	SandboxMounts       []string `yaml:"sandbox_mounts" json:"sandbox_mounts"`
	SandboxMountRoots   []string `yaml:"sandbox_mount_roots" json:"sandbox_mount_roots"`
	SandboxImage        string   `yaml:"sandbox_image" json:"sandbox_image"`
	SandboxDockerfile   string   `yaml:"sandbox_dockerfile" json:"sandbox_dockerfile"`
	SandboxMemoryMB     int      `yaml:"sandbox_memory_mb" json:"sandbox_memory_mb"`
	SandboxCPUs         float64  `yaml:"sandbox_cpus" json:"sandbox_cpus"`
	SandboxPids         int      `yaml:"sandbox_pids" json:"sandbox_pids"`

	SessionMaxTurns     int `yaml:"session_max_turns" json:"session_max_turns"`
	TaskTimeoutSeconds  int `yaml:"task_timeout_seconds" json:"task_timeout_seconds"`
	StallTimeoutSeconds int `yaml:"stall_timeout_seconds" json:"stall_timeout_seconds"`
	KillGraceSeconds    int `yaml:"kill_grace_seconds" json:"kill_grace_seconds"`
	TimeoutMaxRetries   int `yaml:"timeout_max_retries" json:"timeout_max_retries"`
	MaxRepairs          int `yaml:"max_repairs" json:"max_repairs"`
	MaxFollowups        int `yaml:"max_followups" json:"max_followups"`

	Verifier      bool   `yaml:"verifier" json:"verifier"`
	VerifierAgent string `yaml:"verifier_agent" json:"verifier_agent"`
	VerifierModel string `yaml:"verifier_model" json:"verifier_model"`

	MaxIterations    int     `yaml:"max_iterations" json:"max_iterations"`
	RunBudgetSeconds int     `yaml:"run_budget_seconds" json:"run_budget_seconds"`
	RunBudgetUSD     float64 `yaml:"run_budget_usd" json:"run_budget_usd"`
	TaskBudgetUSD    float64 `yaml:"task_budget_usd" json:"task_budget_usd"`
	PlanBudgetUSD    float64 `yaml:"plan_budget_usd" json:"plan_budget_usd"`
	JudgeBudgetUSD   float64 `yaml:"judge_budget_usd" json:"judge_budget_usd"`
	TuneBudgetUSD    float64 `yaml:"tune_budget_usd" json:"tune_budget_usd"`
	MaxFixRounds     int     `yaml:"max_fix_rounds" json:"max_fix_rounds"`
	NotifyCommand    string  `yaml:"notify_command" json:"notify_command"`

	Fleet Fleet `yaml:"fleet" json:"fleet"`

	// These are no settings of their own: the entries of checks and setup give them.
	CheckPaths Paths `yaml:"-" json:"check_paths,omitempty"`
	SetupPaths Paths `yaml:"-" json:"setup_paths,omitempty"`
}
