package runner

import (
	"maps"
	"slices"
	"strings"

	"autobuild/internal/text"
)

// What a record takes of a list of unmet criteria, or of assumptions.
const (
	statementCount = 30
	statementLimit = 1000
)

// subjectKeys are those under which an object says what it is about.
var subjectKeys = []string{"criterion", "assumption", "title", "text", "what", "description"}

var (
	bullet    = text.Pattern(`^\s*([-*•]|\d+[.)])\s+`)
	clauseEnd = text.Pattern(`[.,;:!()\[\]"*_—–-]+`)
	// emptyClause is the whole of a clause, so that "None of the tests exist" does not match.
	emptyClause = text.Pattern(`(?i)^(|n/?a|nil|null|no|empty|not applicable|` +
		`(none|nothing)( (known|made|needed|unmet|identified|to report))?|` +
		`no (unmet( acceptance)?( criteria| requirements)?|assumptions)( were)?( made| needed)?|` +
		`(all|every)( the)?( acceptance)?( criteri(a|on)| requirements)?( is| are| were| have been)?( fully)? ` +
		`(met|satisfied))$`)
)

// statements reads a list of sentences in any of the shapes that agents give it. Each is one safe, bounded line.
func statements(value any) []string {
	var all []string
	for _, line := range linesOf(value) {
		all = addStatements(all, text.Line(prose(bullet().ReplaceAllString(line, ""), statementLimit)))
	}
	return all
}

// addStatements adds those that are new to a list. A full list loses its oldest.
func addStatements(known []string, more ...string) []string {
	all := slices.Clone(known)
	for _, statement := range more {
		if !saysNothing(statement) && !slices.Contains(all, statement) {
			all = append(all, statement)
		}
	}
	return all[max(0, len(all)-statementCount):]
}

func linesOf(value any) (lines []string) {
	switch v := value.(type) {
	case bool:
		if v {
			return []string{"(the agent did not say what)"}
		}
	case float64: // a count
		return linesOf(v != 0)
	case string:
		if bullet().MatchString(v) {
			return strings.Split(text.Redact(v), "\n") // a key may span lines
		}
		return []string{v}
	case []any:
		for _, item := range v {
			lines = append(lines, lineOf(item))
		}
	case map[string]any:
		return []string{lineOf(v)}
	}
	return lines
}

// lineOf puts any value on one line.
func lineOf(value any) string {
	switch v := value.(type) {
	case []any:
		return strings.Join(statements(v), ", ")
	case map[string]any:
		return lineOfObject(v)
	}
	return prose(value, statementLimit)
}

// lineOfObject gives an object's subject, then each other field that says something.
func lineOfObject(fields map[string]any) string {
	var subjects, others []string
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		value := lineOf(fields[key])
		switch {
		case saysNothing(value):
		case slices.Contains(subjectKeys, strings.ToLower(key)):
			subjects = append(subjects, value)
		default:
			others = append(others, key+": "+value)
		}
	}
	return strings.Join(slices.Concat(subjects, others), "; ")
}

// saysNothing holds for the ways in which agents write an empty list, such as "None. All criteria are met."
func saysNothing(statement string) bool {
	saysSomething := func(clause string) bool { return !emptyClause().MatchString(strings.TrimSpace(clause)) }
	return !slices.ContainsFunc(clauseEnd().Split(statement, -1), saysSomething)
}
