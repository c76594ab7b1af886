package importer

import (
	"io/fs"
	"strings"

	"autobuild/backlog"
)

// origin is the imported_from of an item's task.
func (s *source) origin(key string) string {
	if s.scope != "" {
		key = s.scope + ":" + key
	}
	return s.name + "#" + key
}

// recognise pairs items with the tasks that an earlier import made of them,
// surest pairs first. Sources get renumbered, and tasks get new titles.
func (s *source) recognise(existing []*backlog.Task) {
	// Each rule pairs a task and an item for which it gives the same text.
	type rule struct {
		ofTask func(*backlog.Task) string
		ofItem func(*item) string
	}
	origin := func(it *item) string { return s.origin(it.key) }
	originAndTitle := func(it *item) string { return origin(it) + "\n" + it.title }
	rules := []rule{
		{func(t *backlog.Task) string { return t.ImportedFrom + "\n" + t.Title }, originAndTitle},
		{s.titleIfFromHere, func(it *item) string { return it.title }},
		{func(t *backlog.Task) string { return t.ImportedFrom }, origin},
		{s.asIfFromHere, originAndTitle},
	}
	claimed := map[*backlog.Task]bool{}
	for _, rule := range rules {
		free := map[string][]*backlog.Task{}
		for _, t := range existing {
			if !claimed[t] {
				key := strings.ToLower(rule.ofTask(t))
				free[key] = append(free[key], t)
			}
		}
		for _, it := range s.items {
			key := strings.ToLower(rule.ofItem(it))
			if it.task == nil && len(free[key]) > 0 {
				it.task = free[key][0]
				free[key] = free[key][1:]
				claimed[it.task] = true
			}
		}
	}
	for _, it := range s.items {
		if it.task != nil {
			s.skipImported(it)
		}
	}
}

// titleIfFromHere is the title of a task that came from this source, else "".
func (s *source) titleIfFromHere(t *backlog.Task) string {
	if strings.HasPrefix(t.ImportedFrom, s.origin("")) {
		return t.Title
	}
	return ""
}

// asIfFromHere is the origin and title that a task would have if it came from this source, which may have
// moved, or been copied from by hand. It is "" for a task of another source that is still there.
func (s *source) asIfFromHere(t *backlog.Task) string {
	file, key, imported := strings.Cut(t.ImportedFrom, "#")
	if !imported {
		return s.origin(t.ID) + "\n" + t.Title
	}
	if _, err := fs.Stat(s.fsys, file); err == nil {
		return ""
	}
	return s.name + "#" + key + "\n" + t.Title
}

func (s *source) skipImported(it *item) {
	t := it.task
	if t.Title == it.title {
		s.skip(it.title, "already imported as %s", t.ID)
	} else {
		s.skip(it.title, "already imported as %s, titled %q", t.ID, t.Title)
	}
	if it.status == backlog.Done && t.Status != backlog.Done {
		s.warn("%s is done in %s but not in %s; set `status: done` there, or it will run", t.ID, s.name, t.Path)
	}
}
