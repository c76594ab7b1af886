package watch

import (
	"time"
)

const stateVersion = 1

// state is all that is remembered of one repository. Its times are the forge's.
type state struct {
	Version int `json:"version"`
	// Start is the first poll. Nothing older starts anything.
	Start time.Time `json:"start,omitzero"`
	// Since is from when the next poll asks for changes.
	Since   time.Time       `json:"since,omitzero"`
	Threads map[int]*thread `json:"threads"`
	Jobs    []*job          `json:"jobs"` // in the order of their turns, until their end is posted
	Spend   spend           `json:"spend"`
}

// thread is an issue or a pull request.
type thread struct {
	Opened  time.Time `json:"opened,omitzero"`
	Updated time.Time `json:"updated,omitzero"`
	Due     bool      `json:"due,omitempty"`  // the next poll reads it
	Seen    []string  `json:"seen,omitempty"` // its events that have been decided on
	Acted   bool      `json:"acted,omitempty"`
	// Digest is of the opening text as it was last read, and Editors are all who may ever have changed that.
	Digest  string   `json:"digest,omitempty"`
	Editors []string `json:"editors,omitempty"`
	// An issue and the latest pull request that was opened for it name each other.
	PR    int `json:"pr,omitempty"`
	Issue int `json:"issue,omitempty"`
}

// spend is what a repository has used on one local day.
type spend struct {
	Day     string  `json:"day"`
	CostUSD float64 `json:"cost_usd"`
	Jobs    int     `json:"jobs"`
}

// thread is what is known of a thread. The first call for a number adds it.
func (s *state) thread(number int) *thread {
	if s.Threads[number] == nil {
		s.Threads[number] = &thread{}
	}
	return s.Threads[number]
}

// subject is the same for an issue and its pull requests, whose jobs run one after another.
func (s *state) subject(number int) int {
	if t := s.Threads[number]; t != nil && t.Issue != 0 {
		return t.Issue
	}
	return number
}

// jobsOn lists the jobs that have the same subject as a thread, oldest first.
func (s *state) jobsOn(number int) []*job {
	var jobs []*job
	for _, j := range s.Jobs {
		if s.subject(j.Thread) == s.subject(number) {
			jobs = append(jobs, j)
		}
	}
	return jobs
}

// today is the spend of the present day. A clock that is set back starts no new day.
func (s *state) today(now time.Time) *spend {
	day := now.Format(time.DateOnly)
	if day > s.Spend.Day {
		s.Spend = spend{Day: day}
	}
	return &s.Spend
}

// end marks a job as over. If its worker never said what it spent, that is taken to be all of its budget.
func (s *state) end(j *job) {
	if j.Dispatched {
		s.today(time.Now()).CostUSD += j.leftUSD()
	}
	j.Over = true
	j.Dispatched = false
	j.Asked = nil
}
