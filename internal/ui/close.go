package ui

import (
	"cmp"
	"strings"

	"autobuild/backlog"
	"autobuild/internal/control"
	"autobuild/internal/git"
	"autobuild/internal/text"
)

// Closed says what became of the tasks that a person closed or dropped, of their work, and of their dependents.
func (u *UI) Closed(c control.Closing, closed *control.Closed, base string) {
	for _, row := range closed.Already {
		u.Say("%s is %s already.", row.ID, row.Task.Status)
	}
	for _, row := range closed.Uncommitted {
		u.Say("%s is %s in %s; a run sees that once the file is on %s.", row.ID, c.Verb(), row.Task.Path, base)
	}
	for _, row := range closed.Committed {
		if closed.Branch == "" {
			u.Say("%s is %s, in commit %s on %s.", row.ID, c.Verb(), git.Short(closed.Commit), base)
		} else {
			u.Say("%s will not run, and is %s once this is merged into %s: %s",
				row.ID, c.Verb(), base, cmp.Or(closed.PRURL, closed.Branch))
		}
		if row.Branch != "" {
			u.Say("  Its work does not land, and is kept on %s.", row.Branch)
		}
		if row.State == backlog.StateReview && row.PRURL != "" {
			u.Say("  Its pull request is left open, for you to close: %s", row.PRURL)
		}
	}
	if len(closed.Stacked) > 0 {
		u.Say("These are in review on top of that work, and would bring it along: %s", text.List(closed.Stacked))
		u.command("To build one without it: ", "autobuild retry --fresh "+text.Quote(closed.Stacked[0]))
	}
	if len(closed.Waiting) > 0 {
		var words []string
		for _, id := range closed.Waiting {
			words = append(words, text.Quote(id))
		}
		u.Say("These tasks depend on a dropped one, and will not run: %s", text.List(closed.Waiting))
		u.command("Take it out of depends_on, or drop them too: ", "autobuild close --drop "+strings.Join(words, " "))
	}
}
