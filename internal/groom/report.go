package groom

import (
	"context"
	"maps"
	"path"
	"slices"

	"autobuild/integrate"
	"autobuild/internal/budget"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
)

// Report is what a command read, found and changed, as `groom --json` prints it.
type Report struct {
	Version int    `json:"version"`
	Labels  string `json:"labels"`

	Read        []string `json:"read"`
	ReadEarlier []string `json:"read_earlier"`
	NotRead     []Unread `json:"not_read"`
	// CutShort says that another pass would read more.
	CutShort bool `json:"cut_short"`
	// Again is the command that is about the same tasks.
	Again string `json:"-"`

	Findings []Finding `json:"findings"` // that wait for a person
	Settled  []Settled `json:"settled"`

	Cost      budget.Cost `json:"cost"`
	BudgetUSD float64     `json:"budget_usd"`

	// Uncommitted are the task files that a run does not see as they are. Next is what to do about that.
	Uncommitted []string `json:"uncommitted"`
	Next        string   `json:"next,omitempty"`
}

// Unread is the tasks that were left out for one reason.
type Unread struct {
	Reason string   `json:"reason"`
	Tasks  []string `json:"tasks"`
}

// Settled is a finding that a person has dealt with.
type Settled struct {
	Finding
	Outcome string `json:"outcome"`
}

func (r *Report) leaveOut(reason, task string) {
	at := slices.IndexFunc(r.NotRead, func(u Unread) bool { return u.Reason == reason })
	if at < 0 {
		at = len(r.NotRead)
		r.NotRead = append(r.NotRead, Unread{Reason: reason})
	}
	r.NotRead[at].Tasks = append(r.NotRead[at].Tasks, task)
}

// Report sums the command up.
func (g *Groomer) Report(ctx context.Context) (*Report, error) {
	r := g.report
	r.Version = workspace.JSONVersion
	r.Labels = "model-labelled"
	r.BudgetUSD = g.p.Config.PlanBudgetUSD
	r.Again = "autobuild groom"
	for _, id := range slices.Sorted(maps.Keys(g.named)) {
		r.Again += " " + text.Quote(id)
	}
	for _, id := range r.Read {
		if t := g.task(id); t != nil && !g.notes.knows(t) {
			r.leaveOut("it was edited after it was read", id)
		}
	}
	pending, err := g.p.Pending(ctx)
	if err != nil {
		return nil, err
	}
	for name, why := range pending {
		if why == workspace.NotCommitted {
			r.Uncommitted = append(r.Uncommitted, name)
		}
	}
	slices.Sort(r.Uncommitted)
	if len(r.Uncommitted) > 0 {
		r.Next, err = g.howToCommit(ctx)
	}
	r.Findings, r.Settled = listed(g.Pending()), listed(r.Settled)
	r.Read, r.ReadEarlier, r.NotRead = listed(r.Read), listed(r.ReadEarlier), listed(r.NotRead)
	r.Uncommitted = listed(r.Uncommitted)
	return &r, err
}

// listed makes nil an empty list, which JSON would write as null.
func listed[T any](items []T) []T { return append([]T{}, items...) }

// howToCommit is what a person does so that a run sees the task files as they are.
func (g *Groomer) howToCommit(ctx context.Context) (string, error) {
	c := g.p.Config
	folder := c.TasksDir
	if g.p.Tasks.Tool != nil { // tasks move between its folders
		folder = path.Dir(folder)
	}
	command := "git add " + text.Quote(folder) + ` && git commit -m "Groom the backlog" ` + text.Quote(folder)
	branch, err := g.p.Repo.CurrentBranch(ctx)
	switch {
	case branch != c.BaseBranch:
		command += "  # then merge that into " + c.BaseBranch
	case g.p.RemoteURL != "":
		command += " && " + integrate.PushCommand(ctx, g.p)
	}
	return command, err
}
