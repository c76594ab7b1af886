package ui

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"autobuild/backlog"
	"autobuild/internal/config"
	"autobuild/internal/text"
)

// Problems prints each problem as a warning or an error.
func (u *UI) Problems(problems []backlog.Problem) {
	for _, p := range problems {
		if p.Warning {
			u.Warn(p.String())
		} else {
			u.Error(errors.New(p.String()))
		}
	}
}

// Settings prints settings as YAML, each with its origin in a comment.
func (u *UI) Settings(entries []config.Entry) error {
	for _, e := range entries {
		var value strings.Builder
		encoder := json.NewEncoder(&value)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(e.Value); err != nil {
			return err
		}
		setting := e.Key + ": " + text.Redact(strings.TrimSpace(value.String()))
		u.Say("%s  # %s", pad(setting, 44), e.Origin)
		for _, command := range slices.Sorted(maps.Keys(e.Paths)) {
			u.Say("  # `%s` is limited to %s", text.Line(text.Redact(command)), text.List(e.Paths[command]))
		}
	}
	return nil
}
