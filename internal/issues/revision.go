package issues

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"autobuild/backlog"
)

// revision is a task file as an import changes it. After a failure, it does nothing more.
type revision struct {
	task    *backlog.Task // as it was
	memo    memo
	data    []byte
	changed []string // what the issue has changed
	kept    []string // what both the issue and a person have changed
	err     error
}

func (r *revision) setKey(key, value string) {
	if r.err == nil && backlog.KeyText(r.data, key) != value {
		r.data, r.err = backlog.SetKey(r.data, key, value)
	}
}

func (r *revision) setTitle(title string) {
	switch {
	case digest(title) == r.memo.Title:
	case digest(r.task.Title) == r.memo.Title, r.task.Title == title:
		r.setKey("title", title)
		r.changed = append(r.changed, "title")
	default:
		r.kept = append(r.kept, "title")
	}
	r.memo.Title = digest(title)
}

// setText replaces the issue's text. Where a person has edited that, it stays until they empty it.
func (r *revision) setText(text string) {
	if r.err != nil {
		return
	}
	before, rest, _ := strings.Cut(backlog.Body(r.data), textStart)
	end := strings.LastIndex(rest+"\n", textEnd) // the issue may quote that line
	old := strings.TrimSpace(rest[:max(end, 0)])
	replaceable := end >= 0 && (old == "" || digest(old) == r.memo.Text)
	switch {
	case end >= 0 && old == text:
		r.memo.Text = digest(text)
	case replaceable:
		r.data, r.err = backlog.SetBody(r.data, before+textStart+"\n"+text+"\n\n"+rest[end:])
		r.memo.Text = digest(text)
		r.changed = append(r.changed, "text")
	case digest(text) != r.memo.Text:
		r.kept = append(r.kept, "text")
	}
}

// setNeeds applies the change in the issue's dependencies, and keeps those that a person added or removed.
func (r *revision) setNeeds(ids []string) {
	before := r.data
	for _, id := range r.memo.Needs {
		if r.err == nil && !slices.Contains(ids, id) {
			r.data, r.err = backlog.RemoveFromList(r.data, "depends_on", id)
		}
	}
	for _, id := range ids {
		if r.err == nil && !slices.Contains(r.memo.Needs, id) {
			r.data, r.err = backlog.AddToList(r.data, "depends_on", id)
		}
	}
	r.memo.Needs = ids
	if !bytes.Equal(r.data, before) {
		r.changed = append(r.changed, "dependencies")
	}
}

// setStatus applies a change in the issue's standing, unless a person holds the task. word spells the status.
func (r *revision) setStatus(status backlog.Status, word string) {
	isOurs := r.task.Status == r.memo.Status && r.task.ClosingNote == ""
	heldByPerson := r.task.Status != backlog.Todo && !isOurs
	if r.err != nil || heldByPerson || status == r.memo.Status {
		return
	}
	r.memo.Status = status
	if status != r.task.Status {
		r.data, r.err = backlog.Stamp(r.data, word)
		r.changed = append(r.changed, "status")
	}
}

func (r *revision) saveMemo() {
	data, _ := json.Marshal(r.memo) // it holds only text and a number
	r.setKey(memoKey, string(data))
}
