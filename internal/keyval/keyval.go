// Package keyval reads the "key: value" YAML of task files and settings as
// people write it.
//
// It differs from a YAML parser in three ways. Each top-level entry stands
// alone, so one mistake hides no other, and the entries of other tools are
// never parsed. A value is text until the caller asks for something else, so
// 007 and no stay as typed. And an unquoted value that YAML would refuse, such
// as `Fix: login` or *.go, arrives whole.
package keyval

import (
	"strings"
	"unicode"
	"unicode/utf8"

	xunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Error is a mistake on one line.
type Error struct {
	Line         int
	Message, Fix string
}

// Decode turns a file into text. Beside an error it returns what could be read.
func Decode(data []byte) (string, *Error) {
	decoded, _, err := transform.Bytes(xunicode.BOMOverride(transform.Nop), data)
	s := string(decoded)
	if err == nil && utf8.ValidString(s) && strings.IndexByte(s, 0) < 0 {
		return s, nil
	}
	firstBad := max(0, strings.IndexFunc(s, func(r rune) bool { return r == 0 || r == utf8.RuneError }))
	return strings.ToValidUTF8(s, "\uFFFD"), &Error{
		Line:    1 + strings.Count(Unix(s[:firstBad]), "\n"),
		Message: "invalid bytes: this is not Unicode text",
		Fix:     "save the file as UTF-8",
	}
}

// Unix makes every line of s end in a line feed alone.
func Unix(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(s, "\r\n", "\n"), "\r", "\n")
}

// CutLine returns the first line of s without its ending, and what follows that.
func CutLine(s string) (line, rest string) {
	for i := range len(s) {
		if s[i] != '\n' && s[i] != '\r' {
			continue
		}
		if strings.HasPrefix(s[i:], "\r\n") {
			return s[:i], s[i+2:]
		}
		return s[:i], s[i+1:]
	}
	return s, ""
}

// Fold reduces a key or a choice to what all its spellings share: depends_on,
// Depends-On and dependsOn are all "dependson".
func Fold(s string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, s)
}

// Field is one entry of a mapping.
type Field struct {
	Key    string // as written
	Line   int
	Offset int    // where Raw starts in the text given to Split
	Raw    string // from after the colon to the end of the entry's last line

	doc *document // nil unless the text may hold anchors
}

// Split cuts text, which starts on line number line, into its entries.
func Split(text string, line int) (fields []Field, errs []Error) {
	var doc *document
	if strings.Contains(text, "&") {
		doc = &document{text: text, firstLine: line}
	}
	fields = make([]Field, 0, 8)
	margin := 0      // the indentation of the last key
	settled := false // whether the last key's own line held a whole value
	dash := -1       // the indentation of its list, if it has one
	for rest := text; rest != ""; line++ {
		start := len(text) - len(rest)
		var whole string
		whole, rest = CutLine(rest)
		end := start + len(whole)
		content := strings.TrimLeftFunc(whole, unicode.IsSpace)
		indent := len(whole) - len(content)
		inside := len(fields) > 0 && indent > margin
		if content == "" || content[0] == '#' && !inside {
			continue
		}
		key, value, isKey := CutKey(content)
		// No key can be nested under a whole value, or beside a list's items, so
		// such a key is only badly indented.
		misindented := inside && (settled || indent <= dash)
		startsEntry := !inside || misindented && startsWithKey(content)
		switch {
		case isKey && startsEntry:
			fields = append(fields, Field{Key: key, Line: line, Offset: end - len(value), Raw: value, doc: doc})
			margin = indent
			settled = isWhole(value)
			dash = -1
		case inside || len(fields) > 0 && continuesValue(content):
			last := &fields[len(fields)-1]
			if isItem(content) && dash < 0 {
				dash = indent
				if !last.Empty() {
					dash = 0 // these dashes are inside another value
				}
			}
			last.Raw = text[last.Offset:end]
		case len(errs) < maxErrors:
			errs = append(errs, Error{
				Line:    line,
				Message: "cannot read this line",
				Fix:     "write it as `key: value`, indent it to continue the line above, or start it with #",
			})
		}
	}
	return fields, errs
}

// continuesValue reports whether a line belongs to the entry above it even when it is not indented.
func continuesValue(line string) bool { return isItem(line) || line[0] == ']' || line[0] == '}' }

// maxErrors keeps a page of prose from becoming a page of errors.
const maxErrors = 10

// CutKey splits a line that starts with a key at its colon.
func CutKey(line string) (key, value string, ok bool) {
	key, value, ok = strings.Cut(line, ":")
	key = strings.TrimSpace(key)
	if n := len(key); n > 2 && isQuote(key[0]) && key[n-1] == key[0] {
		key = key[1 : n-1]
	}
	return key, value, ok && validKey(key)
}

func validKey(key string) bool {
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_- ./$@()", r)
	}
	return key != "" && key[0] != '-' && !strings.ContainsFunc(key, odd)
}

// startsWithKey reports whether s starts with one word, a colon and a space.
func startsWithKey(s string) bool {
	key, value, ok := CutKey(s)
	return ok && !strings.Contains(key, " ") && atWordEnd(value)
}

// atWordEnd reports whether rest, the text after a word, is empty or starts with a space.
func atWordEnd(rest string) bool { return rest == "" || isSpace(rest[0]) }

// isWhole reports whether the rest of a key's line needs no further lines.
func isWhole(value string) bool {
	value = uncomment(value, false)
	if value == "" {
		return false
	}
	switch first, last := value[0], value[len(value)-1]; first {
	case '|', '>', '&', '!', '{':
		return false
	case '[':
		return last == ']'
	case '"', '\'':
		return quoteEnd(value) > 0
	}
	return true
}

// isItem reports whether s starts with the dash of a list item.
func isItem(s string) bool { return strings.HasPrefix(s, "-") && atWordEnd(s[1:]) }

func isQuote(c byte) bool { return c == '"' || c == '\'' }

func isSpace(c byte) bool {
	switch c {
	case ' ', '\t', '\n', '\r':
		return true
	}
	return false
}
