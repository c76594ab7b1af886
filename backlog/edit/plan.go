package edit

import (
	"context"
	"fmt"
	"path"
	"slices"
	"time"

	"autobuild/backlog"
	"autobuild/internal/request/plan"
	"autobuild/internal/workspace"
)

// Known lists the tasks of the checkout and of base that a plan may build on, and must not repeat.
func Known(p *workspace.Project) (known []plan.Known, err error) {
	b, err := existing(p)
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

// WritePlan writes a plan's tasks under the next free ids, and commits nothing.
// Each names source, so that a call after a kill writes only those that are missing.
func WritePlan(ctx context.Context, p *workspace.Project, source string, tasks []plan.Task) (written []*backlog.Task, err error) {
	known, release, err := reserve(p)
	if err != nil {
		return nil, err
	}
	defer release()
	var ids []string
	for i, task := range tasks {
		t, body := task.File("", ids)
		t.ImportedFrom = fmt.Sprintf("%s#%d", source, i+1)
		if j := slices.IndexFunc(known.Tasks, func(k *backlog.Task) bool { return k.ImportedFrom == t.ImportedFrom }); j >= 0 {
			t = known.Tasks[j]
		} else {
			if t.ID, err = nextID(ctx, p, known); err != nil {
				return nil, err
			}
			t.Created = time.Now().UTC().Format("2006-01-02 15:04")
			name, data := p.Tasks.Tool.File(t, body)
			t.Path = path.Join(p.Config.TasksDir, name)
			if err := create(p.Path(t.Path), data); err != nil {
				return nil, err
			}
			known = backlog.New(append(slices.Clone(known.Tasks), t))
		}
		ids, written = append(ids, t.ID), append(written, t)
	}
	return written, nil
}
