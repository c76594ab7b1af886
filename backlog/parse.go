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
	t.HasFrontMatter = l.line > 0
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
		better := cmp.Or(text.Slug(t.ID, 40), "task-1")
		t.fail(max(t.IDLine, 1), "invalid id "+show(t.ID)+": it cannot be part of a branch name",
			"use letters, digits, dots and dashes, as in `id: "+better+"`")
	}
	if t.Title == "" {
		t.Title = cmp.Or(firstHeading(body), t.ID)
	}
	sum := sha256.Sum256([]byte(t.Title + "\x00" + strings.TrimSpace(body)))
	t.Hash = hex.EncodeToString(sum[:6])
	for i := range t.Problems {
		t.Problems[i].Warning = t.Status.Closed()
	}
	slices.SortStableFunc(t.Problems, func(a, b Problem) int { return a.Line - b.Line })
	return t
}

func (t *Task) fail(line int, message, fix string) {
	t.report(Problem{Line: line, Message: message, Fix: fix})
}

func (t *Task) report(p Problem) {
	if len(t.Problems) < maxProblems {
		p.Path = t.Path
		t.Problems = append(t.Problems, p)
	}
}

// show quotes a value for a message.
func show(s string) string { return strconv.Quote(text.Head(s, MaxIDBytes)) }

func (t *Task) readFrontMatter(s string, line int) {
	fields, errs := keyval.Split(s, line)
	for _, e := range errs {
		t.fail(e.Line, e.Message, e.Fix)
	}
	var lines [len(keys)]int // where each key is given, or 0
	var unknown []keyval.Field
	for _, f := range fields {
		key := canonical(f.Key)
		i := slices.Index(keys[:], key)
		switch {
		case f.Key == "created_date":
			t.Created, _ = f.Text() // it is another tool's key, so a bad value is no problem of ours
		case keyval.Fold(f.Key) == "parenttaskid":
			t.Parent, _ = f.Text()
		case keyval.Fold(f.Key) == "subtasks":
			t.Subtasks, _ = f.Names()
		case i < 0:
			unknown = append(unknown, f)
		case lines[i] != 0:
			t.duplicate(key, f, lines[i])
		default:
			lines[i] = f.Line
			if err := t.set(key, f); err != nil {
				t.fail(f.Line, "invalid "+key+": it "+err.Error(), "write it as in `"+example(key)+"`")
			}
		}
	}
	for _, f := range unknown {
		key, misspelt := nearMiss(keyval.Fold(f.Key))
		if key == "" {
			continue
		}
		missing := lines[slices.Index(keys[:], key)] == 0
		if misspelt || missing {
			fix := fmt.Sprintf("did you mean %s? If it is your own, rename it to x-%s", key, text.Head(f.Key, 40))
			t.fail(f.Line, "unknown key "+show(f.Key), fix)
		}
	}
}

// duplicate reports an entry whose key was given before.
func (t *Task) duplicate(key string, f keyval.Field, firstLine int) {
	t.fail(f.Line, fmt.Sprintf("duplicate key: %s is also given on line %d", key, firstLine), "keep one")
	if key != "status" {
		return
	}
	again, _ := f.Text() // a bad value differs from any status
	if keyval.Fold(again) != string(t.Status) {
		t.Status = Todo // in doubt, so not done
	}
}

// set reads one entry. It reports bad values itself, and returns the error of
// an entry that has the wrong shape.
func (t *Task) set(key string, f keyval.Field) (err error) {
	switch key {
	case "title":
		t.Title = f.Phrase()
	case closedKey:
		t.ClosingNote = f.Phrase()
	case amendedKey:
		t.Amended = f.Phrase()
	case "depends_on":
		err = t.setDependsOn(f)
	case "checks":
		t.Checks, err = f.List()
	case "touches":
		t.Touches, err = f.Names()
	case "may_change":
		t.MayChange, err = f.Names()
	default:
		var value string
		value, err = f.Text()
		if value != "" {
			t.setText(key, value, f.Line)
		}
	}
	return err
}

