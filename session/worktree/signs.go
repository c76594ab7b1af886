package worktree

import (
	"slices"
	"strings"
)

// clashSigns are what programs print when another has the port or the database that they need.
var clashSigns = []string{
	"already in use", "eaddrinuse", "already allocated", "is in use", "database is locked", "accessed by other users",
}

// MayBeClash reports whether tests that ran at the same time could explain the failure.
func (f *Failure) MayBeClash() bool { return f.shows(clashSigns) }

// unwrittenSigns are what make, npm and pnpm print for a check that nobody has written yet.
var unwrittenSigns = []string{"no rule to make target", "no makefile found", "missing script", "no test specified"}

// IsUnwritten reports whether the command failed because there was nothing for it to run.
func (f *Failure) IsUnwritten() bool { return f.CouldNotStart() || f.shows(unwrittenSigns) }

func (f *Failure) shows(signs []string) bool {
	output := strings.ToLower(f.Output)
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(output, sign) })
}
