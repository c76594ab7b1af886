// Package importer turns the backlogs of other tools into task files. It reads
// through an fs.FS and writes nothing.
package importer

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"autobuild/backlog"
	"autobuild/internal/keyval"
	"autobuild/internal/text"
)

const maxSourceBytes = 64 << 20

// Result is what an import would add. Its text comes from the source as it is.
type Result struct {
	Format   string   `json:"format"` // checklist, spec-kit, task-master, beads, ralph or tickets
	Files    []File   `json:"files"`
	Skipped  []Skip   `json:"skipped"`
	Warnings []string `json:"warnings"` // what a person should look at before a run
	Checks   []string `json:"checks"`   // commands to offer as the checks setting
}

// File is a new task file.
type File struct {
	Name   string         `json:"name"` // within the tasks folder
	ID     string         `json:"id"`
	Title  string         `json:"title"`
	Status backlog.Status `json:"status"`
	Data   []byte         `json:"-"`
}

// Skip is something in the source that makes no new task.
type Skip struct {
	Item   string `json:"item"`
	Reason string `json:"reason"`
}

// item is one piece of work in a source.
type item struct {
	key         string // what the source calls it
	id          string // the task id it would like, or "" for the next number
	title, body string
	status      backlog.Status
	priority    int
	needs       []string // keys
	group       int      // in a sequential source, neighbours of one group above 0 run side by side

	task  *backlog.Task // the task that stands for it
	isNew bool
}

// source is a backlog being imported.
type source struct {
	Result
	fsys       fs.FS
	name       string
	scope      string // what tells this list from others that the same file has held
	sequential bool   // each item waits for those before it
	items      []*item
}

// Import reads the file called name, which is a path in fsys, and returns the
// task files that existing lacks. fsys should be the whole repository, because
// each task records name, and that is how a later import knows it.
func Import(fsys fs.FS, name string, existing []*backlog.Task) (*Result, error) {
	s := &source{fsys: fsys, name: name}
	s.Result = Result{Files: []File{}, Skipped: []Skip{}, Warnings: []string{}, Checks: []string{}}
	content, err := s.read(name, maxSourceBytes)
	if err != nil {
		return nil, err
	}
	switch ext := strings.ToLower(path.Ext(name)); {
	case strings.TrimSpace(content) == "":
		err = fmt.Errorf("%s: the file is empty; write or export the tasks first", name)
	case ext == ".json" || ext == ".jsonl" || strings.HasPrefix(strings.TrimSpace(content), "{"):
		err = s.readJSON(content)
	default:
		err = s.readMarkdown(content)
	}
	if err != nil {
		return nil, err
	}
	s.recognise(existing)
	if err := s.nameNew(existing); err != nil {
		return nil, err
	}
	s.link(existing)
	if err := s.write(existing); err != nil {
		return nil, err
	}
	return &s.Result, nil
}

// read returns a file as text with Unix line endings.
func (s *source) read(name string, limit int) (string, error) {
	f, err := s.fsys.Open(name)
	if err != nil {
		return "", err
	}
	data, err := io.ReadAll(io.LimitReader(f, int64(limit)+1))
	if err = errors.Join(err, f.Close()); err != nil {
		return "", err
	}
	if len(data) > limit {
		return "", fmt.Errorf("%s: the file is larger than the limit of %d MiB; split it", name, limit>>20)
	}
	content, bad := keyval.Decode(data)
	if bad != nil {
		return "", fmt.Errorf("%s:%d: %s; %s", name, bad.Line, bad.Message, bad.Fix)
	}
	return keyval.Unix(content), nil
}

func (s *source) add(it *item) {
	it.title = cmp.Or(strings.Join(strings.Fields(it.title), " "), it.key)
	s.items = append(s.items, it)
}

func (s *source) skip(item, format string, args ...any) {
	s.Skipped = append(s.Skipped, Skip{item, fmt.Sprintf(format, args...)})
}

func (s *source) warn(format string, args ...any) {
	s.Warnings = append(s.Warnings, fmt.Sprintf(format, args...))
}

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
	claimed := map[*backlog.Task]bool{}
	pair := func(ofTask func(*backlog.Task) string, ofItem func(*item) string) {
		free := map[string][]*backlog.Task{}
		for _, t := range existing {
			if !claimed[t] {
				key := strings.ToLower(ofTask(t))
				free[key] = append(free[key], t)
			}
		}
		for _, it := range s.items {
			if key := strings.ToLower(ofItem(it)); it.task == nil && len(free[key]) > 0 {
				it.task, free[key] = free[key][0], free[key][1:]
				claimed[it.task] = true
			}
		}
	}
	pair(func(t *backlog.Task) string { return t.ImportedFrom + "\n" + t.Title },
		func(it *item) string { return s.origin(it.key) + "\n" + it.title })
	pair(func(t *backlog.Task) string {
		if strings.HasPrefix(t.ImportedFrom, s.origin("")) {
			return t.Title
		}
		return ""
	}, func(it *item) string { return it.title })
	pair(func(t *backlog.Task) string { return t.ImportedFrom }, func(it *item) string { return s.origin(it.key) })
	// The source has moved, or the task was copied from it by hand.
	pair(func(t *backlog.Task) string {
		file, key, imported := strings.Cut(t.ImportedFrom, "#")
		if !imported {
			key = strings.TrimPrefix(s.origin(t.ID), s.name+"#")
		} else if _, err := fs.Stat(s.fsys, file); err == nil {
			return ""
		}
		return s.name + "#" + key + "\n" + t.Title
	}, func(it *item) string { return s.origin(it.key) + "\n" + it.title })

	for _, it := range s.items {
		if it.task == nil {
			continue
		}
		if it.task.Title == it.title {
			s.skip(it.title, "already imported as %s", it.task.ID)
		} else {
			s.skip(it.title, "already imported as %s, titled %q", it.task.ID, it.task.Title)
		}
		if it.status == backlog.Done && it.task.Status != backlog.Done {
			s.warn("%s is done in %s but not in %s; set `status: done` there, or it will run", it.task.ID, s.name, it.task.Path)
		}
	}
}

