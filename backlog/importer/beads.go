package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"autobuild/backlog"
	"autobuild/internal/keyval"
)

// bead is an issue of beads. The rules for which are ready follow `bd ready`.
type bead struct {
	fields
	id, title, status, kind, priority string
	text                              string
	links                             []beadLink
	parents, children                 []*bead
	asContext                         *passage
}

type beadLink struct {
	kind, on string // the kind is folded
	anyChild bool   // for waits-for: one closed child is enough
}

// failureWords are those by which beads tells from an issue's close_reason that it failed.
var failureWords = lazy(`(?i)failed|rejected|won'?t ?fix|cancell?ed|abandoned|blocked|error|timeout|aborted`)

func newBead(f fields) *bead {
	b := &bead{
		fields:   f,
		id:       word(f.take("id")),
		title:    word(f.take("title")),
		status:   strings.ToLower(word(f.take("status"))),
		priority: cmp.Or(word(f.take("priority")), "2"),
		kind:     strings.ToLower(word(f.peek("issue_type", "type"))),
	}
	for _, element := range list(f.peek("dependencies")) {
		link := object(element)
		if link == nil {
			link = fields{"id": element}
		}
		link.take("issue_id") // that is b
		b.links = append(b.links, beadLink{
			kind:     cmp.Or(keyval.Fold(word(link.peek("type", "dependency_type", "dep_type"))), "blocks"),
			on:       word(link.peek("depends_on_id", "id")),
			anyChild: strings.Contains(word(link.peek("metadata")), "any-children"),
		})
	}
	for _, name := range []string{"depends_on", "blocked_by"} {
		for _, id := range list(f.peek(name)) {
			b.links = append(b.links, beadLink{kind: "blocks", on: word(id)})
		}
	}
	if parent := word(f.peek("parent", "parent_id")); parent != "" {
		b.links = append(b.links, beadLink{kind: "parentchild", on: parent})
	}
	b.text = paragraphs(
		f.section("Goal", "description"),
		f.section("Design", "design"),
		f.section("Acceptance criteria", "acceptance_criteria"),
		f.section("Notes", "notes"),
		f.section("Comments", "comments"),
	)
	b.asContext = &passage{name: "the text of " + b.id, text: paragraphs("# Part of "+b.id+": "+b.title, b.text)}
	return b
}

func (b *bead) isClosed() bool { return b.status == "closed" || b.status == "tombstone" }

// notWork says why an issue makes no task, or is "".
func (b *bead) notWork() string {
	switch {
	case b.status == "tombstone":
		return "it was deleted"
	case isTrue(b.peek("ephemeral", "wisp")):
		return "it is ephemeral"
	case b.status == "pinned" || isTrue(b.peek("pinned")):
		return "it is pinned, which marks context and not work"
	case isTrue(b.peek("is_template")):
		return "it is a template"
	}
	switch b.kind {
	case "epic", "milestone", "message", "gate", "molecule", "event", "agent", "role", "rig", "convoy", "merge-request":
		return "its type, " + b.kind + ", is not work"
	}
	return ""
}

func (s *source) readBeads(content string) error {
	s.Format = "beads"
	var beads []*bead
	byID := map[string]*bead{}
	for i, line := range strings.Split(content, "\n") {
		if strings.TrimSpace(line) == "" {
			continue
		}
		value, err := s.decode(line, i+1)
		if err != nil {
			return err
		}
		b := newBead(object(value))
		earlier := byID[b.id]
		switch {
		case b.id == "":
			s.skip(fmt.Sprintf("line %d", i+1), "it is not an issue")
		case earlier != nil:
			s.skip(b.id, "line %d replaces an earlier line with this id", i+1)
			*earlier = *b
		default:
			beads = append(beads, b)
			byID[b.id] = b
		}
	}
	for _, b := range beads {
		for _, link := range b.links {
			parent := byID[link.on]
			if link.kind == "parentchild" && parent != nil && !slices.Contains(b.parents, parent) {
				b.parents = append(b.parents, parent)
				parent.children = append(parent.children, b)
			}
		}
	}
	for _, b := range beads {
		if reason := b.notWork(); reason != "" {
			s.skip(b.id, "%s", reason)
			continue
		}
		s.addBead(b, byID)
	}
	return nil
}

