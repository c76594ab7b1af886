package backlog

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"autobuild/internal/keyval"
	"autobuild/internal/text"
)

// keys are the front matter keys that a task has.
var keys = [...]string{
	"id", "title", "status", "priority", "depends_on", "checks", "touches", "may_change",
	"agent", "model", "timeout_seconds", "imported_from",
}

// maxProblems is the most that one file reports.
const maxProblems = 50

// Parse reads one task file. It never returns nil: whatever is wrong is in the
// task's Problems, and the rest of the task is read as well as it can be.
func Parse(path string, data []byte) *Task {
	t := &Task{Path: path, Status: Todo, Priority: DefaultPriority}
	if len(data) > MaxTaskBytes {
		t.fail(1, "the file is larger than the limit of 1 MiB", "move the long text to another file and refer to it")
		data = data[:16<<10] // enough to learn its id and whether it is done
	}
	s, bad := keyval.Decode(data)
	if bad != nil && len(t.Problems) == 0 {
		t.fail(bad.Line, bad.Message, bad.Fix)
	}
	l := locate(s)
	switch {
	case l.unclosed:
		t.fail(l.line, "the front matter is never closed", "end it with a --- line")
	case strings.TrimSpace(s) == "":
		t.fail(1, "the file is empty", "describe the task in it, or delete it")
	case l.line == 0:
		t.findStrayKeys(s)
	default:
		t.readFrontMatter(s[l.start:l.end], l.line+1)
	}

	body := l.markdown(s)
	if t.ID == "" {
		t.ID = idFromName(path)
	}
	if !ValidID(t.ID) {
		t.fail(max(t.IDLine, 1), "invalid id "+show(t.ID)+": it cannot be part of a branch name",
			fmt.Sprintf("use letters, digits, dots and dashes, as in `id: %s`", cmp.Or(text.Slug(t.ID, 40), "task-1")))
	}
	if t.Title == "" {
		t.Title = cmp.Or(firstHeading(body), t.ID)
	}
	sum := sha256.Sum256([]byte(t.Title + "\x00" + strings.TrimSpace(body)))
	t.Hash = hex.EncodeToString(sum[:6])
	for i := range t.Problems {
		t.Problems[i].Warning = t.Status == Done
	}
	slices.SortStableFunc(t.Problems, func(a, b Problem) int { return a.Line - b.Line })
	return t
}

func (t *Task) fail(line int, message, fix string) {
	if len(t.Problems) < maxProblems {
		t.Problems = append(t.Problems, Problem{Path: t.Path, Line: line, Message: message, Fix: fix})
	}
}

// show quotes a value for a message.
func show(s string) string { return strconv.Quote(text.Head(s, MaxIDBytes)) }

func (t *Task) readFrontMatter(s string, line int) {
	fields, errs := keyval.Split(s, line)
	for _, e := range errs {
		t.fail(e.Line, e.Message, e.Fix)
	}
	var lines [len(keys)]int
	var others []keyval.Field
	for _, f := range fields {
		key := canonical(f.Key)
		i := slices.Index(keys[:], key)
		switch {
		case f.Key == "created_date":
			t.Created, _ = f.Text()
		case i < 0:
			others = append(others, f)
		case lines[i] != 0:
			t.fail(f.Line, fmt.Sprintf("duplicate key: %s is also given on line %d", key, lines[i]), "keep one")
			if again, _ := f.Text(); key == "status" && keyval.Fold(again) != string(t.Status) {
				t.Status = Todo // in doubt, so not done
			}
		default:
			lines[i] = f.Line
			if err := t.set(key, f); err != nil {
				t.fail(f.Line, "invalid "+key+": it "+err.Error(), "write it as in `"+example(key)+"`")
			}
		}
	}
	for _, f := range others {
		key, misspelt := nearMiss(keyval.Fold(f.Key))
		if key != "" && (misspelt || lines[slices.Index(keys[:], key)] == 0) {
			t.fail(f.Line, "unknown key "+show(f.Key), fmt.Sprintf("did you mean %s? If it is your own, rename it to x-%s", key, text.Head(f.Key, 40)))
		}
	}
}

