package watch

import (
	"context"
	"fmt"
	"slices"

	"autobuild/internal/config"
	"autobuild/session/agent"
	"autobuild/session/sandbox"
)

// ownSettings are the settings of a project that watch decides, each with what to set instead, if anything.
var ownSettings = map[string]string{
	"sandbox":         "sandbox, at the top",
	"max_parallel":    "max_sessions",
	"run_budget_usd":  "job_budget_usd",
	"plan_budget_usd": "job_budget_usd",
	"base_branch":     "the repository's base_branch",
	"forge":           "the repository's forge",
	"verifier":        "",
	"tasks_dir":       "",
	"integration":     "",
	"push":            "",
	"remote":          "",
	"pr_auto_merge":   "",
	"hold_for_review": "", // a person merges all that watch makes, and cannot approve a task from the forge
	"fleet.address":   "",
}

// projectSettings are all that a repository's own settings file may decide.
// Whoever can push there is not thereby trusted with this machine.
var projectSettings = []string{
	"version", "checks", "check_timeout_seconds", "verify_checks", "setup", "services", "protected_paths",
	"test_paths", "commit_message", "pr_draft", "model", "session_max_turns", "task_timeout_seconds",
	"stall_timeout_seconds", "timeout_max_retries", "max_repairs", "max_fix_rounds",
	"sensitive_paths",
}

// planShare is the part of a job's budget that planning may use.
const planShare = 0.2

// Override adds settings, as KEY=VALUE, that outrank those of the file.
func (c *Config) Override(pairs []string) error {
	loaded, err := config.Load("", nil, pairs)
	if err != nil {
		return err
	}
	for key := range ownSettings {
		if loaded.Origin(key) == config.OriginSet {
			return fmt.Errorf("--set: watch decides %s by itself, or by watch.yml", key)
		}
	}
	for i := range c.Repositories {
		c.Repositories[i].Settings = append(c.Repositories[i].Settings, pairs...)
	}
	return nil
}

// chooseSandbox settles what auto means. That is never none: even a disposable machine holds the forge's tokens.
func (c *Config) chooseSandbox(ctx context.Context) error {
	if c.Sandbox != config.AutoSandbox {
		return nil
	}
	shared, err := config.Load("", nil, c.Settings)
	if err != nil {
		return err
	}
	c.Sandbox, err = sandbox.Find(ctx, shared.Config)
	return err
}

// settings are the overrides with which a personality works on a job. A later one outranks an earlier.
func (c *Config) settings(r *Repository, p Personality, j *job) []string {
	shared := slices.Concat(pinnedDefaults(), []string{"max_followups=0"}, c.Settings, r.Settings)
	// One session at a time: a verifier would run beside the next task's.
	fixed := []string{"sandbox=" + c.Sandbox, "forge=" + r.Forge, "max_parallel=1", "verifier=false"}
	return slices.Concat(shared, p.agentSettings(shared), fixed, j.budgetSettings())
}

// pinnedDefaults set all but projectSettings to their defaults, whatever the repository's own file says.
func pinnedDefaults() []string {
	defaults, _ := config.Load("", nil, nil) // with nothing to read, nothing can be wrong
	var pairs []string
	for _, e := range defaults.Entries() {
		if !slices.Contains(projectSettings, e.Key) {
			pairs = append(pairs, e.Override())
		}
	}
	return pairs
}

// agentSettings put the personality's agent and model in place of the shared ones.
func (p Personality) agentSettings(shared []string) []string {
	var pairs []string
	loaded, err := config.Load("", nil, shared) // the worker loads them too, and reports an error
	if err == nil && p.Agent != "" && p.Agent != loaded.Agent {
		// The shared model, provider and command were written for another agent.
		pairs = append(pairs, "agent="+p.Agent, "model=", "provider=")
		if p.Agent != agent.Shell { // which is nothing but its agent_cmd
			pairs = append(pairs, "agent_cmd=")
		}
	}
	if p.Model != "" {
		pairs = append(pairs, "model="+p.Model)
	}
	return pairs
}

// budgetSettings divide a job's budget between planning and the work.
func (j *job) budgetSettings() []string {
	work := j.BudgetUSD
	if j.Role == roleImplement && !j.Request.NoPlan {
		work *= 1 - planShare
	}
	return []string{fmt.Sprint("run_budget_usd=", work), fmt.Sprint("plan_budget_usd=", j.BudgetUSD*planShare)}
}
