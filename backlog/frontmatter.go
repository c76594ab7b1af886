package backlog

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/encoding"
	xunicode "golang.org/x/text/encoding/unicode"

	"autobuild/internal/keyval"
)

// layout says where the parts of a decoded task file are.
type layout struct {
	line       int // of the opening ---, or 0 if there is none
	start, end int // the front matter, less its fences
	body       int
	unclosed   bool
}

// locate finds the front matter and the body of a decoded task file.
func locate(s string) layout {
	var l layout
	margin := 0 // the indentation of the opening fence
	for n, rest := 1, s; rest != ""; n++ {
		lineStart := len(s) - len(rest)
		var line string
		line, rest = keyval.CutLine(rest)
		nextLine := len(s) - len(rest)
		trimmed := strings.TrimSpace(line)
		if trimmed == "" {
			continue
		}
		fence := strings.HasPrefix(trimmed, "---") && strings.Trim(trimmed, "-") == ""
		if l.line == 0 {
			if !fence {
				return l
			}
			l.line = n
			l.start = nextLine
			margin = strings.Index(line, trimmed)
			continue
		}
		closes := fence || trimmed == "..."
		if closes && strings.Index(line, trimmed) <= margin { // an indented fence belongs to a value
			l.end = lineStart
			l.body = nextLine
			return l
		}
	}
	return layout{line: l.line, unclosed: l.line > 0}
}

// markdown returns the body with Unix line endings and no blank lines before it.
func (l layout) markdown(s string) string {
	body := keyval.Unix(s[l.body:])
	blank := len(body) - len(strings.TrimLeftFunc(body, unicode.IsSpace))
	return body[strings.LastIndexByte(body[:blank], '\n')+1:]
}

// Body returns the Markdown after a task file's front matter, as UTF-8 with
// Unix line endings.
func Body(data []byte) string {
	s, _ := keyval.Decode(data) // Parse reports bad bytes
	return locate(s).markdown(s)
}

// Stamp returns a task file with its status set. It changes the status value, takes out
// what Close or StampAmended has added, and changes no other byte. Where there is no status, or
// no front matter, it inserts one in the file's own encoding and line endings.
func Stamp(data []byte, status string) ([]byte, error) {
	if status == "" || keyval.Quote(status) != status {
		return nil, fmt.Errorf("%q is not a status", status)
	}
	return amend(data, removeKey(closedKey), removeKey(amendedKey), setWord("status", status))
}

// step works out one edit of a decoded file.
type step func(s string) (textEdit, error)

// amend makes edits in a task file, each in the result of the one before.
func amend(data []byte, steps ...step) ([]byte, error) {
	for _, next := range steps {
		s, bad := keyval.Decode(data)
		if bad != nil {
			return nil, fmt.Errorf("line %d: %s; %s", bad.Line, bad.Message, bad.Fix)
		}
		change, err := next(s)
		if err != nil {
			return nil, err
		}
		data, err = change.apply(data, s)
		if err != nil {
			return nil, err
		}
	}
	return data, nil
}

// textEdit replaces a span of a decoded file.
type textEdit struct {
	start, end int
	insert     string
}

// apply makes the edit in data, of which s is the decoded text, and leaves all other bytes as they are.
func (e textEdit) apply(data []byte, s string) ([]byte, error) {
	enc, bom := encodingOf(data)
	encoder := enc.NewEncoder()
	upToStart, err := encoder.Bytes([]byte(s[:e.start]))
	if err != nil {
		return nil, err
	}
	upToEnd, err := encoder.Bytes([]byte(s[:e.end]))
	if err != nil {
		return nil, err
	}
	insert, err := encoder.Bytes([]byte(e.insert))
	if err != nil {
		return nil, err
	}
	start, end := bom+len(upToStart), bom+len(upToEnd)
	if end > len(data) {
		return nil, errors.New("the file is cut short; save it as UTF-8")
	}
	return slices.Concat(data[:start], insert, data[end:]), nil
}

// encodingOf returns a file's encoding, and the length of its byte order mark.
func encodingOf(data []byte) (enc encoding.Encoding, bom int) {
	switch {
	case bytes.HasPrefix(data, []byte("\xef\xbb\xbf")):
		return encoding.Nop, 3
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		return xunicode.UTF16(xunicode.LittleEndian, xunicode.IgnoreBOM), 2
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		return xunicode.UTF16(xunicode.BigEndian, xunicode.IgnoreBOM), 2
	}
	return encoding.Nop, 0
}

// lineEnding is that of the first line of s.
func lineEnding(s string) string {
	first, rest := keyval.CutLine(s)
	return cmp.Or(s[len(first):len(s)-len(rest)], "\n")
}

