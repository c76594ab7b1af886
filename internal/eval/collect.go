package eval

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/session"
	"autobuild/session/query"
	"autobuild/session/runner"
)

// reasonLimit is how much of a refusal, or of a check's output, goes into a case's Reason.
const reasonLimit = 2 << 10

// Collect finds the cases, newest first. The projects are one repository, each with the settings of another base.
func Collect(ctx context.Context, projects ...*workspace.Project) ([]*Case, error) {
	p := projects[0]
	records, err := p.Records(ctx, nil)
	if err != nil {
		return nil, err
	}
	c := &collector{
		projects:  projects,
		records:   records,
		owners:    map[string]*workspace.Project{},
		overruled: map[string]bool{},
		cases:     []*Case{},
	}
	folders, _ := os.ReadDir(p.Path(config.SessionsDir)) // there is no such folder until a session has run
	for _, folder := range folders {
		if err := c.addTask(folder.Name()); err != nil {
			return nil, err
		}
	}
	for _, folder := range folders {
		c.addQuestion(folder.Name())
	}
	slices.SortFunc(c.cases, func(a, b *Case) int {
		return cmp.Or(b.Started.Compare(a.Started), strings.Compare(a.Session, b.Session))
	})
	return c.cases, nil
}

// collector is one call of Collect. Tasks are added first, since their histories say what became of verifications.
type collector struct {
	projects  []*workspace.Project
	records   map[string]*store.Record
	owners    map[string]*workspace.Project // of each task that has been added
	overruled map[string]bool               // by the name of a verification or an inquiry
	cases     []*Case
}

// addTask adds all the sessions of the task that a log folder is about, if there is one and they are not there yet.
func (c *collector) addTask(folder string) error {
	task, _, _ := strings.Cut(Unnumbered(folder), store.VerifyMark)
	if c.records[task] == nil || c.owners[task] != nil {
		return nil
	}
	history, err := c.projects[0].History(task)
	if err != nil {
		return err
	}
	c.owners[task] = c.ownerOf(c.records[task])
	c.cases = append(c.cases, taskCases(c.owners[task], history)...)
	for _, r := range history {
		for _, v := range []store.Verification{r.Verification, r.Inquiry.Verification} {
			c.overruled[v.Name] = v.Approved && v.Outcome == store.Rejected
		}
	}
	return nil
}

// ownerOf is the project whose base a task was worked on, or else the first.
func (c *collector) ownerOf(r *store.Record) *workspace.Project {
	for _, p := range c.projects {
		if p.Own(r) != nil {
			return p
		}
	}
	return c.projects[0]
}

// addQuestion adds the read-only session that a log folder holds, if it is one that can be judged.
func (c *collector) addQuestion(folder string) {
	question := Unnumbered(folder)
	task, _, verifies := strings.Cut(question, store.VerifyMark)
	ofTask := c.records[question] != nil
	ofTune := !verifies && strings.HasPrefix(question, tuneKind+".")
	if ofTask || ofTune {
		return // a task's session, or its replay, can write in its own folder, so no note there is believed
	}
	found := questionCase(c.projects[0], folder)
	if found == nil || found.note.Data == nil || !slices.Contains(Kinds(), found.Kind) {
		return
	}
	if verifies {
		found.Task = task
		found.p = cmp.Or(c.owners[task], found.p)
	}
	if c.overruled[question] && found.Outcome == replied {
		found.Outcome, found.Reason = overruled, "a person approved the work that it rejected"
	}
	c.cases = append(c.cases, found)
}

// taskCases are the sessions in a task's history, oldest first, each with the last verdict on its work.
func taskCases(p *workspace.Project, history []*store.Record) (cases []*Case) {
	var c *Case // the latest session so far
	for _, r := range history {
		if r.Kind == store.Started {
			c = startedCase(p, r)
			continue
		}
		if c == nil || r.Undo {
			continue
		}
		switch r.Kind {
		case store.Exited:
			c.setExit(r)
			hasLogs := git.Exists(filepath.Join(c.Dir, session.PromptFile))
			if hasLogs && !cutShort(r.Cause) {
				cases = append(cases, c)
			}
		case store.Verdict:
			c.setVerdict(r)
		}
	}
	return cases
}

func startedCase(p *workspace.Project, started *store.Record) *Case {
	name := filepath.Base(started.Session.Dir)
	return &Case{
		Session: name,
		Kind:    runner.Kind,
		Task:    started.Task,
		Started: started.Session.Start,
		Dir:     logDir(p, name),
		p:       p,
		agent:   started.Session.Agent,
		started: started,
	}
}

func (c *Case) setExit(exited *store.Record) {
	c.exited = exited
	c.Outcome, c.Reason = string(exited.Cause), exited.Reason
}

func (c *Case) setVerdict(r *store.Record) {
	switch {
	case r.State == backlog.StateDone || r.State == backlog.StateReview:
		c.Outcome, c.Reason = delivered, ""
	case r.Cause != "":
		c.Outcome = string(r.Cause)
		c.Reason = strings.TrimSpace(r.Reason + "\n\n" + text.Tail(r.Evidence, reasonLimit))
	}
}

// questionCase is nil unless the folder holds a finished read-only session.
func questionCase(p *workspace.Project, folder string) *Case {
	dir := logDir(p, folder)
	note := query.ReadNote(dir)
	promptFile, err := os.Lstat(filepath.Join(dir, session.PromptFile))
	if note == nil || err != nil {
		return nil
	}
	c := &Case{
		Session: folder,
		Kind:    note.Kind,
		Started: promptFile.ModTime().UTC(),
		Outcome: replied,
		Dir:     dir,
		p:       p,
		agent:   note.Agent,
		note:    note,
	}
	if note.Refused != "" {
		c.Outcome, c.Reason = refused, text.Head(note.Refused, reasonLimit)
	}
	return c
}

// Pick keeps the cases of a kind, and of the tasks or sessions that are named. An empty kind or list keeps all.
func Pick(cases []*Case, kind string, names []string) ([]*Case, error) {
	var unknown []error
	for _, name := range names {
		if !slices.ContainsFunc(cases, func(c *Case) bool { return c.isNamed(name) }) {
			unknown = append(unknown, workspace.Refuse("%q names no task or session that has ended "+
				"and still has its logs; list them with: autobuild judge --dry-run", name))
		}
	}
	unwanted := func(c *Case) bool {
		named := len(names) == 0 || slices.ContainsFunc(names, c.isNamed)
		return !named || !c.isOfKind(kind)
	}
	return slices.DeleteFunc(slices.Clone(cases), unwanted), errors.Join(unknown...)
}

// isNamed reports whether name is that of the case's session, or of its task.
func (c *Case) isNamed(name string) bool {
	return strings.EqualFold(name, c.Session) || c.Task != "" && strings.EqualFold(name, c.Task)
}

// isOfKind reports whether the case is of a kind. Every case is of the kind "".
func (c *Case) isOfKind(kind string) bool { return kind == "" || c.Kind == kind }
