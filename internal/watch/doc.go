// Package watch works a forge's issues and reviews its pull requests.
//
// A poll turns what is new into jobs, by the rules of events.go, and stores them
// in the same write that marks it as seen. A worker process then gives a job to
// the engine of `do`, or to a read-only session. Its outcome is stored, and only
// then posted. Every step is safe to repeat.
package watch
