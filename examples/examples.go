// Package examples embeds the worked backlogs that `autobuild demo` drains.
//
// It is not part of autobuild's library: its names may change in any release.
package examples

import (
	"embed"
	"io/fs"
)

//go:embed all:quotes-api all:quotes-cli
var files embed.FS

// QuotesAPI is the quotes-api project before any task has run: its goal, tasks
// and config, and the replay agent's patches.
func QuotesAPI() fs.FS { return example("quotes-api") }

// QuotesCLI is a project like it that needs only a shell.
func QuotesCLI() fs.FS { return example("quotes-cli") }

func example(name string) fs.FS {
	project, err := fs.Sub(files, name)
	if err != nil {
		panic(err) // only for a malformed name
	}
	return project
}
