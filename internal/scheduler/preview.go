package scheduler

import (
	"context"
	"slices"
	"strings"

	"autobuild/backlog"
	"autobuild/integrate/byhand"
	"autobuild/internal/config"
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
	if _, err := overview.Snapshot.Find(only...); err != nil {
		return nil, err
	}
	for i, row := range overview.Tasks {
		if strings.HasPrefix(row.Reason, workspace.HeldOpen) && byhand.Glance(p, row.ID).IsIdle(ctx) {
			overview.Tasks[i].State, overview.Tasks[i].Reason = backlog.StateTodo, "" // the run would take it back
		}
	}
	preview := play(p.Config, overview, wantedTasks(overview.Snapshot, only))
	if len(preview.Waves) > 0 && p.Config.Sandboxed() {
		first := preview.Waves[0][0]
		preview.Command, err = runner.PreviewCommand(p.Pool, p.Repo.Dir, p.Config, first.Task, first.Record)
	}
	return preview, err
}

// play schedules wave after wave. It has no budget, since what a task will cost is not known.
func play(c config.Config, overview *status.Overview, wanted taskSet) *Preview {
	preview := &Preview{Version: workspace.JSONVersion, Waves: [][]status.Row{}, Others: []status.Row{}}
	b := &board{config: c, backlog: overview.Snapshot.Backlog}
	unmet := make([]int, len(overview.Tasks))
	dependents := make([][]int, len(overview.Tasks))
	for i, row := range overview.Tasks {
		if !wanted.has(i) || row.State != backlog.StateTodo && row.State != backlog.StateWaiting {
			continue
		}
		for _, d := range b.backlog.Dependencies(i) {
			isAmendment := row.Task.Status == backlog.Done
			if !isAmendment && !isDoneOrUnderway(overview.Tasks[d]) {
				unmet[i]++
				dependents[d] = append(dependents[d], i)
			}
		}
		if unmet[i] == 0 {
			b.ready = append(b.ready, i)
		}
	}
	picked := make([]bool, len(overview.Tasks))
	for {
		starts, _ := b.schedule() // what a limit holds back is among the others
		if len(starts) == 0 {
			break
		}
		var wave []status.Row
		for _, s := range starts {
			wave = append(wave, overview.Tasks[s.task])
			picked[s.task] = true
			for _, d := range dependents[s.task] {
				unmet[d]--
				if unmet[d] == 0 {
					b.ready = append(b.ready, d)
				}
			}
		}
		preview.Waves = append(preview.Waves, wave)
		b.busy = nil
		b.ready = slices.DeleteFunc(b.ready, func(i int) bool { return picked[i] })
	}
	for i, row := range overview.Tasks {
		if wanted.has(i) && !picked[i] && row.State != backlog.StateDone {
			preview.Others = append(preview.Others, row)
		}
	}
	return preview
}

func isDoneOrUnderway(row status.Row) bool {
	switch row.State {
	case backlog.StateReview, backlog.StateQueued, backlog.StateInProgress:
		return true
	}
	return row.Task.Status == backlog.Done
}
