package reaper

import (
	"autobuild/backlog/store"
	"autobuild/internal/budget"
	"autobuild/internal/config"
)

// RunBudget is the budget of a run that has spent so much.
func RunBudget(c config.Config, spentUSD float64) budget.Budget {
	return budget.Budget{Setting: "run_budget_usd", Limit: c.RunBudgetUSD, Spent: spentUSD}
}

// TaskBudget is the budget of a task that has spent so much.
func TaskBudget(c config.Config, spentUSD float64) budget.Budget {
	return budget.Budget{Setting: "task_budget_usd", Limit: c.TaskBudgetUSD, Spent: spentUSD}
}

// OverBudget reports whether a task may cost no more. However small its budget, it gets one session.
func OverBudget(r *store.Record, c config.Config) bool {
	return r.Used.CostUSD > 0 && TaskBudget(c, r.Used.CostUSD).UsedUp()
}
