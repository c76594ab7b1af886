package importer

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

// decode parses JSON that starts on the given line of the source.
func (s *source) decode(content string, line int) (value any, err error) {
	err = json.Unmarshal([]byte(content), new(json.RawMessage))
	if e, ok := errors.AsType[*json.SyntaxError](err); ok {
		line += strings.Count(content[:max(e.Offset-1, 0)], "\n")
		return nil, fmt.Errorf("%s:%d: invalid JSON: %w; correct it, or export it again", s.name, line, e)
	}
	decoder := json.NewDecoder(strings.NewReader(content))
	decoder.UseNumber()
	err = decoder.Decode(&value)
	return value, err
}

func (s *source) readJSON(content string) error {
	first, _, _ := strings.Cut(strings.TrimSpace(content), "\n")
	isArray := strings.HasPrefix(first, "[")
	if !isArray && (strings.EqualFold(path.Ext(s.name), ".jsonl") || s.isBead(first)) {
		return s.readBeads(content)
	}
	value, err := s.decode(content, 1)
	if err != nil {
		return err
	}
	top := object(value)
	switch {
	case isArray && hasPasses(value):
		s.readRalph(nil, list(value))
	case isArray:
		const fix = "for beads, use `bd export`, which writes one issue on each line"
		return fmt.Errorf("%s:1: cannot import a JSON array; %s", s.name, fix)
	case top.peek("userStories", "stories") != nil:
		s.readRalph(top, list(top.take("userStories", "stories")))
	case hasPasses(top.peek("tasks", "features")):
		s.readRalph(top, list(top.take("tasks", "features")))
	default:
		return s.readTaskMaster(top)
	}
	return nil
}

// isBead reports whether a line is a whole issue of beads.
func (s *source) isBead(line string) bool {
	value, _ := s.decode(line, 1) // what is not JSON has no fields
	issue := object(value)
	return issue.peek("id") != nil && issue.peek("title") != nil && issue.peek("userStories", "tasks") == nil
}

// objects lists the elements that are objects, and names the others.
func (s *source) objects(elements []any) (found []fields) {
	for _, element := range elements {
		if f := object(element); f != nil {
			found = append(found, f)
		} else if element != nil {
			s.skip(word(element), "it is not a JSON object, as a task must be")
		}
	}
	return found
}

// sharedFields is what is left of the objects that hold a list of tasks.
func sharedFields(holders ...fields) (context []*passage) {
	for _, f := range holders {
		for _, pair := range f.pairs() {
			key, _, _ := strings.Cut(pair, ":")
			context = append(context, &passage{name: "the field " + key, text: pair})
		}
	}
	return context
}

// Fields by which, in any format, an item names those that it waits for.
var needsFields = []string{"dependencies", "dependsOn", "blockedBy", "deps", "depends", "requires", "prerequisites"}

// readStatedNeeds gives each item the needs that its object, or another's field "blocks", states.
// A field stays among the rest, since it may say more than ids.
func (s *source) readStatedNeeds(objects map[*item]fields) {
	byKey := map[string]*item{}
	for _, it := range s.items {
		byKey[strings.ToLower(it.title)] = it
	}
	for _, it := range s.items {
		byKey[strings.ToLower(it.key)] = it
	}
	for _, it := range s.items {
		f := objects[it]
		for _, name := range needsFields {
			it.needs = append(it.needs, namedKeys(f.peek(name), byKey)...)
		}
		for _, key := range namedKeys(f.peek("blocks"), byKey) {
			if other := byKey[strings.ToLower(key)]; other != nil {
				other.needs = append(other.needs, it.key)
			}
		}
	}
}

var idShape = lazy(`^(?:[A-Za-z][\w.-]*[-_]|[A-Z]+)?\d[\w.-]*$`)

// namedKeys finds the items that a value names. It also returns what can only be the id of a missing one.
func namedKeys(value any, byKey map[string]*item) (keys []string) {
	for _, element := range list(value) {
		if f := object(element); f != nil {
			element = f.peek("id", "taskId", "storyId")
		}
		if it := byKey[strings.ToLower(word(element))]; it != nil {
			keys = append(keys, it.key)
			continue
		}
		names := strings.FieldsFunc(word(element), isSeparator)
		onlyIDs := !slices.ContainsFunc(names, func(name string) bool { return !idShape().MatchString(name) })
		for _, name := range names {
			parent, _, _ := strings.Cut(name, ".") // a subtask lands with its task
			it := cmp.Or(byKey[strings.ToLower(name)], byKey[strings.ToLower(parent)])
			switch {
			case it != nil && (onlyIDs || strings.Trim(name, "0123456789.") != ""): // "Node 18" names no task
				keys = append(keys, it.key)
			case onlyIDs:
				keys = append(keys, parent)
			}
		}
	}
	return keys
}
