// Package backlog reads task files, orders them by their dependencies, and
// works out the state of each task. It does no I/O.
package backlog

import (
	"path"
	"strconv"
	"strings"

	"autobuild/internal/text"
)

// The limits of a backlog.
const (
	MaxTaskBytes = 1 << 20 // of one task file
	MaxTasks     = 100_000
	MaxIDBytes   = 128
)

// DefaultPriority is the priority of a task that states none. Lower runs first.
const DefaultPriority = 999

// Status is what a task's file says about it.
type Status string

// A task is to do, done, or held by one of the other statuses.
const (
	Todo      Status = "todo"
	Done      Status = "done"
	Draft     Status = "draft"
	Blocked   Status = "blocked"
	Timeout   Status = "timeout"
	Review    Status = "review"
	Cancelled Status = "cancelled"
	Human     Status = "human"
)

// Held reports whether the status keeps an unfinished task from running.
func (s Status) Held() bool { return s != Todo && s != Done && s != "" }

// Closed reports whether the task will never run, so that nothing wrong in its file matters.
func (s Status) Closed() bool { return s == Done || s == Cancelled }

// Problem is something wrong in a backlog, with where it is and what to do.
type Problem struct {
	Path    string `json:"path"`
	Line    int    `json:"line"` // from 1, or 0 if no one line is at fault
	Message string `json:"message"`
	Fix     string `json:"fix"`
	Warning bool   `json:"warning"` // it stops nothing

	// UnknownStatus is the status as it was written, if the problem is that Parse does not know it.
	UnknownStatus string `json:"-"`
	// UnknownPriority is the same for a priority.
	UnknownPriority string `json:"-"`
}

// String gives "path:line: message; fix", on one line that is safe to print.
func (p Problem) String() string {
	s := p.Message
	switch {
	case p.Line > 0:
		s = p.Path + ":" + strconv.Itoa(p.Line) + ": " + s
	case p.Path != "":
		s = p.Path + ": " + s
	}
	if p.Fix != "" {
		s += "; " + p.Fix
	}
	return text.Line(s)
}

// Task is one task file. Every field is plain data, so it can be cached.
type Task struct {
	ID       string
	Title    string
	Status   Status
	Priority int

	DependsOn []string // ids, as written
	Checks    []string // commands that this task must also pass
	Touches   []string // globs or names; see Overlap
	MayChange []string // protected paths that this task may change

	// Parent and Subtasks are ids, as written. A task waits for its subtasks, whichever of the two names the other.
	Parent   string
	Subtasks []string
	// Prefix is set on the tasks of a Backlog.md board: how its ids start, such as "TASK-". See Backlog.Index.
	Prefix string

	// These override the settings unless they are zero.
	Agent          string
	Model          string
	TimeoutSeconds int

	// ImportedFrom is the "file#item" that the task was made from, if any.
	ImportedFrom string
	// ClosingNote is why a person closed or dropped the task, if one did. See ClosedByHand.
	ClosingNote string
	// Amended names the latest amendment that has landed, if one has. See Awaits.
	Amended string
	// Created tells this task from an earlier one with the same id. It starts with its created_date, if it has one.
	Created string

	Path string
	// Hash is a short hash of the title and body. Stamping, line endings and
	// encoding leave it alone.
	Hash string
	// Problems are those that the file shows by itself. All are warnings if the
	// task is closed.
	Problems []Problem
	// HasFrontMatter and HasStatus say whether the file has them. Without, the defaults apply.
	HasFrontMatter, HasStatus bool
	// IDLine and DependsOnLine are where those keys stand, or 0.
	IDLine, DependsOnLine int
}

// IsTaskFile reports whether a file of this name in the tasks folder is a task.
func IsTaskFile(name string) bool {
	name = path.Base(name)
	hidden := name[0] == '_' || name[0] == '.'
	return strings.EqualFold(path.Ext(name), ".md") && !hidden && !strings.EqualFold(name, "README.md")
}

// ValidID reports whether id can name a task: it is one component of a git
// ref, of at most MaxIDBytes, with no comma and no leading dash.
func ValidID(id string) bool {
	return len(id) <= MaxIDBytes && !strings.ContainsAny(id, "/,") && text.ValidRef(id)
}
