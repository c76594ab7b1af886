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
		for _, c := range findCalls(command) {
			m.add(c)
		}
	}
	return m
}

// add notes the files that a call executes.
func (m *machinery) add(c call) {
	if isInterpreter(c.program) {
		m.files = append(m.files, path.Join(c.dir, scriptFile(c.args)))
		return
	}
	switch programName(c.program) {
	case "make", "gmake":
		in := path.Join(c.dir, optionValue(c.args, "-C", "--directory"))
		m.files = append(m.files, path.Join(in, "Makefile"), path.Join(in, optionValue(c.args, "-f", "--file")))
		m.shadows = append(m.shadows, path.Join(in, "makefile"), path.Join(in, "GNUmakefile"))
	case "just":
		m.files = append(m.files, path.Join(c.dir, "justfile"), path.Join(c.dir, "Justfile"))
	case "npm", "pnpm", "yarn", "bun":
		file := path.Join(c.dir, optionValue(c.args, "--prefix", "--cwd", "--dir", "-C"), "package.json")
		m.scripts[file] = append(m.scripts[file], c.args...)
		if slices.Contains(c.args, "t") {
			m.scripts[file] = append(m.scripts[file], "test")
		}
	default:
		if strings.Contains(c.program, "/") {
			m.files = append(m.files, path.Join(c.dir, c.program))
		}
	}
}

// scriptFile is the file that an interpreter runs, or "". The options that follow it are the script's own.
func scriptFile(args []string) string {
	file := firstOperand(args)
	for _, arg := range args {
		if arg == file {
			break
		}
		if arg == "-c" || arg == "-m" || arg == "--test" {
			return ""
		}
	}
	return file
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
