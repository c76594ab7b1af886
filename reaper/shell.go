package reaper

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// call is a program that a shell command starts.
type call struct {
	dir     string // from the root of the repository
	program string
	args    []string
}

// findCalls lists the programs that a command starts when it runs in dir, as far as the text shows.
func findCalls(dir, command string) (calls []call) {
	sh := shell{dir: dir, calls: &calls}
	for statement, err := range syntax.NewParser().StmtsSeq(strings.NewReader(command)) {
		if err != nil {
			break // a shell runs nothing past a syntax error either
		}
		sh.walk(statement)
	}
	return calls
}

// shell follows the working directory through a command.
type shell struct {
	dir   string
	calls *[]call
}

func (sh *shell) walk(root syntax.Node) {
	syntax.Walk(root, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Subshell, *syntax.CmdSubst:
			if node != root {
				child := *sh // a cd in it ends with it
				child.walk(node)
				return false
			}
		case *syntax.CallExpr:
			var words []string
			for _, word := range node.Args {
				words = append(words, unquote(word.Parts))
			}
			sh.run(words)
		}
		return true
	})
}

// run notes one simple command.
func (sh *shell) run(words []string) {
	for len(words) > 0 && isWrapperWord(words[0]) {
		words = words[1:]
	}
	if len(words) == 0 {
		return
	}
	c := call{dir: sh.dir, program: words[0], args: words[1:]}
	if c.program == "cd" {
		sh.dir = path.Join(sh.dir, firstOperand(c.args))
		return
	}
	*sh.calls = append(*sh.calls, c)
	for i, arg := range c.args {
		// A container or a remote shell may be handed a whole command in one word.
		isCommand := strings.ContainsAny(arg, "\n;&|")
		isScript := i > 0 && isScriptOption(c.args[i-1]) && isInterpreter(c.program)
		if isCommand || isScript {
			*sh.calls = append(*sh.calls, findCalls(sh.dir, arg)...)
		}
	}
}

// unquote is the text of a word. What only a running shell could know is "$".
func unquote(parts []syntax.WordPart) (text string) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text += unescape.Replace(part.Value)
		case *syntax.SglQuoted:
			text += part.Value
		case *syntax.DblQuoted:
			text += unquote(part.Parts)
		default:
			text += "$"
		}
	}
	return text
}

var unescape = strings.NewReplacer(`\\`, `\`, `\`, "")

// wrappers start the command that follows them.
var wrappers = []string{"env", "exec", "time", "timeout", "nice", "command", "uv", "poetry", "run", "npx"}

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

// isScriptOption reports whether a shell takes the next word as its script: -c, or a cluster such as -ec.
func isScriptOption(arg string) bool {
	letters, isOption := strings.CutPrefix(arg, "-")
	return isOption && !strings.HasPrefix(letters, "-") && strings.HasSuffix(letters, "c")
}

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
