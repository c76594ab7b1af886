package backlog

import (
	"strings"

	"autobuild/internal/keyval"
)

// KeyText returns the value of a key in a task file, or "".
func KeyText(data []byte, key string) string {
	s, _ := keyval.Decode(data) // Parse reports bad bytes
	f, _ := findEntry(s, key)   // and keys that are given twice
	if f == nil {
		return ""
	}
	return f.Phrase()
}

// SetKey returns a task file in which a key has this text as its value. It changes no other entry.
func SetKey(data []byte, key, value string) ([]byte, error) {
	value = " " + keyval.Quote(value)
	return amend(data, func(s string) (textEdit, error) {
		f, err := findEntry(s, key)
		if f == nil {
			return newEntry(s, key+":"+value), err
		}
		afterColon := strings.LastIndexByte(s[:f.Offset], ':') + 1
		return textEdit{start: afterColon, end: f.Offset + len(f.Raw), insert: value}, nil
	})
}

// SetBody returns a task file, which has front matter, with another body.
func SetBody(data []byte, body string) ([]byte, error) {
	return amend(data, func(s string) (textEdit, error) {
		insert := strings.ReplaceAll("\n"+body, "\n", lineEnding(s))
		return textEdit{start: locate(s).body, end: len(s), insert: insert}, nil
	})
}
