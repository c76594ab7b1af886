package detect

import (
	"strings"

	"autobuild/internal/text"
)

// makefile is enough of a Makefile to tell what its targets run. Both sides of a condition count.
type makefile struct {
	name      string
	variables map[string]string
	rules     map[string]*rule
	goal      string // the default
}

type rule struct{ prerequisites, recipe []string }

const (
	maxExpansions = 8        // of variables inside variables
	maxLine       = 64 << 10 // after expansion
)

var (
	makeVariable = text.Pattern(`^(?:export +|override +)?([\w.-]+)\s*(\+|\?|:*)=\s*(.*)`)
	makeRule     = text.Pattern(`^([^:=#\t][^:=#]*)::?([^=;#]*)(?:;(.*)|#.*)?$`)
	makeInclude  = text.Pattern(`^-?include +(.*)`)
	makeCall     = text.Pattern(`\$[({][^(){}]*[)}]`)
)

func (p project) makefile() makefile {
	m := makefile{
		name:      p.first("GNUmakefile", "makefile", "Makefile"),
		variables: map[string]string{"MAKE": "make", "CURDIR": ".", "PWD": ".", "CC": "cc", "RM": "rm"},
		rules:     map[string]*rule{},
	}
	for _, included := range m.parse(p.read(m.name)) {
		m.parse(p.read(included))
	}
	return m
}

// parse takes in the variables and rules of a file, and returns the files that it includes.
func (m *makefile) parse(source string) (includes []string) {
	var current []*rule
	for line := range strings.SplitSeq(strings.ReplaceAll(source, "\\\n", " "), "\n") {
		variable := makeVariable().FindStringSubmatch(strings.TrimLeft(line, " "))
		include := makeInclude().FindStringSubmatch(line)
		switch {
		case strings.HasPrefix(line, "\t"):
			for _, r := range current {
				r.recipe = append(r.recipe, line)
			}
		case variable != nil:
			value, _, _ := strings.Cut(variable[3], "#")
			if variable[2] == "+" {
				value = m.variables[variable[1]] + " " + value
			}
			m.variables[variable[1]] = strings.TrimSpace(value)
		case include != nil:
			includes = append(includes, strings.Fields(m.expand(include[1]))...)
		case makeRule().MatchString(line):
			current = m.addRule(makeRule().FindStringSubmatch(line))
		}
	}
	return includes
}

func (m *makefile) addRule(match []string) (rules []*rule) {
	for target := range strings.FieldsSeq(m.expand(match[1])) {
		if m.rules[target] == nil {
			m.rules[target] = &rule{}
		}
		if m.goal == "" && !strings.HasPrefix(target, ".") {
			m.goal = target
		}
		r := m.rules[target]
		r.prerequisites = append(r.prerequisites, strings.Fields(m.expand(match[2]))...)
		r.recipe = append(r.recipe, match[3])
		rules = append(rules, r)
	}
	return rules
}

// expand replaces variables with their values, and what a function would give with unsure.
func (m *makefile) expand(line string) string {
	const dollar = "\x00" // the shell's, which is written twice
	for range maxExpansions {
		line = makeCall().ReplaceAllStringFunc(strings.ReplaceAll(line, "$$", dollar), func(call string) string {
			name := call[2 : len(call)-1]
			if strings.ContainsAny(name, " :") {
				return unsure
			}
			return text.Head(m.variables[name], 1024)
		})
		line = text.Head(line, maxLine)
	}
	return strings.ReplaceAll(line, dollar, "$")
}

// make follows the targets that make is asked for.
func (t *tracer) make(dir string, words []string, in scope) {
	t.runners = append(t.runners, call{tool: "make", dir: dir, words: words, scope: in})
	var targets []string
	for i, word := range words[1:] {
		switch {
		case words[i] == "-C":
			dir = t.enter(dir, word)
		case !wrapperOption().MatchString(word):
			targets = append(targets, word)
		}
	}
	m := t.top.at(dir).makefile()
	if len(targets) == 0 {
		targets = []string{m.goal}
	}
	for _, target := range targets {
		t.target(dir, m, target, in)
	}
}

func (t *tracer) target(dir string, m makefile, name string, in scope) {
	t.follow(dir, "make "+name, name, in, func(in scope) {
		r := m.rules[name]
		if r == nil {
			return
		}
		for _, prerequisite := range r.prerequisites {
			if m.rules[prerequisite] != nil {
				t.target(dir, m, prerequisite, in)
			} else { // make fails if it can neither find it nor build it by a pattern
				t.add(dir, []string{"test", "-e", prerequisite}, in)
			}
		}
		for _, line := range r.recipe {
			t.recipeLine(dir, m, line, in)
		}
	})
}

func (t *tracer) recipeLine(dir string, m makefile, line string, in scope) {
	line = strings.TrimLeft(m.expand(line), "\t @+")
	in.muted = in.muted || strings.HasPrefix(line, "-")
	line = strings.TrimLeft(line, " @+-")
	if strings.Contains(m.variables["SHELL"]+m.variables[".SHELLFLAGS"], "pipefail") {
		line = "set -o pipefail; " + line
	}
	t.shell(dir, line, in)
}

// offerTargets offers the targets of a folder's Makefile that are named like checks.
func (f *finder) offerTargets(dir string) {
	folder := f.top.at(dir)
	m := folder.makefile()
	for _, row := range checkNames {
		for name := range strings.FieldsSeq(row) {
			if m.rules[name] == nil || name == "build" { // the tests' target names what it needs built
				continue
			}
			why := folder.path(m.name) + ": the " + name + " target"
			if f.offer(candidate{dir: dir, command: "make " + name, why: why, mayAdapt: name == "lint"}) {
				break
			}
		}
	}
}
