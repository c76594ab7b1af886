package importer

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"autobuild/backlog"
)

// word is a JSON string, number or boolean, as text. Tools write ids both ways.
type word string

func (w *word) UnmarshalJSON(data []byte) error {
	if data[0] == '"' || string(data) == "null" {
		return json.Unmarshal(data, (*string)(w))
	}
	if whole, fraction, _ := strings.Cut(string(data), "."); strings.Trim(fraction, "0") == "" {
		data = []byte(whole) // some exporters write 3 as 3.0
	}
	*w = word(data)
	return nil
}

// decode parses JSON that starts on the given line of the source.
func (s *source) decode(content string, line int, v any) error {
	err := json.Unmarshal([]byte(content), v)
	at := func(offset int64) int { return line + strings.Count(content[:max(offset-1, 0)], "\n") }
	if e, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("%s:%d: invalid JSON: %w; correct it, or export it again", s.name, at(e.Offset), e)
	}
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s:%d: %s cannot be a JSON %s; correct it, or export it again",
			s.name, at(e.Offset), cmp.Or(e.Field, "the top level"), e.Value)
	}
	return err
}

func (s *source) readJSON(content string) error {
	first, _, _ := strings.Cut(strings.TrimSpace(content), "\n")
	if strings.HasPrefix(first, "[") {
		const fix = "for beads, use `bd export`, which writes one issue on each line"
		return fmt.Errorf("%s:1: cannot import a JSON array; %s", s.name, fix)
	}
	if strings.EqualFold(path.Ext(s.name), ".jsonl") || isBead(first) {
		return s.readBeads(content)
	}
	var top map[string]json.RawMessage
	if err := s.decode(content, 1, &top); err != nil {
		return err
	}
	if top["userStories"] != nil {
		return s.readRalph(content)
	}
	if strings.HasPrefix(string(top["tasks"]), "[") {
		return s.readTaskMaster(content, 1, "master")
	}
	var tags []string
	for _, tag := range slices.Sorted(maps.Keys(top)) {
		var list struct{ Tasks []json.RawMessage }
		if json.Unmarshal(top[tag], &list) == nil && len(list.Tasks) > 0 {
			tags = append(tags, tag)
		}
	}
	if len(tags) == 0 {
		const expected = "task-master's tasks.json, ralph's prd.json or beads' issues.jsonl"
		return fmt.Errorf("%s: found no tasks; expected %s", s.name, expected)
	}
	tag := s.currentTag(tags)
	for _, other := range tags {
		if other != tag {
			s.skip("tag "+other,
				"only the current tag, %s, is imported; switch to it with task-master and import again", tag)
		}
	}
	before, _, _ := strings.Cut(content, string(top[tag]))
	return s.readTaskMaster(string(top[tag]), 1+strings.Count(before, "\n"), tag)
}

// isBead reports whether a line is a whole issue of beads.
func isBead(line string) bool {
	var issue struct{ ID, Title word }
	return json.Unmarshal([]byte(line), &issue) == nil && issue.ID != "" && issue.Title != ""
}

// currentTag picks among task-master's tags, which are separate lists.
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

type masterTask struct {
	ID, Status, Priority                      word
	Title, Description, Details, TestStrategy string
	Dependencies                              []word
	Subtasks                                  []masterTask
}

// readTaskMaster makes one task of each task and its subtasks, since a parent
// that ran after its subtasks would have nothing left to change.
func (s *source) readTaskMaster(content string, line int, tag string) error {
	s.Format = "task-master"
	s.scope = tag
	var list struct{ Tasks []masterTask }
	if err := s.decode(content, line, &list); err != nil {
		return err
	}
	prefix := tag + "-"
	if tag == "master" {
		prefix = "task-"
	}
	for i, t := range list.Tasks {
		key := cmp.Or(string(t.ID), fmt.Sprint(i+1))
		it := &item{
			key:      key,
			id:       prefix + key,
			title:    t.Title,
			status:   s.status(key, string(t.Status)),
			priority: s.priority(key, string(t.Priority)),
		}
		for _, dep := range t.Dependencies {
			parent, _, _ := strings.Cut(string(dep), ".")
			it.needs = append(it.needs, parent)
		}
		steps := s.readSubtasks(it, t.Subtasks)
		it.body = sections(
			"Goal", t.Description,
			"Details", t.Details,
			"Subtasks", steps,
			"Test strategy", t.TestStrategy,
		)
		s.add(it)
	}
	return nil
}

// readSubtasks returns the subtasks as a checklist, and makes their item wait for the tasks that they need.
func (s *source) readSubtasks(it *item, subtasks []masterTask) string {
	var steps strings.Builder
	for _, sub := range subtasks {
		name := it.key + "." + string(sub.ID)
		mark := " "
		read, _ := asKey("status", string(sub.Status)) // an unknown status leaves it to do
		switch read.Status {
		case backlog.Done:
			mark = "x"
		case backlog.Cancelled, backlog.Draft:
			s.skip("subtask "+name, "it is %s", sub.Status)
			continue
		}
		fmt.Fprintf(&steps, "- [%s] %s %s\n", mark, name, sub.Title)
		for _, part := range []string{sub.Description, sub.Details, sub.TestStrategy} {
			part = strings.TrimSpace(part)
			if part != "" {
				steps.WriteString("\n  " + strings.ReplaceAll(part, "\n", "\n  ") + "\n\n")
			}
		}
		for _, dep := range sub.Dependencies { // a bare number is a sibling
			if parent, _, dotted := strings.Cut(string(dep), "."); dotted {
				it.needs = append(it.needs, parent)
			}
		}
	}
	return steps.String()
}

func (s *source) readRalph(content string) error {
	type story struct {
		ID, Priority, Passes      word
		Title, Description, Notes string
		AcceptanceCriteria        []string
	}
	var prd struct {
		BranchName, Description string
		UserStories             []story
	}
	if err := s.decode(content, 1, &prd); err != nil {
		return err
	}
	s.Format = "ralph"
	s.scope = prd.BranchName // the file is written afresh for each feature, with the same ids
	s.sequential = true
	for _, story := range prd.UserStories {
		var criteria strings.Builder
		for _, criterion := range story.AcceptanceCriteria {
			criteria.WriteString("- " + criterion + "\n")
		}
		it := &item{
			key:      cmp.Or(string(story.ID), story.Title),
			id:       string(story.ID),
			title:    story.Title,
			status:   backlog.Todo,
			priority: s.priority(story.Title, string(story.Priority)),
			body: sections(
				"Goal", story.Description,
				"Acceptance criteria", criteria.String(),
				"Notes", story.Notes,
				"Part of", prd.Description,
			),
		}
		if slices.Contains([]string{"true", "yes", "1"}, strings.ToLower(strings.TrimSpace(string(story.Passes)))) {
			it.status = backlog.Done
		}
		s.add(it)
	}
	slices.SortStableFunc(s.items, func(a, b *item) int { return cmp.Compare(a.priority, b.priority) })
	return nil
}
