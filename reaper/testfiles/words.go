package testfiles

import (
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
)

// Programs, by what they do with their operands.
const (
	shells       = "sh bash dash zsh ksh ash bats run-parts"
	interpreters = "python pypy node nodejs tsx ts-node deno ruby perl php lua Rscript"
	comparers    = "diff cmp"
	// judges give a verdict of their own on what another program has done.
	judges = comparers + " grep egrep test [ [[ assert*"
	// lookers run none of their operands.
	lookers = `
		grep egrep rg test [ [[ echo printf cat head tail wc sed awk cp mv rm ln touch mkdir chmod stat git which type
		shellcheck shfmt checkbashisms dirname basename realpath readlink install tar case`
	// wrappers stand before the real command.
	wrappers = `
		if then elif else while until do ! { env exec time timeout nice nohup command sudo xargs export local readonly
		declare uv poetry pipenv bundle run npx bunx cross-env`
)

// programName is a program without its folder or its version: python3.12 is python.
func programName(word string) string {
	if word == "." {
		return "source"
	}
	return strings.TrimRight(path.Base(word), "0123456789.")
}

var assignment = lazy(`(?s)^(\w+)\+?=(.*)`)

// withoutWrappers drops the words that only lead up to the real command.
func withoutWrappers(words []string) []string {
	start := slices.IndexFunc(words, func(word string) bool {
		isDuration := strings.Trim(word, "0123456789smh") == "" && word != "sh"
		if isDuration || isOption(word) {
			return false
		}
		return !isOneOf(wrappers, word) && !assignment().MatchString(word)
	})
	if start < 0 {
		return nil
	}
	return words[start:]
}

// program is the name of what a command starts, or "".
func (c command) program() string {
	words := withoutWrappers(c.words)
	if len(words) == 0 {
		return ""
	}
	return programName(words[0])
}

func isOption(word string) bool { return strings.HasPrefix(word, "-") }

func operands(args []string) []string { return slices.DeleteFunc(slices.Clone(args), isOption) }

// optionValues lists what is given to the options that match the patterns.
func optionValues(args []string, patterns string) []string {
	var values []string
	for i, arg := range args {
		name, value, isJoined := strings.Cut(arg, "=")
		switch {
		case isJoined && isOneOf(patterns, name):
			values = append(values, value)
		case isOneOf(patterns, arg) && i+1 < len(args):
			values = append(values, args[i+1])
		case len(arg) > 2 && isOneOf(patterns, arg[:2]):
			values = append(values, arg[2:])
		}
	}
	return values
}

// maxValue bounds the length of what is expanded.
const maxValue = 1 << 14

// variables are what a script or Makefile has assigned.
type variables map[string]string

// reference matches $NAME, ${NAME}, ${NAME:-default} and ${NAME%suffix}.
var reference = lazy(`\$(\w+|[@*])|\$\{(\w+|@)(?::?[-=]([^}]*)|([^}]*))\}`)

// expand puts in the values that are known, and leaves the other references.
func (v variables) expand(word string) string {
	if !strings.Contains(word, "$") || len(word) > maxValue {
		return word
	}
	return reference().ReplaceAllStringFunc(word, func(whole string) string {
		parts := reference().FindStringSubmatch(whole)
		name, fallback, operation := parts[1]+parts[2], parts[3], parts[4]
		value, isKnown := v[name]
		switch {
		case name == "PWD":
			return "."
		case name == "0" || name == "BASH_SOURCE":
			return ownFolder
		case isKnown && len(value) < maxValue && strings.HasPrefix(operation, "%"):
			return strings.TrimSuffix(value, strings.TrimLeft(operation, "%"))
		case isKnown && len(value) < maxValue:
			return value
		case fallback != "":
			return fallback
		}
		return whole
	})
}

// expandAll expands a command's words, and notes what it assigns. A loop's variable gets all of its values at once.
func (v variables) expandAll(words []string) []string {
	var expanded []string
	for _, word := range words {
		value := v.expand(word)
		parts := assignment().FindStringSubmatch(value)
		if parts != nil {
			v[parts[1]] = parts[2]
		}
		if parts == nil && value != word && !strings.ContainsAny(word, " \n") {
			expanded = append(expanded, strings.Fields(value)...)
		} else {
			expanded = append(expanded, value)
		}
	}
	loop := withoutWrappers(expanded)
	if len(loop) > 3 && loop[0] == "for" {
		v[loop[1]] = loop[3]
		if len(loop) > 4 {
			v[loop[1]] = "{" + strings.Join(loop[3:], ",") + "}"
		}
	}
	return expanded
}

// place is where a text runs.
type place struct {
	dir        string // the working directory
	script     string // the file that holds the text, or "" for a check's own command or a recipe
	variables  variables
	isCaptured bool     // something reads the output
	isJudged   bool     // the text gives a verdict of its own, so what it runs may be what it tests
	isSourced  bool     // the script that is run here is read into the text's own shell
	uncaptured []string // the programs that the text runs without reading their output
	depth      int
}

// resolve lists the paths for which a word may stand.
func (v view) resolve(word string, at place) []string {
	dirs := slices.Concat([]string{at.dir}, upwards(path.Dir(at.script)))
	if strings.HasPrefix(word, "$") {
		_, word, _ = strings.Cut(word, "/") // the rest is relative to a folder that could be any of them
	} else {
		dirs = slices.Compact([]string{at.dir, path.Dir(at.script), "."})
	}
	if strings.Contains(word, "$") {
		word = reference().ReplaceAllString(word, "*")
	}
	if strings.Trim(word, "*?./") == "" || path.IsAbs(word) {
		return nil
	}
	var found []string
	for _, dir := range dirs {
		found = append(found, v.glob(path.Join(dir, word))...)
		if len(found) > 0 && !at.isLost() {
			break
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// isLost reports whether the working directory is in doubt, as it is in any script that lies in a folder.
func (p place) isLost() bool { return path.Dir(p.script) != "." }

// changeDir is the working directory after cd.
func (p place) changeDir(word string) string {
	if rest, isOwn := strings.CutPrefix(word, ownFolder); isOwn {
		return path.Join(path.Dir(p.script), rest)
	}
	if strings.HasPrefix(word, "$") {
		_, rest, _ := strings.Cut(word, "/")
		return path.Clean(rest)
	}
	return path.Join(p.dir, word)
}

// withArguments is a copy for a script that is given these arguments.
func (v variables) withArguments(args []string) variables {
	copied := maps.Clone(v)
	maps.DeleteFunc(copied, func(name, _ string) bool { return isOneOf("@ [1-9]", name) })
	for i, arg := range args {
		copied[strconv.Itoa(i+1)] = arg
		copied["@"] = strings.Join(args, " ")
	}
	return copied
}
