// Package text keeps text from people, agents and forges harmless and short.
package text

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

var colourCode = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-9;]*[mK]`) })

// Plain makes s safe for a terminal. Colour codes are dropped, line breaks and
// tabs stay, and every other control character is shown as a symbol.
func Plain(s string) string {
	if strings.Contains(s, "\x1b[") {
		s = colourCode().ReplaceAllString(s, "")
	}
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t' || (r >= ' ' && r < 0x7f):
			return r
		case r == '\r':
			return -1
		case r < ' ':
			return '␀' + r
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return utf8.RuneError
		}
		return r
	}, s)
}

// Line is Plain on one line, with each run of white space made one space.
func Line(s string) string {
	s = Plain(s)
	if !strings.ContainsAny(s, "\n\t") && !strings.Contains(s, "  ") {
		return strings.TrimSpace(s)
	}
	return strings.Join(strings.Fields(s), " ")
}

// Head keeps the start of s, at most limit bytes of it, and marks a cut.
func Head(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit], "") + "…"
}

// Tail keeps the end of s, at most limit bytes of it, and marks a cut.
func Tail(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return "…" + strings.ToValidUTF8(s[len(s)-limit:], "")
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

// Quote makes s one word of a shell command.
func Quote(s string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-./:=@+,", r)
	}
	if s != "" && !strings.ContainsFunc(s, special) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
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
	tokens := Count(int(unpriced), "token")
	if unpriced >= 1e6 {
		tokens = fmt.Sprintf("%.1fM tokens", float64(unpriced)/1e6)
	} else if unpriced >= 1e3 {
		tokens = fmt.Sprintf("%.1fk tokens", float64(unpriced)/1e3)
	}
	switch {
	case usd > 0 && unpriced > 0:
		return Dollars(usd, estimate) + " and " + tokens
	case usd > 0:
		return Dollars(usd, estimate)
	case unpriced > 0:
		return tokens
	}
	return "no cost reported"
}
