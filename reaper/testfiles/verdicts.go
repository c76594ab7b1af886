package testfiles

import (
	"slices"
	"strings"
)

// verdictWords, anywhere in a script, suggest that it runs tests or says how they went.
const verdictWords = judgingWords + " " + namingRunners + " ok pass passed fail failed failure"

// isProduct reports whether a shell script is only there for its output, or its functions', to be compared.
func isProduct(text string, at place) bool {
	functions := definedFunctions(text)
	isCalled := func(function string) bool { return slices.Contains(at.uncaptured, function) }
	isLibrary := at.isSourced && len(functions) > 0 && !slices.ContainsFunc(functions, isCalled)
	isCompared := at.isJudged && (at.isCaptured || isLibrary)
	return isCompared && !givesVerdict(splitCommands(text))
}

var functionHead = lazy(`(?m)^\s*(?:function\s+([\w:-]+)|([\w:-]+)\s*\(\))`)

func definedFunctions(text string) (names []string) {
	for _, match := range functionHead().FindAllStringSubmatch(text, -1) {
		names = append(names, match[1]+match[2])
	}
	return names
}

// uncaptured lists the programs whose output nothing reads, so that they are run for their exit status.
func uncaptured(commands []command) (programs []string) {
	for _, c := range commands {
		if c.end != "|" && !c.isRedirected {
			programs = append(programs, c.program())
		}
	}
	return programs
}

func givesVerdict(commands []command) bool {
	for i, c := range commands {
		isCondition := c.end != ";" || i+1 < len(commands) && isOneOf("then do", commands[i+1].words[0])
		passesFailureOn := c.end == "||" && i+1 < len(commands) && isOneOf("exit return", commands[i+1].program())
		asserts := isVerdict(c) && !isCondition
		if fails(c) || passesFailureOn || asserts {
			return true
		}
		words := letterRuns(strings.ToLower(strings.Join(slices.Concat(c.words, c.substituted), " ")))
		if c.program() != "test" && hasOneOf(verdictWords, words) {
			return true
		}
	}
	return false
}

// fails reports whether a command does nothing but give a status that may be a failure.
func fails(c command) bool {
	hasStatus := !isOneOf("0 exit return", c.words[len(c.words)-1])
	return c.program() == "false" || isOneOf("exit return", c.program()) && hasStatus
}

// isStub reports whether shell text can only fail, as `echo 'no tests yet'; exit 1` does.
func isStub(text string) bool {
	commands := splitCommands(text)
	doesMore := func(c command) bool {
		isPlain := len(c.substituted) == 0 && !strings.Contains(c.words[len(c.words)-1], "$")
		return !isPlain || !isOneOf("echo printf set", c.words[0]) && !fails(c)
	}
	return slices.ContainsFunc(commands, fails) && !slices.ContainsFunc(commands, doesMore)
}
