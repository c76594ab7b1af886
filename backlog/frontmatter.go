package backlog

import (
	"bytes"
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

func locate(s string) layout {
	var l layout
	margin := 0
	for n, rest := 1, s; rest != ""; n++ {
		at := len(s) - len(rest)
		var line string
		line, rest = keyval.CutLine(rest)
		trimmed := strings.TrimSpace(line)
		fence := strings.HasPrefix(trimmed, "---") && strings.Trim(trimmed, "-") == ""
		switch {
		case trimmed == "":
		case l.line == 0 && !fence:
			return l
		case l.line == 0:
			l.line, l.start, margin = n, len(s)-len(rest), strings.Index(line, trimmed)
		// An indented fence belongs to a value.
		case (fence || trimmed == "...") && strings.Index(line, trimmed) <= margin:
			l.end, l.body = at, len(s)-len(rest)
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

// Stamp returns a task file with its status set. It changes the status value and
// no other byte. Where there is no status, or no front matter, it inserts one in
// the file's own encoding and line endings.
func Stamp(data []byte, status string) ([]byte, error) {
	if status == "" || keyval.Quote(status) != status {
		return nil, fmt.Errorf("%q is not a status", status)
	}
	s, bad := keyval.Decode(data)
	if bad != nil {
		return nil, fmt.Errorf("line %d: %s; %s", bad.Line, bad.Message, bad.Fix)
	}
	start, end, insert, err := statusEdit(s, status)
	if err != nil {
		return nil, err
	}
	bom, enc := 0, encoding.Nop
	switch {
	case bytes.HasPrefix(data, []byte("\xef\xbb\xbf")):
		bom = 3
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		bom, enc = 2, xunicode.UTF16(xunicode.LittleEndian, xunicode.IgnoreBOM)
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		bom, enc = 2, xunicode.UTF16(xunicode.BigEndian, xunicode.IgnoreBOM)
	}
	var parts [3][]byte
	for i, part := range []string{s[:start], s[:end], insert} {
		if parts[i], err = enc.NewEncoder().Bytes([]byte(part)); err != nil {
			return nil, err
		}
	}
	if bom+len(parts[1]) > len(data) {
		return nil, errors.New("the file is cut short; save it as UTF-8")
	}
	return slices.Concat(data[:bom+len(parts[0])], parts[2], data[bom+len(parts[1]):]), nil
}

// statusEdit returns the span of s to replace, and with what.
func statusEdit(s, status string) (start, end int, insert string, err error) {
	eol := "\n"
	if first, rest := keyval.CutLine(s); first != s {
		eol = s[len(first) : len(s)-len(rest)]
	}
	l := locate(s)
	if l.unclosed {
		return 0, 0, "", fmt.Errorf("line %d: the front matter is never closed; end it with a --- line", l.line)
	}
	if l.line == 0 {
		return 0, 0, "---" + eol + "status: " + status + eol + "---" + eol, nil
	}
	fields, _ := keyval.Split(s[l.start:l.end], l.line+1)
	indent := ""
	if len(fields) > 0 {
		before := s[:l.start+fields[len(fields)-1].Offset]
		line := before[strings.LastIndexAny(before, "\r\n")+1:]
		indent = line[:len(line)-len(strings.TrimLeftFunc(line, unicode.IsSpace))]
	}
	fields = slices.DeleteFunc(fields, func(f keyval.Field) bool { return keyval.Fold(f.Key) != "status" })
	switch len(fields) {
	case 0:
		return l.end, l.end, indent + "status: " + status + eol, nil
	case 1:
		f := fields[0]
		start, end = f.Span()
		if end == 0 {
			status = " " + status
			if strings.HasPrefix(f.Raw, "#") {
				status += " "
			}
		}
		return l.start + f.Offset + start, l.start + f.Offset + end, status, nil
	}
	return 0, 0, "", fmt.Errorf("line %d: status is given twice; keep one", fields[1].Line)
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
	if t.Status == "" {
		one("status", string(Todo))
	}
	one("status", string(t.Status))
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
	if body = strings.ToValidUTF8(strings.ReplaceAll(body, "\x00", "\uFFFD"), "\uFFFD"); body != "" {
		b.WriteString("\n" + strings.TrimSuffix(keyval.Unix(body), "\n") + "\n")
	}
	return b.Bytes()
}
