package request

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/budget"
	"autobuild/internal/config"
	"autobuild/internal/scheduler"
	"autobuild/internal/status"
	"autobuild/internal/workspace"
	"autobuild/session"
)

// ExitQuestions is the exit code of a request that waits for answers.
const ExitQuestions = 10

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

// Summary is how one call of Start or Resume ended.
type Summary struct {
	Version int `json:"version"`
	Listing
	ExitCode      int          `json:"exit_code"`
	QuestionsFile string       `json:"questions_file,omitempty"`
	Files         []Written    `json:"files,omitempty"` // of a plan
	Tasks         []status.Row `json:"tasks,omitempty"` // of a do
	// Acceptable says that Options.Accept would deliver the result.
	Acceptable bool `json:"-"`
	// Account is the validator's description of a finished result.
	Account string `json:"summary,omitempty"`
}

// List describes every request, newest first. Beside an error it returns those that could be read.
func List(ctx context.Context, s store.Store) ([]Listing, error) {
	all, err := All(ctx, s)
	records, recordsErr := s.Records(ctx, nil)
	listings := []Listing{}
	for _, r := range all {
		listings = append(listings, r.seenFromOutside(s, records))
	}
	return listings, cmp.Or(err, recordsErr)
}

func (r *Record) listing(records map[string]*store.Record) Listing {
	planning, validating := r.costs()
	l := Listing{
		ID: r.ID, Kind: r.Kind, Title: r.title(), State: r.State, Reason: r.Reason, ResetAt: r.ResetAt, Created: r.Created, Updated: r.Updated,
		Planned: len(r.Tasks), Cost: planning.Add(validating), Planning: planning, Validation: validating,
		From: r.From, Pushed: r.Pushed != "", PR: r.PR, PRURL: r.PRURL, Questions: r.pending(),
	}
	if r.Head != "" && r.Head != r.Start {
		l.Branch, l.Commit = ResultBranch(r.ID), cmp.Or(r.Pushed, r.Head)
	}
	for _, t := range records {
		if t != nil && t.Base == RunBranch(r.ID) {
			l.Cost = l.Add(budget.Cost{Sessions: t.Sessions, CostUSD: t.CostUSD, Estimate: t.Estimate, Unpriced: t.Unpriced})
			if t.State == backlog.StateDone {
				l.Landed++
			}
		}
	}
	return l
}

func (e *engine) summary(ctx context.Context) (*Summary, error) {
	records, err := e.p.Records(ctx, nil)
	if err != nil {
		return nil, err
	}
	s := &Summary{Version: workspace.JSONVersion, Listing: e.r.listing(records), Files: e.r.Files, Account: e.account, Acceptable: e.r.acceptable()}
	if e.r.Kind == KindDo {
		overview, err := status.Read(ctx, e.p, false)
		if err != nil {
			return nil, err
		}
		s.Tasks = overview.Tasks
	}
	switch s.State {
	case Done:
	case Asking:
		s.ExitCode, s.QuestionsFile = ExitQuestions, e.questionsFile()
	case Running:
		s.State, s.ExitCode = Interrupted, 128+int(e.signal)
	default:
		s.ExitCode = scheduler.ExitWorkLeft
	}
	return s, nil
}

// Describe is the listing of one request.
func Describe(ctx context.Context, s store.Store, id string) (Listing, error) {
	r, err1 := Find(ctx, s, id)
	records, err2 := s.Records(ctx, nil)
	if err := cmp.Or(err1, err2); err != nil {
		return Listing{}, err
	}
	return r.seenFromOutside(s, records), nil
}

func (r *Record) seenFromOutside(s store.Store, records map[string]*store.Record) Listing {
	l := r.listing(records)
	if l.State == Running && !s.Working(r.ID).Held() {
		l.State = Interrupted
	}
	return l
}

// Logs lists the log folders of the sessions that planned or validated p's request, oldest first.
func Logs(p *workspace.Project) (dirs []string) {
	sessions, _ := os.ReadDir(p.Path(config.SessionsDir))
	r, ended := &Record{Request: Request{ID: p.Request}}, map[string]time.Time{}
	for _, s := range sessions {
		dir := filepath.Join(p.Path(config.SessionsDir), s.Name())
		stream, err := os.Stat(filepath.Join(dir, session.StreamFile))
		if err == nil && r.ownsLog(s.Name()) && !strings.HasPrefix(s.Name(), r.ID+"-t") {
			dirs, ended[dir] = append(dirs, dir), stream.ModTime()
		}
	}
	slices.SortStableFunc(dirs, func(a, b string) int { return ended[a].Compare(ended[b]) })
	return dirs
}
