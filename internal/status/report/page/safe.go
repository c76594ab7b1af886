package page

import (
	"fmt"
	"net/url"
	"strings"
	"unicode"

	"autobuild/internal/syntax"
	"autobuild/internal/text"
)

// longestText is the most bytes of a line or a name.
const longestText = 1000

// plain prepares the words of agents, repositories and forges for a template.
// It masks before they are cut or escaped, since either can make a secret unrecognisable,
// and again once colour codes are out, since one can stand in the middle of a secret.
func plain(s string) string {
	return visible(text.Redact(text.Plain(text.Redact(s))))
}

// line is plain for what is meant to be one short line.
func line(s string) string { return text.Head(text.Line(plain(s)), longestText) }

// name is line for a file's name, in which every character counts.
func name(s string) string { return text.Head(syntax.Visible(s), longestText) }

// visible spells out the characters that a browser draws as nothing.
// It spares a single joiner or selector after a character that may need one, as emoji and Persian letters do.
func visible(s string) string {
	if !strings.ContainsFunc(s, isInvisible) {
		return s
	}
	var shown strings.Builder
	var previous rune
	for _, r := range s {
		joins := strings.ContainsRune("\u200c\u200d\ufe0f", r) && previous > unicode.MaxLatin1 && previous != r
		if isInvisible(r) && !joins {
			fmt.Fprintf(&shown, "<U+%04X>", r)
		} else {
			shown.WriteRune(r)
		}
		previous = r
	}
	return shown.String()
}

func isInvisible(r rune) bool {
	return r > unicode.MaxASCII && unicode.In(r,
		unicode.Cf, unicode.Zl, unicode.Zp, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// webURL is an address that is fit to link to, or "".
func webURL(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.User != nil || plain(address) != address {
		return ""
	}
	if u.Scheme != "https" && u.Scheme != "http" {
		return ""
	}
	return address
}
