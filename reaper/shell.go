package reaper

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// call is a program that a shell command starts.
type call struct {
	dir     string // from the root of the repository
	program string
	args    []string
}

// These end a command, and a word.
const separators, blanks = "\n;&|()`", " \t"

// findCalls lists the programs that a shell command may start. It errs on the side of too many.
//
// A shell's parser would find too few. To it, the text of `docker run image sh -c "make test"` or of a
// here-document is data, and `env $(cat .env) ./test.sh` starts a program that cannot be known.
func findCalls(command string) []call {
	// What is quoted may be a command, or a name with a space in it. So it is read both ways.
	return slices.Concat(scan(".", command), scan(".", shieldQuoted(command)))
}

// scan splits a command at every separator, even inside quotes, and follows its working directory.
func scan(dir, command string) (calls []call) {
	var outer []string // the directories to which open parentheses return
	for command != "" {
		end := strings.IndexAny(command+";", separators)
		words := withoutWrappers(splitWords(command[:end]))
		switch {
		case len(words) == 0:
		case programName(words[0]) == "cd":
			dir = path.Join(dir, firstOperand(words[1:]))
		default:
			c := call{dir: dir, program: words[0], args: words[1:]}
			calls = append(calls, c)
			calls = append(calls, scan(dir, c.inlineScript())...)
		}
		rest := command[end:]
		if strings.HasPrefix(rest, "(") {
			outer = append(outer, dir)
		} else if last := len(outer) - 1; strings.HasPrefix(rest, ")") && last >= 0 {
			dir, outer = outer[last], outer[:last]
		}
		command = rest[min(1, len(rest)):]
	}
	return calls
}

// inlineScript is what follows an interpreter's -c, or a cluster such as -ec. It is "" if there is none.
func (c call) inlineScript() string {
	i := slices.IndexFunc(c.args, func(arg string) bool {
		return strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.HasSuffix(arg, "c")
	})
	if i < 0 || !isInterpreter(c.program) {
		return ""
	}
	return strings.Join(c.args[i+1:], " ")
}

// shield moves a character to Unicode's private use area, where nothing splits at it.
const shield = 0xE000

var quoted = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"[^"]*"|'[^']*'|\\ `) })

// shieldQuoted makes each quoted text part of one word.
func shieldQuoted(command string) string {
	return quoted().ReplaceAllStringFunc(command, func(text string) string {
		return strings.Map(func(r rune) rune {
			if strings.ContainsRune(separators+blanks, r) {
				return shield + r
			}
			return r
		}, strings.TrimPrefix(text, `\`))
	})
}

// splitWords drops quotes, and gives shielded characters back.
func splitWords(simple string) []string {
	words := strings.FieldsFunc(simple, func(r rune) bool { return strings.ContainsRune(blanks+`'"`, r) })
	for i, word := range words {
		words[i] = strings.Map(func(r rune) rune {
			if strings.ContainsRune(separators+blanks, r-shield) {
				return r - shield
			}
			return r
		}, word)
	}
	return words
}

func withoutWrappers(words []string) []string {
	for len(words) > 0 && isWrapperWord(words[0]) {
		words = words[1:]
	}
	return words
}

// wrappers are the keywords and programs that stand before a command.
var wrappers = []string{
	"if", "then", "else", "while", "until", "do", "!", "{",
	"env", "exec", "time", "timeout", "nice", "command", "uv", "poetry", "run", "npx",
}

// isWrapperWord reports whether a word only leads up to the real command.
func isWrapperWord(word string) bool {
	isAssignment := strings.Contains(word, "=")
	isOption := strings.HasPrefix(word, "-")
	isDuration := strings.Trim(word, "0123456789smh") == "" && word != "sh"
	if isAssignment || isOption || isDuration {
		return true
	}
	return slices.Contains(wrappers, word)
}

// programName is a program without its folder or its version: python3.12 is python. For the shell's "." it is empty.
func programName(program string) string { return strings.TrimRight(path.Base(program), "0123456789.") }

// interpreters run the script that they are given. The empty name is the shell's ".".
var interpreters = []string{"sh", "bash", "dash", "zsh", "python", "node", "ruby", "perl", "php", "tsx", "source", ""}

func isInterpreter(program string) bool { return slices.Contains(interpreters, programName(program)) }

func firstOperand(args []string) string {
	for _, arg := range args {
		if !strings.HasPrefix(arg, "-") && arg != "pipefail" {
			return arg
		}
	}
	return ""
}

func optionValue(args []string, names ...string) string {
	for i, arg := range args {
		name, value, joined := strings.Cut(arg, "=")
		if joined && slices.Contains(names, name) {
			return value
		}
		if slices.Contains(names, arg) && i+1 < len(args) {
			return args[i+1]
		}
	}
	return ""
}

// Program is the program that a plain shell command starts first, or "" if the command is more than that.
func Program(command string) string {
	for word := range strings.FieldsSeq(command) {
		if strings.ContainsAny(word, "$`'\"\\(){}<>;&|*?!#~") || strings.HasPrefix(word, "PATH=") {
			return ""
		}
		if !strings.Contains(word, "=") {
			return word
		}
	}
	return ""
}
