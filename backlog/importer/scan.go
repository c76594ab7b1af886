package importer

import (
	"slices"
	"strings"
)

var (
	headingLine = lazy(`^ {0,3}(#{1,6})\s+(.*?)(?:\s+#+)?\s*$`)
	underline   = lazy(`^(-{3,}|={3,})\s*$`)
	boldLabel   = lazy(`^\*\*[^*]+\*\*:?(?: \(.*\))?:?\s*$`)
	boldLine    = lazy(`^\*\*[^*]+\*\*`)
)

// boldLevel is the level of a line such as "**Task 1: Store**", which serves as a heading.
const boldLevel = 7

// namesTask reports whether the first of the lines names a task, and stands out: it is bold, is
// underlined, or is a bullet with boxes nested below it.
func namesTask(texts []string) bool {
	first, second := texts[0], ""
	if len(texts) > 1 {
		second = texts[1]
	}
	standsOut := boldLine().MatchString(first) || underline().MatchString(second)
	if listItem().MatchString(first) {
		isNested := line{text: second}.indent() > line{text: first}.indent()
		standsOut = isNested && checkboxLine().MatchString(second) && !checkboxLine().MatchString(first)
	}
	return standsOut && taskHeading().MatchString(plain(first))
}

// isBoldLabel reports whether the first of the lines is all bold, such as "**Tests**".
func isBoldLabel(texts []string) bool { return boldLabel().MatchString(texts[0]) }

// line is a line of Markdown, with what surrounds it.
type line struct {
	number    int
	text      string
	*section  // the innermost that holds it
	isHeading bool
	fence     bool // it opens or closes a block of code
	code      bool // it is a fence, or between two
	comment   bool
}

func (l line) blank() bool { return strings.TrimSpace(l.text) == "" }

// prose reports whether the line is neither code nor commented out.
func (l line) prose() bool { return !l.code && !l.comment }

func textOf(lines []line) string {
	texts := make([]string, len(lines))
	for i, l := range lines {
		texts[i] = l.text
	}
	return strings.Trim(strings.Join(texts, "\n"), "\n")
}

// uncommented is the lines that are not commented out.
func uncommented(lines []line) []line {
	return slices.DeleteFunc(slices.Clone(lines), func(l line) bool { return l.comment })
}

func (l line) indent() int {
	space := l.text[:len(l.text)-len(strings.TrimLeft(l.text, " \t"))]
	return len(space) + 3*strings.Count(space, "\t")
}

// scan splits Markdown into lines. A no-break space is read as a space. servesAsHeading is asked of
// each line that is no heading, and is given the lines from there on.
//
// It is not a CommonMark parser such as goldmark, which would drop tasks from lists as people
// type them: there, an indented item is code, and a fence ends with the list item that holds it.
func scan(content string, servesAsHeading func(texts []string) bool) (lines []line) {
	in := &section{}
	var code fences
	inComment := false
	texts := strings.Split(strings.ReplaceAll(content, "\u00a0", " "), "\n")
	for i, s := range texts {
		l := line{number: i + 1, text: s}
		trimmed := strings.TrimSpace(s)
		afterBullet := strings.TrimSpace(trimmed[len(listItem().FindString(trimmed)):])
		switch {
		case len(code) > 0:
			l.code = true
			code.read(trimmed)
			l.fence = len(code) == 0
		case inComment || strings.HasPrefix(trimmed, "<!--"):
			inComment = !strings.Contains(trimmed, "-->")
			l.comment = true
		case openingFence(afterBullet) != "":
			code = fences{afterBullet}
			l.code = true
			l.fence = true
		case headingLine().MatchString(s):
			m := headingLine().FindStringSubmatch(s)
			in = in.next(len(m[1]), strings.TrimSpace(m[2]), i)
			l.isHeading = true
		case servesAsHeading(texts[i:]):
			in = in.next(boldLevel, trimmed, i)
		}
		l.section = in
		for holder := in; holder != nil; holder = holder.parent {
			holder.end = i + 1
		}
		lines = append(lines, l)
	}
	return lines
}

// fences is the lines that opened the blocks of code that we are in, the outermost first.
type fences []string

// read takes in a trimmed line of code. Plans quote whole Markdown files, with
// blocks of their own, and often without making the outer fence longer.
func (f *fences) read(trimmed string) {
	opener := (*f)[len(*f)-1]
	fence := openingFence(opener)
	language := strings.TrimSpace(strings.TrimPrefix(opener, fence))
	switch {
	case !strings.HasPrefix(trimmed, fence):
	case strings.Trim(trimmed, fence[:1]) == "":
		*f = (*f)[:len(*f)-1]
	case (language == "markdown" || language == "md") && openingFence(trimmed) == fence:
		*f = append(*f, trimmed)
	}
}

// openingFence returns the backticks or tildes with which a trimmed line opens a block of code, or "".
func openingFence(trimmed string) string {
	if !strings.HasPrefix(trimmed, "```") && !strings.HasPrefix(trimmed, "~~~") {
		return ""
	}
	info := strings.TrimLeft(trimmed, trimmed[:1])
	if trimmed[0] == '`' && strings.Contains(info, "`") { // that is code within a line
		return ""
	}
	return strings.TrimSuffix(trimmed, info)
}

// section is a heading and what is below it, or else the whole file.
type section struct {
	heading    string
	headings   []string // from the outermost in, less those that are empty
	level      int      // 0 for the whole file
	start, end int      // its lines are lines[start:end]
	parent     *section
	children   []*section
}

// next starts the section that follows a line of s.
func (s *section) next(level int, heading string, start int) *section {
	for s.level >= level {
		s = s.parent
	}
	next := &section{heading: heading, headings: s.headings, level: level, start: start, parent: s}
	if heading != "" && level != boldLevel {
		next.headings = append(slices.Clone(s.headings), heading)
	}
	s.children = append(s.children, next)
	return next
}

// holds reports whether other is s or lies within it.
func (s *section) holds(other *section) bool {
	for other != nil && other != s {
		other = other.parent
	}
	return other != nil
}

// isTitle reports whether the heading is that of the whole file.
func (s *section) isTitle() bool { return s.level == 1 && len(s.parent.children) == 1 }

// whole is the section that is the whole file.
func (s *section) whole() *section {
	for s.parent != nil {
		s = s.parent
	}
	return s
}
