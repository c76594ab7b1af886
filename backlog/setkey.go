package backlog

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"autobuild/internal/keyval"
)

// document is a task file that is about to be edited.
type document struct {
	layout
	text   string
	eol    string
	fields []keyval.Field
}

func readDocument(data []byte) (document, error) {
	s, bad := keyval.Decode(data)
	if bad != nil {
		return document{}, fmt.Errorf("line %d: %s; %s", bad.Line, bad.Message, bad.Fix)
	}
	d := document{layout: locate(s), text: s}
	if d.line == 0 || d.unclosed {
		return d, errors.New("it has no front matter between two --- lines")
	}
	first, rest := keyval.CutLine(s)
	d.eol = s[len(first) : len(s)-len(rest)]
	d.fields, _ = keyval.Split(s[d.start:d.end], d.line+1) // Parse reports bad lines
	return d, nil
}

// field finds a key in any of its spellings.
func (d document) field(key string) (keyval.Field, bool) {
	for _, f := range d.fields {
		if cmp.Or(canonical(f.Key), f.Key) == key {
			return f, true
		}
	}
	return keyval.Field{}, false
}

// KeyText returns the value of a key in a task file, or "".
func KeyText(data []byte, key string) string {
	d, _ := readDocument(data) // a file that cannot be read has no keys
	f, _ := d.field(key)
	value, _ := f.Text()
	return value
}

// SetKey returns a task file in which a key has this value, which is one line of YAML. It changes no other entry.
func SetKey(data []byte, key, value string) ([]byte, error) {
	d, err := readDocument(data)
	if err != nil {
		return nil, err
	}
	if f, ok := d.field(key); ok {
		start := d.start + f.Offset
		afterColon := strings.LastIndexByte(d.text[:start], ':') + 1
		end := start + len(strings.TrimRight(f.Raw, "\r\n"))
		return textEdit{start: afterColon, end: end, insert: " " + value}.apply(data, d.text)
	}
	indent := ""
	if len(d.fields) > 0 {
		indent = indentAt(d.text, d.start+d.fields[0].Offset)
	}
	return textEdit{start: d.end, end: d.end, insert: indent + key + ": " + value + d.eol}.apply(data, d.text)
}

// SetBody returns a task file with another body, in the file's own encoding and line endings.
func SetBody(data []byte, body string) ([]byte, error) {
	d, err := readDocument(data)
	if err != nil {
		return nil, err
	}
	body = strings.ReplaceAll("\n"+body, "\n", d.eol)
	return textEdit{start: d.body, end: len(d.text), insert: body}.apply(data, d.text)
}
