package report

import (
	"strconv"
	"strings"
	"time"

	"autobuild/internal/text"
	"autobuild/internal/workspace"
)

// ParseSince reads a duration; a time of day, which means its latest occurrence; or a day, with or without a time.
func ParseSince(s string, now time.Time) (time.Time, error) {
	t, ok := parseMoment(strings.ToLower(strings.TrimSpace(s)), now)
	switch {
	case !ok:
		return t, workspace.Refuse("--since %q is not a time; "+
			"write it as 12h, 2d, 22:00, yesterday, 2027-01-31 or 2027-01-31 22:00", s)
	case t.After(now):
		return t, workspace.Refuse("--since %s is in the future", s)
	}
	return t, nil
}

func parseMoment(s string, now time.Time) (time.Time, bool) {
	if d, ok := parseAge(s); ok {
		return now.Add(-d), true
	}
	if t, ok := text.ParseDateTime(strings.ToUpper(s), now.Location()); ok {
		return t, true
	}
	if clock, ok := text.ParseClock(s); ok {
		if today := text.OnDay(clock, now); !today.After(now) {
			return today, true
		}
		return text.OnDay(clock, now.AddDate(0, 0, -1)), true
	}
	date, timeOfDay, hasTime := strings.Cut(s, " ")
	day, isDay := parseDay(date, now)
	clock, isClock := text.ParseClock(timeOfDay) // with none, it is midnight
	return text.OnDay(clock, day), isDay && isClock == hasTime
}

func parseDay(s string, now time.Time) (time.Time, bool) {
	switch s {
	case "today":
		return now, true
	case "yesterday":
		return now.AddDate(0, 0, -1), true
	}
	for ago := 1; ago <= 7; ago++ {
		day := now.AddDate(0, 0, -ago)
		if strings.EqualFold(s, day.Format("Monday")) || strings.EqualFold(s, day.Format("Mon")) {
			return day, true
		}
	}
	day, err := time.ParseInLocation(time.DateOnly, s, now.Location())
	return day, err == nil
}

// agePart is a number with its unit.
var agePart = text.Pattern(`^(\d+(?:\.\d+)?) *([a-z]+) *`)

// parseAge reads a duration such as 1d12h or "2 days ago".
func parseAge(s string) (age time.Duration, ok bool) {
	const century = 100 * 365 * 24 * time.Hour // much more would overflow
	for rest := strings.TrimSuffix(s, " ago"); rest != ""; {
		part := agePart().FindStringSubmatch(rest)
		if part == nil || unit(part[2]) == 0 {
			return 0, false
		}
		number, _ := strconv.ParseFloat(part[1], 64) // the pattern admits only numbers
		age = time.Duration(min(float64(age)+number*float64(unit(part[2])), float64(century)))
		rest = rest[len(part[0]):]
	}
	return age, age > 0
}

// unit is zero for a word that is none.
func unit(word string) time.Duration {
	switch word {
	case "s", "sec", "secs", "second", "seconds":
		return time.Second
	case "m", "min", "mins", "minute", "minutes":
		return time.Minute
	case "h", "hr", "hrs", "hour", "hours":
		return time.Hour
	case "d", "day", "days":
		return 24 * time.Hour
	case "w", "week", "weeks":
		return 7 * 24 * time.Hour
	}
	return 0
}
