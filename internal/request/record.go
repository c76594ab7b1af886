// Package request carries a request from a prompt to task files (`plan`), or to one
// validated pull request (`do`).
//
// Start makes a request's record, or finds it, and works on it; Resume works on
// one that exists. Both may be called again after any kill: each model's reply
// is stored before it is used, and every other step can be repeated. The tasks
// are committed on a branch of their own, which drain.Run takes as its base.
//
// Give each request a process of its own, since the loop owns its process's
// signals and orphans. Either call Start there, or run
//
//	autobuild do --json --id ID --from BRANCH [--onto BRANCH] [--no-plan] [--title T] [--body B] -
//	autobuild resume --json ID [--answers FILE]
//
// whose last line of output is a Summary. `do` with an id that exists resumes it.
package request

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"autobuild/backlog/store"
	"autobuild/internal/budget"
	"autobuild/internal/request/plan"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/session/query"
)

// The kinds of request.
const (
	KindPlan = "plan"
	KindDo   = "do"
)

// Request is what was asked for. It never changes.
type Request struct {
	// ID is letters, digits, dashes and underscores. By default one is made up.
	ID     string `json:"id"`
	Kind   string `json:"kind"`
	Prompt string `json:"prompt"`

	// From is the branch to start from, which the pull request is against. By default it is the one that is checked out.
	From string `json:"from,omitempty"`
	// Onto is a branch on the remote, such as a pull request's, to start from and add commits to.
	Onto string `json:"onto,omitempty"`
	// NoPlan makes the prompt one task. NoPush stops at the local branch.
	NoPlan bool `json:"no_plan,omitempty"`
	NoPush bool `json:"no_push,omitempty"`
	// Title replaces the pull request's title. Body starts its text, and is
	// posted as it is, so it can close an issue.
	Title string `json:"title,omitempty"`
	Body  string `json:"body,omitempty"`
	// Guidance on how to work goes into each task, and is no part of what is validated or posted.
	Guidance string `json:"guidance,omitempty"`
}

// State is where a request stands.
type State string

// The states.
const (
	Running     State = "running"
	Interrupted State = "interrupted" // stored as Running, with no process at work
	Asking      State = "questions"
	Stopped     State = "stopped" // by a limit, a budget, a halt or a task that needs a person
	Failed      State = "failed"  // its result does not pass validation, and its fix rounds are spent
	Done        State = "done"
)

// Question is something that only a person can settle.
type Question struct {
	ID     string `json:"id"` // q1, q2, ...: never used twice in a request
	Text   string `json:"question"`
	Answer string `json:"answer"`
	// Task and Session name the session that asked, unless it was the classifier.
	Task    string `json:"task,omitempty"`
	Session int    `json:"session,omitempty"`
}

// Record is all that is known of a request, apart from its tasks' own records.
type Record struct {
	commit string

	Version int `json:"version"`
	Request
	Settings []string  `json:"settings,omitempty"` // KEY=VALUE, over the project's
	Created  time.Time `json:"created"`
	Updated  time.Time `json:"updated"`
	Start    string    `json:"start,omitempty"`     // the commit
	NoRemote bool      `json:"no_remote,omitempty"` // and so NoPush

	State   State     `json:"state"`
	Reason  string    `json:"reason,omitempty"`
	ResetAt time.Time `json:"reset_at,omitzero"`

	Turns     map[string][]query.Turn `json:"turns,omitempty"` // by step
	Questions []Question              `json:"questions,omitempty"`
	Asked     int                     `json:"asked,omitempty"`        // questions, ever
	Rounds    int                     `json:"asked_rounds,omitempty"` // of the classifier's questions
	Before    allowance               `json:"before,omitzero"`

	Planned   bool        `json:"planned,omitempty"`
	Subject   string      `json:"subject,omitempty"`  // the classifier's title
	Needless  string      `json:"needless,omitempty"` // why planning gave no task
	Tasks     []plan.Task `json:"tasks,omitempty"`
	Files     []Written   `json:"files,omitempty"`
	FixRounds int         `json:"fix_rounds,omitempty"`

	// Head is the result: the run branch up to Copied, less its task files.
	Copied string `json:"copied,omitempty"`
	Head   string `json:"head,omitempty"`
	// Checked is the result, if it has passed the commands Checks. Accepted is the last that a person passed over its gaps.
	Checked  string   `json:"checked,omitempty"`
	Checks   []string `json:"checks,omitempty"`
	Accepted string   `json:"accepted,omitempty"`
	Merged   string   `json:"merged,omitempty"` // Head, with what others have pushed to Onto
	Pushed   string   `json:"pushed,omitempty"`
	PR       int      `json:"pr,omitempty"`
	PRURL    string   `json:"pr_url,omitempty"`
}

