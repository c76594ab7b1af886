package testfiles

import (
	"path"
	"slices"
	"strings"
)

// optionsWithValue are those of interpreters whose value could be taken for the script.
const optionsWithValue = "-o -*[eu]o -O -W -X -I -r --require --import --loader --env-file --test-reporter"

// interpret follows the script that an interpreter is given. The options after it are the script's own.
func (w *walk) interpret(program string, args []string, at place) {
	for i := 0; i < len(args); i++ {
		arg, rest := args[i], args[i+1:]
		switch {
		case arg == "-n" && isOneOf(shells, program), arg == "--check":
			return // it only reads the script
		case arg == "-m" && len(rest) > 0:
			module := strings.ReplaceAll(rest[0], ".", "/")
			if !w.run(module+"{.py,/__main__.py}", rest[1:], at) {
				w.command(command{words: rest}, at)
			}
			return
		case arg == "--test":
			w.mentionAll(rest, at)
			return
		case isOneOf(optionsWithValue, arg):
			i++
		case !isOption(arg) && arg != "run":
			w.runOperand(program, arg, rest, at)
			return
		}
	}
}

func (w *walk) runOperand(program, word string, args []string, at place) {
	for _, name := range w.resolve(word, at) {
		files := []string{name}
		if w.isFolder(name) {
			files = w.list(name)
		}
		for _, file := range files {
			isShell := program == "source" || isOneOf(shells, program)
			w.runFile(file, isShell, args, at)
		}
	}
	if program == "node" && path.Ext(word) == "" {
		w.run(word+".js", args, at)
	}
	w.mentionAll(args, at)
}

// run follows a word that is executed, and reports whether it is a file of the tree.
func (w *walk) run(word string, args []string, at place) bool {
	names := w.resolve(word, at)
	for _, name := range names {
		w.runFile(name, w.isShell(name), args, at)
	}
	if len(names) > 0 {
		w.mentionAll(args, at)
	}
	return len(names) > 0
}

func (v view) isShell(name string) bool {
	if path.Ext(path.Base(name)) != "" {
		return isOneOf(shellFiles, path.Base(name))
	}
	return isShellText(v.read(name))
}

// isShellText reports whether a script's first line names a shell, or nothing, which means the same.
func isShellText(text string) bool {
	first, _, _ := strings.Cut(text, "\n")
	if strings.HasPrefix(first, "#!") {
		return hasOneOf(shells, letterRuns(first))
	}
	return !strings.Contains(text, "\x00")
}

func (w *walk) runFile(name string, isShell bool, args []string, at place) {
	if w.isFolder(name) {
		return
	}
	hasArguments := slices.ContainsFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "$") })
	testsItself := hasOneOf("*self*test* *self*check* --test", args)
	isPlainRun := !at.isCaptured && !at.isJudged && !testsItself
	// The exit status of a plain run is the check's, but a script that passes arguments may be trying the product.
	isDelegated := isPlainRun && (at.script == "" || !hasArguments)
	// A new script that is run by name may be the very thing that the task is to write.
	isOld := w.reader.view(w.trees[0]).has(name)
	switch {
	case w.isMachinery(name, at), isShell && isDelegated && isOld:
		w.enter(name, isShell, args, at)
	case isShell && isProduct(w.read(name), at):
	case isShell, isPlainRun && !hasArguments:
		w.mark(name, Unsure)
	}
}

// isMachinery reports whether a script's name or folder says that it judges.
func (w *walk) isMachinery(name string, at place) bool {
	if w.isConventional(name) {
		return true
	}
	if at.isCaptured { // spell_check.sh and scripts/backup.sh may well be the product
		words := nameWords(name)
		return len(words) > 0 && isOneOf(judgingWords+" run", words[0]) && hasJudgingName(name)
	}
	isUnderTest := at.isJudged && w.isInTestFolder(at.script)
	return hasJudgingName(name) || isInToolingFolder(name) && !isUnderTest
}

// enter marks a script, and follows what it runs.
func (w *walk) enter(name string, isShell bool, args []string, from place) {
	w.mark(name, Script)
	if !w.isNew("script", name, from.dir, strings.Join(args, " ")) {
		return
	}
	at := place{dir: from.dir, script: w.target(name), variables: from.variables, depth: from.depth}
	if !isShell {
		w.followProgram(w.read(name), at)
		return
	}
	at.variables = from.variables.withArguments(args)
	w.follow(w.read(name), at)
}

// mention looks at an operand of a program that may or may not run it.
func (w *walk) mention(word string, at place) {
	word, _, _ = strings.Cut(word[strings.LastIndexByte(word, '=')+1:], "::") // pytest's name of one test
	for _, name := range w.resolve(strings.TrimSuffix(word, "/..."), at) {
		switch {
		case w.isFolder(name):
			if w.isInTestFolder(name + "/file") {
				w.mark(name, Test)
			}
		case isOneOf(shellFiles, path.Base(name)):
			at.isJudged = true
			w.runFile(name, true, nil, at)
		case w.isConventional(name):
			w.mark(name, Test)
		}
	}
}

func (w *walk) mentionAll(words []string, at place) {
	for _, word := range words {
		w.mention(word, at)
	}
}

// search looks at what ls or find lists, unless that is the whole tree.
func (w *walk) search(program string, args []string, at place) {
	at.isCaptured = false // it is their names that are read, not their output
	if program == "ls" {
		w.mentionAll(args, at)
	}
	if len(args) == 0 || args[0] == "." {
		return
	}
	for _, pattern := range optionValues(args, "-name -iname") {
		w.mention(args[0]+"/**/"+pattern, at)
	}
}

var (
	quotedText = lazy("\"([^\"\n]*)\"|'([^'\n]*)'|`([^`\n]*)`")
	imported   = lazy(`(?m)^\s*(?:from|import)\s+\.?([\w.]+)`)
)

// followProgram reads a script that is not the shell's. Each of its strings may be a path or a command.
func (w *walk) followProgram(text string, at place) {
	at.isJudged = true
	var names []string
	for line := range strings.Lines(text) {
		var texts []string
		for _, match := range quotedText().FindAllStringSubmatch(line, -1) {
			texts = append(texts, match[1]+match[2]+match[3])
		}
		if len(texts) > 0 {
			w.follow(strings.Join(texts, " "), at) // the strings of ["sh", "a.sh"] are one command
		}
		names = append(names, texts...)
	}
	for _, match := range imported().FindAllStringSubmatch(text, -1) {
		w.noteWords(match[1:])
		names = append(names, strings.ReplaceAll(match[1], ".", "/"))
	}
	for _, word := range names {
		if strings.ContainsAny(word, "*?[{ ") {
			continue
		}
		for _, name := range w.resolve(word+"{,"+path.Ext(at.script)+"}", at) {
			if isOneOf(sourceFiles, path.Base(name)) && isInToolingFolder(name) {
				w.mark(name, Unsure)
			}
		}
	}
}
