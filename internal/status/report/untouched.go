package report

import (
	"slices"
	"strings"

	"autobuild/internal/status"
)

// Waiter is a task that cannot start yet.
type Waiter struct {
	status.Row
	On []string `json:"waits_on"` // the tasks that hold it up, directly or not, and do not wait themselves
}

// Group is open tasks that nothing was spent on, and that have not started for the same reason.
type Group struct {
	Title string // such as "waiting on task-004". It is not yet safe to show
	Tasks []status.Row
}

// Groups has the tasks that wait, under what they wait on, then those that are ready, then those that are held.
func (r *Report) Groups() (groups []Group) {
	for _, w := range r.Waiting {
		groups = append(groups, Group{"waiting on " + strings.Join(w.On, ", "), []status.Row{w.Row}})
	}
	groups = append(groups, Group{"ready to start", r.NotStarted}, Group{"held", r.Held})
	return slices.DeleteFunc(groups, func(g Group) bool { return len(g.Tasks) == 0 })
}
