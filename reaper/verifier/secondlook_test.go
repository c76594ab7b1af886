package verifier

import (
	"testing"

	"autobuild/backlog/store"
)

func TestACitationThatFitsAnyProjectShowsNothing(t *testing.T) {
	const task = "Release 1.2, add py.typed, and remove Legacy.py."
	for citation, shows := range map[store.Citation]bool{
		{File: "VERSION", Quote: "1.2"}:       true,
		{File: "lib/py.typed"}:                true,
		{File: "lib/legacy.py", Absent: true}: true,

		{File: "main.go", Quote: "}"}:                      false,
		{File: "main.go", Quote: "// ----------------"}:    false,
		{File: ".gitkeep", Quote: " "}:                     false,
		{File: "nosuch.py", Absent: true}:                  false,
		{File: "nosuch.py", Absent: true, Quote: "unread"}: false,
	} {
		if showsSomething(citation, task) != shows {
			t.Errorf("%+v: want %v", citation, shows)
		}
	}
}
