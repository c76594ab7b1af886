package edit

import (
	"context"
	"fmt"
	"slices"

	"autobuild/backlog"
	"autobuild/internal/workspace"
)

// Draft makes a task and its body, given the ids of the tasks before it in its series.
type Draft func(earlier []string) (t *backlog.Task, body string)

// AddSeries writes tasks under the next free ids, and commits nothing.
// Each names source, so that a call after a kill writes only those that are missing.
func AddSeries(ctx context.Context, p *workspace.Project, source string, drafts []Draft) ([]*backlog.Task, error) {
	known, release, err := reserve(p)
	if err != nil {
		return nil, err
	}
	defer release()
	var ids []string
	var written []*backlog.Task
	for i, draft := range drafts {
		t, body := draft(ids)
		t.ImportedFrom = fmt.Sprintf("%s#%d", source, i+1)
		at := slices.IndexFunc(known.Tasks, func(k *backlog.Task) bool { return k.ImportedFrom == t.ImportedFrom })
		if at >= 0 {
			t = known.Tasks[at]
		} else {
			data, err := prepare(ctx, p, known, t, body)
			if err != nil {
				return nil, err
			}
			if err := create(p.Path(t.Path), data); err != nil {
				return nil, err
			}
			known = backlog.New(append(slices.Clone(known.Tasks), t))
		}
		ids = append(ids, t.ID)
		written = append(written, t)
	}
	return written, nil
}
