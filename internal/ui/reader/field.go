package reader

import (
	"slices"
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"

	"autobuild/internal/status/review"
	"autobuild/internal/text"
)

// field is the line in which a person types an amendment or an answer.
type field struct {
	action review.Action
	runes  []rune
	cursor int
}

func (f *field) String() string { return string(f.runes) }

func (f *field) isBlank() bool { return strings.TrimSpace(f.String()) == "" }

// insert makes several lines one.
func (f *field) insert(s string) {
	oneLine := strings.NewReplacer("\r\n", " ", "\r", " ", "\n", " ", "\t", " ")
	runes := []rune(text.Plain(oneLine.Replace(s)))
	f.runes = slices.Insert(f.runes, f.cursor, runes...)
	f.cursor += len(runes)
}

func (f *field) edit(key tea.KeyPressMsg) {
	before, after := max(0, f.cursor-1), min(f.cursor+1, len(f.runes))
	switch key.String() {
	case "left":
		f.cursor = before
	case "right":
		f.cursor = after
	case "home", "ctrl+a":
		f.cursor = 0
	case "end", "ctrl+e":
		f.cursor = len(f.runes)
	case "backspace", "shift+backspace", "ctrl+h":
		f.delete(before, f.cursor)
	case "delete", "ctrl+d":
		f.delete(f.cursor, after)
	case "ctrl+w", "alt+backspace":
		f.delete(f.startOfWord(), f.cursor)
	case "ctrl+u":
		f.delete(0, f.cursor)
	case "ctrl+k":
		f.delete(f.cursor, len(f.runes))
	default:
		f.insert(key.Text)
	}
}

func (f *field) delete(from, to int) {
	f.runes = slices.Delete(f.runes, from, to)
	f.cursor = from
}

func (f *field) startOfWord() int {
	start := f.cursor
	for start > 0 && unicode.IsSpace(f.runes[start-1]) {
		start--
	}
	for start > 0 && !unicode.IsSpace(f.runes[start-1]) {
		start--
	}
	return start
}

// draw gives at most so many rows, among them the cursor's, and where in them the cursor is.
func (f *field) draw(width, most int) (rows []string, x, y int) {
	var row []rune
	used := 0
	for i, r := range append(slices.Clone(f.runes), ' ') {
		if used+runeWidth(r) > width && used > 0 {
			rows = append(rows, string(row))
			row, used = nil, 0
		}
		if i == f.cursor {
			x, y = used, len(rows)
		}
		row = append(row, r)
		used += runeWidth(r)
	}
	rows = append(rows, string(row))
	first := max(0, y+1-most)
	return rows[first:min(len(rows), first+most)], x, y - first
}
