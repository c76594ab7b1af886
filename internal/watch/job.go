package watch

import (
	"crypto/rand"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"autobuild/backlog/store"
	"autobuild/integrate/forge"
	"autobuild/internal/request"
)

// job is what one personality does about some events of a thread.
type job struct {
	ID     string   `json:"id"`
	Role   string   `json:"role"`
	Thread int      `json:"thread"`
	Events []string `json:"events,omitempty"` // none for the review of a pull request that watch opened
	// People are those on whose word it runs. It ends if one of them is no longer allowed.
	People []string `json:"people"`
	// Withdrawn is why its next step is to end it.
	Withdrawn string `json:"withdrawn,omitempty"`

	// These are set as it first starts. A lowered daily budget can lower BudgetUSD later.
	Personality string           `json:"personality,omitempty"`
	Request     *request.Request `json:"request,omitempty"` // of a review, only its prompt and base
	BudgetUSD   float64          `json:"budget_usd,omitempty"`

	Counted bool    `json:"counted,omitempty"` // towards daily_jobs
	CostUSD float64 `json:"cost_usd,omitempty"`
	// Dispatched says that a worker has been started, and has not said what it spent.
	Dispatched bool      `json:"dispatched,omitempty"`
	Tries      int       `json:"tries,omitempty"`
	NotBefore  time.Time `json:"not_before,omitzero"` // the end of a usage limit

	Asked   []string          `json:"asked,omitempty"` // the ids of the questions that wait
	Answers map[string]string `json:"answers,omitempty"`

	// Comment and Review wait to be posted. After that a job that is Over is forgotten.
	Comment string           `json:"comment,omitempty"`
	Review  *forge.NewReview `json:"review,omitempty"`
	Over    bool             `json:"over,omitempty"`

	stop    func()    // set while this process works on it
	retryAt time.Time // after a step that failed
}

func newJob(role string, thread int, people ...string) *job {
	id := fmt.Sprintf("%s-%d-%s", role, thread, strings.ToLower(rand.Text()[:6]))
	return &job{ID: id, Role: role, Thread: thread, People: people}
}

func (j *job) addPerson(login string) {
	if !containsLogin(j.People, login) {
		j.People = append(j.People, login)
	}
}

// leftUSD is what remains of its budget.
func (j *job) leftUSD() float64 { return max(0, j.BudgetUSD-j.CostUSD) }

func (j *job) live() bool { return !j.Over && j.Withdrawn == "" }

// hasPost reports whether something waits to be posted.
func (j *job) hasPost() bool { return j.Comment != "" || j.Review != nil }

// needsSession reports whether its next step runs a worker. If not, that step posts or tidies up.
func (j *job) needsSession() bool { return j.live() && !j.hasPost() }

// The extensions of a job's files.
const (
	lockExt   = ".flock" // held by its worker
	reviewExt = ".json"  // the progress of a review
	endedExt  = ".ended" // what the lock is renamed to when the job ends; its time is that of the last worker's end
)

// jobsDir holds the files of the jobs of the repository whose folder is dir.
func jobsDir(dir string) string { return filepath.Join(dir, "jobs") }

func jobFile(dir, id, extension string) string { return filepath.Join(jobsDir(dir), id+extension) }

func jobLock(dir, id string) store.Lock { return store.LockAt(jobFile(dir, id, lockExt)) }
