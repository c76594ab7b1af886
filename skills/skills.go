// Package skills embeds the Claude Code skills that `autobuild init` installs.
//
// It is not part of autobuild's library: its names may change in any release.
package skills

import (
	"embed"
	"io/fs"
)

//go:embed */SKILL.md
var files embed.FS

// FS holds each skill as NAME/SKILL.md.
func FS() fs.FS { return files }
