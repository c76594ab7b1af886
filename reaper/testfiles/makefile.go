package testfiles

import (
	"slices"
	"strings"
)

// statement is a rule with its recipe, or any other line of a Makefile or justfile. Continued lines are one line.
type statement struct {
	lines   []string // as they are written
	targets string   // of a rule
	needs   string   // a rule's prerequisites
	recipe  []string
}

var (
	makeAssignment = lazy(`(?s)^\s*(?:(?:export|override|define)\s+)*([\w.-]+)\s*([:?+!]*)=\s*(.*)`)
	makeDefine     = lazy(`(?s)^\s*define\s+([\w.-]+)[^\n]*\n(.*)endef`)
	makeRule       = lazy(`^((?:[^:#=$]|\$[({][^)}]*[)}]|\$\w)+)::?([^=;#][^;#]*|)(?:;(.*)|#.*)?$`)
	makeInclude    = lazy(`^\s*(?:-?include|sinclude|import\??)\s+(.*)`)
	makeCondition  = lazy(`^\s*(ifn?eq|ifn?def|else|endif)\b`)
	makeReference  = lazy(`\$\$|\$[({]([\w.-]+)(?::([^=(){}]*)=([^(){}]*))?[)}]|\$\((\w+) ([^()]*)\)`)
)

// logicalLines joins continued lines, and those from define to endef.
func logicalLines(text string) []string {
	var lines []string
	isOpen, isInDefine := false, false
	for line := range strings.Lines(text) {
		if isOpen {
			lines[len(lines)-1] += line
		} else {
			lines = append(lines, line)
		}
		word, _, _ := strings.Cut(strings.TrimSpace(line), " ")
		isInDefine = word == "define" || isInDefine && word != "endef"
		isOpen = isInDefine || strings.HasSuffix(line, "\\\n")
	}
	return lines
}

func unfolded(line string) string { return strings.TrimSpace(strings.ReplaceAll(line, "\\\n", " ")) }

func isRemark(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line[0] == '#'
}

// parseMakefile splits a Makefile. A recipe's lines begin with one of the characters of indent.
func parseMakefile(text, indent string) []statement {
	var statements []statement
	rule := -1 // the index of the rule whose recipe may go on
	for _, line := range logicalLines(text) {
		isRecipe := strings.ContainsAny(line[:1], indent)
		if rule >= 0 && isRecipe {
			// A recipe goes on after remarks and conditions, which thus become part of its rule.
			for _, between := range statements[rule+1:] {
				statements[rule].lines = append(statements[rule].lines, between.lines...)
			}
			statements = statements[:rule+1]
			statements[rule].lines = append(statements[rule].lines, line)
			statements[rule].recipe = append(statements[rule].recipe, unfolded(line))
			continue
		}
		s := statement{lines: []string{line}}
		parts := makeRule().FindStringSubmatch(unfolded(line))
		switch {
		case isRemark(line), makeCondition().MatchString(line):
		case parts != nil && !makeAssignment().MatchString(line):
			s.targets, s.needs, s.recipe = parts[1], parts[2], slices.DeleteFunc(parts[3:], isRemark)
			rule = len(statements)
		default:
			rule = -1
		}
		statements = append(statements, s)
	}
	return statements
}

// makefile is a Makefile together with those that it includes.
type makefile struct {
	rules     []statement
	variables variables
	built     map[string]bool // the files and targets that have been followed
}

// expand puts in make's variables. Of a function it keeps the last argument, which is what most of them work on.
func (m *makefile) expand(text string) string {
	const maxRounds = 8
	for round := 0; round < maxRounds && len(text) < maxValue; round++ {
		if !strings.Contains(text, "$") {
			break
		}
		text = makeReference().ReplaceAllStringFunc(text, m.value)
	}
	return strings.ReplaceAll(text, "$$", "$")
}

func (m *makefile) value(whole string) string {
	parts := makeReference().FindStringSubmatch(whole)
	name, from, to, function, arguments := parts[1], parts[2], parts[3], parts[4], strings.Split(parts[5], ",")
	value, isKnown := m.variables[name]
	switch {
	case whole == "$$":
		return whole
	case function == "shell":
		return "`" + parts[5] + "`"
	case function == "call":
		return m.variables[strings.TrimSpace(arguments[0])] + " " + strings.Join(arguments[1:], " ")
	case function == "addprefix":
		return arguments[0] + strings.Join(strings.Fields(arguments[len(arguments)-1]), " "+arguments[0])
	case function != "":
		return arguments[len(arguments)-1]
	case !isKnown || len(value) > maxValue:
		return "$" + name
	case from != "" && !strings.Contains(from, "%"):
		return strings.ReplaceAll(value+" ", from+" ", to+" ")
	}
	return value
}

func (m *makefile) assign(name, operator, value string) {
	value, _, _ = strings.Cut(value, " #")
	if operator == "+" {
		value = m.variables[name] + " " + value
	}
	m.variables[name] = strings.TrimSpace(value)
}

// defaultGoals are what make builds when it is given no target.
func (m *makefile) defaultGoals() []string {
	goals := strings.Fields(m.expand(m.variables[".DEFAULT_GOAL"]))
	for _, rule := range m.rules {
		if !strings.HasPrefix(rule.targets, ".") && !strings.Contains(rule.targets, "%") {
			return append(goals, strings.Fields(m.expand(rule.targets))...)
		}
	}
	return goals
}

func (m *makefile) isPhony(target string) bool {
	return slices.ContainsFunc(m.rules, func(rule statement) bool {
		return strings.TrimSpace(rule.targets) == ".PHONY" && slices.Contains(strings.Fields(rule.needs), target)
	})
}
