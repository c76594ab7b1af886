package request

import (
	"cmp"
	"context"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/budget"
)

// Listing is a request, as `list --json` prints it.
type Listing struct {
	ID      string    `json:"id"`
	Kind    string    `json:"kind"`
	Title   string    `json:"title"`
	State   State     `json:"state"`
	Reason  string    `json:"reason,omitempty"`
	ResetAt time.Time `json:"reset_at,omitzero"` // when the usage limit that stopped it lifts
	Created time.Time `json:"created"`
	Updated time.Time `json:"updated"`

	Planned int `json:"tasks_planned"`
	Landed  int `json:"tasks_done"`
	// Cost is of all its sessions, and Planning and Validation are parts of that.
	budget.Cost
	Planning   budget.Cost `json:"planning"`
	Validation budget.Cost `json:"validation"`

	From   string `json:"from,omitempty"`
	Branch string `json:"branch,omitempty"` // the local one, once it has a result
	Commit string `json:"commit,omitempty"`
	Pushed bool   `json:"pushed"`
	PR     int    `json:"pr,omitempty"`
	PRURL  string `json:"pr_url,omitempty"`

	Questions []Question `json:"questions,omitempty"` // that wait for an answer
}

// List describes every request, newest first. Beside an error it returns those that could be read.
func List(ctx context.Context, s store.Store) ([]Listing, error) {
	all, err := All(ctx, s)
	tasks, tasksErr := s.Records(ctx, nil)
	listings := []Listing{}
	for _, r := range all {
		listings = append(listings, r.currentListing(s, tasks))
	}
	return listings, cmp.Or(err, tasksErr)
}

// Describe is the listing of one request.
func Describe(ctx context.Context, s store.Store, id string) (Listing, error) {
	r, err := Find(ctx, s, id)
	if err != nil {
		return Listing{}, err
	}
	tasks, err := s.Records(ctx, nil)
	if err != nil {
		return Listing{}, err
	}
	return r.currentListing(s, tasks), nil
}

// currentListing is the listing, with a request that no process works on shown as Interrupted.
func (r *Record) currentListing(s store.Store, tasks map[string]*store.Record) Listing {
	l := r.listing(tasks)
	if l.State == Running && !s.Working(r.ID).Held() {
		l.State = Interrupted
	}
	return l
}

// listing describes the request as it is stored. tasks may hold the records of other bases too.
func (r *Record) listing(tasks map[string]*store.Record) Listing {
	planning, validation := r.costs()
	l := Listing{
		ID:         r.ID,
		Kind:       r.Kind,
		Title:      r.title(),
		State:      r.State,
		Reason:     r.Reason,
		ResetAt:    r.ResetAt,
		Created:    r.Created,
		Updated:    r.Updated,
		Planned:    len(r.Tasks),
		Cost:       planning.Add(validation),
		Planning:   planning,
		Validation: validation,
		From:       r.From,
		Pushed:     r.Pushed != "",
		PR:         r.PR,
		PRURL:      r.PRURL,
		Questions:  r.pending(),
	}
	if r.Head != "" && r.Head != r.Start {
		l.Branch = ResultBranch(r.ID)
		l.Commit = cmp.Or(r.Pushed, r.Head)
	}
	for _, t := range tasks {
		if t == nil || t.Base != RunBranch(r.ID) {
			continue
		}
		cost := budget.Cost{Sessions: t.Sessions, CostUSD: t.CostUSD, Estimate: t.Estimate, Unpriced: t.Unpriced}
		l.Cost = l.Add(cost)
		if t.State == backlog.StateDone {
			l.Landed++
		}
	}
	return l
}
