package testfiles

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// outline says where, in a file that also does other things, the parts are that judge.
type outline struct {
	text  string
	parts []part
	homes map[string]home // by name; "" is the file
	seen  map[string]int  // how many parts have each key
}

// part is a span that judges. Its key is the same in every version of the file.
type part struct {
	key, home  string
	start, end int
}

// home is something that holds parts, such as a table, an element or a module.
type home struct {
	at int // where a part may be added
	// A file that lacks the home can be given it, in its parent, between open and close.
	// If open is empty, the parts are left out instead.
	parent, open, close string
}

func newOutline(text string) *outline {
	return &outline{text: text, homes: map[string]home{"": {at: len(text)}}, seen: map[string]int{}}
}

func (o *outline) add(home, key string, start, end int) {
	key = home + "\x00" + key
	o.seen[key]++
	o.parts = append(o.parts, part{key + "\x00" + strconv.Itoa(o.seen[key]), home, start, end})
}

// widened is a part's span with the white space before it, and the end of its line.
func (o *outline) widened(p part) (start, end int) {
	start = len(strings.TrimRight(o.text[:p.start], " \t\n"))
	next := lineEnd(o.text, p.end)
	standsAlone := start == 0 || strings.Contains(o.text[start:p.start], "\n")
	if !standsAlone || strings.TrimSpace(o.text[p.end:next]) != "" {
		return p.start, p.end
	}
	if start > 0 {
		start = lineEnd(o.text, start)
	}
	return start, next
}

// insertionPoint is where a part may be added to a home that ends at an offset.
func insertionPoint(text string, end int) int {
	start := lineStart(text, end)
	if strings.TrimSpace(text[start:end]) == "" {
		return start
	}
	return end
}

// edit replaces a span of a text.
type edit struct {
	start, end int
	text       string
	rank       int // orders insertions at one offset
}

func apply(text string, edits []edit) string {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(a.start-b.start, a.end-b.end, a.rank-b.rank) })
	var out strings.Builder
	at := 0
	for _, e := range edits {
		out.WriteString(text[at:max(at, e.start)])
		out.WriteString(e.text)
		at = max(at, e.end)
	}
	return out.String() + text[at:]
}

// with is o's text with the donor's parts in place of its own.
func (o *outline) with(donor *outline) string {
	own, given := o.byKey(), donor.byKey()
	var edits []edit
	for _, p := range o.parts {
		other, isKept := given[p.key]
		if isKept {
			edits = append(edits, edit{start: p.start, end: p.end, text: donor.text[other.start:other.end]})
		} else {
			edits = append(edits, o.removal(p))
		}
	}
	missing := slices.DeleteFunc(slices.Clone(donor.parts), func(p part) bool { return own[p.key].key != "" })
	for _, p := range missing {
		if _, hasHome := o.homes[p.home]; !hasHome {
			continue
		}
		start, end := donor.widened(p)
		edits = append(edits, o.insertion(p.home, o.placeFor(p, donor, own), donor.text[start:end]))
	}
	for _, name := range donor.homeNames() {
		parent, hasParent := o.homes[donor.homes[name].parent]
		if _, hasHome := o.homes[name]; !hasHome && hasParent {
			edits = append(edits, o.insertion(donor.homes[name].parent, parent.at, donor.rebuilt(name)))
		}
	}
	return apply(o.text, edits)
}

func (o *outline) byKey() map[string]part {
	parts := map[string]part{}
	for _, p := range o.parts {
		parts[p.key] = p
	}
	return parts
}

// homeNames are in the order of the text.
func (o *outline) homeNames() []string {
	var names []string
	for name, h := range o.homes {
		if h.open != "" {
			names = append(names, name)
		}
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(o.homes[a].at-o.homes[b].at, cmp.Compare(a, b)) })
	return names
}

func (o *outline) removal(p part) edit {
	start, end := o.widened(p)
	isFirst := start == 0 || strings.HasSuffix(o.text[:start], "{\n")
	if isFirst && strings.HasPrefix(o.text[end:], "\n") {
		end++ // a formatter allows no blank line there
	}
	return edit{start: start, end: end}
}

// insertion puts text in a home. At one offset, what belongs to the file comes after what belongs to a home in it.
func (o *outline) insertion(home string, at int, text string) edit {
	e := edit{start: at, end: at, text: text}
	if home == "" {
		e.rank = 1
	}
	if text != "" && at > 0 && at == len(o.text) {
		e.text = strings.TrimSuffix(text, "\n") + "\n"
	}
	return e
}

// placeFor is where a donor's part goes: before the next one that both files have, or else at the end of its home.
func (o *outline) placeFor(p part, donor *outline, own map[string]part) int {
	for _, next := range donor.parts {
		twin, isShared := own[next.key]
		if isShared && next.home == p.home && next.start > p.start {
			start, _ := o.widened(twin)
			return start
		}
	}
	return o.homes[p.home].at
}

// rebuilt is a home with nothing in it but its parts, or "" if it has none.
func (o *outline) rebuilt(name string) string {
	var inner strings.Builder
	for _, p := range o.parts {
		if p.home == name {
			start, end := o.widened(p)
			inner.WriteString(o.text[start:end])
		}
	}
	for _, child := range o.homeNames() {
		if o.homes[child].parent == name {
			inner.WriteString(o.rebuilt(child))
		}
	}
	if inner.Len() == 0 {
		return ""
	}
	return o.homes[name].open + inner.String() + o.homes[name].close
}

// splicer gives the host's text with the donor's tests. It reports false if it cannot read either.
type splicer func(host, donor string) (string, bool)

// byOutline makes a splicer of a function that outlines a text, or returns nil if that is malformed.
func byOutline(read func(text string) *outline) splicer {
	return func(host, donor string) (string, bool) {
		own, given := read(host), read(donor)
		if own == nil || given == nil {
			return "", false
		}
		return own.with(given), true
	}
}
