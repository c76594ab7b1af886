// Package watch works a forge's issues and reviews its pull requests.
//
// A poll (poll.go) turns what is new into jobs (events.go), if it comes from
// people who are allowed (rules.go), and stores them in the same write that marks
// it as seen. The watcher starts each job's next step (dispatch.go, step.go) within
// the limits on sessions and spending (limits.go). A worker process (worker.go) gives
// the job to the engine of `do`, or to a read-only session. Its outcome is stored
// (outcome.go), and only then posted (post.go). Every step is safe to repeat.
package watch