// entries lists the front matter of s. Their offsets are in s.
func entries(s string) []keyval.Field {
	l := locate(s)
	fields, _ := keyval.Split(s[l.start:l.end], l.line+1) // Parse reports bad lines
	for i := range fields {
		fields[i].Offset += l.start
	}
	return fields
}

// findEntry finds a key in the front matter of s, however it is spelt. It is nil if there is none.
func findEntry(s, key string) (*keyval.Field, error) {
	if l := locate(s); l.unclosed {
		return nil, fmt.Errorf("line %d: the front matter is never closed; end it with a --- line", l.line)
	}
	fields := slices.DeleteFunc(entries(s), func(f keyval.Field) bool { return cmp.Or(canonical(f.Key), f.Key) != key })
	switch len(fields) {
	case 0:
		return nil, nil
	case 1:
		return &fields[0], nil
	}
	return nil, fmt.Errorf("line %d: %s is given twice; keep one", fields[1].Line, key)
}

// newEntry adds lines at the end of the front matter, which it makes if there is none.
func newEntry(s string, lines ...string) textEdit {
	eol, indent := lineEnding(s), ""
	if fields := entries(s); len(fields) > 0 {
		indent = indentAt(s, fields[len(fields)-1].Offset)
	}
	entry := indent + strings.Join(lines, eol+indent) + eol
	l := locate(s)
	if l.line == 0 {
		return textEdit{insert: "---" + eol + entry + "---" + eol}
	}
	return textEdit{start: l.end, end: l.end, insert: entry}
}

// setWord is the smallest edit that gives a key a value.
func setWord(key, value string) step {
	return func(s string) (textEdit, error) {
		f, err := findEntry(s, key)
		if f == nil {
			return newEntry(s, key+": "+value), err
		}
		return replaceValue(f, value), nil
	}
}

// replaceValue replaces what f.Span covers.
func replaceValue(f *keyval.Field, value string) textEdit {
	start, end := f.Span()
	if end == 0 { // the key has no value yet
		value = " " + value
		if strings.HasPrefix(f.Raw, "#") {
			value += " "
		}
	}
	return textEdit{start: f.Offset + start, end: f.Offset + end, insert: value}
}

// removeKey takes an entry out, if it is there.
func removeKey(key string) step {
	return func(s string) (textEdit, error) {
		f, err := findEntry(s, key)
		if f == nil {
			return textEdit{}, err
		}
		return removeLines(s, f.Offset, f.Offset+len(f.Raw)), nil
	}
}

// removeLines takes out the lines that hold s[start:end].
func removeLines(s string, start, end int) textEdit {
	_, rest := keyval.CutLine(s[end:])
	return textEdit{start: strings.LastIndexAny(s[:start], "\r\n") + 1, end: len(s) - len(rest)}
}

// indentAt is the indentation of the line that holds s[offset].
func indentAt(s string, offset int) string {
	line := s[strings.LastIndexAny(s[:offset], "\r\n")+1 : offset]
	return strings.TrimSuffix(line, strings.TrimLeftFunc(line, unicode.IsSpace))
}

// Format returns a new task file that Parse reads back as t. Keys that are
// empty, and a priority of DefaultPriority, are left out.
func Format(t *Task, body string) []byte {
	var b bytes.Buffer
	one := func(key, value string) {
		if value != "" {
			fmt.Fprintf(&b, "%s: %s\n", key, keyval.Quote(value))
		}
	}
	list := func(key string, values []string) {
		if len(values) > 0 {
			fmt.Fprintf(&b, "%s:\n", key)
		}
		for _, value := range values {
			fmt.Fprintf(&b, "  - %s\n", keyval.Quote(value))
		}
	}
	b.WriteString("---\n")
	one("id", t.ID)
	one("title", t.Title)
	one("status", string(cmp.Or(t.Status, Todo)))
	if t.Priority != DefaultPriority {
		fmt.Fprintf(&b, "priority: %d\n", t.Priority)
	}
	list("depends_on", t.DependsOn)
	list("checks", t.Checks)
	list("touches", t.Touches)
	list("may_change", t.MayChange)
	one("agent", t.Agent)
	one("model", t.Model)
	if t.TimeoutSeconds != 0 {
		fmt.Fprintf(&b, "timeout_seconds: %d\n", t.TimeoutSeconds)
	}
	one("imported_from", t.ImportedFrom)
	b.WriteString("---\n")
	body = strings.ToValidUTF8(strings.ReplaceAll(body, "\x00", "\uFFFD"), "\uFFFD")
	if body != "" {
		b.WriteString("\n" + strings.TrimSuffix(keyval.Unix(body), "\n") + "\n")
	}
	return b.Bytes()
}
