package testfiles

import (
	"strings"
	"unicode/utf8"
)

// syntax is how a language writes comments and strings.
type syntax struct {
	comment  string // to the end of the line; with "//" comes "/*" too
	quotes   string // separated by blanks, the longest first
	verbatim string // the character of the quotes in which a backslash is no escape
	isRust   bool
}

var (
	cSyntax      = syntax{comment: "//", quotes: `""" ''' " ' ` + "`"}
	rustSyntax   = syntax{comment: "//", quotes: `"`, isRust: true}
	pythonSyntax = syntax{comment: "#", quotes: `""" ''' " '`}
	tomlSyntax   = syntax{comment: "#", quotes: `""" ''' " '`, verbatim: "'"}
)

// mask is text of the same length in which comments are blank, and a string is a quote followed by underscores.
// So every bracket that is left is code.
func (s syntax) mask(text string) string {
	code := []byte(text)
	for at := 0; at < len(text); {
		if end := s.afterComment(text, at); end > at {
			for ; at < end; at++ {
				if code[at] != '\n' {
					code[at] = ' '
				}
			}
		} else if end := s.afterString(text, at); end > at {
			copy(code[at:], `"`+strings.Repeat("_", end-at-1))
			at = end
		} else {
			at++
		}
	}
	return string(code)
}

// afterComment is the end of the comment that begins at an offset, or else that offset.
func (s syntax) afterComment(text string, at int) int {
	if strings.HasPrefix(text[at:], s.comment) {
		return lineEnd(text, at)
	}
	if s.comment != "//" || !strings.HasPrefix(text[at:], "/*") {
		return at
	}
	depth := 1
	for at += 2; at < len(text) && depth > 0; at++ {
		if strings.HasPrefix(text[at:], "*/") {
			depth, at = depth-1, at+1
		} else if s.isRust && strings.HasPrefix(text[at:], "/*") {
			depth, at = depth+1, at+1
		}
	}
	return at
}

// afterString is the end of the string that begins at an offset, or else that offset.
func (s syntax) afterString(text string, at int) int {
	if s.isRust && text[at] != '"' {
		return afterRustLiteral(text, at)
	}
	if !strings.ContainsAny(text[at:at+1], "\"'`") {
		return at
	}
	for quote := range strings.FieldsSeq(s.quotes) {
		if strings.HasPrefix(text[at:], quote) {
			return s.afterQuote(text, at+len(quote), quote)
		}
	}
	return at
}

func (s syntax) afterQuote(text string, at int, quote string) int {
	isOneLine := !s.isRust && (quote == `"` || quote == "'")
	for ; at < len(text); at++ {
		switch {
		case strings.HasPrefix(text[at:], quote):
			return at + len(quote)
		case text[at] == '\n' && isOneLine:
			return at
		case text[at] == '\\' && quote[:1] != s.verbatim:
			at++
		}
	}
	return len(text)
}

// afterRustLiteral is afterString for a raw string or a character. A lifetime is neither.
func afterRustLiteral(text string, at int) int {
	rest := text[at+1:]
	switch text[at] {
	case 'r':
		hashes := rest[:len(rest)-len(strings.TrimLeft(rest, "#"))]
		if strings.HasPrefix(rest[len(hashes):], `"`) {
			return after(text, at+len(hashes)+2, `"`+hashes)
		}
	case '\'':
		_, size := utf8.DecodeRuneInString(rest)
		if len(rest) > 1 && rest[0] == '\\' {
			return after(text, at+3, "'")
		}
		if strings.HasPrefix(rest[size:], "'") {
			return at + size + 2
		}
	}
	return at
}

// skipSpace is the first offset, from at on, that holds no white space.
func skipSpace(code string, at int) int { return len(code) - len(strings.TrimLeft(code[at:], " \t\n")) }

// scanTo is the offset of the first of the characters that is outside all brackets, or else the end of the code.
// It is -1 if a bracket is not closed.
func scanTo(code string, at int, characters string) int {
	for at >= 0 && at < len(code) && strings.IndexByte(characters, code[at]) < 0 {
		if strings.IndexByte("([{", code[at]) >= 0 {
			at = afterGroup(code, at)
		} else {
			at++
		}
	}
	return at
}
