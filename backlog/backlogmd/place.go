package backlogmd

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"autobuild/backlog"
)

// retired are statuses that people write by hand on tasks that will never be done, and that are no column.
var retired = []string{"abandoned", "archived", "dropped", "duplicate", "obsolete", "rejected", "superseded"}

// Place applies what the statuses and folders say, given the file names in the archive. A
// completed task is done whatever its status, and a task whose id was freed by
// archiving is told from the one that had it before. It returns copies of the tasks, and a warning for
// each document that lies among the open ones.
func (p *Project) Place(files []*backlog.Task, archived []string) (tasks []*backlog.Task, skipped []backlog.Problem) {
	freed := map[string]int{}
	for _, name := range archived {
		freed[IDOf(name)]++
	}
	for _, file := range p.withoutSuperseded(files) {
		t := *file
		p.applyOwnWords(&t)
		t.Prefix = p.Prefix
		t.Created += "#" + strconv.Itoa(freed[strings.ToLower(t.ID)])
		switch {
		case p.Finished(t.Path):
			t.Status = backlog.Done
			t.Problems = nil
		case p.isDocument(&t):
			skipped = append(skipped, backlog.Problem{
				Path:    t.Path,
				Message: "it is no task of the Backlog.md board, so it is ignored, not run",
				Fix:     "make it one with: backlog task create, or start its name with _",
				Warning: true,
			})
			continue
		}
		tasks = append(tasks, &t)
	}
	return tasks, skipped
}

// withoutSuperseded leaves out each completed task whose id the tool has given out again.
// A file with the same title or date is the same task in two places, and stays a duplicate.
func (p *Project) withoutSuperseded(files []*backlog.Task) []*backlog.Task {
	current := map[string]*backlog.Task{}
	for _, t := range files {
		if !p.Finished(t.Path) {
			current[strings.ToLower(t.ID)] = t
		}
	}
	return slices.DeleteFunc(slices.Clone(files), func(old *backlog.Task) bool {
		t := current[strings.ToLower(old.ID)]
		return p.Finished(old.Path) && t != nil && t.Title != old.Title && t.Created != old.Created
	})
}

// isDocument reports whether a file in the tasks folder is a plan or a note.
// The tool lists only files that are named with its prefix. Another counts only if it is plainly a task.
func (p *Project) isDocument(t *backlog.Task) bool {
	listed := strings.HasPrefix(strings.ToUpper(path.Base(t.Path)), p.Prefix)
	if listed || t.ImportedFrom != "" {
		return !t.HasFrontMatter
	}
	unknownStatus := slices.ContainsFunc(t.Problems, func(p backlog.Problem) bool { return p.UnknownStatus != "" })
	return !t.HasStatus || unknownStatus
}

// applyOwnWords gives a task the meaning of the project's own statuses and priorities, which are then no problem.
func (p *Project) applyOwnWords(t *backlog.Task) {
	var others []backlog.Problem
	for _, problem := range t.Problems {
		written := strings.ToLower(problem.UnknownStatus)
		status, isColumn := p.custom[written]
		priority, isRanked := p.priorities[strings.ToLower(problem.UnknownPriority)]
		switch {
		case isColumn:
			t.Status = status
		case slices.Contains(retired, written):
			t.Status = backlog.Cancelled
		case isRanked:
			t.Priority = priority
		default:
			others = append(others, problem)
		}
	}
	for i := range others {
		others[i].Warning = t.Status.Closed()
	}
	t.Problems = others
}
