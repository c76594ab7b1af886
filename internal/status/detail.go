package status

import (
	"context"
	"strconv"
	"strings"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/workspace"
)

// Detail is all that there is to know of one task, as `show --json` prints it.
type Detail struct {
	Version int `json:"version,omitempty"`
	Row
	Request   string           `json:"run,omitempty"` // the `do` whose task it is
	Path      string           `json:"path"`
	Summary   string           `json:"summary,omitempty"`
	Evidence  string           `json:"evidence,omitempty"`
	Files     []string         `json:"files,omitempty"` // in conflict, protected or in the way
	Notes     []string         `json:"notes,omitempty"`
	Work      string           `json:"work,omitempty"`
	Fork      string           `json:"fork,omitempty"`
	OldWork   string           `json:"old_work,omitempty"`
	Landed    string           `json:"landed,omitempty"`
	LandedAt  time.Time        `json:"landed_at,omitzero"`
	Flaky     string           `json:"flaky,omitempty"`
	Shell     string           `json:"shell,omitempty"` // opens a shell in its live container
	Diff      *DiffSize        `json:"diff,omitempty"`
	Sessions  []Attempt        `json:"sessions"`
	CheckRuns []store.CheckRun `json:"check_runs,omitempty"`
	Proof     *store.CheckRun  `json:"proof,omitempty"` // the run that let it land, or go to review
	LeftOut   []store.Kept     `json:"left_out,omitempty"`
	Unfiled   []string         `json:"unfiled,omitempty"`

	Verifications []Verification `json:"verifications,omitempty"`
}

// Verification is what the verifier made of one session's work. Its findings are model-labelled.
type Verification struct {
	store.Verification
	Dirs []string `json:"dirs"` // the logs of its sessions
}

// Attempt is one session, and what came of it.
type Attempt struct {
	Number    int         `json:"number"`
	Agent     string      `json:"agent"`
	Started   time.Time   `json:"started"`
	Ended     time.Time   `json:"ended,omitzero"`
	Cause     store.Cause `json:"cause,omitempty"` // none while it runs
	Reason    string      `json:"reason,omitempty"`
	CostUSD   float64     `json:"cost_usd"`
	Estimate  bool        `json:"cost_estimated,omitempty"`
	TokensIn  int64       `json:"tokens_in,omitempty"`
	TokensOut int64       `json:"tokens_out,omitempty"`
	Work      string      `json:"work,omitempty"`
	Dir       string      `json:"dir"`
	Remote    bool        `json:"remote,omitempty"` // it was sent to the fleet
	Worker    string      `json:"worker,omitempty"`

	Verifications []Verification  `json:"-"` // of its work
	Proof         *store.CheckRun `json:"-"` // the run that let its work land
}

// End is when the session ended, or now if it is running. For one that died unseen, only its start is known.
func (a Attempt) End(now time.Time) time.Time {
	switch {
	case !a.Ended.IsZero():
		return a.Ended
	case a.Cause == "":
		return now
	}
	return a.Started
}

// ReadDetail reads a task's history.
func ReadDetail(ctx context.Context, p *workspace.Project, row Row) (*Detail, error) {
	all, err := ReadDetails(ctx, p, []Row{row})
	if err != nil {
		return nil, err
	}
	all[0].Version = workspace.JSONVersion
	return all[0], nil
}

// ReadDetails reads the histories of any number of tasks, with two git processes at most.
func ReadDetails(ctx context.Context, p *workspace.Project, rows []Row) ([]*Detail, error) {
	all := make([]*Detail, len(rows))
	unrecorded := map[string]*Detail{}
	for i, row := range rows {
		d := &Detail{Row: row, Request: p.Request, Path: row.Task.Path, Sessions: []Attempt{}}
		all[i] = d
		if row.Record != nil {
			if err := d.readHistory(p); err != nil {
				return nil, err
			}
		}
		if row.State == backlog.StateDone && d.Landed == "" {
			unrecorded[row.ID] = d
		}
	}
	if err := readTrailers(ctx, p, unrecorded); err != nil {
		return nil, err
	}
	return all, measure(ctx, p, all)
}

// readTrailers finds the landings of done tasks that no record tells of, as in a fresh clone.
func readTrailers(ctx context.Context, p *workspace.Project, tasks map[string]*Detail) error {
	if len(tasks) == 0 {
		return nil
	}
	out, err := p.Repo.Run(ctx, "log", "--first-parent", "--no-show-signature", "--grep=^Autobuild-Task: ",
		"--format=%(trailers:key=Autobuild-Task,valueonly,separator=%x00)%x00%ct %H %P", p.BaseRef(), "--")
	for line := range strings.Lines(out) { // newest first
		parts := strings.Split(line, "\x00")
		ids, commit := parts[:len(parts)-1], strings.Fields(parts[len(parts)-1])
		if len(commit) < 3 { // it has no parent
			continue
		}
		seconds, _ := strconv.ParseInt(commit[0], 10, 64) // git writes a number
		for _, id := range ids {
			if d := tasks[id]; d != nil && d.Landed == "" {
				d.LandedAt = time.Unix(seconds, 0).UTC()
				d.Landed = commit[1]
				d.Diff = &DiffSize{From: commit[2], To: commit[1]}
			}
		}
	}
	return err
}
