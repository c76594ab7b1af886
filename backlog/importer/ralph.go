package importer

import (
	"cmp"
	"slices"

	"autobuild/backlog"
)

// hasPasses reports whether a value is a list of ralph's stories, under whatever name.
func hasPasses(value any) bool {
	return slices.ContainsFunc(list(value), func(story any) bool { return object(story).peek("passes") != nil })
}

func (s *source) readRalph(prd fields, stories []any) {
	s.Format = "ralph"
	s.scope = word(prd.peek("branchName")) // the file is written afresh for each feature, with the same ids
	s.sequential = true
	context := sharedFields(prd)
	objects := map[*item]fields{}
	for _, story := range s.objects(stories) {
		id := word(story.take("id"))
		title := cmp.Or(word(story.take("title", "name")), word(story.peek("description")))
		it := &item{key: cmp.Or(id, title), id: id, title: title, context: context}
		it.status = s.storyStatus(it.key, story)
		it.priority = s.priority(it.key, word(story.take("priority")))
		it.text = paragraphs(
			story.section("Goal", "description"),
			story.section("Acceptance criteria", "acceptanceCriteria"),
			story.section("Notes", "notes"),
		)
		it.text = paragraphs(it.text, titled("Other fields", story.rest()))
		objects[it] = story
		s.add(it)
	}
	s.readStatedNeeds(objects)
	slices.SortStableFunc(s.items, func(a, b *item) int { return cmp.Compare(a.priority, b.priority) })
}

// storyStatus follows "passes". The fields that people add can hold a story, and can finish one that lacks it.
func (s *source) storyStatus(key string, story fields) backlog.Status {
	passes := story.peek("passes", "completed", "done")
	if _, isFlag := passes.(bool); isFlag {
		story.take("passes", "completed", "done")
	}
	if isTrue(passes) {
		return backlog.Done
	}
	for _, flag := range []string{"blocked", "skip", "skipped", "deferred"} {
		if isTrue(story.peek(flag)) {
			s.warn("%s has `%s` set, so it is held as a draft", key, flag)
			return backlog.Draft
		}
	}
	status := word(story.peek("status"))
	if status == "skipped" {
		return backlog.Cancelled
	}
	stated, known := asKey("status", status)
	if !known || stated.Status == backlog.Done && passes != nil {
		return backlog.Todo
	}
	return stated.Status
}
