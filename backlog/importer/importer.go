// Package importer turns the backlogs of other tools into task files. It reads
// through an fs.FS and writes nothing.
//
// It is not part of autobuild's library: its names may change in any release.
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
	Format   string   `json:"format"` // checklist, plan, spec-kit, task-master, beads, ralph or tickets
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

// source is a backlog being imported.
type source struct {
	Result
	fsys       fs.FS
	name       string
	existing   []*backlog.Task
	scope      string // what tells this list from others that the same file has held
	sequential bool   // each item waits for those before it
	items      []*item
}

// Import reads the file called name, which is a path in fsys, and returns the
// task files that existing lacks. fsys should be the whole repository, because
// each task records name, and that is how a later import knows it.
func Import(fsys fs.FS, name string, existing []*backlog.Task) (*Result, error) {
	s := &source{fsys: fsys, name: name, existing: existing}
	s.Result = Result{Files: []File{}, Skipped: []Skip{}, Warnings: []string{}, Checks: []string{}}
	content, err := s.read(name, maxSourceBytes)
	if err != nil {
		return nil, err
	}
	ext := strings.ToLower(path.Ext(name))
	switch {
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
	s.recognise()
	s.findNeeds()
	s.joinSteps()
	if err := s.nameNew(); err != nil {
		return nil, err
	}
	s.link()
	if err := s.write(); err != nil {
		return nil, err
	}
	return &s.Result, nil
}

// read returns a file as text with Unix line endings and no colour codes.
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
	return withoutColour(keyval.Unix(content)), nil
}

// colourCode also matches what a terminal puts around a link.
var colourCode = lazy(`\x1b\[[0-9;:?]*[A-Za-z]|\x1b\(B|\x1b\][^\a\x1b\n]*(?:\a|\x1b\\)`)

func withoutColour(s string) string {
	if !strings.Contains(s, "\x1b") {
		return s
	}
	return colourCode().ReplaceAllString(s, "")
}

var lazy = text.Pattern

func (s *source) add(it *item) {
	it.title = cmp.Or(oneLine(it.title), it.key)
	s.items = append(s.items, it)
}

func oneLine(s string) string { return strings.Join(strings.Fields(s), " ") }

func (s *source) skip(item, format string, args ...any) {
	s.Skipped = append(s.Skipped, Skip{item, fmt.Sprintf(format, args...)})
}

func (s *source) warn(format string, args ...any) {
	s.Warnings = append(s.Warnings, fmt.Sprintf(format, args...))
}

// write formats the new tasks, and reads them back as a run would.
func (s *source) write() error {
	all := slices.Clone(s.existing)
	isNew := map[string]bool{}
	for _, it := range s.items {
		if !it.isNew {
			continue
		}
		t := it.task
		data := backlog.Format(t, s.body(it))
		f := File{Name: t.ID + ".md", ID: t.ID, Title: t.Title, Status: t.Status, Data: data}
		if len(f.Data) > backlog.MaxTaskBytes {
			return fmt.Errorf("%s: %s is larger than the limit of 1 MiB for a task; shorten it", s.name, it.key)
		}
		s.Files = append(s.Files, f)
		all = append(all, backlog.Parse(f.Name, f.Data))
		isNew[f.Name] = true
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
