// Package census asks test runners which tests they ran, with no change to the user's command.
//
// It is not part of autobuild's library: its names may change in any release.
package census

import "strings"

// Outcome is how a test ended.
type Outcome string

// The outcomes. A test that is expected to fail, or is marked as to do, counts as skipped.
const (
	Passed  Outcome = "passed"
	Failed  Outcome = "failed"
	Skipped Outcome = "skipped"
)

// Test is one test, with its last outcome. Nothing in it depends on the worktree in which it ran.
type Test struct {
	// Suite is where the test is: a Go package, a Rust target, a JUnit class or a file.
	Suite string `json:"suite,omitempty"`
	// File is its source file, from the top of the repository, if the runner says.
	File string `json:"file,omitempty"`
	// Path is its name, after those of the groups that it is in. A case of a test is one more element.
	Path    []string `json:"path"`
	Outcome Outcome  `json:"outcome"`
}

// Name is what people call the test.
func (t Test) Name() string { return strings.Join(t.Path, " > ") }

// Census is what the runners in one command said.
type Census struct {
	// Runners names those that spoke, even if they ran no test.
	Runners []string `json:"runners,omitempty"`
	Tests   []Test   `json:"tests,omitempty"`
	// Unloaded lists the suites whose tests could not be compiled or imported.
	Unloaded []string `json:"unloaded,omitempty"`
}
