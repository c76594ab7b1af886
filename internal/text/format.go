package text

import (
	"fmt"
	"strings"
	"time"
)

// Duration is a length of time in its two largest units: "42s", "3m07s", "2h05m".
func Duration(d time.Duration) string {
	s := int(max(0, d.Round(time.Second)/time.Second))
	switch {
	case s < 60:
		return fmt.Sprintf("%ds", s)
	case s < 3600:
		return fmt.Sprintf("%dm%02ds", s/60, s%60)
	default:
		return fmt.Sprintf("%dh%02dm", s/3600, s/60%60)
	}
}

// Count is "1 task" or "3 tasks".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// List names a few of the items in a sentence.
func List(items []string) string { return ListOf(items, 0) }

// ListOf is List for the first items of total.
func ListOf(items []string, total int) string {
	const most = 5
	named := items[:min(len(items), most)]
	list := Line(strings.Join(named, ", "))
	if others := max(total, len(items)) - len(named); others > 0 {
		list += " and " + Count(others, "other")
	}
	return list
}

// Dollars is "$1.25", or "about $1.25" for an estimate.
func Dollars(usd float64, estimate bool) string {
	if estimate {
		return fmt.Sprintf("about $%.2f", usd)
	}
	return fmt.Sprintf("$%.2f", usd)
}

// Spend is Dollars, and the tokens of the sessions that reported no cost. It never calls an unknown cost "$0.00".
func Spend(usd float64, estimate bool, unpriced int64) string {
	switch {
	case usd > 0 && unpriced > 0:
		return Dollars(usd, estimate) + " and " + tokens(unpriced)
	case usd > 0:
		return Dollars(usd, estimate)
	case unpriced > 0:
		return tokens(unpriced)
	}
	return "no cost reported"
}

func tokens(n int64) string {
	switch {
	case n >= 1e6:
		return fmt.Sprintf("%.1fM tokens", float64(n)/1e6)
	case n >= 1e3:
		return fmt.Sprintf("%.1fk tokens", float64(n)/1e3)
	}
	return Count(int(n), "token")
}
