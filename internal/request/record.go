package request

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"autobuild/internal/request/plan"
	"autobuild/internal/text"
	"autobuild/session/query"
)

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
	commit string // that holds it, or "" until it is first stored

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
	Before    usage                   `json:"before,omitzero"`

	Planned   bool        `json:"planned,omitempty"`
	Subject   string      `json:"subject,omitempty"`  // the classifier's title
	Needless  string      `json:"needless,omitempty"` // why planning gave no task
	Tasks     []plan.Task `json:"tasks,omitempty"`
	Files     []Written   `json:"files,omitempty"`
	FixRounds int         `json:"fix_rounds,omitempty"`

	// Head is the result: the run branch up to Copied, less its task files.
	Copied string `json:"copied,omitempty"`
	Head   string `json:"head,omitempty"`
	// Checked is the result, if it has passed the commands Checks.
	// Accepted is the last result that a person took in spite of its gaps.
	Checked  string   `json:"checked,omitempty"`
	Checks   []string `json:"checks,omitempty"`
	Accepted string   `json:"accepted,omitempty"`
	Merged   string   `json:"merged,omitempty"` // Head, with what others have pushed to Onto
	Pushed   string   `json:"pushed,omitempty"`
	PR       int      `json:"pr,omitempty"`
	PRURL    string   `json:"pr_url,omitempty"`
}

// usage is what had been used when the budgets and tries were last renewed.
type usage struct {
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

// isNew reports whether the record has never been stored.
func (r *Record) isNew() bool { return r.commit == "" }

// title names the request in one line.
func (r *Record) title() string {
	firstLine, _, _ := strings.Cut(strings.TrimSpace(r.Prompt), "\n")
	return oneLine(cmp.Or(r.Title, r.Subject, strings.TrimLeft(firstLine, "# ")), 200)
}

// pending lists the questions that have no answer.
func (r *Record) pending() []Question {
	return slices.DeleteFunc(slices.Clone(r.Questions), func(q Question) bool { return q.Answer != "" })
}

// acceptable reports whether nothing but the validator's word keeps the result back.
func (r *Record) acceptable() bool {
	return r.State == Failed && r.Checked == r.Head && r.Head != r.Start
}

// difference names what in q asks for other work than r, or would send it elsewhere. It is "" if nothing does.
func (r *Record) difference(q Request) string {
	switch {
	case q.Prompt != r.Prompt || q.Kind != r.Kind:
		return "prompt"
	case q.NoPush != r.NoPush && !r.NoRemote:
		return "choice of --no-push"
	case q.Onto != r.Onto:
		return "--onto"
	case q.From != "" && q.From != r.From:
		return "--from"
	}
	return ""
}

// oneLine puts s on one line, and cuts that to a number of bytes.
func oneLine(s string, limit int) string { return text.Head(text.Line(s), limit) }
