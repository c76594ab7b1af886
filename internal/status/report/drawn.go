package report

import "autobuild/internal/status"

// Backlog is every task as it stands, whether or not the report covers it.
func (r *Report) Backlog() *status.Overview { return r.status }

// Worked is the tasks with only the sessions, checks and cost that the report covers.
func (r *Report) Worked() []*status.Detail { return r.worked }
