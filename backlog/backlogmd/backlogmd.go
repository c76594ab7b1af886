// Package backlogmd knows the conventions of a Backlog.md project, so that one
// can be drained in place and still be read by that tool. It does no I/O.
//
// It is not part of autobuild's library: its names may change in any release.
package backlogmd

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"autobuild/backlog"
	"autobuild/internal/keyval"
	"autobuild/internal/text"
)

const rootConfig = "backlog.config.yml"

// Project is a Backlog.md project. A nil one stands for a plain tasks folder in Word and File.
type Project struct {
	// Completed and Archive are the folders of finished and of abandoned tasks.
	Completed, Archive string
	// Prefix and Digits are the shape of its ids.
	Prefix string
	Digits int

	words map[backlog.Status]string
	// custom gives the meaning of the statuses that backlog.Parse does not know, by their names in lower case.
	custom map[string]backlog.Status
	// priorities are the board's own, likewise.
	priorities map[string]int
}

// Reader gives a file by its path from the top of the repository, or nil.
type Reader func(name string) []byte

// settings reads one of the tool's settings files, by folded key. Its mistakes are for that tool to report.
func (read Reader) settings(name string) map[string]keyval.Field {
	content, _ := keyval.Decode(read(name))
	fields, _ := keyval.Split(content, 1)
	settings := map[string]keyval.Field{}
	for _, f := range fields {
		settings[keyval.Fold(f.Key)] = f
	}
	return settings
}

// word is a setting's value, or "" if it is missing or is not one value.
func word(f keyval.Field) string {
	s, _ := f.Text()
	return s
}

// Detect returns the tasks folder of the repository's Backlog.md project, or "".
func Detect(read Reader) string {
	configured := word(read.settings(rootConfig)["backlogdirectory"])
	for _, dir := range []string{configured, "backlog", ".backlog"} {
		if tasks := path.Join(dir, "tasks"); Open(read, tasks) != nil {
			return tasks
		}
	}
	return ""
}

// Open returns the project whose tasks are in tasksDir, or nil if that is a plain folder.
func Open(read Reader, tasksDir string) *Project {
	dir := path.Dir(tasksDir)
	if dir == "." || path.Base(tasksDir) != "tasks" {
		return nil
	}
	settings := read.settings(dir + "/config.yml")
	if _, named := settings["projectname"]; !named {
		settings = read.settings(rootConfig)
		if len(settings) == 0 || path.Clean(cmp.Or(word(settings["backlogdirectory"]), "backlog")) != dir {
			return nil
		}
	}
	prefix := cmp.Or(text.Slug(word(settings["taskprefix"]), 40), "task")
	p := &Project{
		Completed: dir + "/completed",
		Archive:   dir + "/archive/tasks",
		Prefix:    strings.ToUpper(prefix) + "-",
		words:     map[backlog.Status]string{backlog.Todo: "To Do", backlog.Done: "Done", backlog.Draft: "Draft"},
		custom:    map[string]backlog.Status{},
	}
	if digits, err := strconv.Atoi(word(settings["zeropaddedids"])); err == nil && digits > 0 && digits < 20 {
		p.Digits = digits
	}
	statuses, _ := settings["statuses"].Names() // without a readable list, the usual words apply
	p.learn(statuses, word(settings["defaultstatus"]))
	priorities, _ := settings["priorities"].Names() // likewise
	p.priorities = rank(priorities)
	return p
}

