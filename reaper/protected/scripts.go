package protected

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"autobuild/internal/git"
	"autobuild/reaper/testfiles"
	"autobuild/session/worktree"
)

// managedHooks are where hook managers keep the commands that they run.
var managedHooks = []string{".husky", ".pre-commit-config.yaml", "lefthook.yml", "lefthook.yaml", ".lefthook.yml"}

// scriptFinder collects the files of a tree that the user's own commands start.
type scriptFinder struct {
	repo     *git.Repo
	tree     string
	patterns []string
	followed map[string]bool
	err      error
}

// findScripts lists, as patterns, the files of a repository that the user's hooks, git settings and own settings start.
// What runs confined is followed one step, since a hook may well run all the tests. The rest is followed to its end.
func findScripts(pool *worktree.Pool, user worktree.UserGit, tree string) ([]string, error) {
	f := scriptFinder{repo: pool.Repo(), tree: tree, followed: map[string]bool{}}
	f.addHooks(user.Hooks)
	f.addStarters()
	c := pool.Config()
	for _, command := range slices.Concat(user.Confined, []string{c.AgentCmd, c.ClaudeCmd}) {
		f.add(".", started(command))
	}
	for _, command := range user.Unconfined {
		f.followCommand(command)
		f.addSettingsFiles(command)
	}
	f.followCommand(c.NotifyCommand)
	return append(f.patterns, shadows(f.repo.Dir)...), f.err
}

// addHooks adds the folder of the hooks, and the scripts that they start.
func (f *scriptFinder) addHooks(dir string) {
	switch name := fromTop(f.repo.Dir, ".", dir); name {
	case "":
	case ".":
		f.patterns = append(f.patterns, "{pre,post}-*", "*commit-msg", "reference-transaction")
	default:
		f.patterns = append(f.patterns, literal(name)+"/**")
	}
	for _, place := range append([]string{dir}, managedHooks...) {
		if !filepath.IsAbs(place) {
			place = filepath.Join(f.repo.Dir, place)
		}
		f.addHook(place)
		entries, _ := os.ReadDir(place) // it may be missing, or a file
		for _, e := range entries {
			f.addHook(filepath.Join(place, e.Name()))
		}
	}
}

func (f *scriptFinder) addHook(file string) {
	real, err := filepath.EvalSymlinks(file)
	if err != nil || path.Ext(file) == ".sample" {
		return
	}
	dir, _ := filepath.Rel(f.repo.Dir, filepath.Dir(real)) // both are absolute
	f.add(dir, []string{real})
	f.addScript(dir, file, readScript(real))
}

// addScript adds what a shell script starts or sources, or the commands in a file of settings do.
func (f *scriptFinder) addScript(dir, name, text string) {
	if slices.Contains([]string{".yml", ".yaml", ".json"}, path.Ext(name)) {
		text = commandsInYAML(text)
	}
	f.add(dir, started(text))
	for _, word := range sourced(text) {
		if file := fromTop(f.repo.Dir, dir, expandHome(word)); file != "" {
			f.patterns = append(f.patterns, literal(file))
		}
	}
}

// add protects the files for which words of a script in the folder dir may stand, and returns them.
// A file need not exist yet.
func (f *scriptFinder) add(dir string, words []string) (names []string) {
	for _, word := range words {
		for _, name := range f.resolve(dir, word) {
			entry, err := f.repo.Lookup(f.tree, name)
			f.err = errors.Join(f.err, err)
			mayRun := entry.Mode != git.ModeFile || hasScriptEnding(name) || path.Ext(name) == ""
			if name != "." && entry.Mode != git.ModeFolder && mayRun {
				f.patterns = append(f.patterns, literal(name))
				names = append(names, name)
			}
		}
	}
	return names
}

// resolve lists the paths in the repository for which a program's name may stand.
func (f *scriptFinder) resolve(dir, word string) (names []string) {
	dirs := []string{".", dir}
	if !strings.Contains(word, "/") && !hasScriptEnding(word) && !f.isFile(word) {
		dirs, _ = searchPath(f.repo.Dir)
	}
	for _, dir := range slices.Compact(dirs) {
		names = append(names, fromTop(f.repo.Dir, dir, expandHome(word)))
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

func (f *scriptFinder) isFile(name string) bool {
	entry, err := f.repo.Lookup(f.tree, name)
	f.err = errors.Join(f.err, err)
	return entry.IsFile()
}

// followCommand adds all that a command leads to, also through make or a package's scripts.
func (f *scriptFinder) followCommand(command string) {
	if command == "" {
		return
	}
	reach, err := testfiles.Finder{Repo: f.repo}.Reach(f.tree, []string{command})
	f.err = errors.Join(f.err, err)
	for _, name := range reach.Files {
		f.patterns = append(f.patterns, literal(name))
	}
	f.follow(".", reach.Files)
	f.followText("sh -c "+command, ".", command)
}

// addSettingsFiles adds the other files that a command names, since those can hold commands too, as ssh's do.
func (f *scriptFinder) addSettingsFiles(command string) {
	for _, word := range slices.Concat(simpleCommands(command)...) {
		if name := fromTop(f.repo.Dir, ".", word); name != "" && f.isFile(name) {
			f.patterns = append(f.patterns, literal(name))
		}
	}
}

// follow adds the scripts that words name, what they may import, and what they name in turn.
func (f *scriptFinder) follow(dir string, words []string) {
	for _, word := range words {
		if file := expandHome(word); path.IsAbs(file) && fromTop(f.repo.Dir, ".", file) == "" {
			f.followText(file, ".", readScript(file))
		}
	}
	for _, name := range f.add(dir, words) {
		data, err := f.repo.ReadFile(f.tree, name)
		f.err = errors.Join(f.err, err)
		if data != nil {
			f.patterns = append(f.patterns, neighbours(name, string(data))...)
			f.followText(name, path.Dir(name), string(data))
		}
	}
}

// followText follows a script or a command, once for each name.
func (f *scriptFinder) followText(name, dir, text string) {
	if !f.followed[name] {
		f.followed[name] = true
		f.patterns = append(f.patterns, pythonImports(text)...)
		f.follow(dir, slices.Concat(started(text), mentionedScripts(text), relativeImports(text)))
	}
}

// readScript is the text of a file on this machine, or "" if it is no script.
func readScript(file string) string {
	const largest = 64 << 10
	info, err := os.Stat(file)
	if err != nil || !info.Mode().IsRegular() || info.Size() > largest {
		return ""
	}
	data, _ := os.ReadFile(file) // what cannot be read cannot be run
	if slices.Contains(data, 0) {
		return ""
	}
	return string(data)
}

func expandHome(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return path.Join(os.Getenv("HOME"), rest)
	}
	return name
}
