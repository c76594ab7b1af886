package importer

import (
	"crypto/sha256"
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"autobuild/backlog"
	"autobuild/internal/text"
)

// lazy compiles a pattern when it is first used, so that other commands do not pay for it at start-up.
func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	headingLine  = lazy(`^ {0,3}(#{1,6})\s+(.*)`)
	checkboxLine = lazy(`^[\s>]*(?:(?:[-*+•]|\d+[.)])\s*\[\s*(\S?)\x{FE0F}?\s*\]|\[([ xX])\])([^(\[:].*|)$`)
	specTask     = lazy(`^\**(T\d+[a-z]?)\b[*:.]*\s*((?:\[\w+\]\s*)*)(.*)`)
	specNeeds    = lazy(`(?i)\b(?:depends on|blocked by|requires|after):?\s+` +
		`((?:T\d+[a-z]?\b(?:[\s,&+–-]|and|through|to)*)+)`)
	specRange    = lazy(`(T\d+[a-z]?)(?:\s*(?:-|–|through|to)\s*T(\d+))?`)
	specPriority = lazy(`(?i)priority:\s*(P\d+)`)
)

// box is a checklist item, with whatever is indented below it.
type box struct {
	line
	mark, label string
	details     []string
}

// checkbox reads a line as a checklist item. The mark of an empty box is "".
func checkbox(line string) (mark, label string, isBox bool) {
	m := checkboxLine().FindStringSubmatch(line)
	if m == nil {
		return "", "", false
	}
	return strings.TrimSpace(m[1] + m[2]), strings.TrimSpace(m[3]), true
}

// boxes finds the checklist items. A nested one is a step of its parent unless
// it has a spec-kit id of its own.
func boxes(lines []line) (found []*box) {
	var open *box
	for _, l := range lines {
		mark, label, isBox := checkbox(l.text)
		below := open != nil && (l.indent() > open.indent()+1 || strings.TrimSpace(l.text) == "")
		ownItem := isBox && (!below || specTask().MatchString(label))
		switch {
		case ownItem && !l.code:
			open = &box{line: l, mark: mark, label: label}
			found = append(found, open)
		case below:
			open.details = append(open.details, l.text)
		default:
			open = nil
		}
	}
	return found
}

func (b *box) status() backlog.Status {
	switch {
	case strings.ContainsAny(b.mark, "xX✓✔✅"):
		return backlog.Done
	case b.mark == "-" || strings.HasPrefix(b.label, "~~") && strings.HasSuffix(b.label, "~~"):
		return backlog.Cancelled
	}
	return backlog.Todo
}

// body is the item's text, and where to find the rest of its list.
func (b *box) body(file, label string) string {
	from := "This is one item of `" + file + "`"
	if len(b.headings) > 0 {
		from += ", under: " + strings.Join(b.headings, " > ")
	}
	goal := label + "\n" + strings.Join(b.details, "\n")
	return sections("Goal", goal, "Context", from+". The other items there are separate tasks.")
}

func (s *source) readMarkdown(content string) error {
	lines := scan(content)
	// A line added at the end shows whether a comment or a block of code runs on to there.
	if more := scan(content + "\n"); len(more) == len(lines) || more[len(more)-1].code {
		s.warn("%s has a comment or a block of code that is never closed, so nothing after its start is imported",
			s.name)
	}
	found := boxes(lines)
	order := executionOrder(lines)
	folder := s.ticketFolder()
	withIDs := 0
	for _, b := range found {
		if specTask().MatchString(b.label) {
			withIDs++
		}
	}
	switch {
	case len(order) > 0 && folder != "":
		return s.readTickets(lines, order, folder)
	case len(order) > 0 && (len(found) == 0 || strings.EqualFold(stem(s.name), "agents")):
		return fmt.Errorf("%s:%d: %s points to a ticket, but there is no tickets folder; put it beside this file",
			s.name, order[0].number, order[0].id)
	case len(found) == 0:
		const fix = "write each as `- [ ] text`, or as `1. **TICKET-001** — title` with a tickets folder"
		return fmt.Errorf("%s: found no tasks; %s", s.name, fix)
	case withIDs*2 > len(found):
		s.readSpecKit(found)
	default:
		s.readChecklist(found)
	}
	return nil
}

func (s *source) readChecklist(found []*box) {
	s.Format = "checklist"
	s.sequential = true
	seen := map[string]int{}
	for _, b := range found {
		if b.label == "" {
			s.skip(fmt.Sprintf("line %d", b.number), "it has no text")
			continue
		}
		// An item has no name but its words and its place.
		words := strings.Join(b.headings, "\n") + "\n" + b.label
		seen[words]++
		sum := sha256.Sum256(fmt.Append(nil, words, "\n", seen[words]))
		s.add(&item{
			key:      fmt.Sprintf("%x", sum[:4]),
			title:    b.label,
			body:     b.body(s.name, b.label),
			status:   b.status(),
			priority: backlog.DefaultPriority,
		})
		for _, detail := range b.details {
			if mark, label, isBox := checkbox(detail); isBox && b.status() == backlog.Done && mark == "" {
				s.skip(label, "it is a step of %q, which is ticked", b.label)
			}
		}
	}
}

func (s *source) readSpecKit(found []*box) {
	s.Format = "spec-kit"
	s.sequential = true
	// Every feature numbers its tasks from T001.
	prefix := text.Slug(path.Base(path.Dir(s.name)), 40)
	if prefix != "" {
		prefix += "-"
	}
	group, section := 1, ""
	for _, b := range found {
		m := specTask().FindStringSubmatch(b.label)
		if m == nil {
			s.skip(b.label, "line %d has no task id such as T001", b.number)
			continue
		}
		key, tags, title := m[1], m[2], m[3]
		it := &item{
			key:      key,
			id:       prefix + key,
			title:    title,
			body:     b.body(s.name, title),
			status:   b.status(),
			priority: backlog.DefaultPriority,
		}
		headings := strings.Join(b.headings, "\n")
		if headings != section {
			group++
			section = headings
		}
		if strings.Contains(tags, "[P]") {
			it.group = group
		}
		if p := specPriority().FindStringSubmatch(headings); p != nil {
			it.priority = s.priority(it.key, p[1])
		}
		for _, list := range specNeeds().FindAllStringSubmatch(title, -1) {
			it.needs = append(it.needs, specIDs(list[1], len(found))...)
		}
		s.add(it)
	}
}

// specIDs reads "T001, T004-T006". No range is longer than limit.
func specIDs(list string, limit int) (ids []string) {
	for _, m := range specRange().FindAllStringSubmatch(list, -1) {
		ids = append(ids, m[1])
		first, firstErr := strconv.Atoi(m[1][1:])
		last, lastErr := strconv.Atoi(m[2])
		if firstErr != nil || lastErr != nil { // it is one id, and no range
			continue
		}
		for n := first + 1; n <= last && n-first <= limit; n++ {
			ids = append(ids, fmt.Sprintf("T%0*d", len(m[1])-1, n))
		}
	}
	return ids
}
