package groom

import (
	"os"
	"slices"

	"autobuild/backlog"
	"autobuild/internal/keyval"
)

// A session reads at most so many tasks, and so many bytes of them.
const (
	batchTasks = 20
	batchBytes = 96 << 10
)

// page is a task as the model is shown it.
type page struct {
	task *backlog.Task
	text string
}

// toRead lists the tasks to pay for: first those that are new or edited, in the order in which they would run,
// then those that were read against other code. It notes why each other one is left out.
func (g *Groomer) toRead(fresh bool) []page {
	order := make([]int, len(g.tasks.Tasks))
	for i := range order {
		order[i] = i
	}
	g.tasks.Order(order)
	pending := g.Pending()
	codeChanged := map[string]bool{}
	var first, later []page
	for _, i := range order {
		t := g.tasks.Tasks[i]
		if !g.named[t.ID] && (!g.isAbout(t.ID) || !g.isOpen(t)) {
			continue
		}
		p, whyNot := g.pageOf(t)
		waits := slices.ContainsFunc(pending, func(f Finding) bool { return f.Task == t.ID })
		switch {
		case whyNot != "":
			g.report.leaveOut(whyNot, t.ID)
		case fresh || !g.notes.knows(t):
			first = append(first, p)
		case !waits && g.codeChangedSince(g.notes.Readings[t.ID].Commit, codeChanged):
			later = append(later, p)
		default:
			g.report.ReadEarlier = append(g.report.ReadEarlier, t.ID)
		}
	}
	return append(first, later...)
}

// pageOf reads a task's file, or says why the task cannot be groomed.
func (g *Groomer) pageOf(t *backlog.Task) (p page, whyNot string) {
	data, err := os.ReadFile(g.p.Path(t.Path))
	switch {
	case !g.isOpen(t):
		return p, "it is done or cancelled"
	case g.isUnderWay(t.ID):
		return p, "its work is under way or in review"
	case err != nil:
		return p, "its file is not in this checkout"
	case slices.ContainsFunc(t.Problems, isError) || g.task(t.ID) != t:
		return p, "its file has an error, which autobuild lint shows"
	case len(data) > batchBytes:
		return p, "its file is too long"
	}
	decoded, _ := keyval.Decode(data) // bad bytes are among its Problems
	return page{task: t, text: keyval.Unix(decoded)}, ""
}

func isError(p backlog.Problem) bool { return !p.Warning }

// codeChangedSince reports whether base has changed since a commit, other than in task files.
// known has the answers so far.
func (g *Groomer) codeChangedSince(commit string, known map[string]bool) bool {
	if _, found := known[commit]; !found && commit != g.commit {
		changes, err := g.p.Changes(commit, g.commit)
		known[commit] = len(changes) > 0 || err != nil // git may have pruned it
	}
	return known[commit]
}

// nextBatch is as many of the first pages as one session reads.
func nextBatch(pages []page) []page {
	size := 0
	for i, p := range pages {
		size += len(p.text)
		if i == batchTasks || i > 0 && size > batchBytes {
			return pages[:i]
		}
	}
	return pages
}
