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

func (m *machinery) read(dir, command string) {
	for _, simple := range strings.FieldsFunc(command, func(r rune) bool { return strings.ContainsRune("\n;&|()`", r) }) {
		words := strings.FieldsFunc(simple, func(r rune) bool { return strings.ContainsRune(" \t'\"", r) })
		for len(words) > 0 && isPrefixWord(words) {
			words = words[1:]
		}
		if len(words) == 0 {
			continue
		}
		switch program, args := words[0], words[1:]; strings.TrimRight(path.Base(program), "0123456789.") {
		case "cd":
			dir = path.Join(dir, firstOperand(args))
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
}

// isPrefixWord reports whether the first word only leads up to the real command.
func isPrefixWord(words []string) bool {
	word := words[0]
	return strings.Contains(word, "=") || strings.HasPrefix(word, "-") || strings.Trim(word, "0123456789smh") == "" && word != "sh" ||
		slices.Contains([]string{"env", "exec", "time", "timeout", "nice", "command", "if", "then", "else", "do", "!", "{", "uv", "poetry", "run", "npx"}, word)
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
		if name, value, joined := strings.Cut(arg, "="); joined && slices.Contains(names, name) {
			return value
		} else if slices.Contains(names, arg) && i+1 < len(args) {
			return args[i+1]
		}
	}
	return ""
}

// alteredBy reports whether a change alters machinery that already exists, or would take its place.
func (m *machinery) alteredBy(repo *git.Repo, c git.Change) (bool, error) {
	if shadow := slices.Contains(m.shadows, c.Path); shadow || c.Old.ID == "" {
		return shadow, nil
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
	// A script runs its pre and post scripts, and those that it names.
	for seen := map[string]bool{}; len(names) > 0 && err == nil; names = names[1:] {
		name := names[0]
		if _, exists := before[name]; seen[name] || !exists {
			continue
		}
		seen[name] = true
		for _, part := range []string{"pre" + name, name, "post" + name} {
			if before[part] != after[part] {
				return true, nil
			}
			names = append(slices.Clip(names), strings.Fields(before[part])...)
		}
	}
	return false, err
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
		} else if !strings.Contains(word, "=") {
			return word
		}
	}
	return ""
}
