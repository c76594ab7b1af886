package review

import (
	"autobuild/backlog/store"
	"autobuild/internal/status"
	"autobuild/internal/text"
)

// whatWasShown says what autobuild's own checks have proved of a task's work, and what they have not.
func (it *Item) whatWasShown() (shown, notShown []string) {
	shown, notShown = []string{}, []string{}
	r := it.Receipt
	switch {
	case it.Unreadable != "":
		return shown, []string{"its work, which cannot be read: " + it.Unreadable}
	case it.AddedTo:
		return shown, []string{"that the checks pass: the diff has commits that were added to its branch since"}
	case r == nil && it.Diff == nil:
		return shown, notShown
	case r == nil && it.Work != "":
		return shown, []string{"that it may land: it has no receipt yet"}
	case r == nil:
		return shown, []string{"anything about its tests: it landed with no receipt"}
	case r.Grade == store.Unchecked:
		return shown, []string{"that it builds or works: no check ran"}
	}
	if len(r.Commands) > 0 || r.Grade != store.Unchanged {
		shown = append(shown, checksPass(r))
	}
	switch r.Grade {
	case store.Tested:
		shown = append(shown, failsOnBase(r))
		notShown = append(notShown, "that the tests cover every criterion, or every changed line")
	case store.Unchanged:
		notShown = append(notShown, "by any test, that nothing needed to change")
	default:
		notShown = append(notShown, "that the task was done: no test fails without this change")
	}
	return shown, notShown
}

func checksPass(r *store.Receipt) string {
	if len(r.Runners) == 0 {
		return "the checks pass"
	}
	return "the checks pass, with " + text.Count(r.Passed, "test")
}

func failsOnBase(r *store.Receipt) string {
	test := "a test or check"
	if r.ShownBy != "" {
		test = status.PlainList([]string{r.ShownBy}, 1)
	}
	return test + " fails without this change"
}
