package issues

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"autobuild/backlog"
	"autobuild/integrate/forge"
	"autobuild/internal/workspace"
)

// The issue's text lies between these lines.
const (
	textStart = "<!-- The issue's text. Importing again updates it. -->\n"
	textEnd   = "<!-- End of the issue's text. -->\n"
)

// memoKey is the front matter key that holds a memo, as JSON.
const memoKey = "x-issue"

// memo is what the last import wrote into a task's file. It tells the issue's changes from those of people.
type memo struct {
	Label  string `json:"label"`
	Opened int64  `json:"opened"` // it knows the issue after the repository is renamed
	// Opening is a digest of the opening text as it was first seen, or "" if it had been edited by then.
	Opening string         `json:"opening,omitempty"`
	Title   string         `json:"title"` // a digest
	Text    string         `json:"text"`  // a digest
	Status  backlog.Status `json:"status"`
	Needs   []string       `json:"needs,omitempty"`
}

func digest(s string) string { return fmt.Sprintf("%.6x", sha256.Sum256([]byte(strings.TrimSpace(s)))) }

// taskFile is a task that stands for an issue.
type taskFile struct {
	*backlog.Task
	issue forge.Issue
	memo  memo
	data  []byte // nil if only base has the file
	done  bool   // in the checkout or on base
}

// readTasks finds the tasks that were imported from issues.
func readTasks(p *workspace.Project, known *backlog.Backlog) (tasks []*taskFile, err error) {
	base, err := p.Snapshot()
	if err != nil {
		return nil, err
	}
	for _, t := range known.Tasks {
		issue, ok := forge.ParseIssue(t.ImportedFrom)
		if !ok {
			continue
		}
		onBase := base.Task(t.ID)
		f := &taskFile{Task: t, issue: issue}
		f.done = t.Status == backlog.Done || onBase != nil && onBase.Status == backlog.Done
		f.data, err = os.ReadFile(p.Path(t.Path))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		_ = json.Unmarshal([]byte(backlog.KeyText(f.data, memoKey)), &f.memo) // without it, all is a person's
		tasks = append(tasks, f)
	}
	return tasks, nil
}

// taskOf finds the task for a thread, or is nil.
func taskOf(tasks []*taskFile, t forge.Thread) *taskFile {
	for _, f := range tasks {
		sameIssue := strings.EqualFold(f.ImportedFrom, t.URL) || f.memo.Opened == t.Time.Unix()
		if f.issue.Number == t.Number && sameIssue {
			return f
		}
	}
	return nil
}

// follows reports whether the task is open because its issue had this label.
func (f *taskFile) follows(label string) bool {
	return !f.done && f.memo.Status != backlog.Cancelled && strings.EqualFold(f.memo.Label, label)
}

// withForgottenEditors adds all who could have changed the opening text since its task was made, as watch does.
func withForgottenEditors(t forge.Thread, f *taskFile) forge.Thread {
	if f != nil && f.memo.Opening != digest(t.Body) {
		t.Editors = slices.Concat(t.Editors, t.Writers)
	}
	return t
}

// firstMemo is the part of a memo that never changes.
func firstMemo(t forge.Thread) memo {
	m := memo{Opened: t.Time.Unix()}
	isNoEditor := func(login string) bool { return !slices.Contains(t.Editors, login) }
	if slices.ContainsFunc(t.Writers, isNoEditor) {
		m.Opening = digest(t.Body)
	}
	return m
}
