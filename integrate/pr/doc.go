// Package pr is the integrate.Strategy that delivers each task as a pull request.
//
// The merge queue leaves checked work on the task's branch. Each Sync then makes one round: it fetches, gathers the
// facts about every task in review (tracked.go), decides from them alone (decide.go), and takes one step for each.
// It starts nothing: it hands a task back to the scheduler by setting its record to queued or todo.
//
// It is not part of autobuild's library: its names may change in any release.
package pr
