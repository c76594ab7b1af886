package reasons

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"autobuild/internal/git"
	"autobuild/internal/text"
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

var declaration = text.Pattern(`^(?:[\w()]+ )*(?:def|func|function|fn|fun|sub) (?:\([^)]*\) )?(?:self\.)?(\w+)|` +
	`^(?:\w+ )*([\w.]+) ?[=:] ?(?:async )?(?:function\b|\(.*\).* =>|\w+ =>)|` +
	`^(?:[\w<>\[\]*,]+ )*(\w+) ?\([^'"]*\)[\w :<>,]*\{|` +
	`^(?:public|private|protected) (?:[\w<>\[\],]+ )+(\w+)\(`)

// declaredBy is the name of the function that a line starts, or "".
func declaredBy(line string) string {
	first, rest, _ := strings.Cut(line, " ")
	switch first {
	case "if", "for", "while", "switch", "catch", "else", "return", "}", "match":
		return ""
	case "def", "async", "func", "function", "fn", "public", "private", "protected":
	default:
		opens := strings.HasSuffix(line, "{") && strings.Contains(line, "(")
		if !opens && !strings.Contains(line, "=>") && !strings.Contains(line, "function ") {
			return ""
		}
	}
	if name, _, ok := strings.Cut(rest, "("); ok && name != "" && isOneOf("def func function fn", first) {
		return name // the usual case, without the cost of the pattern
	}
	return cmp.Or(append(declaration().FindStringSubmatch(line), "")[1:]...)
}

// longestLine is how much of a line is searched. A longer line of a program is a reason in itself.
const longestLine = 1000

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
	a, b := &file{edits: first}, &file{edits: second}
	cancel(a.lines('+'), b.lines('-'))
	cancel(a.lines('-'), b.lines('+'))
	return slices.DeleteFunc(append(first, second...), func(e *edit) bool {
		e.added = slices.DeleteFunc(e.added, func(l *line) bool { return takenBack[l] })
		e.removed = slices.DeleteFunc(e.removed, func(l *line) bool { return takenBack[l] })
		return len(e.added)+len(e.removed) == 0
	})
}

func (e *edit) changesLogic() bool {
	if !e.isCompared {
		e.isCompared, e.differs = true, e.compare()
	}
	return e.differs
}

func (e *edit) compare() bool {
	if len(e.added) == 0 || len(e.removed) == 0 {
		return slices.ContainsFunc(e.added, (*line).hasLogic) || slices.ContainsFunc(e.removed, (*line).hasLogic)
	}
	return !slices.EqualFunc(tokens(e.removed), tokens(e.added), isRespelling)
}

func (l *line) hasLogic() bool { return !l.isComment && !isSentence(l.text) }

// isSentence tells the inside of a docstring, or a page's text, from code.
func isSentence(line string) bool {
	if strings.HasPrefix(line, ":param") || strings.HasPrefix(line, ":r") || strings.HasPrefix(line, ">>> ") {
		return true
	}
	if strings.ContainsAny(line, "=(){}[]<>;_$/|") || strings.Count(line, " ") < 3 {
		return false
	}
	first, _, _ := strings.Cut(line, " ")
	isStatement := isOneOf("return if elif while for raise assert import from unless", first)
	return !isStatement && first != strings.ToUpper(first) && !strings.HasSuffix(first, ":")
}

// logic is a line without its comment, and without those of its strings that are messages for people.
func (l *line) logic() string {
	if !l.hasLogic() {
		return ""
	}
	var kept strings.Builder
	for rest := l.text; ; {
		at := strings.IndexAny(rest, "\"'`")
		if at < 0 {
			at = len(rest)
		}
		for _, mark := range []string{" # ", " // "} {
			if before, _, ok := strings.Cut(rest[:at], mark); ok {
				return kept.String() + before
			}
		}
		kept.WriteString(rest[:at])
		if at == len(rest) {
			return kept.String()
		}
		var quoted string
		quoted, rest, _ = strings.Cut(rest[at+1:], rest[at:at+1])
		if strings.Contains(quoted, " ") && !strings.ContainsAny(quoted, "=*|") {
			quoted = ""
		}
		kept.WriteString(`"` + quoted + `"`)
	}
}

// tokens are the names, numbers and operators of some lines.
func tokens(lines []*line) (all []string) {
	isName := func(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
	for _, l := range lines {
		for rest := l.logic(); rest != ""; {
			end := strings.IndexFunc(rest, func(r rune) bool { return !isName(r) })
			if end < 0 {
				end = len(rest)
			}
			end = max(end, 1)
			if !strings.ContainsAny(rest[:1], " \t,;\"") {
				all = append(all, rest[:end])
			}
			rest = rest[end:]
		}
	}
	return all
}

func isRespelling(a, b string) bool {
	if a == b || min(len(a), len(b)) < 3 || max(len(a), len(b)) > 60 || strings.ContainsAny(a+b, "0123456789") {
		return a == b
	}
	_, edits := text.Nearest(a, []string{b})
	return edits <= min(2, max(len(a), len(b))/2-1) || slices.Equal(slices.Sorted(strings.SplitSeq(a, "")),
		slices.Sorted(strings.SplitSeq(b, "")))
}
