// Package queue is the merge queue. It merges each task's finished work into a candidate commit, puts that through
// the gates and the checks, and hands what passes to an integrate.Strategy.
//
// Queue is the loop. What it does next is one pure function, decide. A failure is blamed on a task only after a
// diagnosis, which is pure too. docs/internals/merge-queue.md explains both.
//
// It is not part of autobuild's library: its names may change in any release.
package queue
