// Package eval scores past sessions with a model, and tries changes to their prompts. It changes nothing but logs.
//
// Collect turns the logs into cases. Judge has a model score each by the Rubric. Tune asks for a
// change to the prompt that fails most, replays some cases under both prompts, and compares their scores.
package eval

import (
	"io"
	"path/filepath"
	"strings"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/workspace"
	"autobuild/reaper"
	"autobuild/session/query"
	"autobuild/session/worktree"
)

// Case is a session that has ended, and whose logs are still there.
type Case struct {
	Session string    `json:"session"` // the name of its log folder
	Kind    string    `json:"kind"`
	Task    string    `json:"task,omitempty"`
	Started time.Time `json:"started"`
	// Outcome is what code made of it, in a word, and Reason says more.
	Outcome string `json:"outcome"`
	Reason  string `json:"reason,omitempty"`
	Dir     string `json:"dir"`
	// Scores are in the rubric's order. Without them, Unscored says why.
	Scores   []Score `json:"scores,omitempty"`
	Unscored string  `json:"unscored,omitempty"`

	p      *workspace.Project
	agent  string
	heldTo string // the prompt that it is judged by, if that is not its own

	started, exited *store.Record // of a task's session
	note            *query.Note   // of any other
}

// The outcomes that are not a store.Cause.
const (
	delivered = "delivered" // a task's work landed, or went to review
	passed    = "passed"    // a replay's work passed the gates and the checks
	replied   = "replied"   // a read-only session's reply was taken
	refused   = "refused"   // it was not
	overruled = "overruled" // a person approved what a verifier or an inquiry rejected
)

// logLimit is the most that is read of one log file.
const logLimit = 8 << 20

// isTask reports whether the session worked on a task. Any other was a read-only one, which answered a question.
func (c *Case) isTask() bool { return c.note == nil }

// cutShort reports whether an ending says nothing of a session's conduct.
func cutShort(cause store.Cause) bool { return reaper.PolicyFor(cause).Refund }

// Unnumbered is the name of a log folder, without the number that ends it.
func Unnumbered(session string) string { return session[:max(strings.LastIndexByte(session, '-'), 0)] }

func logDir(p *workspace.Project, session string) string {
	return p.Path(config.SessionsDir + "/" + session)
}

// log reads a file of the case's folder. It is "" if there is none.
func (c *Case) log(name string) string {
	file, err := worktree.ReadLog(filepath.Join(c.Dir, filepath.Base(name)))
	if err != nil {
		return ""
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, logLimit)) // a part of a log is still worth showing
	return string(data)
}

// givenFiles are the files that a read-only session got, by name.
func (c *Case) givenFiles() map[string]string {
	files := map[string]string{}
	for _, name := range c.note.Files {
		files[filepath.Base(name)] = c.log(name)
	}
	return files
}

// task finds the text that a task's session worked on, and the commit that holds it. It is nil if no commit does.
func (c *Case) task() (t *backlog.Task, in workspace.Snapshot, err error) {
	tip, err := c.p.Repo.Resolve(c.p.BaseRef())
	if err != nil {
		return nil, in, err
	}
	for _, commit := range []string{c.exited.Fork, tip} {
		kept, err := c.hasCommit(commit)
		if err != nil {
			return nil, in, err
		}
		if !kept {
			continue
		}
		in.Base = commit
		in.Backlog, err = c.p.Tasks.At(commit)
		if err != nil {
			return nil, in, err
		}
		t = in.Task(c.Task)
		if t != nil && t.Hash == c.started.Hash {
			return t, in, nil
		}
	}
	return nil, in, nil
}

// hasCommit reports whether git still has a commit.
func (c *Case) hasCommit(commit string) (bool, error) {
	if commit == "" {
		return false, nil
	}
	object, err := c.p.Repo.Stat(commit)
	return object.ID == commit, err
}
