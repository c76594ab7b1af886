package scheduler

import (
	"context"
	"slices"

	"autobuild/backlog"
	"autobuild/internal/status"
	"autobuild/internal/workspace"
	"autobuild/session/runner"
)

// Preview is what a run would do if every task took as long as every other, and succeeded.
type Preview struct {
	Version int `json:"version"`
	// Waves are the tasks that would start, grouped by which would run side by side.
	Waves [][]status.Row `json:"waves"`
	// Others are the unfinished tasks that would not start.
	Others []status.Row `json:"others"`
	// Command would start the first session, with secrets masked. Only a sandbox sets it.
	Command string `json:"command,omitempty"`
}

// DryRun plays the scheduler over the backlog. It changes nothing.
func DryRun(ctx context.Context, p *workspace.Project, only []string) (*Preview, error) {
	overview, err := status.Read(ctx, p, false)
	if err != nil {
		return nil, err
	}
	base := overview.Snapshot
	if _, err := base.Find(only...); err != nil {
		return nil, err
	}
	wanted := (&loop{Options: Options{Only: only}, base: base}).wanted()
	preview := &Preview{Version: workspace.JSONVersion, Waves: [][]status.Row{}, Others: []status.Row{}}
	b := &board{config: p.Config, backlog: base.Backlog}
	b.config.RunBudgetUSD = 0 // what a task will cost is not known
	unmet, dependents, picked := make([]int, len(base.Tasks)), make([][]int, len(base.Tasks)), make([]bool, len(base.Tasks))
	for i, row := range overview.Tasks {
		if wanted != nil && !wanted[i] || row.State != backlog.StateTodo && row.State != backlog.StateWaiting {
			continue
		}
		for _, d := range base.Dependencies(i) {
			if !slices.Contains([]backlog.State{backlog.StateDone, backlog.StateReview, backlog.StateQueued, backlog.StateInProgress}, overview.Tasks[d].State) {
				unmet[i], dependents[d] = unmet[i]+1, append(dependents[d], i)
			}
		}
		if unmet[i] == 0 {
			b.ready = append(b.ready, i)
		}
	}
	for starts, _ := b.schedule(); len(starts) > 0; starts, _ = b.schedule() {
		var wave []status.Row
		for _, s := range starts {
			wave, picked[s.task] = append(wave, overview.Tasks[s.task]), true
			for _, d := range dependents[s.task] {
				if unmet[d]--; unmet[d] == 0 {
					b.ready = append(b.ready, d)
				}
			}
		}
		preview.Waves, b.busy = append(preview.Waves, wave), nil
		b.ready = slices.DeleteFunc(b.ready, func(i int) bool { return picked[i] })
		b.spend.Sessions += len(starts)
	}
	for i, row := range overview.Tasks {
		if !picked[i] && row.State != backlog.StateDone && (wanted == nil || wanted[i]) {
			preview.Others = append(preview.Others, row)
		}
	}
	if len(preview.Waves) > 0 && p.Config.Sandboxed() {
		preview.Command, err = runner.PreviewCommand(p.Pool, p.Repo.Dir, p.Config, preview.Waves[0][0].Task, preview.Waves[0][0].Record)
	}
	return preview, err
}
