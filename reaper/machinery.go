package reaper

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"autobuild/internal/git"
)

// machinery is what the checks are made of: a task that changes it could make them pass by editing them.
type machinery struct {
	files   []string            // scripts that are executed, and Makefiles
	shadows []string            // files that make would read instead of a Makefile
	scripts map[string][]string // by package.json, the names of its scripts that are run
}

// findMachinery reads shell commands far enough to see what they execute.
func findMachinery(commands []string) *machinery {
	m := &machinery{scripts: map[string][]string{}}
	for _, command := range commands {
		m.read(".", command)
	}
	return m
}

// read notes what a command executes when it starts in dir.
//
// It splits at every separator, even inside quotes. A shell's parser would take the text
// of `eval "./test.sh"` or `docker run image sh -c "make test"` for one word, and miss what it runs.
func (m *machinery) read(dir, command string) {
	for _, simple := range splitAt(command, "\n;&|()`") {
		words := splitAt(simple, " \t'\"")
		for len(words) > 0 && isPrefixWord(words[0]) {
			words = words[1:]
		}
		switch {
		case len(words) == 0:
			continue
		case programName(words[0]) == "cd":
			dir = path.Join(dir, firstOperand(words[1:]))
		default:
			m.readSimple(dir, words[0], words[1:])
		}
	}
}

func splitAt(s, separators string) []string {
	return strings.FieldsFunc(s, func(r rune) bool { return strings.ContainsRune(separators, r) })
}

// programName is a program without its folder or its version: python3.12 is python. For the shell's "." it is empty.
func programName(program string) string { return strings.TrimRight(path.Base(program), "0123456789.") }

func (m *machinery) readSimple(dir, program string, args []string) {
	switch programName(program) {
	case "sh", "bash", "dash", "zsh", "python", "node", "ruby", "perl", "php", "tsx", "source", "":
		if i := slices.Index(args, "-c"); i >= 0 {
			m.read(dir, strings.Join(args[i+1:], " "))
		} else if !slices.Contains(args, "-m") && !slices.Contains(args, "--test") {
			m.files = append(m.files, path.Join(dir, firstOperand(args)))
		}
	case "make", "gmake":
		in := path.Join(dir, optionValue(args, "-C", "--directory"))
		m.files = append(m.files, path.Join(in, "Makefile"), path.Join(in, optionValue(args, "-f", "--file")))
		m.shadows = append(m.shadows, path.Join(in, "makefile"), path.Join(in, "GNUmakefile"))
	case "just":
		m.files = append(m.files, path.Join(dir, "justfile"), path.Join(dir, "Justfile"))
	case "npm", "pnpm", "yarn", "bun":
		file := path.Join(dir, optionValue(args, "--prefix", "--cwd", "--dir", "-C"), "package.json")
		m.scripts[file] = append(m.scripts[file], args...)
		if slices.Contains(args, "t") {
			m.scripts[file] = append(m.scripts[file], "test")
		}
	default:
		if strings.Contains(program, "/") {
			m.files = append(m.files, path.Join(dir, program))
		}
	}
}

// isPrefixWord reports whether a word only leads up to the real command.
func isPrefixWord(word string) bool {
	isAssignment := strings.Contains(word, "=")
	isOption := strings.HasPrefix(word, "-")
	isDuration := strings.Trim(word, "0123456789smh") == "" && word != "sh"
	if isAssignment || isOption || isDuration {
		return true
	}
	return slices.Contains(prefixWords, word)
}

// prefixWords are the keywords and wrappers that stand before a command.
var prefixWords = []string{
	"if", "then", "else", "do", "!", "{",
	"env", "exec", "time", "timeout", "nice", "command", "uv", "poetry", "run", "npx",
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

// alteredBy reports whether a change alters machinery that already exists, or would take its place.
func (m *machinery) alteredBy(repo *git.Repo, c git.Change) (bool, error) {
	if slices.Contains(m.shadows, c.Path) {
		return true, nil
	}
	if c.Old.ID == "" {
		return false, nil
	}
	names, isPackage := m.scripts[c.Path]
	if !isPackage {
		return slices.Contains(m.files, c.Path), nil
	}
	before, err := packageScripts(repo, c.Old)
	if err != nil {
		return false, err
	}
	after, err := packageScripts(repo, c.New)
	if err != nil {
		return false, err
	}
	return scriptsDiffer(before, after, names), nil
}

// scriptsDiffer reports whether running the named scripts would run anything else than before.
// A script runs its pre and post scripts, and those that it names.
func scriptsDiffer(before, after map[string]string, names []string) bool {
	toVisit := slices.Clone(names)
	seen := map[string]bool{}
	for len(toVisit) > 0 {
		name := toVisit[0]
		toVisit = toVisit[1:]
		if _, exists := before[name]; seen[name] || !exists {
			continue
		}
		seen[name] = true
		for _, part := range []string{"pre" + name, name, "post" + name} {
			if before[part] != after[part] {
				return true
			}
			toVisit = append(toVisit, strings.Fields(before[part])...)
		}
	}
	return false
}

func packageScripts(repo *git.Repo, e git.Entry) (map[string]string, error) {
	if !e.IsFile() {
		return nil, nil
	}
	object, err := repo.Read(e.ID)
	var manifest struct {
		Scripts map[string]string `json:"scripts"`
	}
	_ = json.Unmarshal(object.Data, &manifest) // one that cannot be read has no scripts
	return manifest.Scripts, err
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