// learn gives each of the board's columns a meaning. Where no usual word has
// it, new tasks start in the one to do, and the last is done. Any other holds a task.
func (p *Project) learn(statuses []string, start string) {
	hasTodo := slices.ContainsFunc(statuses, func(s string) bool {
		return slices.Contains([]string{"todo", "ready", "open"}, keyval.Fold(s))
	})
	hasDone := slices.ContainsFunc(statuses, func(s string) bool {
		meaning, _ := usualMeaning(s)
		return meaning == backlog.Done
	})
	if !slices.Contains(statuses, start) && len(statuses) > 0 {
		start = statuses[0]
	}
	for i, status := range slices.Backward(statuses) { // the first of each meaning wins
		meaning, known := usualMeaning(status)
		if !known {
			switch {
			case status == start && !hasTodo:
				meaning = backlog.Todo
			case i == len(statuses)-1 && !hasDone:
				meaning = backlog.Done
			default:
				p.custom[strings.ToLower(status)] = backlog.Draft
				continue
			}
			p.custom[strings.ToLower(status)] = meaning
		}
		if keyval.Quote(status) == status {
			p.words[meaning] = status
		}
	}
}

// usualMeaning is what a status means in a plain task file.
func usualMeaning(status string) (meaning backlog.Status, known bool) {
	t := backlog.Parse("t.md", []byte("---\nstatus: "+keyval.Quote(status)+"\n---\n"))
	return t.Status, len(t.Problems) == 0
}

// rank numbers a board's priorities, which it lists from the highest. A usual word keeps its number.
func rank(priorities []string) map[string]int {
	numbers := map[string]int{}
	next := 0
	for _, priority := range priorities {
		t := backlog.Parse("t.md", []byte("---\npriority: "+keyval.Quote(priority)+"\n---\n"))
		if len(t.Problems) == 0 {
			next = t.Priority
		}
		numbers[strings.ToLower(priority)] = next
		next++
	}
	return numbers
}

// Word is how the project spells a status.
func (p *Project) Word(status backlog.Status) string {
	if p == nil {
		return string(status)
	}
	return cmp.Or(p.words[status], string(status))
}

// Finished reports whether a task file lies in the completed folder.
func (p *Project) Finished(file string) bool { return p != nil && path.Dir(file) == p.Completed }

// File gives the name and content of a new task's file.
func (p *Project) File(t *backlog.Task, body string) (name string, data []byte) {
	if p == nil {
		return strings.TrimLeft(t.ID, "_") + ".md", backlog.Format(t, body)
	}
	// The tool drops keys that it does not know when it edits a task, so only its own are used.
	var b strings.Builder
	b.WriteString("---\n")
	fmt.Fprintf(&b, "id: %s\n", keyval.Quote(t.ID))
	fmt.Fprintf(&b, "title: %s\n", keyval.Quote(t.Title))
	fmt.Fprintf(&b, "status: %s\n", p.Word(t.Status))
	if t.Created != "" {
		fmt.Fprintf(&b, "created_date: '%s'\n", t.Created)
	}
	if len(t.DependsOn) > 0 {
		b.WriteString("dependencies:\n")
	}
	for _, id := range t.DependsOn {
		fmt.Fprintf(&b, "  - %s\n", keyval.Quote(id))
	}
	if t.Priority != backlog.DefaultPriority {
		fmt.Fprintf(&b, "priority: %s\n", priorityWord(t.Priority))
	}
	b.WriteString("---\n")
	body = strings.TrimSpace(text.Plain(body))
	if body != "" {
		b.WriteString("\n## Description\n\n")
		fmt.Fprintf(&b, "<!-- SECTION:DESCRIPTION:BEGIN -->\n%s\n<!-- SECTION:DESCRIPTION:END -->\n", body)
	}
	name = strings.ToLower(t.ID) + " - " + cmp.Or(text.Slug(t.Title, 80), "Task") + ".md"
	return name, []byte(b.String())
}

// priorityWord is the nearest of the tool's three priorities.
func priorityWord(priority int) string {
	switch {
	case priority <= 1:
		return "high"
	case priority == 2:
		return "medium"
	}
	return "low"
}

// IDOf is the id, in lower case, that one of the tool's file names starts with.
func IDOf(name string) string {
	id, _, _ := strings.Cut(strings.TrimSuffix(name, path.Ext(name)), " ")
	return strings.ToLower(id)
}
