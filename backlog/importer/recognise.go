package importer

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"autobuild/backlog"
	"autobuild/internal/text"
)

// joinedPart is one item in the imported_from of a task that has several: its key, and a digest of its title.
var joinedPart = lazy(`(.+?)=([0-9a-f]{8})(?: \+ |$)`)

func digest(s string) string {
	sum := sha256.Sum256([]byte(s))
	return fmt.Sprintf("%x", sum[:4])
}

func titleDigest(title string) string { return digest(strings.ToLower(oneLine(withoutColour(title)))) }

// origin is the imported_from of a task that is one item.
func (s *source) origin(key string) string { return s.name + "#" + s.scoped(key) }

func (s *source) scoped(key string) string {
	if s.scope == "" {
		return key
	}
	return s.scope + ":" + key
}

func (s *source) importedFrom(it *item) string {
	if len(it.parts) == 0 {
		return s.origin(it.key)
	}
	var parts []string
	for _, part := range it.parts {
		parts = append(parts, s.scoped(part.key)+"="+titleDigest(part.title))
	}
	return s.name + "#" + strings.Join(parts, " + ")
}

// trace is what an existing task tells of an item that it may have been made from.
type trace struct {
	task     *backlog.Task
	origin   string // as if it came from this source
	title    string // a digest
	fromHere bool   // otherwise its source has moved, or it was copied by hand
}

func (s *source) traces() (all []*trace) {
	for _, t := range s.existing {
		keys, fromHere := strings.CutPrefix(t.ImportedFrom, s.name+"#")
		if !fromHere {
			file, itsKeys, imported := strings.Cut(t.ImportedFrom, "#")
			keys = itsKeys
			if !imported {
				keys = s.scoped(t.ID)
			} else if _, err := fs.Stat(s.fsys, file); err == nil {
				continue // it belongs to another source
			}
		}
		fromHere = fromHere && strings.HasPrefix(keys, s.scoped(""))
		parts := joinedPart().FindAllStringSubmatch(keys, -1)
		for _, part := range parts {
			all = append(all, &trace{t, s.name + "#" + part[1], part[2], fromHere})
		}
		if len(parts) == 0 {
			all = append(all, &trace{t, s.name + "#" + keys, titleDigest(t.Title), fromHere})
		}
	}
	return all
}

// pair finds the tasks that an earlier import made of the items, surest pairs
// first. Sources get renumbered, and tasks get new titles.
func (s *source) pair(items []*item) map[*item]*backlog.Task {
	rules := []struct{ fromHere, sameOrigin, sameTitle bool }{
		{fromHere: true, sameOrigin: true, sameTitle: true},
		{fromHere: true, sameTitle: true},
		{fromHere: true, sameOrigin: true},
		{sameOrigin: true, sameTitle: true},
	}
	traces := s.traces()
	paired := map[*item]*backlog.Task{}
	claimed := map[*trace]bool{}
	for _, rule := range rules {
		compared := func(origin, title string) (key [2]string) {
			if rule.sameOrigin {
				key[0] = strings.ToLower(origin)
			}
			if rule.sameTitle {
				key[1] = title
			}
			return key
		}
		free := map[[2]string][]*trace{}
		for _, t := range traces {
			if !claimed[t] && t.fromHere == rule.fromHere {
				key := compared(t.origin, t.title)
				free[key] = append(free[key], t)
			}
		}
		for _, it := range items {
			for _, title := range append([]string{it.title}, it.otherTitles...) {
				if paired[it] != nil || len(free) == 0 {
					break
				}
				key := compared(s.origin(it.key), titleDigest(title))
				if len(free[key]) > 0 {
					claimed[free[key][0]] = true
					paired[it] = free[key][0].task
					free[key] = free[key][1:]
				}
			}
		}
	}
	return paired
}

// recognise gives items the tasks that they already have, and says where the two have drifted apart.
func (s *source) recognise() {
	paired := s.pair(s.items)
	unfinished := map[*backlog.Task]bool{}
	for it, t := range paired {
		it.task = t
		unfinished[t] = unfinished[t] || it.status != backlog.Done
	}
	for _, it := range s.items {
		t := it.task
		if t == nil {
			continue
		}
		if t.Title == it.title {
			s.skip(it.title, "already imported as %s", t.ID)
		} else {
			s.skip(it.title, "already imported as %s, titled %q", t.ID, t.Title)
		}
		if !unfinished[t] && t.Status != backlog.Done {
			s.warn("%s is done in %s but not in %s; set `status: done` there, or it will run", t.ID, s.name, t.Path)
			unfinished[t] = true // once is enough
		}
		s.warnOfNewText(it)
	}
	s.warnOfLostItems(paired)
}

// warnOfLostItems names the open tasks that hold an item which has left the source. If it was only
// reworded, it has become a new task too.
func (s *source) warnOfLostItems(paired map[*item]*backlog.Task) {
	lost := map[*backlog.Task]int{}
	for _, t := range s.traces() {
		lost[t.task] += count(t.fromHere)
	}
	for _, t := range paired {
		lost[t]--
	}
	for _, t := range s.existing {
		if lost[t] > 0 && t.Status == backlog.Todo {
			s.warn("%s (%s) holds work that %s has dropped or renamed; edit or delete it, or it will run",
				t.Path, t.Title, s.name)
		}
	}
}

// warnOfNewText names what an item has gained since it became a task. Of a finished one, only new steps matter.
func (s *source) warnOfNewText(it *item) {
	content, err := s.read(it.task.Path, backlog.MaxTaskBytes)
	if err != nil {
		return // the source lies outside the repository
	}
	content = oneLine(content)
	lacks := func(words string) bool { return !strings.Contains(content, oneLine(words)) }
	for _, step := range it.steps {
		if lacks(step) {
			s.warn("%s lacks the step %q, and an import changes no task; add it there", it.task.Path, step)
		}
	}
	if it.task.Status == backlog.Done || it.status == backlog.Done {
		return
	}
	added := slices.DeleteFunc(strings.Split(it.text, "\n"), func(line string) bool {
		isBookkeeping := strings.Contains(line, it.title) || boxHeadingOrDate().MatchString(line)
		return isBookkeeping || !lacks(line)
	})
	if len(added) > 0 {
		s.warn("%s lacks text that %s now has, from %q on, and an import changes no task; add it there",
			it.task.Path, s.name, text.Head(oneLine(added[0]), 80))
	}
}

// boxHeadingOrDate matches the lines of an item that change without saying anything new.
var boxHeadingOrDate = lazy(`^#|^\W*(?:\d+[.)] )?\[.?\]|^\W*\w+(?:_at|At): `)
