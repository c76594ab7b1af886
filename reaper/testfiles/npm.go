package testfiles

import (
	"encoding/json"
	"path"
	"slices"
	"strings"
)

const (
	packageManagers = "npm pnpm yarn bun npm-run-all run-s run-p concurrently turbo lerna nx"
	// workspaceWords make a package manager run a script in other packages.
	workspaceWords = "-w -ws --workspace* workspace workspaces -r --recursive -F --filter*"
	// installScripts run when dependencies are installed.
	installScripts = "install prepare"
)

// manifest is what we read of a package.json.
type manifest struct {
	Scripts    map[string]string
	Workspaces json.RawMessage // a list of patterns, or an object that holds one
}

func parseManifest(text string) manifest {
	var m manifest
	_ = json.Unmarshal([]byte(text), &m) // one that cannot be read has no scripts
	return m
}

// packageScripts follows the scripts that a package manager is asked to run. Each operand may name one.
func (w *walk) packageScripts(program string, args []string, at place) {
	for _, dir := range optionValues(args, "--prefix --cwd --dir -C") {
		at.dir = at.changeDir(dir)
	}
	names := operands(args)
	if hasOneOf("t tst it cit install-test", names) {
		names = append(names, "test")
	}
	if hasOneOf("ci i install it cit", names) {
		names = append(names, strings.Fields(installScripts)...)
	}
	dirs := []string{w.packageDir(at.dir)}
	if hasOneOf(workspaceWords, args) || isOneOf("turbo lerna nx", program) {
		dirs = append(dirs, w.workspaces(dirs[0])...)
	}
	isScript := false
	for _, dir := range dirs {
		for _, name := range names {
			isScript = w.packageScript(dir, strings.TrimPrefix(name, "npm:"), at) || isScript
		}
	}
	switch {
	case isScript:
		w.mentionAll(args, at)
	case program == "bun" && !slices.Contains(args, "test"):
		w.interpret(program, args, at)
	default:
		w.command(command{words: args}, at) // as in `pnpm exec tsx scripts/check.ts`
	}
}

// packageDir is the nearest folder that has a package.json.
func (v view) packageDir(dir string) string {
	for _, above := range upwards(dir) {
		if v.has(path.Join(above, "package.json")) {
			return above
		}
	}
	return dir
}

var workspacePattern = lazy(`[\w@.*][\w@.*/-]*`)

// workspaces lists the folders of a package's workspaces.
func (v view) workspaces(root string) []string {
	listed := string(parseManifest(v.read(path.Join(root, "package.json"))).Workspaces)
	listed += " " + v.read(path.Join(root, "pnpm-workspace.yaml")) + " " + v.read(path.Join(root, "lerna.json"))
	var dirs []string
	for _, pattern := range workspacePattern().FindAllString(listed, -1) {
		for _, file := range v.glob(path.Join(root, pattern, "package.json")) {
			dirs = append(dirs, path.Dir(file))
		}
	}
	return dirs
}

// packageScript follows the scripts that match a pattern, with their pre and post scripts.
// It reports whether there are any.
func (w *walk) packageScript(dir, pattern string, from place) bool {
	file := path.Join(dir, "package.json")
	if !w.has(file) {
		return false
	}
	if w.scripts[file] == nil {
		w.scripts[file] = map[string]bool{}
	}
	pattern = "{,pre,post}" + pattern
	isFirstTime := !w.scripts[file][pattern]
	w.scripts[file][pattern], w.dirs[dir] = true, true
	found := false
	for name, text := range parseManifest(w.read(file)).Scripts {
		if !matches(pattern, name) {
			continue
		}
		found = true
		if isFirstTime && !isStub(text) {
			w.mark(file, Script)
			w.follow(text, place{dir: dir, variables: variables{}, depth: from.depth, isCaptured: from.isCaptured})
		}
	}
	return found
}

// runsScript reports whether the walk runs a script of a package.json, or would if it were there.
func (w *walk) runsScript(file, name string) bool {
	for pattern := range w.scripts[file] {
		if matches(pattern, name) {
			return true
		}
	}
	return false
}