func (s *source) addBead(b *bead, byID map[string]*bead) {
	it := &item{
		key:      b.id,
		id:       b.id,
		title:    b.title,
		text:     paragraphs(b.text, titled("Other fields", b.rest())),
		status:   backlog.Todo,
		priority: s.priority(b.id, b.priority),
		needs:    b.needs(byID),
	}
	if b.status != "hooked" {
		it.status = s.status(b.id, b.status)
	}
	for _, holder := range b.withAncestors() {
		subject := "it"
		if holder != b {
			subject = "its parent " + holder.id
			it.context = append(it.context, holder.asContext)
		}
		reason := holder.notReady(byID)
		if reason != "" && it.status == backlog.Todo {
			it.status = backlog.Draft
			s.warn("%s is held as a draft, since %s %s", b.id, subject, reason)
		}
	}
	s.add(it)
}

// notReady says what holds an issue and its children that no landing will lift, or is "".
func (b *bead) notReady(byID map[string]*bead) string {
	if b.isClosed() {
		return ""
	}
	if b.status == "deferred" || b.status == "blocked" || b.status == "draft" {
		return "has the status " + b.status
	}
	until := word(b.peek("defer_until"))
	if until != "" && !isPast(until) {
		return "is deferred until " + until
	}
	for _, link := range b.links {
		other := byID[link.on]
		failed := other != nil && other.isClosed() && failureWords().MatchString(word(other.peek("close_reason")))
		if link.kind == "conditionalblocks" && !failed {
			return "is to run only if " + link.on + " fails"
		}
	}
	return ""
}

func isPast(date string) bool {
	return slices.ContainsFunc([]string{time.RFC3339, time.DateTime, time.DateOnly}, func(layout string) bool {
		at, err := time.Parse(layout, date)
		return err == nil && at.Before(time.Now())
	})
}

// needs lists what b waits for: its children, and whatever blocks it or one of
// its ancestors. An open epic stands for its children.
func (b *bead) needs(byID map[string]*bead) (ids []string) {
	waited := map[string]bool{b.id: true}
	var waitFor func(id string)
	waitFor = func(id string) {
		if waited[id] {
			return
		}
		waited[id] = true
		other := byID[id]
		if other == nil || other.notWork() == "" {
			ids = append(ids, id)
			return
		}
		if other.isClosed() || other.status == "pinned" {
			return
		}
		if len(other.children) == 0 {
			ids = append(ids, id) // no task can finish it, which holds b
		}
		for _, child := range other.children {
			waitFor(child.id)
		}
	}
	for _, child := range b.children {
		if child.notWork() == "" || len(child.children) > 0 {
			waitFor(child.id)
		}
	}
	for _, blocked := range b.withAncestors() {
		for _, link := range blocked.links {
			for _, id := range link.blockers(byID) {
				// A parent that its own child blocks does not block that child's siblings.
				byOwnChild := blocked != b && byID[id] != nil && slices.Contains(byID[id].parents, blocked)
				if !byOwnChild && id != blocked.id {
					waitFor(id)
				}
			}
		}
	}
	return ids
}

// blockers lists the issues that a link makes its own wait for.
func (l beadLink) blockers(byID map[string]*bead) (ids []string) {
	switch l.kind {
	case "blocks", "blockedby", "dependson", "conditionalblocks":
		return []string{l.on}
	case "waitsfor":
		spawner := byID[l.on]
		if spawner == nil || len(spawner.children) == 0 {
			return []string{l.on}
		}
		if l.anyChild && slices.ContainsFunc(spawner.children, (*bead).isClosed) {
			return nil
		}
		for _, child := range spawner.children {
			ids = append(ids, child.id)
		}
	}
	return ids
}

// withAncestors lists b, its parents, their parents and so on, each once.
func (b *bead) withAncestors() []*bead {
	all := []*bead{b}
	seen := map[*bead]bool{b: true}
	for i := 0; i < len(all); i++ {
		for _, parent := range all[i].parents {
			if !seen[parent] {
				seen[parent] = true
				all = append(all, parent)
			}
		}
	}
	return all
}
