package testfiles

import (
	"path"
	"slices"
	"strings"
)

// Steps counts the commands in a script that could make it fail.
func Steps(name string, data []byte) int {
	text := plain(string(data))
	return countSteps(name, text, path.Ext(name) == ".bats" || strictShebang().MatchString(text))
}

var strictShebang = lazy(`^#!.*(?:\s-[a-z]*e|bats)`)

// countSteps is Steps. isStrict says that a shell script starts out as under `set -e`.
func countSteps(name, text string, isStrict bool) int {
	file := path.Base(name)
	switch {
	case file == "package.json":
		steps := 0
		for _, script := range parseManifest(text).Scripts {
			steps += shellSteps(script, true)
		}
		return steps
	case isOneOf(makefileNames+" *.mk Makefile.*", file):
		return recipeSteps(parseMakefile(text, makeIndent))
	case isOneOf(justfileNames+" *.just", file):
		return recipeSteps(parseMakefile(asMakefile(text), justIndent))
	case isOneOf(shellFiles, file), path.Ext(file) == "" && isShellText(text):
		return shellSteps(text, isStrict)
	}
	return programSteps(text)
}

func recipeSteps(statements []statement) int {
	steps := 0
	for _, s := range statements {
		if strings.TrimSpace(s.targets) == ".IGNORE" && isRemark(s.needs) {
			return 0
		}
		for _, line := range s.recipe {
			command := strings.TrimLeft(line, "@+- \t")
			if !strings.Contains(strings.TrimSuffix(line, command), "-") {
				steps += shellSteps(command, true)
			}
		}
	}
	return steps
}

const (
	// harmless commands assert nothing. Exit is among them, since the condition that leads to it is the step.
	harmless     = "echo printf true : exit return set cd pushd popd trap shift for case esac fi done } ( ) function"
	blockOpeners = "if for while until case { ("
	blockClosers = "fi done esac } )"
)

func shellSteps(text string, isStrict bool) int {
	steps, depth := 0, 0
	commands, functions := splitCommands(text), definedFunctions(text)
	for len(commands) > 0 {
		length := 1 + slices.IndexFunc(commands, func(c command) bool { return c.end == ";" })
		if length == 0 {
			length = len(commands)
		}
		list := commands[:length]
		commands = commands[length:]
		if depth <= 0 && list[0].words[0] == "exit" {
			if !succeeds(list[0]) && steps == 0 {
				return 1
			}
			break
		}
		isStrict = isStrictAfter(list[0], isStrict)
		if isStrict || isHeeded(list, commands) || slices.Contains(functions, list[0].program()) {
			steps += listSteps(list)
		}
		for _, c := range list {
			depth += depthChange(c)
		}
	}
	return steps
}

// isStrictAfter reports whether, after a command, any failure may end the script.
// What is sourced may say `set -e`, or define functions that exit.
func isStrictAfter(c command, wasStrict bool) bool {
	line := strings.Join(c.words, " ")
	switch c.program() {
	case "set":
		isOn := hasOneOf("-*e*", c.words) || strings.Contains(line, "-o errexit")
		isOff := hasOneOf("+*e*", c.words) || strings.Contains(line, "+o errexit")
		return isOn || wasStrict && !isOff
	case "trap":
		return wasStrict || slices.Contains(c.words, "ERR")
	}
	return wasStrict || c.program() == "source"
}

// isHeeded reports whether a list's failure matters without `set -e`: the script acts on it, or ends with it.
func isHeeded(list, rest []command) bool {
	actsOnIt := func(c command) bool { return c.end == "||" || fails(c) || isOneOf("if elif exec", c.words[0]) }
	next := slices.IndexFunc(rest, func(c command) bool { return !isOneOf(blockClosers, c.words[0]) })
	if next < 0 || slices.ContainsFunc(list, actsOnIt) {
		return true
	}
	line := strings.Join(rest[next].words, " ")
	return line == "exit" || strings.Contains(line, "$?")
}

// listSteps counts in commands that are joined by &&, || and |. A pipeline is one step, and so are alternatives.
func listSteps(list []command) int {
	last := len(list) - 1
	if last > 0 && list[last-1].end == "||" && succeeds(list[last]) {
		return 0
	}
	steps, isCounted := 0, false
	for _, c := range list {
		isStep := c.program() != "" && !isOneOf(harmless, c.program())
		if !isCounted && (isStep || c.words[0] == "false") {
			steps, isCounted = steps+1, true
		}
		if c.end == "&&" {
			isCounted = false
		}
	}
	return steps
}

func succeeds(c command) bool {
	return isOneOf("true : echo printf", c.words[0]) || slices.Equal(c.words, []string{"exit", "0"})
}

func depthChange(c command) int {
	change := 0
	for _, word := range c.words {
		switch {
		case slices.Contains(strings.Fields(blockOpeners), word):
			change++
		case slices.Contains(strings.Fields(blockClosers), word):
			change--
		case !isOneOf("then else do ! function", word) && c.words[0] != "function":
			return change
		}
	}
	return change
}

var unconditionalExit = lazy(`^(?:(?:\w+\._?)?exit|quit|raise SystemExit)\s*(?:\(\s*0?\s*\)|0)?;?\s*$`)

func programSteps(text string) int {
	steps := 0
	for line := range strings.Lines(text) {
		if unconditionalExit().MatchString(line) {
			break
		}
		trimmed := strings.TrimSpace(line)
		isComment := slices.ContainsFunc([]string{"#", "//", "/*", "* ", "*/"}, func(mark string) bool {
			return strings.HasPrefix(trimmed+" ", mark)
		})
		if trimmed != "" && !isComment {
			steps++
		}
	}
	return steps
}
