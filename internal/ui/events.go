package ui

import (
	"time"

	"github.com/charmbracelet/x/ansi"

	"autobuild/internal/event"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
)

// Log prints an event as one line of progress.
func (u *UI) Log(e event.Event) {
	message := text.Line(e.Message)
	if e.Kind == event.Warning {
		u.Warn(aboutTask(e.Task, message))
		return
	}
	if e.Kind == event.Halted {
		message = "halting: " + message
	}
	line := u.errColour.paint(faint, e.Time.Format(time.TimeOnly)) + "  "
	if e.Task != "" {
		line += u.errColour.paint(bold, text.Line(e.Task)) + "  "
	}
	u.progress(line + u.errColour.paint(eventColour(e.Kind), message))
}

func eventColour(kind event.Kind) ansi.Attr {
	switch kind {
	case event.Landed, event.Unchanged:
		return green
	case event.InReview:
		return cyan
	case event.Retrying, event.Waiting, event.Paused:
		return yellow
	case event.Stuck, event.Halted:
		return red
	}
	return plain
}

// LogJSON prints an event as one line of JSON.
func (u *UI) LogJSON(e event.Event) {
	u.Line(struct {
		Version int `json:"version"`
		event.Event
	}{workspace.JSONVersion, e})
}
