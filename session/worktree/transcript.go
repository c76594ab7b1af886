package worktree

import (
	"fmt"
	"io"
	"os"

	"autobuild/internal/proc"
	"autobuild/internal/text"
)

// evidenceLimit is how much of a failed command's output is kept in its record.
const evidenceLimit = 6 << 10

// transcript copies the output of a series of commands to a log, and gives each failure the end of its own.
type transcript struct {
	log   io.Writer
	parts []*transcriptPart
}

// transcriptPart is the output up to and including that of one failure.
type transcriptPart struct {
	capture *proc.Capture
	tail    *proc.Tail
	failure *Failure
}

func (t *transcript) last() *transcriptPart { return t.parts[len(t.parts)-1] }

// begin announces a command, and returns the pipe for its output.
func (t *transcript) begin(command string) (*os.File, error) {
	afterFailure := len(t.parts) > 0 && t.last().failure != nil
	if afterFailure {
		t.last().capture.Settle()
	}
	if afterFailure || len(t.parts) == 0 {
		tail := &proc.Tail{Limit: evidenceLimit}
		capture, err := proc.NewCapture(t.log, tail)
		if err != nil {
			return nil, err
		}
		t.parts = append(t.parts, &transcriptPart{capture: capture, tail: tail})
	}
	pipe := t.last().capture.File
	_, _ = fmt.Fprintf(pipe, "$ %s\n", command) // a log that cannot be written fails no command
	return pipe, nil
}

// blame notes that the latest command failed.
func (t *transcript) blame(failure *Failure) { t.last().failure = failure }

// finish fills in the failures' output. Call it once the commands and their orphans have ended.
func (t *transcript) finish() {
	for _, part := range t.parts {
		part.capture.Finish()
		if part.failure != nil {
			part.failure.Output = text.Plain(part.tail.String())
		}
	}
}