func (t *Task) setDependsOn(f keyval.Field) (err error) {
	t.DependsOnLine = f.Line
	for line := range strings.Lines(f.Raw) {
		line = strings.TrimLeft(line, " \t-")
		if len(line) > 1 && line[0] == '#' && isDigit(line[1]) {
			message := "invalid depends_on: " + show(strings.TrimSpace(line)) + " would be ignored as a comment"
			t.fail(f.Line, message, "write ids without the #")
		}
	}
	t.DependsOn, err = f.Names()
	if slices.ContainsFunc(t.DependsOn, func(id string) bool { return strings.Contains(id, ",") }) {
		t.DependsOn, err = keyval.Field{Raw: strings.Join(t.DependsOn, ",")}.Names() // "a, b" in quotes
	}
	return err
}

func (t *Task) setText(key, value string, line int) {
	switch key {
	case "id":
		t.ID = value
		t.IDLine = line
	case "status":
		status, known := parseStatus(value)
		t.Status = status
		t.HasStatus = true
		if !known {
			t.report(Problem{
				Line:          line,
				Message:       "unknown status " + show(value),
				Fix:           "use todo or done, or hold the task with draft, blocked, review, cancelled or human",
				UnknownStatus: value,
			})
		}
	case "priority":
		priority, known := parsePriority(value)
		t.Priority = priority
		if !known {
			t.report(Problem{
				Line:            line,
				Message:         "invalid priority " + show(value),
				Fix:             "use a whole number (lower runs first), or high, medium or low",
				UnknownPriority: value,
			})
		}
	case "agent":
		t.Agent = strings.ToLower(value)
	case "model":
		t.Model = value
	case "imported_from":
		t.ImportedFrom = value
	case "timeout_seconds":
		seconds, err := strconv.ParseInt(value, 10, 32)
		if err != nil || seconds < 0 {
			t.fail(line, "invalid timeout_seconds "+show(value), "use a whole number of seconds, such as 1800")
			return
		}
		t.TimeoutSeconds = int(seconds)
	}
}

// findStrayKeys reports a status or dependencies near the top of a file with no
// front matter. Ignoring them would run finished work, or run it too early.
func (t *Task) findStrayKeys(s string) {
	const topLines = 12
	for n := 1; n <= topLines && s != "" && !strings.HasPrefix(s, "```"); n++ {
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
		if key := canonical(written); delaysTask(key, value) {
			const fix = "put the keys between two --- lines at the very top of the file"
			t.fail(n, "no front matter, so "+key+" would be ignored", fix)
			return
		}
	}
}

// delaysTask reports whether an entry would keep its task from running at once.
func delaysTask(key, value string) bool {
	switch key {
	case "depends_on":
		return value != ""
	case "status":
		status, known := parseStatus(value)
		return known && status != Todo
	}
	return false
}

// idFromName is the file's stem, with dashes for whatever an id cannot hold.
func idFromName(file string) string {
	stem := strings.TrimSuffix(path.Base(file), path.Ext(file))
	if ValidID(stem) {
		return stem
	}
	return cmp.Or(text.Slug(stem, MaxIDBytes-16), stem) // room for the suffixes of follow-ups
}

// firstHeading returns the text of the first heading that is not in a block of code, or "".
func firstHeading(body string) string {
	inCode := false
	previous := ""
	for line := range strings.Lines(body) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~") {
			inCode = !inCode
		}
		if !inCode {
			if heading, ok := hashHeading(line); ok {
				return heading
			}
			underlines := line != "" && strings.Trim(line, "=") == ""
			if underlines && previous != "" {
				return previous
			}
		}
		previous = line
	}
	return ""
}

// hashHeading reads a line such as "## Title" or "## Title ##".
func hashHeading(line string) (heading string, ok bool) {
	rest := strings.TrimLeft(line, "#")
	spaced := strings.HasPrefix(rest, " ") || strings.HasPrefix(rest, "\t")
	if rest == line || !spaced {
		return "", false
	}
	if open := strings.TrimRight(rest, "#"); strings.HasSuffix(open, " ") {
		rest = open
	}
	return strings.TrimSpace(rest), true
}