// canonical returns the key that this spelling stands for, or "".
func canonical(key string) string {
	if slices.Contains(keys[:], key) {
		return key
	}
	switch key = keyval.Fold(key); key {
	case "id", "title", "status", "priority", "checks", "touches", "agent", "model":
		return key
	case "dependson", "dependencies", "dependency", "depends", "deps", "blockedby":
		return "depends_on"
	case "check":
		return "checks"
	case "maychange":
		return "may_change"
	case "timeoutseconds":
		return "timeout_seconds"
	case "importedfrom":
		return "imported_from"
	}
	return ""
}

// nearMiss returns the key that a folded, unknown one was probably meant to be,
// and whether it is a slip of the fingers rather than another word for it.
func nearMiss(folded string) (key string, misspelt bool) {
	switch folded {
	case "state":
		return "status", false
	case "prio":
		return "priority", false
	case "requires", "needs", "after", "prerequisites":
		return "depends_on", false
	case "timeout", "timeoutsecs", "timeoutminutes":
		return "timeout_seconds", false
	case "touch":
		return "touches", false
	case "mode", "dependents", "dependants", // words in their own right, then Backlog.md's usual keys
		"assignee", "createddate", "updateddate", "labels", "milestone", "references", "parenttaskid", "ordinal":
		return "", false
	}
	if len(folded) > 20 || strings.HasPrefix(folded, "x") {
		return "", false
	}
	nearest, edits := text.Nearest(folded, []string{
		"title", "status", "priority", "dependson", "dependencies", "checks", "touches", "maychange",
		"agent", "model", "timeoutseconds",
	})
	letters := func(s string) []byte { return slices.Sorted(slices.Values([]byte(s))) }
	if edits == 1 || edits == 2 && (len(nearest) > 7 || slices.Equal(letters(folded), letters(nearest))) {
		return canonical(nearest), true
	}
	return "", false
}

func example(key string) string {
	switch key {
	case "depends_on":
		return key + ": [task-1, task-2]"
	case "checks":
		return key + `: ["make test"]`
	case "touches", "may_change":
		return key + ": [docs/, Makefile]"
	}
	return key + ": value"
}

// set reads one entry. It reports bad values itself, and returns the error of
// an entry that has the wrong shape.
func (t *Task) set(key string, f keyval.Field) (err error) {
	switch key {
	case "title":
		t.Title = f.Phrase()
	case "depends_on":
		t.DependsOnLine = f.Line
		t.DependsOn, err = f.Names()
		for line := range strings.Lines(f.Raw) {
			if line = strings.TrimLeft(line, " \t-"); len(line) > 1 && line[0] == '#' && isDigit(line[1]) {
				t.fail(f.Line, "invalid depends_on: "+show(strings.TrimSpace(line))+" would be ignored as a comment", "write ids without the #")
			}
		}
		if slices.ContainsFunc(t.DependsOn, func(id string) bool { return strings.Contains(id, ",") }) {
			t.DependsOn, err = keyval.Field{Raw: strings.Join(t.DependsOn, ",")}.Names() // "a, b" in quotes
		}
	case "checks":
		t.Checks, err = f.List()
	case "touches":
		t.Touches, err = f.Names()
	case "may_change":
		t.MayChange, err = f.Names()
	default:
		var value string
		if value, err = f.Text(); value != "" {
			t.setText(key, value, f.Line)
		}
	}
	return err
}

