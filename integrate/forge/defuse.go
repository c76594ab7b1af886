package forge

import (
	"regexp"
	"strings"
	"sync"

	"autobuild/internal/text"
)

// triggers finds the rest of what a forge acts on, after mentions and HTML
// tags: references to issues (#1, !1, GH-1 and links), entities, images and
// link definitions.
var triggers = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)[#!]\d|gh\\?-\d|/(?:issues|pulls?)\\?/|&[#a-z]|!\[|\]:`)
})

// breakTriggers breaks each trigger with an invisible space. It does so inside code
// too, since a body can become a commit message.
func breakTriggers(s string) string {
	const space = "\u200b"
	s = text.Redact(s) // first, since a secret with such a space in it would not be found
	s = strings.NewReplacer("@", "@"+space, "<", "<"+space).Replace(s)
	for triggers().MatchString(s) { // they can overlap
		s = triggers().ReplaceAllStringFunc(s, func(match string) string { return match[:1] + space + match[1:] })
	}
	return s
}

// Defuse turns an agent's text into a Markdown quotation that reads the same,
// but cannot ping people, close issues, or reach past its own last line. Put a
// blank line before and after it.
func Defuse(s string) string {
	return "> " + strings.ReplaceAll(breakTriggers(strings.TrimSpace(text.Plain(s))), "\n", "\n> ")
}

// DefuseLine is Defuse for a title or a list item: one line, and not quoted.
func DefuseLine(s string) string { return breakTriggers(text.Line(s)) }
