package testfiles

import (
	"path"
	"slices"
	"strings"
)

const (
	maxTexts = 5000 // that one walk follows
	maxDepth = 24   // of texts that lead to one another
)

// walk follows commands through a tree's scripts. It errs on the side of too many.
type walk struct {
	view
	roles     map[string]Role            // of the files that were reached
	absent    []string                   // patterns for files that would change what runs if they were added
	scripts   map[string]map[string]bool // by package.json, the names of the scripts that run
	targets   map[string]bool            // of make, in any Makefile
	words     map[string]bool            // each program and operand, without its folder
	dirs      map[string]bool            // each working directory
	runner    bool                       // a runner that can name its tests is started
	visited   map[string]bool
	texts     int
	makefiles map[string]bool   // make's, not just's
	recipes   map[string]string // by working directory, the lines that make runs there
	given     map[string]bool   // the files and folders at which a runner is pointed
}

func (v view) walk(commands []string) *walk {
	w := &walk{
		view: v, roles: map[string]Role{}, scripts: map[string]map[string]bool{}, targets: map[string]bool{},
		words: map[string]bool{}, dirs: map[string]bool{".": true}, visited: map[string]bool{},
		makefiles: map[string]bool{}, recipes: map[string]string{}, given: map[string]bool{},
	}
	for _, text := range commands {
		w.follow(text, place{dir: ".", variables: variables{}})
	}
	return w
}

// isNew reports whether this is the first visit to something.
func (w *walk) isNew(key ...string) bool {
	joined := strings.Join(key, "\x00")
	wasVisited := w.visited[joined]
	w.visited[joined] = true
	return !wasVisited
}

// mentions reports whether a reached command has a word that matches one of the patterns.
func (w *walk) mentions(patterns string) bool {
	for word := range w.words {
		if isOneOf(patterns, word) {
			return true
		}
	}
	return false
}

// mark gives a file a role, and so too a link's target. Of two roles, the surer stays.
func (w *walk) mark(name string, role Role) {
	for _, file := range []string{name, w.target(name)} {
		if old, isMarked := w.roles[file]; !isMarked || role < old {
			w.roles[file] = role
		}
	}
}

// follow reads shell text.
func (w *walk) follow(text string, at place) {
	w.texts++
	at.depth++
	if w.texts > maxTexts || at.depth > maxDepth {
		return
	}
	commands := splitCommands(text)
	at.isJudged = at.isJudged || slices.ContainsFunc(commands, isVerdict)
	at.uncaptured = uncaptured(commands)
	var outer []string // the directories to which subshells return
	for i, c := range commands {
		here := at
		here.isCaptured = true
		here.isJudged = at.isJudged && !slices.Contains(c.words, "-z") // output that must be empty is a verdict
		for _, inner := range c.substituted {
			w.follow(inner, here)
		}
		isPiped := c.end == "|" && i+1 < len(commands) && !isOneOf("tee cat", commands[i+1].program())
		here.isJudged = at.isJudged
		here.isCaptured = at.isCaptured || c.isRedirected || isPiped
		c.words = at.variables.expandAll(c.words)
		switch program := c.program(); {
		case program == "(":
			outer = append(outer, at.dir)
		case program == ")" && len(outer) > 0:
			at.dir, outer = outer[len(outer)-1], outer[:len(outer)-1]
		case program == "cd" || program == "pushd":
			at.dir = at.changeDir(c.words[len(c.words)-1])
			w.dirs[at.dir] = true
		case program == "for":
			w.loop(c.words, here)
		default:
			w.command(c, here)
		}
	}
}

func isVerdict(c command) bool { return isOneOf(judges, c.program()) }

func (w *walk) command(c command, at place) {
	if isOneOf(lookers, c.program()) {
		return
	}
	for _, name := range w.resolve(at.variables.expand(c.input), at) {
		w.useInput(name, c, at)
	}
	w.noteWords(c.words)
	for _, word := range c.words {
		if strings.ContainsAny(word, " \n") && !assignment().MatchString(word) {
			w.follow(word, at) // what is quoted may be a command, as after sh -c
		}
	}
	words := withoutWrappers(c.words)
	if len(words) == 0 {
		return
	}
	w.noteSettings(slices.Concat(c.words, strings.Fields(at.variables["NODE_OPTIONS"])), at)
	if strings.Contains(words[0], "/") && w.run(words[0], words[1:], at) {
		return
	}
	// A tool may be started by a program that we do not know, as in `docker run image make test`.
	for i, word := range words {
		isDot := word == "." && i > 0
		if !isDot && w.startTool(programName(word), words[i+1:], at) {
			return
		}
		w.mention(word, at)
	}
}

// startTool follows a program that leads to further files, and reports whether it is one.
func (w *walk) startTool(program string, args []string, at place) bool {
	switch {
	case isOneOf(shells, program), isOneOf(interpreters, program):
		w.interpret(program, args, at)
	case program == "source":
		at.isSourced, at.isJudged = true, true // what it defines is used by the text that follows
		w.interpret(program, args, at)
	case program == "go" && len(args) > 0 && args[0] == "run":
		w.interpret(program, args[1:], at)
	case isOneOf(comparers, program):
		w.compare(args, at)
	case program == "find" || program == "ls":
		w.search(program, args, at)
	case program == "make" || program == "gmake":
		w.make(args, at)
	case program == "just":
		w.just(args, at)
	case program == "task":
		w.task(args, at)
	case isOneOf("tox nox poe pdm hatch rake", program):
		w.taskRunner(program, args, at)
	case isOneOf(packageManagers, program):
		w.packageScripts(program, args, at)
	default:
		return false
	}
	return true
}

// namingRunners are those that can say which tests they ran.
const namingRunners = "gotestsum pytest py.test unittest jest vitest mocha _mocha mvn mvnw gradle gradlew"

func (w *walk) noteWords(words []string) {
	names := make([]string, len(words))
	for i, word := range words {
		names[i] = path.Base(word)
		w.words[names[i]] = true
	}
	isGoOrCargo := hasOneOf("go cargo", names) && hasOneOf("test t nextest", names)
	isNode := hasOneOf("node tsx", names) && slices.Contains(names, "--test")
	w.runner = w.runner || isGoOrCargo || isNode
	w.runner = w.runner || hasOneOf(namingRunners, names)
}

var xmlReport = lazy(`(?i:[jx]unit|<testsuite|(?:report|result)\S*\.xml)|\bTEST-\S*\.xml|--xml\b|output=xml`)

// mentionsReport reports whether commands, or the files that they reach, speak of a report in JUnit's XML.
func (w *walk) mentionsReport(commands, files []string) bool {
	const mostRead = 200
	mentionsOne := func(name string) bool { return xmlReport().MatchString(w.read(name)) }
	return slices.ContainsFunc(commands, xmlReport().MatchString) ||
		slices.ContainsFunc(files[:min(len(files), mostRead)], mentionsOne)
}

// isStubFile reports whether what the walk runs of a file can only fail.
func (w *walk) isStubFile(name string) bool {
	if w.makefiles[name] {
		return isStub(w.recipes[path.Dir(name)])
	}
	return w.isShell(name) && isStub(w.read(name))
}

func (w *walk) hasReached(name string) bool {
	_, isMarked := w.roles[name]
	return isMarked || w.scripts[name] != nil
}
