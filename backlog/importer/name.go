package importer

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"autobuild/backlog"
	"autobuild/internal/text"
)

// nameNew makes a task for each new item, with an id and a file name that are free.
func (s *source) nameNew() error {
	ids := newNamer(s.name, s.existing)
	count := len(s.existing)
	for _, it := range s.items {
		if it.task != nil {
			continue
		}
		count++
		if count > backlog.MaxTasks {
			return fmt.Errorf("%s: that would be more than the limit of %d tasks; import a part of it",
				s.name, backlog.MaxTasks)
		}
		wanted := usableID(it.id)
		id := ids.take(wanted)
		if wanted != "" && id != wanted {
			s.warn("another task is called %s, so %q is %s", wanted, it.title, id)
		}
		it.isNew = true
		it.task = &backlog.Task{
			ID:           id,
			Title:        cmp.Or(it.joinedTitle, it.title),
			Status:       it.status,
			Priority:     it.priority,
			ImportedFrom: s.importedFrom(it),
		}
		for _, part := range it.parts {
			if part != it {
				s.skip(part.name(), "it is a step of %s, since %s", id, part.whyJoined)
			}
		}
	}
	return nil
}

// usableID is the nearest to id that can name both a task and its file, or "".
func usableID(id string) string {
	const longest = 80
	if len(id) <= longest && backlog.ValidID(id) && backlog.IsTaskFile(id+".md") {
		return id
	}
	id = strings.TrimPrefix(text.Slug(id, longest), "_")
	if id != "" && !backlog.IsTaskFile(id+".md") {
		return "task-" + id
	}
	return id
}

// namer hands out ids that no task and no task file has.
type namer struct {
	prefix string          // of the ids of items that want none
	taken  map[string]bool // in lower case
	last   map[string]int  // the last number tried after each wanted id
}

func newNamer(source string, existing []*backlog.Task) namer {
	prefix := cmp.Or(text.Slug(strings.ToLower(stem(source)), 40), "task")
	n := namer{prefix: strings.TrimLeft(prefix, "_"), taken: map[string]bool{}, last: map[string]int{}}
	for _, t := range existing {
		n.taken[strings.ToLower(t.ID)] = true
		n.taken[strings.ToLower(stem(t.Path))] = true
	}
	return n
}

// take returns the wanted id, with a number after it if it is taken. For "" it returns the next in the series.
func (n namer) take(wanted string) string {
	id := wanted
	for id == "" || n.taken[strings.ToLower(id)] {
		n.last[wanted]++
		if wanted == "" {
			id = fmt.Sprintf("%s-%03d", n.prefix, n.last[wanted])
		} else {
			id = fmt.Sprintf("%s-%d", wanted, n.last[wanted]+1)
		}
	}
	n.taken[strings.ToLower(id)] = true
	return id
}

func stem(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }
