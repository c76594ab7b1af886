package status

import (
	"time"

	"autobuild/backlog/store"
	"autobuild/internal/workspace"
)

// Run is the latest run.
type Run struct {
	ID          string    `json:"id"`
	Active      bool      `json:"active"` // a supervisor is at work
	Started     time.Time `json:"started"`
	Ended       time.Time `json:"ended,omitzero"`
	Ending      string    `json:"ending,omitempty"` // why it ended with work left
	Sessions    int       `json:"sessions"`
	CostUSD     float64   `json:"cost_usd"`
	Estimate    bool      `json:"cost_estimated,omitempty"`
	Unpriced    int64     `json:"unpriced_tokens,omitempty"`
	BudgetUSD   float64   `json:"budget_usd,omitempty"`
	PausedUntil time.Time `json:"paused_until,omitzero"`
	PauseReason string    `json:"pause_reason,omitempty"`
	Until       time.Time `json:"until,omitzero"` // nothing starts after it
	Only        []string  `json:"only,omitempty"` // the tasks that it was asked for, if not all
	Parallel    int       `json:"max_parallel,omitempty"`
}

// OfRun describes a run, or is nil for none.
func OfRun(p *workspace.Project, run *store.Run, records map[string]*store.Record) *Run {
	if run.ID == "" {
		return nil
	}
	spend := run.Spend(records)
	s := &Run{
		ID:        run.ID,
		Active:    p.Supervisor(run.Base).Held(),
		Started:   run.Start,
		Ended:     run.End,
		Ending:    run.Ending,
		Sessions:  spend.Sessions,
		CostUSD:   spend.CostUSD,
		Estimate:  spend.Estimate,
		Unpriced:  spend.Unpriced,
		BudgetUSD: run.BudgetUSD,
		Until:     run.Until,
		Only:      run.Only,
		Parallel:  run.Parallel,
	}
	if run.Open() && time.Now().Before(run.PausedUntil) {
		s.PausedUntil = run.PausedUntil
		s.PauseReason = run.PauseReason
	}
	return s
}
