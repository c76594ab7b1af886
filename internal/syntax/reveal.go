package syntax

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"autobuild/internal/text"
)

// Visible makes one line, such as a file's name, safe to show. Unlike text.Line, it drops nothing.
func Visible(line string) string {
	var out strings.Builder
	for _, token := range reveal(text.Redact(line), nil) {
		out.WriteString(token.Text)
	}
	return strings.ReplaceAll(out.String(), "\t", "␉")
}

// reveal cuts a line into tokens, with a stand-in for each character that cannot be shown as it is.
// What follows the last span is Plain.
func reveal(line string, spans []span) []Token {
	line, crlf := strings.CutSuffix(line, "\r")
	var out tokenWriter
	var previous rune
	marks := 0 // that are piled on one letter
	for at := 0; at < len(line); {
		for len(spans) > 0 && spans[0].end <= at {
			spans = spans[1:]
		}
		class := Plain
		if len(spans) > 0 {
			class = spans[0].class
		}
		r, size := utf8.DecodeRuneInString(line[at:])
		marks++
		if r < utf8.RuneSelf || !unicode.IsMark(r) {
			marks = 0
		}
		switch {
		case r == utf8.RuneError && size == 1:
			out.write(Hidden, fmt.Sprintf("<%02X>", line[at]))
		case r < ' ' && r != '\t':
			out.write(Hidden, string('␀'+r))
		case isInvisible(r, previous) || marks > mostMarks:
			out.write(Hidden, fmt.Sprintf("<%U>", r))
		default:
			out.write(class, line[at:at+size])
		}
		previous = r
		at += size
	}
	if crlf {
		out.write(Comment, "␍") // not Hidden, since some files have one on every line
	}
	out.flush()
	return out.tokens
}

// mostMarks is more accents than any script puts on a letter.
const mostMarks = 4

func isInvisible(r, previous rune) bool {
	const asEmoji, brailleBlank = '\ufe0f', '\u2800'
	switch {
	case r <= '~':
		return false
	case r == asEmoji:
		return !unicode.Is(unicode.So, previous)
	case r == brailleBlank:
		return true
	}
	return !unicode.IsPrint(r) || unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// tokenWriter joins the neighbours that are of one class.
type tokenWriter struct {
	tokens []Token
	class  Class
	text   strings.Builder
}

func (w *tokenWriter) write(class Class, s string) {
	if class != w.class {
		w.flush()
		w.class = class
	}
	w.text.WriteString(s)
}

func (w *tokenWriter) flush() {
	if w.text.Len() > 0 {
		w.tokens = append(w.tokens, Token{w.class, w.text.String()})
		w.text.Reset()
	}
}