// allowance is what had been used when the budgets and tries were last renewed.
type allowance struct {
	PlanUSD   float64        `json:"plan_usd,omitempty"`
	WorkUSD   float64        `json:"work_usd,omitempty"`
	FixRounds int            `json:"fix_rounds,omitempty"`
	Tries     map[string]int `json:"tries,omitempty"`
}

// Written is a task file that a plan wrote.
type Written struct {
	ID        string   `json:"id"`
	Title     string   `json:"title"`
	Path      string   `json:"path"`
	DependsOn []string `json:"depends_on"`
}

// RunBranch holds a request's task files, and is its tasks' base.
func RunBranch(id string) string { return "autobuild-run/" + id }

// ResultBranch holds a request's result.
func ResultBranch(id string) string { return "autobuild-do/" + id }

func tasksDir(id string) string { return ".autobuild-run/" + id }

// ValidID reports whether id can name a request.
func ValidID(id string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyz0123456789-_"
	return id != "" && len(id) <= 64 && id[0] != '-' && strings.Trim(id, letters) == ""
}

// Read returns a request's record, or nil if it has none.
func Read(s store.Store, id string) (*Record, error) {
	if !ValidID(id) {
		return nil, nil
	}
	r := &Record{}
	var err error
	if r.commit, err = s.ReadRequest(id, r); r.commit == "" || err != nil {
		return nil, err
	}
	return r, nil
}

// All lists the records, newest first.
func All(ctx context.Context, s store.Store) (all []*Record, err error) {
	ids, err := s.Requests(ctx)
	for _, id := range ids {
		r, bad := Read(s, id)
		if err = errors.Join(err, bad); r != nil {
			all = append(all, r)
		}
	}
	slices.SortFunc(all, func(a, b *Record) int { return b.Created.Compare(a.Created) })
	return all, err
}

// Find is the request that a person named. With no name it is the latest that is not done or at work.
func Find(ctx context.Context, s store.Store, id string) (*Record, error) {
	if r, err := Read(s, id); r != nil || err != nil {
		return r, err
	} else if id != "" {
		return nil, workspace.Refuse("no run has the id %q; see: autobuild list", id)
	}
	all, err := All(ctx, s)
	if i := slices.IndexFunc(all, func(r *Record) bool { return r.State != Done && !s.Working(r.ID).Held() }); i >= 0 {
		return all[i], err
	}
	return nil, cmp.Or(err, workspace.Refuse("no plan or do is waiting to be resumed; see: autobuild list"))
}

// Asker is the id of the one request that waits for answers, or "" if none does.
func Asker(ctx context.Context, s store.Store) (string, error) {
	all, err := All(ctx, s)
	var ids []string
	for _, r := range all {
		if r.State != Done && len(r.pending()) > 0 {
			ids = append(ids, r.ID)
		}
	}
	if len(ids) > 1 {
		return "", workspace.Refuse("the runs %s have questions; name the one that these answers are for", strings.Join(ids, ", "))
	}
	return append(ids, "")[0], err
}

// OwnerOf is the id of the request whose task this is, or "".
func OwnerOf(s store.Store, task string) (string, error) {
	r, err := Read(s, runOf(task))
	if r == nil || r.Kind != KindDo {
		return "", err
	}
	return r.ID, nil
}

// runOf is the id of the request that would give a task this id, or "".
func runOf(task string) string {
	task = strings.ToLower(task)
	if i := strings.LastIndex(task, "-t"); i > 0 && strings.IndexAny(task[i+2:], "123456789") == 0 {
		return task[:i]
	}
	return ""
}

// title names the request in one line.
func (r *Record) title() string {
	first, _, _ := strings.Cut(strings.TrimSpace(r.Prompt), "\n")
	return text.Head(text.Line(cmp.Or(r.Title, r.Subject, strings.TrimLeft(first, "# "))), 200)
}

// pending lists the questions that have no answer.
func (r *Record) pending() []Question {
	return slices.DeleteFunc(slices.Clone(r.Questions), func(q Question) bool { return q.Answer != "" })
}

// costs adds up the sessions that planned, and those that validated.
func (r *Record) costs() (planning, validating budget.Cost) {
	for step, turns := range r.Turns {
		for _, t := range turns {
			if strings.HasPrefix(step, plan.KindValidate) {
				validating = validating.Add(t.Cost)
			} else {
				planning = planning.Add(t.Cost)
			}
		}
	}
	return planning, validating
}

// acceptable reports whether nothing but the validator's word keeps the result back.
func (r *Record) acceptable() bool {
	return r.State == Failed && r.Checked == r.Head && r.Head != r.Start
}
