package store

import (
	"slices"
	"strings"
)

// The trailers of the commits that land a task and that undo one.
const (
	TaskTrailer  = "Autobuild-Task: "
	GradeTrailer = "Autobuild-Grade: "
	UndoTrailer  = "Autobuild-Undo: "
	// AmendmentTrailer comes just before a TaskTrailer, if the landing adds to the task's last one.
	AmendmentTrailer = "Autobuild-Amendment: "
)

// Trailers are what a commit's message says of one task.
type Trailers struct {
	Undone bool
	Grade  Grade // none for an undo, or a landing that is older than grades
	// Amendment names the one that it lands, if any.
	Amendment string
}

// ParseTrailers reads the trailers in a commit's message by task, wherever they stand. A squash strings the
// messages of a branch together, oldest first, and may indent them.
// The subject holds none: it may be a title that an agent wrote.
func ParseTrailers(message string) map[string]Trailers {
	byTask := map[string]Trailers{}
	task, amendment := "", "" // that the line before named
	_, body, _ := strings.Cut(message, "\n")
	for line := range strings.Lines(body) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		named, amends := task, amendment
		task, amendment = "", ""
		switch key + ": " {
		case AmendmentTrailer:
			amendment = value
		case TaskTrailer:
			task = value
			byTask[task] = Trailers{Amendment: amends}
		case UndoTrailer:
			byTask[value] = Trailers{Undone: true}
		case GradeTrailer:
			if named != "" && slices.Contains(grades, Grade(value)) {
				byTask[named] = Trailers{Grade: Grade(value), Amendment: byTask[named].Amendment}
			}
		}
	}
	return byTask
}
