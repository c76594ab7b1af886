// Package examples embeds the worked backlog that `autobuild demo` drains.
//
// It is not part of autobuild's library: its names may change in any release.
package examples

import (
	"embed"
	"io/fs"
)

//go:embed all:quotes-api
var files embed.FS

// QuotesAPI is the quotes-api project before any task has run: its goal, tasks
// and config, and the replay agent's patches.
func QuotesAPI() fs.FS {
	project, err := fs.Sub(files, "quotes-api")
	if err != nil {
		panic(err) // only for a malformed name
	}
	return project
}
