package doctor

import (
	"fmt"

	"autobuild/internal/workspace"
)

// exam is one check in progress. Each check is a method of it, which adds findings.
type exam struct {
	Options
	p        *workspace.Project
	base     workspace.Snapshot
	root     bool // whether we run as root
	name     string
	findings []Finding
	// noSandbox says why `sandbox: auto` found none.
	noSandbox error
	// badFilter says why one of the user's git filters cannot work in the sandbox.
	badFilter error
}

// add adds a finding, and returns it so that the caller can suggest a fix.
func (e *exam) add(level Level, format string, args ...any) *Finding {
	e.findings = append(e.findings, Finding{Check: e.name, Level: level, Message: fmt.Sprintf(format, args...)})
	return &e.findings[len(e.findings)-1]
}

func (e *exam) pass(format string, args ...any) { e.add(Pass, format, args...) }

func (e *exam) warn(format string, args ...any) *Finding { return e.add(Warn, format, args...) }

func (e *exam) fail(format string, args ...any) *Finding { return e.add(Fail, format, args...) }

// otherwisePass passes the check unless it has a finding already.
func (e *exam) otherwisePass(format string, args ...any) {
	if len(e.findings) == 0 {
		e.pass(format, args...)
	}
}

// failed adds an error as a failure, and reports whether there was one.
func (e *exam) failed(err error) bool {
	if err != nil {
		e.fail("%v", err)
	}
	return err != nil
}
