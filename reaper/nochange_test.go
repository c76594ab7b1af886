package reaper

import (
	"testing"

	"autobuild/backlog/store"
	"autobuild/internal/testkit/gittest"
)

func TestCitationsMustBeInTheTree(t *testing.T) {
	repo := gittest.New(t)
	commit := gittest.Commit(t, repo, files{
		"src/a.go": "\ufefffunc Search(\r\n\ttitle string,\r\n) {\r\n\tok()\r\n}\r\n",
		"wide.txt": "\xff\xfeo\x00k\x00\n\x00",
		"py.typed": "",
		"logo.png": "\x89PNG\x00",
	})
	for citation, holds := range map[store.Citation]bool{
		{File: "src/a.go", Quote: "func Search( title string,"}: true,
		{File: "src/a.go", Quote: "ok()"}:                       true,
		{File: "wide.txt", Quote: "ok"}:                         true,
		{File: "py.typed"}:                                      true,
		{File: "logo.png"}:                                      true,
		{File: "old.go", Absent: true}:                          true,

		{File: "src/a.go", Quote: "func Search( author string,"}: false,
		{File: "src/a.go", Quote: "func"}:                        false,
		{File: "src/a.go", Quote: " "}:                           false,
		{File: "wide.txt"}:                                       false,
		{File: "src"}:                                            false,
		{File: "old.go"}:                                         false,
		{File: "src", Absent: true}:                              false,
		{File: "/work/src/a.go", Absent: true}:                   false,
		{File: "../a.go", Absent: true}:                          false,
		{Absent: true}:                                           false,
	} {
		fault, err := CitationFault(repo, commit, citation)
		if err != nil || (fault == "") != holds {
			t.Errorf("%+v gives %q, %v", citation, fault, err)
		}
	}
}
