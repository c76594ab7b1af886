package fleet

import (
	"time"

	"autobuild/backlog/store"
	"autobuild/reaper"
	"autobuild/session/runner"
	"autobuild/session/worktree"
)

// jobVersion is the version of Job's format.
const jobVersion = 1

// Ticket is all that Temporal is told of a job.
type Ticket struct {
	Job     string
	Repo    string // as RepoName gives it
	Check   bool
	Timeout time.Duration // how long its worker may be silent
}

// Interval is how often a worker sends a heartbeat, and the supervisor asks for the latest.
func (t Ticket) Interval() time.Duration { return max(t.Timeout/12, 250*time.Millisecond) }

// News is what a worker's heartbeat says.
type News struct {
	Worker   string // "" while no worker has the job
	Waiting  bool   // Temporal is looking for one
	Commit   string // where the worker last put the job's ref
	Activity string
	CostUSD  float64
	Tokens   int64
}

// Job is what a job's ref says. The tree of its commit holds the logs, and a check's steps.
type Job struct {
	Version int `json:"version"`

	// The supervisor writes these.
	Settings        Settings      `json:"settings"`
	Sandboxed       bool          `json:"sandboxed,omitempty"` // it must be confined, in the worker's own way
	Offline         bool          `json:"offline,omitempty"`   // it is a check that must have no network
	Session         *runner.Spec  `json:"session,omitempty"`
	Branch          string        `json:"branch,omitempty"` // the tip of the task's branch
	SnapshotSeconds int           `json:"snapshot_seconds,omitempty"`
	Check           *reaper.Check `json:"check,omitempty"`

	// The worker writes these. Only one worker ever takes a session.
	Worker string `json:"worker,omitempty"`
	Done   bool   `json:"done,omitempty"`
	// Record is how the session ended or, until Done, how it ends if nothing more is heard.
	Record  *store.Record     `json:"record,omitempty"`
	Problem string            `json:"problem,omitempty"` // why a session that is Done has no Record
	Failure *worktree.Failure `json:"failure,omitempty"`
}

// Silent is the reason for the end of a session whose worker was not heard from again.
const Silent = "its machine fell silent"

// commits lists what must travel with the job.
func (j Job) commits() []string {
	ids := []string{j.Branch}
	if j.Check != nil {
		ids = append(ids, j.Check.Commit)
	}
	if s := j.Session; s != nil {
		ids = append(ids, s.After, s.Backlog, s.Onto)
	}
	if j.Record != nil {
		ids = append(ids, j.Record.Keep...)
	}
	return ids
}
