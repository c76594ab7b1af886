package status

import (
	"context"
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
	Refused   *Refusals        `json:"refused,omitempty"`

	// These are the agent's own word, like the summary.
	Unmet       []string           `json:"unmet,omitempty"`
	Assumptions []string           `json:"assumptions,omitempty"`
	Attachments []store.Attachment `json:"attachments,omitempty"`
	Unattached  []string           `json:"unattached,omitempty"` // evidence that was not kept, and why

	// Earlier are the task's landings that Diff amends, oldest first.
	Earlier []store.Landing `json:"earlier,omitempty"`
	// Untraced are the commits that end those of its landings whose beginning this clone cannot find.
	Untraced []string `json:"untraced,omitempty"`

	Verifications []Verification `json:"verifications,omitempty"`
	Inquiries     []Verification `json:"inquiries,omitempty"`
	// Inquiry is what was found and asked of the work as it is, if that weakens base's tests.
	Inquiry *store.Inquiry `json:"inquiry,omitempty"`
}

// StoppedByTests reports whether what keeps the task's work from landing is what it does to base's tests.
func (d *Detail) StoppedByTests() bool {
	return d.Inquiry != nil && (d.Cause == store.TestsWeakened || d.Cause == store.Protected)
}

// Verification is what the verifier, a second look or an inquiry made of one session's work.
// Its outcome is model-labelled.
type Verification struct {
	store.Verification
	Dirs []string `json:"dirs"` // the logs of its sessions

	Findings []store.TestFinding `json:"findings,omitempty"` // that an inquiry was about
}

// By names who gave a verdict.
func (v Verification) By() string {
	if v.NoChange {
		return "Second look"
	}
	return "Verifier"
}

// Answer is an inquiry's outcome in a word.
func (v Verification) Answer() string {
	switch v.Outcome {
	case "":
		return "unfinished"
	case store.Accepted:
		return "yes"
	}
	return "no"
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

	RefusedHosts []string `json:"refused_hosts,omitempty"`

	Merging       bool            `json:"-"` // it was handed a merge in conflict
	Verifications []Verification  `json:"-"` // of its work
	Inquiries     []Verification  `json:"-"`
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

// ReadDetails reads the histories of any number of tasks, with a fixed number of git processes.
func ReadDetails(ctx context.Context, p *workspace.Project, rows []Row) ([]*Detail, error) {
	all := make([]*Detail, len(rows))
	var unrecorded []*Detail
	for i, row := range rows {
		d := &Detail{Row: row, Request: p.Request, Path: row.Task.Path, Sessions: []Attempt{}}
		all[i] = d
		if row.Record != nil {
			if err := d.readHistory(p); err != nil {
				return nil, err
			}
		}
		if row.State == backlog.StateDone && (d.Receipt == nil || d.Landed == "" || d.Task.Amended != "") {
			unrecorded = append(unrecorded, d)
		}
	}
	if err := readTrailers(ctx, p, unrecorded); err != nil {
		return nil, err
	}
	forgetLandingsOfClosed(all)
	if err := measure(ctx, p, all); err != nil {
		return nil, err
	}
	for _, d := range all {
		if err := d.findUntraced(p); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// readTrailers tells of the landings that no record tells of, as in a fresh clone.
func readTrailers(ctx context.Context, p *workspace.Project, tasks []*Detail) error {
	if len(tasks) == 0 {
		return nil
	}
	tip, err := p.Repo.Resolve(p.BaseRef())
	if err != nil {
		return err
	}
	byTask, err := readLandings(ctx, p, tip)
	for _, d := range tasks {
		l := byTask[d.ID]
		if d.Task.Amended != "" && err == nil {
			l, err = l.completed(ctx, p, tip, d.Task)
		}
		if d.Receipt == nil || l.outdates(d.Record) {
			d.setReceipt(l.receipt())
		}
		if l.From != "" && (d.Landed == "" || l.outdates(d.Record)) {
			d.Landed, d.LandedAt = l.Commit, l.time()
			d.Earlier = l.delivery().Earlier
			if l.Grade != store.Unchanged {
				d.Diff = &DiffSize{From: l.From, To: l.To}
			}
		}
	}
	return err
}
