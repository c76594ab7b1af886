package store

import (
	"context"
	"net/url"
	"slices"
	"strings"
	"time"

	"autobuild/internal/git"
)

// Run is the record of the latest run on one base. It stays open across kills
// and signals, so that its budgets and pause outlive the supervisor.
type Run struct {
	commit string

	Version int       `json:"version"`
	ID      string    `json:"id"`
	Base    string    `json:"base"`
	Start   time.Time `json:"start"`
	From    string    `json:"from"` // base's tip at the start
	Until   time.Time `json:"until,omitzero"`

	// What its latest supervisor was asked for, so that other commands can tell how far it has come.
	Only      []string `json:"only,omitempty"`
	Parallel  int      `json:"max_parallel,omitempty"`
	BudgetUSD float64  `json:"budget_usd,omitempty"`

	PausedUntil time.Time `json:"paused_until,omitzero"`
	PauseReason string    `json:"pause_reason,omitempty"`
	Pauses      int       `json:"pauses,omitempty"`   // in a row, for the doubling delay
	Suspects    []string  `json:"suspects,omitempty"` // tasks whose agent failed at once, since one last worked
	Barred      string    `json:"barred,omitempty"`   // why nothing more may start in this run

	End    time.Time `json:"end,omitzero"`
	Ending string    `json:"ending,omitempty"` // why it ended with work left
}

// Open reports whether the run has started and not ended.
func (r *Run) Open() bool { return r.ID != "" && r.End.IsZero() }

// Next is a new run that will replace r.
func (r *Run) Next(id, from string) *Run {
	return &Run{commit: r.commit, ID: id, Base: r.Base, Start: time.Now().UTC(), From: from}
}

// flat makes a branch name one path component.
func flat(base string) string { return url.QueryEscape(base) }

const runsPrefix = "refs/autobuild/runs/"

func runRef(base string) string { return runsPrefix + flat(base) }

// Run reads the latest run on base. If there was none, its ID is empty.
func (s Store) Run(base string) (*Run, error) {
	object, err := s.Repo.Read(runRef(base))
	r := &Run{commit: object.ID, Base: base}
	if err != nil || object.ID == "" {
		return r, err
	}
	return r, decode(runRef(base), git.ParseCommit(object), r)
}

// Runs reads every run on base, newest first.
func (s Store) Runs(base string) (runs []*Run, err error) {
	next, err := s.Repo.Resolve(runRef(base))
	if err != nil {
		return nil, err
	}
	for next != "" {
		c, err := s.Repo.ReadCommit(next)
		if err != nil {
			return nil, err
		}
		r := &Run{}
		if err := decode(runRef(base), c, r); err != nil {
			return nil, err
		}
		if len(runs) == 0 || runs[len(runs)-1].ID != r.ID { // a run is stored again at each change
			runs = append(runs, r)
		}
		next = firstParent(c)
	}
	return runs, nil
}

// FindRun finds a run by its id, on whichever base. It is nil if there is none.
func (s Store) FindRun(ctx context.Context, id string) (*Run, error) {
	refs, err := s.Repo.Refs(ctx, runsPrefix)
	if err != nil {
		return nil, err
	}
	for name := range refs {
		base, _ := url.QueryUnescape(name) // for a name that is not ours it is "", which has no runs
		runs, err := s.Runs(base)
		if err != nil {
			return nil, err
		}
		if at := slices.IndexFunc(runs, func(r *Run) bool { return strings.EqualFold(r.ID, id) }); at >= 0 {
			return runs[at], nil
		}
	}
	return nil, nil
}

// SaveRun stores r. Only the holder of the base's Supervisor lock may.
func (s Store) SaveRun(r *Run) error {
	r.Version = Version
	var parents []string
	if r.commit != "" {
		parents = append(parents, r.commit)
	}
	id, err := s.writeCommit("run "+r.ID, r, parents)
	if err != nil {
		return err
	}
	if err := s.swap(git.Update{Ref: runRef(r.Base), Old: r.commit, New: id}); err != nil {
		return err
	}
	r.commit = id
	return nil
}

// Spend is what a run has used.
type Spend struct {
	Sessions int
	CostUSD  float64
	Estimate bool
	Unpriced int64
}

// Spend adds up the run's part of the records.
func (r *Run) Spend(records map[string]*Record) Spend {
	var total Spend
	for _, record := range records {
		if record.Run.ID != r.ID || r.ID == "" {
			continue
		}
		total.Sessions += record.Run.Sessions
		total.CostUSD += record.Run.CostUSD
		total.Unpriced += record.Run.Unpriced
		total.Estimate = total.Estimate || record.Estimate
	}
	return total
}
