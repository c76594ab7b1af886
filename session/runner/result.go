package runner

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"autobuild/backlog/store"
	"autobuild/internal/text"
	"autobuild/session/worktree"
)

// What a record takes from a result.
const (
	resultLimit   = 1 << 20
	summaryLimit  = 8 << 10
	followupLimit = 50
)

// result is a session's own report. Its task and commit are never trusted, so they are not read.
type result struct {
	cause     store.Cause
	summary   string
	followups []store.Followup
	untitled  []string // follow-ups with no title, as they were written

	unmet, assumptions []string
	listsUnmet         bool     // it has that field, if only as an empty list
	evidence           []string // what may be the paths of files
}

// readResult returns nil unless the session has written a valid result.
func readResult(dir string) *result {
	file, err := worktree.ReadLog(filepath.Join(dir, ResultFile))
	if err != nil {
		return nil
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, resultLimit)) // what is cut short does not parse
	return parseResult(data)
}

// causeOfStatus has the statuses that the contract lets a session report.
var causeOfStatus = map[string]store.Cause{
	"COMPLETE":    store.Complete,
	"BLOCKED":     store.GaveUp,
	"NEEDS_HUMAN": store.Question,

	"NOTHING_TO_CHANGE": store.NothingToChange,
}

// parseResult reads the first JSON object in data, since agents put fences and byte order marks around it.
func parseResult(data []byte) *result {
	var raw struct {
		Status             string
		Summary, Followups any
		Unmet, Assumptions any
		Evidence           any
		UnmetCriteria      any `json:"unmet_criteria"`
	}
	start := max(bytes.IndexByte(data, '{'), 0)
	if json.NewDecoder(bytes.NewReader(data[start:])).Decode(&raw) != nil {
		return nil
	}
	words := strings.Fields(strings.ReplaceAll(strings.ToUpper(raw.Status), "-", " "))
	cause, known := causeOfStatus[strings.Join(words, "_")]
	unmet := addStatements(statements(raw.Unmet), statements(raw.UnmetCriteria)...)
	if !known && len(unmet) == 0 {
		return nil
	}
	// Under a status of its own making, such as PARTIAL, the admission still counts, and keeps the work from landing.
	res := &result{cause: cmp.Or(cause, store.Complete), summary: prose(raw.Summary, summaryLimit), unmet: unmet}
	res.listsUnmet = raw.Unmet != nil
	res.assumptions = statements(raw.Assumptions)
	res.evidence = stringsIn(raw.Evidence)
	list, isList := raw.Followups.([]any)
	if !isList && prose(raw.Followups, 200) != "" {
		list = []any{raw.Followups}
	}
	for _, item := range list {
		res.takeFollowup(item)
	}
	return res
}

// takeFollowup reads an object, or a title by itself.
func (res *result) takeFollowup(item any) {
	fields, isObject := item.(map[string]any)
	if !isObject {
		fields = map[string]any{"title": item}
	}
	f := store.Followup{Title: text.Line(prose(fields["title"], 200)), Notes: prose(fields["notes"], 4<<10)}
	f.Priority, _ = strconv.Atoi(prose(fields["priority"], 9)) // zero stands for the default
	switch {
	case f.Title != "":
		res.followups = append(res.followups, f)
	case isObject && len(fields) > 0:
		written, _ := json.Marshal(fields) // it came from JSON
		res.untitled = append(res.untitled, text.Line(prose(string(written), 300)))
	}
}

// addFollowups gives the record the result's follow-ups, and notes those that it cannot take.
func (res *result) addFollowups(r *store.Record) {
	var surplus []string
	for _, f := range res.followups {
		if slices.ContainsFunc(r.Followups, func(known store.Followup) bool { return known.Title == f.Title }) {
			continue
		}
		if len(r.Followups) < followupLimit {
			r.Followups = append(r.Followups, f)
		} else {
			surplus = append(surplus, f.Title)
		}
	}
	note := func(items []string, why string) {
		if len(items) > 0 && !slices.Contains(r.Unfiled, text.List(items)+why) {
			r.Unfiled = append(r.Unfiled, text.List(items)+why)
		}
	}
	note(surplus, fmt.Sprintf(": a task may have %d", followupLimit))
	note(res.untitled, ": it has no title")
}

// prose makes any JSON value safe, bounded text.
func prose(value any, limit int) string {
	if value == nil {
		return ""
	}
	return text.Head(strings.TrimSpace(text.Plain(text.Redact(fmt.Sprint(value)))), limit)
}
