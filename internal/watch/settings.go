package watch

import (
	"fmt"
	"slices"

	"autobuild/internal/config"
)

// ownSettings are the settings of a project that watch decides, each with what to set instead.
var ownSettings = map[string]string{
	"sandbox": "sandbox, at the top", "max_parallel": "max_sessions", "run_budget_usd": "job_budget_usd", "base_branch": "the repository's base_branch",
	"plan_budget_usd": "job_budget_usd", "verifier": "", "tasks_dir": "",
	"integration": "", "push": "", "remote": "", "pr_auto_merge": "", "fleet.address": "", "forge": "the repository's forge",
}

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

// projectSettings are all that a repository's own settings file may decide.
// Whoever can push there is not thereby trusted with this machine.
var projectSettings = []string{
	"version", "checks", "check_timeout_seconds", "verify_checks", "setup", "protected_paths", "commit_message", "pr_draft", "model",
	"session_max_turns", "task_timeout_seconds", "stall_timeout_seconds", "timeout_max_retries", "max_repairs", "max_fix_rounds",
}

// planShare is the part of a job's budget that planning may use.
const planShare = 0.2

// jobBudget is the most that one job may spend.
func (c *Config) jobBudget() float64 { return min(c.JobBudgetUSD, c.DailyBudgetUSD) }

// settings are the overrides with which a personality works on a job.
func (c *Config) settings(r *Repository, p Personality, j *job) (pairs []string) {
	defaults, _ := config.Load("", nil, nil)
	for _, e := range defaults.Entries() {
		if !slices.Contains(projectSettings, e.Key) {
			pairs = append(pairs, e.Override())
		}
	}
	pairs = slices.Concat(pairs, []string{"max_followups=0"}, c.Settings, r.Settings)
	if shared, err := config.Load("", nil, pairs); err == nil && p.Agent != "" && p.Agent != shared.Agent { // these were written for another agent
		pairs = append(pairs, "agent="+p.Agent, "model=", "provider=")
		if p.Agent != "command" {
			pairs = append(pairs, "agent_cmd=")
		}
	}
	if p.Model != "" {
		pairs = append(pairs, "model="+p.Model)
	}
	work := j.BudgetUSD
	if j.Role == roleImplement && !j.Request.NoPlan {
		work *= 1 - planShare
	}
	// One session at a time: a verifier would run beside the next task's.
	return append(pairs, "sandbox="+c.Sandbox, "forge="+r.Forge, "max_parallel=1", "verifier=false",
		fmt.Sprint("run_budget_usd=", work), fmt.Sprint("plan_budget_usd=", j.BudgetUSD*planShare))
}
