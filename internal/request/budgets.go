package request

import (
	"context"
	"fmt"
	"strings"

	"autobuild/internal/budget"
	"autobuild/internal/request/plan"
	"autobuild/reaper"
)

// costs adds up the sessions that planned, and those that validated.
func (r *Record) costs() (planning, validation budget.Cost) {
	for step, turns := range r.Turns {
		for _, t := range turns {
			if strings.HasPrefix(step, plan.KindValidate) {
				validation = validation.Add(t.Cost)
			} else {
				planning = planning.Add(t.Cost)
			}
		}
	}
	return planning, validation
}

// workUSD is what all but planning has cost.
func (e *engine) workUSD(ctx context.Context) (float64, error) {
	records, err := e.p.Records(ctx, nil)
	if err != nil {
		return 0, err
	}
	l := e.r.listing(records)
	return l.CostUSD - l.Planning.CostUSD, nil
}

// planBudget is plan_budget_usd, and what planning has cost since that was last renewed.
func (e *engine) planBudget() budget.Budget {
	planning, _ := e.r.costs()
	spent := planning.CostUSD - e.r.Before.PlanUSD
	return budget.Budget{Setting: "plan_budget_usd", Limit: e.p.Config.PlanBudgetUSD, Spent: spent}
}

func (e *engine) planBudgetSpent() error {
	limit := e.p.Config.PlanBudgetUSD
	return stopForBudget(fmt.Sprintf("planning has used up its share of the plan_budget_usd of $%.2f", limit))
}

// workBudget is run_budget_usd, which covers every round of tasks and their validation.
func (e *engine) workBudget(ctx context.Context) (budget.Budget, error) {
	spent, err := e.workUSD(ctx)
	return reaper.RunBudget(e.p.Config, spent-e.r.Before.WorkUSD), err
}

func (e *engine) workBudgetSpent() error {
	return stopForBudget(fmt.Sprintf("the run_budget_usd of $%.2f is used up", e.p.Config.RunBudgetUSD))
}

// renew gives a request that was stopped its budgets, tries and fix rounds again. A kill renews nothing.
func (e *engine) renew(ctx context.Context) error {
	work, err := e.workUSD(ctx)
	if err != nil {
		return err
	}
	planning, _ := e.r.costs()
	e.r.Before = usage{PlanUSD: planning.CostUSD, WorkUSD: work, FixRounds: e.r.FixRounds, Tries: e.r.triesUsed()}
	return nil
}

// triesUsed counts each step's tries. A session that was stopped short uses none.
func (r *Record) triesUsed() map[string]int {
	tries := map[string]int{}
	for step, turns := range r.Turns {
		for _, t := range turns {
			if t.Stop == "" {
				tries[step]++
			}
		}
	}
	return tries
}
