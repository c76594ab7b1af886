package request

import (
	"context"

	"autobuild/backlog"
	"autobuild/backlog/edit"
	"autobuild/internal/crash"
	"autobuild/internal/request/plan"
	"autobuild/internal/workspace"
)

// knownTasks lists the tasks of the checkout and of base that a plan may build on, and must not repeat.
func knownTasks(p *workspace.Project) (known []plan.Known, err error) {
	b, err := edit.Existing(p)
	if err != nil {
		return nil, err
	}
	for _, t := range b.Tasks {
		if t.Status != backlog.Cancelled {
			known = append(known, plan.Known{ID: t.ID, Title: t.Title})
		}
	}
	return known, nil
}

// write puts a plan's tasks into the checkout.
func (e *engine) write(ctx context.Context) error {
	var drafts []edit.Draft
	for _, task := range e.r.Tasks {
		drafts = append(drafts, func(earlier []string) (*backlog.Task, string) { return task.File("", earlier) })
	}
	tasks, err := edit.AddSeries(ctx, e.p, "plan:"+e.r.ID, drafts)
	crash.Point("plan-written")
	for _, t := range tasks {
		e.r.Files = append(e.r.Files, Written{t.ID, t.Title, t.Path, append([]string{}, t.DependsOn...)})
	}
	return err
}
