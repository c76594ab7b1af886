package importer

import "strings"

// line is a line of Markdown, with what surrounds it.
type line struct {
	number    int
	text      string
	headings  []string // from the outermost in
	isHeading bool
	fence     bool // it opens or closes a block of code
	code      bool // it is a fence, or between two
}

func (l line) indent() int {
	space := l.text[:len(l.text)-len(strings.TrimLeft(l.text, " \t"))]
	return len(space) + 3*strings.Count(space, "\t")
}

// scan splits Markdown into lines, less those that are commented out. A no-break space is read as a space.
//
// It is not a CommonMark parser such as goldmark, which would drop tasks from lists as people
// type them: there, an indented item is code, and a fence ends with the list item that holds it.
func scan(content string) (lines []line) {
	var above outline
	fence := "" // the one that opened the block of code that we are in
	inComment := false
	for i, s := range strings.Split(strings.ReplaceAll(content, "\u00a0", " "), "\n") {
		l := line{number: i + 1, text: s}
		trimmed := strings.TrimSpace(s)
		switch {
		case fence != "":
			l.code = true
			l.fence = strings.HasPrefix(trimmed, fence) && strings.Trim(trimmed, fence[:1]) == ""
			if l.fence {
				fence = ""
			}
		case inComment || strings.HasPrefix(trimmed, "<!--"):
			inComment = !strings.Contains(trimmed, "-->")
			continue
		case openingFence(trimmed) != "":
			fence = openingFence(trimmed)
			l.code = true
			l.fence = true
		default:
			if m := headingLine().FindStringSubmatch(s); m != nil {
				above.enter(len(m[1]), strings.TrimSpace(m[2]))
				l.isHeading = true
			}
		}
		l.headings = above.headings
		lines = append(lines, l)
	}
	return lines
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

// outline is the headings above a place in a file.
type outline struct {
	byLevel  [6]string
	headings []string // those that are not empty
}

// enter starts a section at a level from 1 to 6.
func (o *outline) enter(level int, heading string) {
	clear(o.byLevel[level:])
	o.byLevel[level-1] = heading
	o.headings = nil // earlier lines keep the old slice
	for _, heading := range o.byLevel {
		if heading != "" {
			o.headings = append(o.headings, heading)
		}
	}
}