// nameNew makes a task for each new item, with an id and a file name that are free.
func (s *source) nameNew(existing []*backlog.Task) error {
	taken := map[string]bool{}
	for _, t := range existing {
		taken[strings.ToLower(t.ID)], taken[strings.ToLower(stem(t.Path))] = true, true
	}
	count, prefix := len(existing), cmp.Or(text.Slug(strings.ToLower(stem(s.name)), 40), "task")
	last := map[string]int{} // the last number tried after each wanted id
	for _, it := range s.items {
		if it.task != nil {
			continue
		}
		if count++; count > backlog.MaxTasks {
			return fmt.Errorf("%s: that would be more than the limit of %d tasks; import a part of it", s.name, backlog.MaxTasks)
		}
		wanted := it.id
		if len(wanted) > 80 || !backlog.ValidID(wanted) || !backlog.IsTaskFile(wanted+".md") {
			wanted = strings.TrimPrefix(text.Slug(wanted, 80), "_")
			if wanted != "" && !backlog.IsTaskFile(wanted+".md") {
				wanted = "task-" + wanted
			}
		}
		id := wanted
		for id == "" || taken[strings.ToLower(id)] {
			if last[wanted]++; wanted == "" {
				id = fmt.Sprintf("%s-%03d", strings.TrimLeft(prefix, "_"), last[wanted])
			} else {
				id = fmt.Sprintf("%s-%d", wanted, last[wanted]+1)
			}
		}
		if wanted != "" && id != wanted {
			s.warn("another task is called %s, so %q is %s", wanted, it.title, id)
		}
		taken[strings.ToLower(id)] = true
		it.isNew, it.task = true, &backlog.Task{
			ID: id, Title: it.title, Status: it.status, Priority: it.priority, ImportedFrom: s.origin(it.key),
		}
	}
	return nil
}

func stem(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }

// write formats the new tasks, and reads them back as a run would.
func (s *source) write(existing []*backlog.Task) error {
	all, isNew := slices.Clone(existing), map[string]bool{}
	for _, it := range s.items {
		if !it.isNew {
			continue
		}
		t := it.task
		f := File{t.ID + ".md", t.ID, t.Title, t.Status, backlog.Format(t, it.body)}
		if len(f.Data) > backlog.MaxTaskBytes {
			return fmt.Errorf("%s: %s is larger than the limit of 1 MiB for a task; shorten it", s.name, it.key)
		}
		s.Files, all, isNew[f.Name] = append(s.Files, f), append(all, backlog.Parse(f.Name, f.Data)), true
	}
	for _, p := range backlog.New(all).Problems() {
		if isNew[p.Path] {
			s.warn("%s", p)
		}
	}
	return nil
}

// asKey reads a word of the source as that key of a task file would be read.
func asKey(key, word string) (t *backlog.Task, known bool) {
	t = backlog.Parse("item.md", []byte("---\n"+key+": "+keyval.Quote(word)+"\n---\n"))
	return t, len(t.Problems) == 0
}

// status translates a status. One that is unknown holds the task.
func (s *source) status(key, word string) backlog.Status {
	if t, known := asKey("status", word); known {
		return t.Status
	}
	s.warn("%s has the status %q, so it is held as a draft", key, word)
	return backlog.Draft
}

// priority translates a priority. One that is unknown is the default.
func (s *source) priority(key, word string) int {
	whole, _, _ := strings.Cut(word, ".") // JSON may write 1 as 1.0
	t, known := asKey("priority", whole)
	if !known {
		s.warn("%s has the priority %q, so it comes last", key, word)
	}
	return t.Priority
}

// sections makes Markdown of pairs of heading and text, less those with no text.
func sections(pairs ...string) string {
	var parts []string
	for pair := range slices.Chunk(pairs, 2) {
		if body := strings.TrimSpace(pair[1]); body != "" {
			parts = append(parts, "## "+pair[0]+"\n\n"+body)
		}
	}
	return strings.Join(parts, "\n\n")
}
