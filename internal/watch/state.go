package watch

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"autobuild/integrate/forge"
	"autobuild/internal/request"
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
	Jobs    []*job          `json:"jobs"` // that have not ended, oldest first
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

	// These are set once, as it first starts.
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

	stop    func() // set while this process works on it
	retryAt time.Time
}

func (j *job) leftUSD() float64 { return max(0, j.BudgetUSD-j.CostUSD) }

func (j *job) live() bool { return !j.Over && j.Withdrawn == "" }

// posting reports whether its next step needs no session.
func (j *job) posting() bool { return j.Comment != "" || j.Review != nil || !j.live() }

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

func (s *state) jobsOn(number int) []*job {
	return slices.DeleteFunc(slices.Clone(s.Jobs), func(j *job) bool { return s.subject(j.Thread) != s.subject(number) })
}

// today is the spend of the present day.
func (s *state) today(now time.Time) *spend {
	if day := now.Format(time.DateOnly); day > s.Spend.Day {
		s.Spend = spend{Day: day}
	}
	return &s.Spend
}

// file is a JSON file with a version.
type file struct {
	path  string
	holds []byte
}

// load leaves into as it is if there is no file.
func (f *file) load(into any) (err error) {
	if f.holds, err = os.ReadFile(f.path); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var head struct{ Version int }
	if err = json.Unmarshal(f.holds, &head); head.Version > stateVersion {
		return fmt.Errorf("%s: version %d is newer than this autobuild reads (%d); upgrade autobuild", f.path, head.Version, stateVersion)
	} else if err == nil {
		err = json.Unmarshal(f.holds, into)
	}
	if err != nil {
		return fmt.Errorf("%s is damaged (%w); restore it, or delete it to start afresh", f.path, err)
	}
	return nil
}

// save writes nothing if nothing has changed.
func (f *file) save(value any) error {
	data, err := json.Marshal(value)
	if err != nil || bytes.Equal(data, f.holds) {
		return err
	}
	if err = writeFile(f.path, data); err == nil {
		f.holds = data
	}
	return err
}

// writeFile replaces a file in one step that survives a power cut. The caller is its only writer.
func writeFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	temp, err := os.OpenFile(path+".tmp", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = temp.Write(data)
	if err = errors.Join(err, temp.Sync(), temp.Close()); err != nil {
		return err
	}
	if err := os.Rename(temp.Name(), path); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
