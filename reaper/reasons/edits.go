package reasons

import (
	"slices"
	"strings"

	"autobuild/internal/git"
)

// edit is a run of changed lines.
type edit struct {
	removed, added []*line

	isCompared, differs bool // see changesLogic
}

// line is a changed line that is not blank.
type line struct {
	whole     string // trimmed
	text      string // as much of that as is searched
	isComment bool
	function  function // that it is in, or starts
	isFirst   bool     // nothing but comments stands between it and the start of the function
	below     string   // the next line of code in the same version of the file, if the patch has it
}

// function is the zero value outside any.
type function struct {
	name   string
	indent int
	isOld  bool // the change leaves its first line alone
}

// reader follows one version of a file through a hunk.
type reader struct {
	function function
	atStart  bool
	waiting  []*line // for the next line of code
}

func readEdits(hunks []git.Hunk) (edits []*edit) {
	for _, hunk := range hunks {
		before := reader{function: function{name: declaredBy(hunk.Section), isOld: true}}
		after := before
		var current *edit
		for _, p := range hunk.Lines {
			if strings.TrimSpace(p.Text) == "" {
				continue
			}
			if p.Sign == ' ' {
				before.read(p)
				after.read(p)
				current = nil
				continue
			}
			if current == nil {
				current = &edit{}
				edits = append(edits, current)
			}
			if p.Sign == '+' {
				current.added = append(current.added, after.read(p))
			} else {
				current.removed = append(current.removed, before.read(p))
			}
		}
	}
	return edits
}

func (r *reader) read(p git.PatchLine) *line {
	l := &line{whole: strings.TrimSpace(p.Text)}
	l.text = l.whole[:min(len(l.whole), longestLine)]
	l.isComment = isComment(l.text)
	if l.isComment {
		l.function, l.isFirst = r.function, r.atStart
		r.waiting = append(r.waiting, l)
		return l
	}
	indent := len(p.Text) - len(strings.TrimLeft(p.Text, " \t"))
	if indent <= r.function.indent && l.text[0] != ')' && l.text != "{" {
		r.function = function{}
	}
	name := declaredBy(l.text)
	if name != "" {
		r.function = function{name: name, indent: indent, isOld: p.Sign == ' '}
	}
	for _, above := range r.waiting {
		above.below = l.text
	}
	l.function, l.isFirst = r.function, r.atStart
	r.waiting = append(r.waiting[:0], l)
	r.atStart = name != "" || r.atStart && l.text == "{"
	return l
}

func isComment(line string) bool {
	starts := func(mark string) bool { return strings.HasPrefix(line, mark) }
	if starts("#[") || starts("#!") || starts("#if") || starts("#define") {
		return false
	}
	marks := []string{"#", "//", "/*", "* ", "*/", "-- ", "<!--", `"""`, "'''"}
	return line == "*" || slices.ContainsFunc(marks, starts)
}

// declaredBy is the name of the function that a line starts, or "". It is written out because a pattern is too slow.
func declaredBy(line string) string {
	if strings.HasPrefix(line, "func (") { // a method in Go
		_, method, _ := strings.Cut(line, ") ")
		line = "func " + method
	}
	end := strings.IndexAny(line, "(=")
	if end < 0 {
		end = len(line)
	}
	head, rest := strings.TrimRight(line[:end], " :?"), line[end:]
	first, _, _ := strings.Cut(head, " ")
	name := head[strings.LastIndexAny(head, " .*")+1:]
	if value, ok := strings.CutPrefix(rest, "= "); ok {
		value = strings.TrimPrefix(value, "async ")
		isArrow := strings.HasPrefix(value, "(") && strings.Contains(value, "=>")
		if isArrow || strings.HasPrefix(value, "function") {
			return name
		}
		return ""
	}
	switch first {
	case "if", "for", "while", "switch", "catch", "else", "return", "}", "match":
		return ""
	case "def", "func", "function", "fn", "fun", "sub":
		return name
	}
	opensBody := strings.HasSuffix(rest, "{") && !strings.ContainsAny(line, `'".`)
	if strings.HasPrefix(rest, "(") && (opensBody || isOneOf("async public private protected pub export", first)) {
		return name
	}
	return ""
}

// longestLine is how much of a line is searched. A longer line of a program is a reason in itself.
const longestLine = 1000

func linesOf(edits []*edit) (added, removed []*line) {
	for _, e := range edits {
		added, removed = append(added, e.added...), append(removed, e.removed...)
	}
	return added, removed
}

// isSmall is true of a change of mind, and false of a rewrite.
func (e *edit) isSmall() bool { return len(e.added) <= few && len(e.removed) <= few }

const few = 4

// oldFunction is the name of the function that an edit changes, or "" if it is new or there is none.
func (e *edit) oldFunction() string {
	if len(e.removed) > 0 {
		return e.removed[0].function.name
	}
	if e.added[0].function.isOld {
		return e.added[0].function.name
	}
	return ""
}

// amended joins the edits of a file and those of its amendment, without the lines that the second takes back.
func amended(first, second []*edit) []*edit {
	if len(first) == 0 {
		return second
	}
	takenBack := map[*line]bool{}
	cancel := func(earlier, later []*line) {
		byText := map[string][]*line{}
		for _, l := range earlier {
			byText[l.text] = append(byText[l.text], l)
		}
		for _, l := range later {
			if same := byText[l.text]; len(same) > 0 {
				takenBack[l], takenBack[same[0]], byText[l.text] = true, true, same[1:]
			}
		}
	}
	added, removed := linesOf(first)
	addedLater, removedLater := linesOf(second)
	cancel(added, removedLater)
	cancel(removed, addedLater)
	return slices.DeleteFunc(append(first, second...), func(e *edit) bool {
		e.added = slices.DeleteFunc(e.added, func(l *line) bool { return takenBack[l] })
		e.removed = slices.DeleteFunc(e.removed, func(l *line) bool { return takenBack[l] })
		return len(e.added)+len(e.removed) == 0
	})
}
