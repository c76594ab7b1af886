package keyval

import (
	"errors"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	errNotOne  = errors.New("must be one value")
	errNotList = errors.New("must be a value or a list of values")
	errDashes  = errors.New("has several lines with no - before each")
	errOpen    = errors.New("has a [ that is never closed")
	errQuote   = errors.New("has a quote that is never closed")
)

// Empty reports whether the entry has no value, or YAML's null.
func (f Field) Empty() bool { return content(f.Raw) == "" || isNull(f.Raw) }

func isNull(raw string) bool {
	s := strings.TrimSpace(raw)
	if s == "" || strings.IndexByte("~nN", s[0]) < 0 {
		return false
	}
	s = plain(s, false)
	return s == "~" || strings.EqualFold(s, "null")
}

// Text returns the entry's one value, or "" if it is Empty.
func (f Field) Text() (string, error) {
	if node := f.anchored(); node != nil {
		return nodeText(node)
	}
	s := content(f.Raw)
	if s == "" || isNull(s) {
		return "", nil
	}
	_, isList := flowItems(s)
	nested := f.below() && (isItem(s) || startsWithKey(s))
	if isList || nested {
		return "", errNotOne
	}
	return scalar(s, false)
}

// Phrase is Text for prose, in which brackets and a #12 are part of the value.
func (f Field) Phrase() string {
	if node := f.anchored(); node != nil {
		if s, err := nodeText(node); err == nil && s != "" {
			return s
		}
	}
	s := strings.TrimSpace(f.Raw)
	if first, _ := CutLine(s); uncomment(first, true) == "" {
		s = content(s)
	}
	if s == "" || isNull(s) {
		return ""
	}
	if value, err := scalar(s, true); err == nil {
		return value
	}
	return plain(s, true)
}

// Map returns the entries nested under this one.
func (f Field) Map() ([]Field, []Error) {
	if strings.HasPrefix(content(f.Raw), "{") {
		return SplitFlow(f.Raw, f.Line)
	}
	if !f.below() && !f.Empty() {
		return nil, []Error{{
			Line:    f.Line,
			Message: f.Key + " must hold keys",
			Fix: "put them on indented lines below it, " +
				"or else indent it like its neighbours, with spaces and no tab",
		}}
	}
	_, rest := CutLine(f.Raw)
	return Split(rest, f.Line+1)
}

// Span returns where the value stands in Raw, less comments and simple quotes.
// With no value it is the empty span right after the colon.
func (f Field) Span() (start, end int) {
	s := content(f.Raw)
	if s == "" {
		return 0, 0
	}
	start = len(strings.TrimRightFunc(f.Raw, unicode.IsSpace)) - len(s)
	for rest := s; rest != ""; {
		at := start + len(s) - len(rest)
		var line string
		line, rest = CutLine(rest)
		if value := uncomment(line, false); value != "" {
			end = at + strings.Index(line, value) + len(value)
		}
	}
	if isQuote(s[0]) && quoteEnd(s) == end-start {
		return start + 1, end - 1
	}
	return start, end
}

// below reports whether the value starts on a later line than its key.
func (f Field) below() bool {
	first, _ := CutLine(f.Raw)
	return uncomment(first, false) == ""
}

func isSeveralLines(s string) bool {
	_, rest := CutLine(s)
	return content(rest) != ""
}

// content drops the space around a value and the comments before it.
func content(raw string) string {
	raw = strings.TrimSpace(raw)
	for strings.HasPrefix(raw, "#") {
		_, rest := CutLine(raw)
		raw = strings.TrimSpace(rest)
	}
	return raw
}

// scalar reads one value that has no space around it.
func scalar(s string, prose bool) (string, error) {
	switch {
	case s == "":
		return "", nil
	case isBlock(s):
		value, err := yamlText(s)
		return strings.TrimSpace(value), err
	case isQuote(s[0]):
		end := quoteEnd(s)
		if end < 0 {
			return "", errQuote
		}
		if content(s[end:]) != "" {
			break // only its first word is quoted
		}
		inner := s[1 : end-1]
		if !strings.ContainsAny(inner, "\\'\r\n") {
			return inner, nil
		}
		if value, err := yamlText(s[:end]); err == nil {
			return value, nil
		}
		return inner, nil // its backslashes are not escapes, as in "grep \d"
	}
	return plain(s, prose), nil
}

// isBlock reports whether s starts with the header of a | or > block.
func isBlock(s string) bool {
	if s[0] != '|' && s[0] != '>' {
		return false
	}
	first, _ := CutLine(s[1:])
	return strings.Trim(uncomment(first, false), "+-123456789") == ""
}

// plain joins the lines of an unquoted value, less their comments.
func plain(s string, prose bool) string {
	line, rest := CutLine(s)
	if rest == "" {
		return uncomment(line, prose)
	}
	var lines []string
	for s != "" {
		line, s = CutLine(s)
		line = uncomment(line, prose)
		if line != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, " ")
}

// uncomment trims a line and drops its comment. In prose a comment needs a
// space after its #, too.
func uncomment(line string, prose bool) string {
	if strings.IndexByte(line, '#') < 0 {
		return strings.TrimSpace(line)
	}
	for i := range outsideQuotes(line) {
		if line[i] != '#' {
			continue
		}
		before, _ := utf8.DecodeLastRuneInString(line[:i]) // pasted text has no-break spaces
		startsWord := i == 0 || unicode.IsSpace(before)
		if startsWord && (!prose || atWordEnd(line[i+1:])) {
			return strings.TrimSpace(line[:i])
		}
	}
	return strings.TrimSpace(line)
}

// outsideQuotes yields the positions in s that are in no quoted word.
func outsideQuotes(s string) iter.Seq[int] {
	return func(yield func(int) bool) {
		unclosed := false // after a quote that is never closed, no other is looked for
		for i := 0; i < len(s); i++ {
			if !unclosed && opensQuote(s, i) {
				if length := quoteEnd(s[i:]); length > 0 {
					i += length - 1
					continue
				}
				unclosed = true
			}
			if !yield(i) {
				return
			}
		}
	}
}

// opensQuote reports whether s[i] is a quote at the start of a word, and so no apostrophe.
func opensQuote(s string, i int) bool {
	return isQuote(s[i]) && (i == 0 || strings.IndexByte(" \t[,=", s[i-1]) >= 0)
}

// quoteEnd returns the length of the quoted word that starts s, or -1.
func quoteEnd(s string) int {
	for i := 1; i < len(s); i++ {
		switch {
		case s[0] == '"' && s[i] == '\\', s[0] == '\'' && strings.HasPrefix(s[i:], "''"):
			i++
		case s[i] == s[0]:
			return i + 1
		}
	}
	return -1
}
