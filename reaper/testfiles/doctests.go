package testfiles

import (
	"slices"
	"strings"
)

var (
	rustFence = lazy("^\\s*(//[/!])\\s*(?:```+|~~~+)(.*)")
	// rustLabel matches what may follow a fence that holds Rust.
	rustLabel = lazy(`^\s*(?:$|rust|ignore|no_run|should_panic|compile_fail|edition|test_harness)`)
)

// docTests finds the fenced examples in a Rust file's documentation. Their homes are the items that they describe.
func (f *rustFile) docTests() *outline {
	o := newOutline(f.text)
	o.homes[""] = home{at: 0}
	for strings.HasPrefix(f.text[o.homes[""].at:], "//!") {
		o.homes[""] = home{at: lineEnd(f.text, o.homes[""].at)}
	}
	for _, it := range f.items {
		o.homes[it.name] = home{at: insertionPoint(f.text, it.start)}
	}
	if !strings.Contains(f.text, "```") && !strings.Contains(f.text, "~~~") {
		return o
	}
	start, isRust := -1, false
	for at := 0; at < len(f.text); at = lineEnd(f.text, at) {
		line := strings.TrimSuffix(f.text[at:lineEnd(f.text, at)], "\n")
		fence := rustFence().FindStringSubmatch(line)
		switch {
		case strings.TrimSpace(f.code[at:at+len(line)]) != "":
			start = -1
		case fence != nil && start < 0:
			start, isRust = skipSpace(f.text, at), rustLabel().MatchString(fence[2])
		case fence != nil:
			if isRust {
				o.add(f.describedAt(start, fence[1] == "//!"), "example", start, at+len(line))
			}
			start = -1
		}
	}
	return o
}

// describedAt names the item that a comment is about: the one that it is in or, for an outer comment, above.
func (f *rustFile) describedAt(at int, isInner bool) string {
	name := ""
	for _, it := range f.items {
		start := it.comments
		if isInner {
			start = it.start
		}
		if start <= at && at < it.end {
			name = it.name
		}
	}
	return name
}

// docstring is that of a Python module, class or function. If there is none, its span is empty.
type docstring struct {
	owner      string
	start, end int
}

var (
	definition   = lazy(`(?m)^([ \t]*)(?:async[ \t]+)?(?:def|class)[ \t]+(\w+)`)
	stringPrefix = lazy(`^[rRuU]?"_*`)
	example      = lazy(`(?m)>>>.*(?:\n[ \t]*\S.*)*`)
)

// docstrings returns nil if the text is malformed.
func docstrings(text string) []docstring {
	code := pythonSyntax.mask(text)
	at := func(owner string, offset int) docstring {
		start := skipSpace(code, offset)
		return docstring{owner, start, start + len(stringPrefix().FindString(code[start:]))}
	}
	found := []docstring{at("", 0)}
	var outer []string // each with its indentation
	for _, match := range definition().FindAllStringSubmatchIndex(code, -1) {
		indent := code[match[2]:match[3]]
		outer = slices.DeleteFunc(outer, func(name string) bool { return strings.HasPrefix(name, indent) })
		outer = append(outer, indent+code[match[4]:match[5]])
		colon := scanTo(code, match[1], ":")
		if colon < 0 || colon == len(code) {
			return nil
		}
		found = append(found, at(squeeze(strings.Join(outer, " ")), colon+1))
	}
	return found
}

// examples are the lines of a text that doctest runs, and those that it compares with.
func examples(text string) string {
	return strings.Join(example().FindAllString(strings.TrimRight(text, "\"' \n"), -1), "\n")
}

// splicePython swaps the docstrings whose examples differ.
func splicePython(host, donor string) (string, bool) {
	own, given := docstrings(host), docstrings(donor)
	if own == nil || given == nil {
		return "", false
	}
	byOwner := map[string][]string{} // an overloaded function has several
	for _, d := range given {
		byOwner[d.owner] = append(byOwner[d.owner], donor[d.start:d.end])
	}
	var edits []edit
	for _, d := range own {
		old, wanted := host[d.start:d.end], ""
		if texts := byOwner[d.owner]; len(texts) > 0 {
			wanted, byOwner[d.owner] = texts[0], texts[1:]
		}
		if examples(old) == examples(wanted) {
			continue
		}
		indent := host[lineStart(host, d.start):d.start]
		switch {
		case wanted == "":
			wanted = withoutExamples(old)
		case old == "" && strings.TrimSpace(indent) == "":
			wanted += "\n" + indent
		case old == "":
			wanted += "; " // the body is on the line of its def
		}
		edits = append(edits, edit{start: d.start, end: d.end, text: wanted})
	}
	return apply(host, edits), true
}

func withoutExamples(docstring string) string {
	prose, _, _ := strings.Cut(docstring, ">>>")
	quotes := docstring[len(strings.TrimRight(docstring, `"'`)):]
	return prose + quotes[max(0, len(quotes)-3):]
}
