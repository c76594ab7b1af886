// Package text keeps text from people, agents and forges harmless and short.
package text

import (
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
		printableASCII := r >= ' ' && r < 0x7f
		switch {
		case printableASCII || r == '\n' || r == '\t':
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

// LastLines keeps at most the last n lines of s, each cut to a width that a page can hold, made Plain.
func LastLines(s string, n int) []string {
	const widest = 400
	s = strings.TrimRight(Plain(s), " \t\n")
	if s == "" {
		return nil
	}
	lines := strings.Split(s, "\n")
	lines = lines[max(0, len(lines)-n):]
	for i, line := range lines {
		lines[i] = Head(line, widest)
	}
	return lines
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