func (t *Task) setText(key, value string, line int) {
	switch key {
	case "id":
		t.ID, t.IDLine = value, line
	case "status":
		var known bool
		if t.Status, known = parseStatus(value); !known {
			t.fail(line, "unknown status "+show(value), "use todo or done, or hold the task with draft, blocked, review, cancelled or human")
		}
	case "priority":
		var known bool
		if t.Priority, known = parsePriority(value); !known {
			t.fail(line, "invalid priority "+show(value), "use a whole number (lower runs first), or high, medium or low")
		}
	case "agent":
		t.Agent = strings.ToLower(value)
	case "model":
		t.Model = value
	case "imported_from":
		t.ImportedFrom = value
	case "timeout_seconds":
		if n, err := strconv.ParseInt(value, 10, 32); err == nil && n >= 0 {
			t.TimeoutSeconds = int(n)
		} else {
			t.fail(line, "invalid timeout_seconds "+show(value), "use a whole number of seconds, such as 1800")
		}
	}
}

func parseStatus(s string) (status Status, known bool) {
	switch keyval.Fold(s) {
	case "todo", "open", "pending", "ready", "new", "notstarted", "claimed", "inprogress", "doing", "wip":
		return Todo, true
	case "done", "complete", "completed", "finished", "closed", "merged":
		return Done, true
	case "draft", "deferred", "hold", "onhold", "held":
		return Draft, true
	case "blocked":
		return Blocked, true
	case "timeout", "timedout":
		return Timeout, true
	case "review", "inreview":
		return Review, true
	case "cancelled", "canceled", "wontdo", "won'tdo", "wontfix", "won'tfix":
		return Cancelled, true
	case "human", "needshuman":
		return Human, true
	}
	return Todo, false
}

func parsePriority(s string) (priority int, known bool) {
	s = strings.ToLower(s)
	if n, err := strconv.Atoi(strings.TrimPrefix(s, "p")); err == nil {
		return n, true
	}
	switch s {
	case "critical", "urgent", "highest":
		return 0, true
	case "high":
		return 1, true
	case "medium", "normal":
		return 2, true
	case "low":
		return 3, true
	case "lowest":
		return 4, true
	}
	return DefaultPriority, s == "none"
}

// findStrayKeys reports a status or dependencies near the top of a file with no
// front matter. Ignoring them would run finished work, or run it too early.
func (t *Task) findStrayKeys(s string) {
	for n := 1; n <= 12 && s != "" && !strings.HasPrefix(s, "```"); n++ {
		var line string
		line, s = keyval.CutLine(s)
		if n == 1 && strings.TrimSpace(line) == "+++" {
			t.fail(n, "cannot read TOML front matter", "write `key: value` lines between two --- lines")
			return
		}
		written, value, ok := keyval.CutKey(line)
		if !ok {
			continue
		}
		status, known := parseStatus(value)
		if key := canonical(written); key == "depends_on" && value != "" || key == "status" && known && status != Todo {
			t.fail(n, "no front matter, so "+key+" would be ignored", "put the keys between two --- lines at the very top of the file")
			return
		}
	}
}

// idFromName is the file's stem, with dashes for whatever an id cannot hold.
func idFromName(file string) string {
	stem := strings.TrimSuffix(path.Base(file), path.Ext(file))
	if ValidID(stem) {
		return stem
	}
	return cmp.Or(text.Slug(stem, MaxIDBytes-16), stem) // room for the suffixes of follow-ups
}

func firstHeading(body string) string {
	code, previous := false, ""
	for line := range strings.Lines(body) {
		line = strings.TrimSpace(line)
		rest := strings.TrimLeft(line, "#")
		switch {
		case strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~"):
			code = !code
		case code:
		case rest != line && (strings.HasPrefix(rest, " ") || strings.HasPrefix(rest, "\t")):
			if open := strings.TrimRight(rest, "#"); strings.HasSuffix(open, " ") {
				rest = open
			}
			return strings.TrimSpace(rest)
		case previous != "" && line != "" && strings.Trim(line, "=") == "":
			return previous
		}
		previous = line
	}
	return ""
}
