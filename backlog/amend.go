package backlog

import (
	"fmt"
	"slices"
	"strings"

	"autobuild/internal/keyval"
)

// This file adds to task files as a careful person would, in each file's own style, encoding and line endings.

// AddToList returns a task file with values added to one of its lists, such as checks.
// If the file lacks the key, it is spelt as given.
func AddToList(data []byte, key string, values ...string) ([]byte, error) {
	var steps []step
	for _, value := range values {
		steps = append(steps, addItem(key, value))
	}
	return amend(data, steps...)
}

// RemoveFromList returns a task file without a value in one of its lists.
func RemoveFromList(data []byte, key, value string) ([]byte, error) {
	return amend(data, func(s string) (textEdit, error) {
		have := listIn(s, key)
		f, err := findEntry(s, canonical(key))
		if f == nil || !slices.Contains(have, value) {
			return textEdit{}, err
		}
		want := slices.DeleteFunc(have, func(item string) bool { return item == value })
		var edits []textEdit
		for _, at := range itemLines(f) {
			edits = append(edits, removeLines(s, at, at))
		}
		return firstThatGives(s, f, want, append(edits, rewriteList(f, want)))
	})
}

func addItem(key, value string) step {
	return func(s string) (textEdit, error) {
		have := listIn(s, key)
		f, err := findEntry(s, canonical(key))
		item := keyval.Quote(value)
		switch {
		case err != nil || slices.Contains(have, value):
			return textEdit{}, err
		case f == nil:
			return newEntry(s, key+":", "  - "+item), nil
		}
		want := append(slices.Clone(have), value)
		indent := indentAt(s, f.Offset) + "  "
		if items := itemLines(f); len(items) > 0 {
			indent = indentAt(s, items[0])
		}
		_, valueEnd := f.Span()
		beforeBracket := f.Offset + max(valueEnd-1, 0)
		edits := []textEdit{insertAt(f.Offset+len(f.Raw), lineEnding(s)+indent+"- "+item)}
		if s[beforeBracket] == ']' && len(have) > 0 {
			lastItem := strings.TrimRight(s[:beforeBracket], ", \t\r\n")
			edits = append(edits, insertAt(len(lastItem), ", "+item))
		}
		return firstThatGives(s, f, want, append(edits, rewriteList(f, want)))
	}
}

func insertAt(offset int, s string) textEdit { return textEdit{start: offset, end: offset, insert: s} }

// itemLines finds the dash of each item in an entry.
func itemLines(f *keyval.Field) (offsets []int) {
	_, rest := keyval.CutLine(f.Raw)
	for rest != "" {
		if item := strings.TrimLeft(rest, " \t"); strings.HasPrefix(item, "- ") {
			offsets = append(offsets, f.Offset+len(f.Raw)-len(item))
		}
		_, rest = keyval.CutLine(rest)
	}
	return offsets
}

// rewriteList replaces an entry's value with a list in brackets.
func rewriteList(f *keyval.Field, values []string) textEdit {
	var items []string
	for _, value := range values {
		items = append(items, keyval.Quote(value))
	}
	edit := replaceValue(f, "["+strings.Join(items, ", ")+"]")
	if start, _ := f.Span(); start > 0 && strings.ContainsAny(f.Raw[start-1:start], `"'`) {
		edit.start--
		edit.end++
	}
	return edit
}

// firstThatGives picks the first of the edits after which the entry is read as want. Lists are written in
// so many ways that it is safer to try an edit than to foresee its effect.
func firstThatGives(s string, f *keyval.Field, want []string, edits []textEdit) (textEdit, error) {
	for _, e := range edits {
		if slices.Equal(listIn(s[:e.start]+e.insert+s[e.end:], f.Key), want) {
			return e, nil
		}
	}
	return textEdit{}, fmt.Errorf("line %d: cannot change %s; write it with one `- item` to a line", f.Line, f.Key)
}

// listIn reads one of the lists of a decoded task file.
func listIn(s, key string) []string {
	t := Parse("task.md", []byte(s))
	return map[string][]string{"depends_on": t.DependsOn, "checks": t.Checks, "touches": t.Touches}[canonical(key)]
}

// descriptionEnd ends the part of a Backlog.md task that the tool shows as its description.
const descriptionEnd = "<!-- SECTION:DESCRIPTION:END -->"

// AddText returns a task file with a paragraph at the end of its body, under a heading such as "## Answers".
// In a Backlog.md task it goes at the end of the description.
func AddText(data []byte, heading, paragraph string) ([]byte, error) {
	return amend(data, func(s string) (textEdit, error) {
		bodyStart := locate(s).body
		at := len(s)
		addition := paragraph + "\n"
		if end := strings.Index(s[bodyStart:], descriptionEnd); end >= 0 {
			at = bodyStart + end
		} else if needsHeading(s, heading) {
			addition = heading + "\n\n" + addition
		}
		for before := keyval.Unix(s[:at]); !strings.HasSuffix(before, "\n\n"); before += "\n" {
			addition = "\n" + addition
		}
		return insertAt(at, strings.ReplaceAll(addition, "\n", lineEnding(s))), nil
	})
}

// needsHeading reports whether a heading is not yet the last in a file, and would not become the task's title.
func needsHeading(s, heading string) bool {
	last := ""
	for line := range strings.Lines(locate(s).markdown(s)) {
		if _, ok := hashHeading(line); ok {
			last = strings.TrimSpace(line)
		}
	}
	title := func(file string) string { return Parse("task.md", []byte(file)).Title }
	return last != heading && title(s) == title(s+"\n"+heading)
}
