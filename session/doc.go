// Package session runs one prompt with one coding agent, under limits, and leaves its logs and its
// trajectory in a folder. Every kind of session goes through it: package runner adds a task and a
// worktree, package query a typed reply, and Exec a result for programs.
//
// # The library
//
// These names are stable: [Exec], [DryRun], [Options], [Result], [Usage] and the Status constants.
// Exec does what `autobuild exec` does, and needs no backlog and no repository.
// Every other name here, and every package below this one, may change in any release.
package session
