package ui

import (
	"strings"

	"autobuild/internal/event"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
)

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

// LogJSON prints an event as one line of JSON.
func (u *UI) LogJSON(e event.Event) {
	u.Line(struct {
		Version int `json:"version"`
		event.Event
	}{workspace.JSONVersion, e})
}
