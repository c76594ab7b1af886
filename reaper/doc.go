// Package reaper decides what becomes of finished work. It has three parts:
//
//   - Gates look at the work, and may stop it with a Finding. CandidateGates and NewWorkGates list them.
//   - A Checker runs the project's checks on it.
//   - Judge looks a Finding's cause up in the table of policies, and applies that to the task's record.
//
// It is not part of autobuild's library: its names may change in any release.
package reaper
