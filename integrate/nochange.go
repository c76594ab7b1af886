package integrate

import (
	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
)

// MessageOf is the message of the commit that delivers a record's work, which leads from onto to tree.
// If a person has added to work that changed nothing, it notes in r that this is now work like any other.
func MessageOf(p *workspace.Project, t *backlog.Task, r *store.Record, onto, tree string) (string, error) {
	if r.Undo {
		others, err := AlsoUndone(p, r, onto)
		return undoMessage(p.Config, t, others), err
	}
	if r.Reopened != "" {
		return amendmentMessage(p.Config, t, r), nil
	}
	if !r.Closes() {
		return Message(p.Config, t, false), nil
	}
	changes, err := p.Changes(onto, tree)
	if len(changes) > 0 || err != nil {
		r.NoChange = false
		return Message(p.Config, t, false), err
	}
	// The session's own words stay out, since a line of them could pass for a trailer.
	why := "A second look found that the project already does this task.\n"
	if r.Verification.Approved {
		why = "A person agreed that this task needs no change.\n"
	}
	title := "Nothing to change: " + text.Head(text.Line(t.Title), 500)
	return Subject(p.Config, t.ID, title) + "\n" + why + "\n" + trailers(t, store.Unchanged), nil
}
