package testfiles

import (
	"path"
	"slices"
	"strings"
)

// Steps counts the commands in a script that could make it fail.
func Steps(name string, data []byte) int {
	text, file := plain(string(data)), path.Base(name)
	switch {
	case file == "package.json":
		steps := 0
		for _, script := range parseManifest(text).Scripts {
			steps += shellSteps(script)
		}
		return steps
	case isOneOf(makefileNames+" *.mk Makefile.*", file):
		return recipeSteps(parseMakefile(text, makeIndent))
	case isOneOf(justfileNames+" *.just", file):
		return recipeSteps(parseMakefile(asMakefile(text), justIndent))
	case isOneOf(shellFiles, file), path.Ext(file) == "" && isShellText(text):
		return shellSteps(text)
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
				steps += shellSteps(command)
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

func shellSteps(text string) int {
	steps, depth := 0, 0
	commands := splitCommands(text)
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
		steps += listSteps(list)
		for _, c := range list {
			depth += depthChange(c)
		}
	}
	return steps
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
