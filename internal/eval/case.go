// Package eval scores past sessions with a model, and tries changes to their prompts. It changes nothing but logs.
package eval

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/reaper"
	"autobuild/session"
	"autobuild/session/query"
	"autobuild/session/runner"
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

	p     *workspace.Project
	agent string
	told  string // what it is held to, if that is not its own prompt

	started, exited *store.Record // of a task's session
	note            *query.Note   // of any other
}

// The outcomes that are not a store.Cause.
const (
	delivered = "delivered"
	passed    = "passed"
	replied   = "replied"
	refused   = "refused"
	overruled = "overruled"
)

// cutShort reports whether an ending says nothing of a session's conduct.
func cutShort(cause store.Cause) bool { return reaper.PolicyFor(cause).Refund }

// Unnumbered is the name of a log folder, without the number that ends it.
func Unnumbered(session string) string { return session[:max(strings.LastIndexByte(session, '-'), 0)] }

// Collect finds the cases, newest first. The projects are one repository, each with the settings of another base.
func Collect(ctx context.Context, projects ...*workspace.Project) ([]*Case, error) {
	p := projects[0]
	records, err := p.Records(ctx, nil)
	if err != nil {
		return nil, err
	}
	folders, _ := os.ReadDir(p.Path(config.SessionsDir))
	owners, cases := map[string]*workspace.Project{}, []*Case{}
	approved := map[string]bool{} // by the name of a verification
	for _, folder := range folders {
		task, _, _ := strings.Cut(Unnumbered(folder.Name()), store.VerifyMark)
		if records[task] == nil || owners[task] != nil {
			continue
		}
		history, err := p.History(task)
		if err != nil {
			return nil, err
		}
		owners[task] = p
		if i := slices.IndexFunc(projects, func(p *workspace.Project) bool { return p.Own(records[task]) != nil }); i >= 0 {
			owners[task] = projects[i]
		}
		cases = append(cases, taskCases(owners[task], history)...)
		for _, r := range history {
			approved[r.Verification.Name] = r.Verification.Approved && r.Verification.Outcome == store.Rejected
		}
	}
	for _, folder := range folders {
		question := Unnumbered(folder.Name())
		task, _, verifies := strings.Cut(question, store.VerifyMark)
		// A task's session, or its replay, can write in its own folder, so no note there is believed.
		if records[question] != nil || !verifies && strings.HasPrefix(question, tuneKind+".") {
			continue
		}
		c := questionCase(p, folder.Name())
		if c == nil || c.note.Data == nil || !slices.Contains(Kinds(), c.Kind) {
			continue
		}
		if cases = append(cases, c); verifies {
			c.Task, c.p = task, cmp.Or(owners[task], p)
		}
		if approved[question] && c.Outcome == replied {
			c.Outcome, c.Reason = overruled, "a person approved the work that it rejected"
		}
	}
	slices.SortFunc(cases, func(a, b *Case) int {
		return cmp.Or(b.Started.Compare(a.Started), strings.Compare(a.Session, b.Session))
	})
	return cases, nil
}

func logDir(p *workspace.Project, session string) string {
	return p.Path(config.SessionsDir + "/" + session)
}

func taskCases(p *workspace.Project, history []*store.Record) (cases []*Case) {
	c := &Case{}
	for _, r := range history {
		switch {
		case r.Kind == store.Started:
			name := filepath.Base(r.Session.Dir)
			c = &Case{Session: name, Kind: runner.Kind, Task: r.Task, Started: r.Session.Start, Dir: logDir(p, name), p: p, agent: r.Session.Agent, started: r}
		case c.started == nil || r.Undo:
		case r.Kind == store.Exited:
			c.exited, c.Outcome, c.Reason = r, string(r.Cause), r.Reason
			if !cutShort(r.Cause) && git.Exists(filepath.Join(c.Dir, session.PromptFile)) {
				cases = append(cases, c)
			}
		case r.Kind != store.Verdict:
		case r.State == backlog.StateDone || r.State == backlog.StateReview:
			c.Outcome, c.Reason = delivered, ""
		case r.Cause != "":
			c.Outcome, c.Reason = string(r.Cause), strings.TrimSpace(r.Reason+"\n\n"+text.Tail(r.Evidence, 2<<10))
		}
	}
	return cases
}

// questionCase is nil unless the folder holds a finished read-only session.
func questionCase(p *workspace.Project, name string) *Case {
	dir := logDir(p, name)
	note := query.ReadNote(dir)
	prompt, err := os.Lstat(filepath.Join(dir, session.PromptFile))
	if note == nil || err != nil {
		return nil
	}
	c := &Case{Session: name, Kind: note.Kind, Started: prompt.ModTime().UTC(), Outcome: replied, Dir: dir, p: p, agent: note.Agent, note: note}
	if note.Refused != "" {
		c.Outcome, c.Reason = refused, text.Head(note.Refused, 2<<10)
	}
	return c
}

// Pick keeps the cases of a kind, and of the tasks or sessions that are named. An empty kind or list keeps all.
func Pick(cases []*Case, kind string, names []string) (picked []*Case, err error) {
	named := func(c *Case, name string) bool {
		return strings.EqualFold(name, c.Session) || c.Task != "" && strings.EqualFold(name, c.Task)
	}
	for _, name := range names {
		if !slices.ContainsFunc(cases, func(c *Case) bool { return named(c, name) }) {
			err = errors.Join(err, workspace.Refuse("%q names no task or session that has ended and still has its logs; list them with: autobuild judge --dry-run", name))
		}
	}
	return slices.DeleteFunc(slices.Clone(cases), func(c *Case) bool {
		return kind != "" && c.Kind != kind || len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return named(c, name) })
	}), err
}

// log reads a file of the case's folder. It is "" if there is none.
func (c *Case) log(name string) string {
	file, err := worktree.ReadLog(filepath.Join(c.Dir, filepath.Base(name)))
	if err != nil {
		return ""
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, 8<<20))
	return string(data)
}

// task finds the text that a task's session worked on, and the commit that holds it. It is nil if no commit does.
func (c *Case) task() (t *backlog.Task, in workspace.Snapshot, err error) {
	tip, err := c.p.Repo.Resolve(c.p.BaseRef())
	if err != nil {
		return nil, in, err
	}
	for _, commit := range []string{c.exited.Fork, tip} {
		kept, err := c.has(commit)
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

// has reports whether git still has a commit.
func (c *Case) has(commit string) (bool, error) {
	if commit == "" {
		return false, nil
	}
	object, err := c.p.Repo.Stat(commit)
	return object.ID == commit, err
}
