package text

import (
	"fmt"
	"strings"
	"time"
)

// Duration is a length of time in its two largest units: "42s", "3m07s", "2h05m".
func Duration(d time.Duration) string {
	switch s := int(max(0, d.Round(time.Second)/time.Second)); {
	case s < 60:
		return fmt.Sprintf("%ds", s)
	case s < 3600:
		return fmt.Sprintf("%dm%02ds", s/60, s%60)
	default:
		return fmt.Sprintf("%dh%02dm", s/3600, s/60%60)
	}
}

// LastLines keeps at most the last n lines of s, each cut to a width that a page can hold, made Plain.
func LastLines(s string, n int) []string {
	const widest = 400
	if s = strings.TrimRight(Plain(s), " \t\n"); s == "" {
		return nil
	}
	lines := strings.Split(s, "\n")
	lines = lines[max(0, len(lines)-n):]
	for i, line := range lines {
		lines[i] = Head(line, widest)
	}
	return lines
}
