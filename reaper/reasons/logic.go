package reasons

import (
	"slices"
	"strings"
	"unicode"

	"autobuild/internal/text"
)

// changesLogic is false if only comments, messages, layout or the spelling of names changed.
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

// isRespelling reports whether two names differ by no more than a typo. "lock" and "unlock" do not.
func isRespelling(a, b string) bool {
	longest := max(len(a), len(b))
	if a == b || a[0] != b[0] || longest < 4 || longest > 60 || strings.ContainsAny(a+b, "0123456789") {
		return a == b
	}
	_, edits := text.Nearest(a, []string{b})
	return edits <= min(2, longest/2)
}

func isImport(line string) bool {
	first, _, _ := strings.Cut(line, " ")
	return isOneOf("import from use using", first) || strings.Contains(line, "= require(")
}
