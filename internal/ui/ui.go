// Package ui prints: results to stdout, and progress, warnings and errors to stderr.
// All text that came from a person, an agent or a forge passes through package text here.
package ui

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"

	"autobuild/backlog"
	"autobuild/internal/event"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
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
	return &UI{In: os.Stdin, Out: os.Stdout, Err: os.Stderr, outColour: paletteFor(os.Stdout), errColour: paletteFor(os.Stderr)}
}

// palette says whether a stream takes colour.
type palette bool

// These are the terminal's own colours, which suit both light and dark backgrounds.
const (
	bold   = "1"
	faint  = "2"
	red    = "31"
	green  = "32"
	yellow = "33"
	cyan   = "36"
)

func paletteFor(f *os.File) palette {
	return palette(os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && term.IsTerminal(int(f.Fd())))
}

func (p palette) paint(colour, s string) string {
	if !p || colour == "" || s == "" {
		return s
	}
	return "\x1b[" + colour + "m" + s + "\x1b[0m"
}

func stateColour(s backlog.State) string {
	switch {
	case s == backlog.StateDone:
		return green
	case s == backlog.StateNeedsHuman:
		return yellow
	case s.Failed():
		return red
	case s == backlog.StateInProgress || s == backlog.StateQueued || s == backlog.StateReview:
		return cyan
	case s == backlog.StateTodo:
		return ""
	}
	return faint
}

// Say prints one line of results.
func (u *UI) Say(format string, args ...any) {
	_, _ = fmt.Fprintln(u.Out, text.Plain(fmt.Sprintf(format, args...)))
}

// JSON prints a result for programs.
func (u *UI) JSON(v any) error {
	encoder := json.NewEncoder(u.Out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}

func (u *UI) progress(line string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	_, _ = fmt.Fprintln(u.Err, line)
}

// Warn prints a warning.
func (u *UI) Warn(message string) {
	u.progress(u.errColour.paint(yellow, "warning:") + " " + text.Line(message))
}

// Error prints an error, each of its lines as one.
func (u *UI) Error(err error) {
	for line := range strings.Lines(text.Redact(err.Error())) {
		if line = text.Line(line); line != "" {
			u.progress(u.errColour.paint(red, "error:") + " " + line)
		}
	}
}

// Confirm asks a question, and reports whether the answer was yes.
func (u *UI) Confirm(question string) bool {
	_, _ = fmt.Fprint(u.Err, text.Plain(question)+" [y/N] ")
	answer, err := bufio.NewReader(u.In).ReadString('\n')
	if err != nil {
		u.progress("")
	}
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes"
}

// Log prints an event as one line of progress.
func (u *UI) Log(e event.Event) {
	message := text.Line(e.Message)
	if e.Kind == event.Warning {
		u.Warn(strings.TrimPrefix(e.Task+": "+message, ": "))
		return
	}
	if e.Kind == event.Halted {
		message = "halting: " + message
	}
	colour := map[event.Kind]string{
		event.Landed: green, event.InReview: cyan, event.Retrying: yellow, event.Waiting: yellow, event.Paused: yellow, event.Stuck: red, event.Halted: red,
	}[e.Kind]
	line := u.errColour.paint(faint, e.Time.Format("15:04:05")) + "  "
	if e.Task != "" {
		line += u.errColour.paint(bold, text.Line(e.Task)) + "  "
	}
	u.progress(line + u.errColour.paint(colour, message))
}

// Line prints a value as one line of JSON.
func (u *UI) Line(v any) {
	u.mu.Lock()
	defer u.mu.Unlock()
	_ = json.NewEncoder(u.Out).Encode(v)
}

// LogJSON prints an event as one line of JSON.
func (u *UI) LogJSON(e event.Event) {
	u.Line(struct {
		Version int `json:"version"`
		event.Event
	}{workspace.JSONVersion, e})
}
