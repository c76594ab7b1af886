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

// List returns the entry's values. One value is a list of one, and the bare
// word none is an empty list.
func (f Field) List() ([]string, error) { return f.list(false) }

// Names is List for ids and paths, where commas also part unquoted values.
func (f Field) Names() ([]string, error) { return f.list(true) }

func (f Field) list(commas bool) ([]string, error) {
	if node := f.anchored(); node != nil {
		return nodeList(node)
	}
	items, err := f.items(commas)
	if err != nil {
		return nil, err
	}
	var values []string
	for _, item := range items {
		item = content(item)
		if item == "" || isNull(item) {
			continue
		}
		if startsWithKey(item) {
			return nil, errNotList
		}
		parts := []string{item}
		if commas && !isBlock(item) && strings.Contains(item, ",") {
			parts = splitCommas(plain(item, false))
		}
		for _, part := range parts {
			value, err := scalar(strings.TrimSpace(part), false)
			if err != nil {
				return nil, err
			}
			if strings.TrimSpace(value) != "" {
				values = append(values, value)
			}
		}
	}
	return values, nil
}

// items cuts the entry into the items of its list, as they are written.
func (f Field) items(commas bool) ([]string, error) {
	s := content(f.Raw)
	if items, isList := flowItems(s); isList {
		return items, nil
	}
	switch {
	case isItem(s):
		return blockItems(f.Raw), nil
	case s == "" || strings.EqualFold(plain(s, false), "none"):
		return nil, nil
	case s[0] == '[' && !strings.Contains(s, "]"):
		return nil, errOpen
	}
	bare := !isBlock(s) && !isQuote(s[0])
	separated := commas && strings.Contains(s, ",")
	severalLines := f.below() && isSeveralLines(s)
	if severalLines && bare && !separated {
		return nil, errDashes // YAML would join the lines into one value
	}
	return []string{s}, nil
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

// flowItems splits [a, b]. It refuses text whose first bracket closes early,
// such as the command [ -f a ] && [ -f b ].
func flowItems(s string) ([]string, bool) {
	if !strings.HasPrefix(s, "[") {
		return nil, false
	}
	s = plain(s, false)
	depth := 0
	for i := range outsideQuotes(s) {
		switch s[i] {
		case '[':
			depth++
		case ']':
			depth--
			if depth != 0 {
				continue
			}
			if i < len(s)-1 {
				return nil, false
			}
			return splitCommas(s[1:i]), true
		}
	}
	return nil, false
}

// splitCommas splits at the commas that are in no quotes, braces or brackets.
func splitCommas(s string) (parts []string) {
	depth, start := 0, 0
	for i := range outsideQuotes(s) {
		switch s[i] {
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		case ',':
			if depth <= 0 {
				parts = append(parts, s[start:i])
				start = i + 1
			}
		}
	}
	return append(parts, s[start:])
}

// blockItems splits a list of "- item" lines. A dash starts an item wherever it
// stands, except inside a | or > block.
func blockItems(raw string) (items []string) {
	start := 0     // where the last item starts in raw
	margin := 0    // the indentation of its dash
	block := false // whether it is a | or > block
	for rest := raw; rest != ""; {
		at := len(raw) - len(rest)
		var line string
		line, rest = CutLine(rest)
		trimmed := strings.TrimLeftFunc(line, unicode.IsSpace)
		indent := len(line) - len(trimmed)
		if isItem(trimmed) && (!block || indent <= margin) {
			value := strings.TrimSpace(trimmed[1:])
			start = at + indent + 1
			margin = indent
			block = value != "" && isBlock(value)
			items = append(items, "")
		}
		if len(items) > 0 {
			items[len(items)-1] = raw[start : at+len(line)]
		}
	}
	return items
}
