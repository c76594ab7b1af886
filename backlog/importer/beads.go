package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"autobuild/backlog"
)

type bead struct {
	ID, Title, Description, Design, Notes, Status string

	Acceptance   string `json:"acceptance_criteria"`
	Type         string `json:"issue_type"`
	DeferUntil   string `json:"defer_until"`
	Priority     word
	Ephemeral    bool
	Dependencies []struct {
		On   string `json:"depends_on_id"`
		Type string
	}

	parents, children []*bead
}

// notWork says why an issue makes no task, or is "".
func (b *bead) notWork() string {
	if b.Status == "tombstone" {
		return "it was deleted"
	}
	if b.Ephemeral {
		return "it is ephemeral"
	}
	switch b.Type {
	case "epic", "message", "gate", "molecule", "event", "agent", "role", "convoy", "merge-request":
		return "its type, " + b.Type + ", is not work"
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
		b := new(bead)
		if err := s.decode(line, i+1, b); err != nil {
			return err
		}
		switch earlier := byID[b.ID]; {
		case b.ID == "":
			s.skip(fmt.Sprintf("line %d", i+1), "it is not an issue")
		case earlier != nil:
			s.skip(b.ID, "line %d replaces an earlier line with this id", i+1)
			*earlier = *b
		default:
			beads = append(beads, b)
			byID[b.ID] = b
		}
	}
	for _, b := range beads {
		for _, dep := range b.Dependencies {
			if parent := byID[dep.On]; dep.Type == "parent-child" && parent != nil {
				b.parents = append(b.parents, parent)
				parent.children = append(parent.children, b)
			}
		}
	}
	for _, b := range beads {
		if reason := b.notWork(); reason != "" {
			s.skip(b.ID, "%s", reason)
			continue
		}
		var partOf []string
		for _, parent := range b.parents {
			partOf = append(partOf, parent.Title, parent.Description)
		}
		s.add(&item{
			key:      b.ID,
			id:       b.ID,
			title:    b.Title,
			status:   s.beadStatus(b),
			priority: s.priority(b.ID, cmp.Or(string(b.Priority), "2")),
			needs:    b.needs(byID),
			body: sections(
				"Goal", b.Description,
				"Design", b.Design,
				"Acceptance criteria", b.Acceptance,
				"Notes", b.Notes,
				"Part of", strings.Join(partOf, "\n\n"),
			),
		})
	}
	return nil
}

func (s *source) beadStatus(b *bead) backlog.Status {
	status := backlog.Todo
	if b.Status != "hooked" {
		status = s.status(b.ID, b.Status)
	}
	if status == backlog.Todo && b.DeferUntil != "" {
		s.warn("%s is deferred until %s, so it is held as a draft", b.ID, b.DeferUntil)
		return backlog.Draft
	}
	return status
}

// needs lists what b waits for: its children, and whatever blocks it or one of
// its ancestors. An open epic stands for its children.
func (b *bead) needs(byID map[string]*bead) (ids []string) {
	waited := map[string]bool{b.ID: true}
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
		if other.Status == "closed" || other.Status == "tombstone" {
			return
		}
		if len(other.children) == 0 {
			ids = append(ids, id) // no task can finish it, which holds b
		}
		for _, child := range other.children {
			waitFor(child.ID)
		}
	}
	for _, child := range b.children {
		if child.notWork() == "" {
			waitFor(child.ID)
		}
	}
	for _, blocked := range b.withAncestors() {
		for _, dep := range blocked.Dependencies {
			blocks := dep.Type == "blocks" || dep.Type == ""
			// A parent that its own child blocks does not block that child's siblings.
			blocker := byID[dep.On]
			byOwnChild := blocked != b && blocker != nil && slices.Contains(blocker.parents, blocked)
			if blocks && !byOwnChild {
				waitFor(dep.On)
			}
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
