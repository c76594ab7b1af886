package importer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"autobuild/backlog"
)

// readTaskMaster reads the current one of task-master's tags, which are separate lists. Older files have no tags.
func (s *source) readTaskMaster(top fields) error {
	if _, isList := top.peek("tasks").([]any); isList {
		s.readTag("master", top.take("tasks"), sharedFields(top))
		return nil
	}
	var tags []string
	for _, tag := range slices.Sorted(maps.Keys(top)) {
		if tasks, _ := object(top[tag]).peek("tasks").([]any); len(tasks) > 0 {
			tags = append(tags, tag)
		}
	}
	if len(tags) == 0 {
		const expected = "task-master's tasks.json, ralph's prd.json or beads' issues.jsonl"
		return fmt.Errorf("%s: found no tasks; expected %s", s.name, expected)
	}
	tag := s.currentTag(tags)
	current := object(top[tag])
	for _, other := range tags {
		delete(top, other)
		if other != tag {
			s.skip("tag "+other,
				"only the current tag, %s, is imported; switch to it with task-master and import again", tag)
		}
	}
	tasks := current.take("tasks")
	s.readTag(tag, tasks, sharedFields(current, top))
	return nil
}

func (s *source) currentTag(tags []string) string {
	var state struct{ CurrentTag string }
	content, err := s.read(path.Join(path.Dir(s.name), "../state.json"), 1<<20)
	switch {
	case err == nil && json.Unmarshal([]byte(content), &state) == nil && slices.Contains(tags, state.CurrentTag):
		return state.CurrentTag
	case slices.Contains(tags, "master"):
		return "master"
	}
	return tags[0]
}

// readTag makes one task of each task and its subtasks, since a parent
// that ran after its subtasks would have nothing left to change.
func (s *source) readTag(tag string, tasks any, context []*passage) {
	s.Format = "task-master"
	s.scope = tag
	prefix := tag + "-"
	if tag == "master" {
		prefix = "task-"
	}
	objects := map[*item]fields{}
	for i, t := range s.objects(list(tasks)) {
		key := cmp.Or(word(t.take("id")), fmt.Sprint(i+1))
		it := &item{
			key:      key,
			id:       prefix + key,
			title:    word(t.take("title", "name")),
			status:   s.status(key, word(t.take("status"))),
			priority: s.priority(key, word(t.take("priority"))),
			context:  context,
		}
		it.text = paragraphs(
			t.section("Goal", "description"),
			t.section("Details", "details"),
			titled("Subtasks", s.readSubtasks(it, list(t.take("subtasks")))),
			t.section("Test strategy", "testStrategy"),
		)
		it.text = paragraphs(it.text, titled("Other fields", t.rest()))
		objects[it] = t
		s.add(it)
	}
	s.readStatedNeeds(objects)
}

// readSubtasks returns the subtasks as a checklist, and makes their item wait for the tasks that they need.
func (s *source) readSubtasks(it *item, subtasks []any) string {
	var steps []string
	for i, element := range subtasks {
		sub := object(element)
		if sub == nil {
			sub = fields{"title": element}
		}
		name := cmp.Or(word(sub.take("id")), fmt.Sprint(i+1))
		if !strings.HasPrefix(name, it.key+".") {
			name = it.key + "." + name
		}
		title := oneLine(word(sub.take("title")))
		status := word(sub.peek("status"))
		read, known := asKey("status", status) // an unknown status leaves it to do
		mark := " "
		switch read.Status {
		case backlog.Cancelled, backlog.Draft:
			s.skip("subtask "+name, "it is %s: %s", status, title)
			continue
		case backlog.Done:
			mark = "x"
		default:
			it.steps = append(it.steps, title)
		}
		if known && !read.Status.Held() {
			sub.take("status")
		}
		for _, dep := range list(sub.peek("dependencies")) { // a bare number is a sibling
			if parent, _, dotted := strings.Cut(word(dep), "."); dotted {
				it.needs = append(it.needs, parent)
			}
		}
		text := paragraphs(show(sub.take("description")), show(sub.take("details")), show(sub.take("testStrategy")))
		text = prefixLines("  ", paragraphs(text, sub.rest()))
		steps = append(steps, paragraphs(fmt.Sprintf("- [%s] %s %s", mark, name, title), text))
	}
	return paragraphs(steps...)
}
