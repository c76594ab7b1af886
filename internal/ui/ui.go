// Package ui prints: results to stdout, and progress, warnings and errors to stderr.
// All text that came from a person, an agent or a forge passes through package text here.
//
// The error of a write is mostly dropped: if the terminal is gone, there is nowhere to report that.
package ui

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"

	"autobuild/internal/secret"
	"autobuild/internal/text"
)

// UI is a command's streams.
type UI struct {
	In       io.Reader
	Out, Err io.Writer

	outColour, errColour palette
	mu                   sync.Mutex
}

// New is the process's own streams.
func New() *UI {
	return &UI{
		In:        os.Stdin,
		Out:       os.Stdout,
		Err:       os.Stderr,
		outColour: paletteFor(os.Stdout),
		errColour: paletteFor(os.Stderr),
	}
}

// To is a UI that prints its results to w, in u's colours.
func (u *UI) To(w io.Writer) *UI { return &UI{Out: w, Err: w, outColour: u.outColour} }

// IsTerminal reports whether a stream is a terminal.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Say prints one line of results.
func (u *UI) Say(format string, args ...any) {
	u.print(text.Plain(fmt.Sprintf(format, args...)))
}

// JSON prints a result for programs.
func (u *UI) JSON(v any) error {
	return u.Masked(func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(v)
	})
}

// Masked prints the results that write gives, with their secrets masked.
func (u *UI) Masked(write func(io.Writer) error) error {
	w := secret.Masking(u.Out)
	return cmp.Or(write(w), w.Close())
}

// progress prints a line that is already safe to stderr, from any goroutine.
func (u *UI) progress(line string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	_, _ = fmt.Fprintln(u.Err, text.Redact(line))
}

// Warn prints a warning.
func (u *UI) Warn(message string) {
	u.progress(u.errColour.paint(yellow, "warning:") + " " + text.Line(message))
}

// Error prints an error, each of its lines as one. A line that starts with two spaces is a detail of the one above.
func (u *UI) Error(err error) {
	for line := range strings.Lines(text.Redact(err.Error())) {
		switch {
		case text.Line(line) == "":
		case strings.HasPrefix(line, "  "):
			u.progress(strings.TrimRight(text.Plain(line), " \t\n"))
		default:
			u.progress(u.errColour.paint(red, "error:") + " " + text.Line(line))
		}
	}
}

// Line prints a value as one line of JSON.
func (u *UI) Line(v any) {
	u.mu.Lock()
	defer u.mu.Unlock()
	_ = u.Masked(func(w io.Writer) error { return json.NewEncoder(w).Encode(v) })
}
