package importer

import (
	"cmp"
	"slices"
	"strings"

	"autobuild/backlog"
	"autobuild/internal/text"
)

// maxContextBytes bounds the shared text that is copied into one task, since each session pays to read it.
const maxContextBytes = 24 << 10

// item is one piece of work in a source.
type item struct {
	key         string // what the source calls it
	id          string // the task id it would like, or "" for the next number
	title       string
	otherTitles []string // that a task made of it may have
	text        string
	asStep      string   // its text in a list of steps, if that differs
	steps       []string // the titles of its own unfinished steps
	context     []*passage
	status      backlog.Status
	priority    int
	needs       []string // keys
	group       int      // in a sequential source, neighbours of one group above 0 run side by side
	section     *section // where it stands in a Markdown list
	isHeading   bool     // its title is a mere name, and its steps are the work
	isCriterion bool     // it stands in a list of what must be true of other work

	joining
	waitsFor []*item
	task     *backlog.Task // the task that stands for it
	isNew    bool
}

// passage is text that the source shares among items. They list the nearest first.
type passage struct {
	name, text string
	position   int
	leftOut    bool
}

// name is how a message points to the item.
func (it *item) name() string {
	if it.id == "" || strings.Contains(it.title, it.id) {
		return it.title
	}
	return it.key + " " + it.title
}

// state is the status of the item's task, or the one that it will get.
func (it *item) state() backlog.Status {
	if it.task != nil {
		return it.task.Status
	}
	return it.status
}

// isOpen reports whether the item has no task yet, and is to be done.
func (it *item) isOpen() bool { return it.task == nil && it.status == backlog.Todo }

// body is the text of the item's task.
func (s *source) body(it *item) string {
	if len(it.parts) == 0 {
		return paragraphs(it.text, s.context(it.context))
	}
	steps := []string{"Do all of these steps. They land as one change, so a test that is meant to fail at first " +
		"must pass at the end."}
	var context []*passage
	for _, part := range it.parts {
		steps = append(steps, cmp.Or(part.asStep, "---\n\n**"+part.name()+"**\n\n"+part.text))
		context = append(context, part.context...)
	}
	return paragraphs(titled("Steps", paragraphs(steps...)), s.context(context))
}

// context quotes the passages that fit, in the source's order, and names each of the others once.
func (s *source) context(passages []*passage) string {
	var kept []*passage
	seen := map[*passage]bool{}
	room := maxContextBytes
	for _, p := range passages {
		switch {
		case seen[p] || p.text == "":
		case len(p.text) <= room:
			room -= len(p.text)
			kept = append(kept, p)
		case !p.leftOut:
			p.leftOut = true
			s.skip(text.Line(p.name), "it is too long to copy into each task, so keep %s for agents to read", s.name)
		}
		seen[p] = true
	}
	from := "This task comes from `" + s.name + "`. The other items there are separate tasks."
	if len(kept) == 0 {
		return titled("Context", from)
	}
	slices.SortStableFunc(kept, func(a, b *passage) int { return cmp.Compare(a.position, b.position) })
	var texts []string
	for _, p := range kept {
		texts = append(texts, p.text)
	}
	return titled("Context", from+" As background, it says:\n\n"+prefixLines("> ", paragraphs(texts...)))
}

// titled puts a heading above text. With no text it is "".
func titled(heading, text string) string {
	if strings.TrimSpace(text) == "" {
		return ""
	}
	return "## " + heading + "\n\n" + strings.TrimSpace(text)
}

// paragraphs joins the texts that are not empty.
func paragraphs(texts ...string) string {
	var kept []string
	for _, text := range texts {
		if strings.TrimSpace(text) != "" {
			kept = append(kept, strings.Trim(text, "\n"))
		}
	}
	return strings.Join(kept, "\n\n")
}

func prefixLines(prefix, text string) string {
	lines := strings.Split(text, "\n")
	for i, l := range lines {
		lines[i] = prefix + l
		if l == "" {
			lines[i] = strings.TrimSpace(prefix)
		}
	}
	return strings.Join(lines, "\n")
}
