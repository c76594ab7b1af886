package text

import (
	"strings"
	"time"
)

// ParseClock reads a time of day, such as 07:00 or 7am.
func ParseClock(s string) (clock time.Time, ok bool) {
	compact := strings.ToLower(strings.ReplaceAll(s, " ", ""))
	return parseAny(compact, time.UTC, "15:04", "15:04:05", "3pm", "3:04pm")
}

// ParseDateTime reads a date with a time, which is that of a zone unless it names its own.
func ParseDateTime(s string, zone *time.Location) (t time.Time, ok bool) {
	return parseAny(s, zone, time.RFC3339, time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04", "2006-01-02T15:04:05")
}

// OnDay is a time of day on the date of another time, and in its zone.
func OnDay(clock, day time.Time) time.Time {
	hour, minute, second := clock.Clock()
	return time.Date(day.Year(), day.Month(), day.Day(), hour, minute, second, 0, day.Location())
}

func parseAny(s string, zone *time.Location, layouts ...string) (time.Time, bool) {
	for _, layout := range layouts {
		if t, err := time.ParseInLocation(layout, s, zone); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}
