package detect

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

const (
	packageManagers = "npm pnpm yarn bun"
	scriptRunners   = "run-s run-p npm-run-all npm-run-all2 concurrently turbo lerna nx"
)

// managerArgs is a package manager's command line.
type managerArgs struct {
	dir string
	// packages picks members of the workspace, by name or folder.
	packages []string
	// rest is the subcommand or script, and its arguments.
	rest []string
}

func (t *tracer) readManagerArgs(dir string, args []string) managerArgs {
	m := managerArgs{dir: dir}
	for i := 0; i < len(args); i++ {
		option, value, hasValue := strings.Cut(args[i], "=")
		takesValue := oneOf(option, "--prefix -C --dir --cwd --filter -F --workspace workspace")
		takesValue = takesValue || (option == "-w" && i+1 < len(args) && t.top.at(dir).script(args[i+1]) == "")
		if takesValue && !hasValue && i+1 < len(args) {
			i++
			value = args[i]
		}
		switch {
		case option == "--":
			m.rest = append(m.rest, args[i+1:]...)
			return m
		case oneOf(option, "--prefix -C --dir --cwd"):
			m.dir = t.enter(dir, value)
		case takesValue:
			m.packages = append(m.packages, value)
		case oneOf(option, "-r --recursive --workspaces -ws workspaces"):
			m.packages = append(m.packages, "*")
		case len(m.rest) == 0 && (strings.HasPrefix(option, "-") || oneOf(option, "run run-script foreach")):
		default:
			m.rest = append(m.rest, args[i])
		}
	}
	return m
}

// packageManager follows npm, pnpm, Yarn or Bun into the scripts that it would run.
func (t *tracer) packageManager(dir string, words []string, in scope) {
	m := t.readManagerArgs(dir, words[1:])
	t.runners = append(t.runners, call{tool: words[0], dir: m.dir, words: words, scope: in})
	in.via = node
	own := call{tool: words[0], dir: m.dir, words: words, scope: in}
	switch {
	case len(m.rest) == 0 || oneOf(m.rest[0], "install i ci add clean-install"):
		own.role = installs
	case oneOf(m.rest[0], "config cache store ls list set"):
		own.role = plumbing
	case m.rest[0] == "version" && len(m.rest) > 1:
		own.harm = rewrites
	case m.rest[0] == "audit":
		own.harm = reachesOut
	case words[0] == "bun" && words[1] == "test":
		own.role = tests
	case t.scripts(m, in):
		return
	case words[0] != "npm" && !oneOf(m.rest[0], "publish deploy"):
		t.wrapped(m.dir, slices.DeleteFunc(m.rest, func(word string) bool { return word == "exec" }), in)
		return
	}
	t.calls = append(t.calls, own)
}

// scripts follows a script in each package that is picked, and reports whether any has it.
func (t *tracer) scripts(m managerArgs, in scope) (found bool) {
	for _, dir := range t.picked(m) {
		pkg := t.top.at(dir)
		for _, name := range pkg.scriptsNamed(m.rest[0]) {
			found = true
			t.follow(dir, "script "+name, name, in, func(in scope) {
				t.shell(dir, pkg.script("pre"+name), in)
				t.shell(dir, pkg.script(name)+" "+quoteAll(m.rest[1:]), in)
				t.shell(dir, pkg.script("post"+name), in)
			})
		}
	}
	return found
}

// scriptsNamed lists the scripts that a name stands for. To pnpm, one between slashes is a regular expression.
func (p project) scriptsNamed(name string) []string {
	if p.script(name) != "" {
		return []string{name}
	}
	pattern, err := regexp.Compile(strings.Trim(name, "/"))
	if err != nil || !strings.HasPrefix(name, "/") {
		return nil
	}
	pkg, _ := p.packageJSON() // one that cannot be read has no scripts
	all := slices.Sorted(maps.Keys(pkg.Scripts))
	return slices.DeleteFunc(all, func(s string) bool { return !pattern.MatchString(s) })
}

// picked lists the folders of the packages that a command is for. A filter that names none stands for all.
func (t *tracer) picked(m managerArgs) []string {
	owner := t.parts.owner(node, m.dir)
	if len(m.packages) == 0 || owner == nil {
		if owner != nil && !t.top.at(m.dir).has("package.json") {
			return []string{owner.dir}
		}
		return []string{m.dir}
	}
	var all, named []string
	for _, member := range t.parts.members(owner.home()) {
		all = append(all, member.dir)
		isNamed := slices.ContainsFunc(m.packages, func(filter string) bool {
			return filter == member.name || path.Join(m.dir, filter) == member.dir
		})
		if isNamed {
			named = append(named, member.dir)
		}
	}
	if len(named) == len(m.packages) {
		return named
	}
	return all
}

// scriptRunner follows a program that runs several scripts, of one package or of a workspace.
func (t *tracer) scriptRunner(dir string, words []string, in scope) {
	in.via = node
	before := len(t.calls)
	pkg, _ := t.top.at(dir).packageJSON() // one that cannot be read has no scripts
	for _, arg := range operands(words[1:]) {
		if oneOf(path.Base(words[0]), "turbo lerna nx") {
			t.scripts(managerArgs{dir: dir, packages: []string{"*"}, rest: []string{arg}}, in)
			continue
		}
		manager, pattern, _ := strings.Cut(arg, ":")
		if !oneOf(manager, packageManagers) {
			pattern = arg
		}
		if strings.Contains(arg, " ") && path.Base(words[0]) == "concurrently" {
			t.shell(dir, arg, in)
		}
		for _, name := range slices.Sorted(maps.Keys(pkg.Scripts)) {
			matched, _ := path.Match(strings.ReplaceAll(pattern, ":", "/"), strings.ReplaceAll(name, ":", "/"))
			if matched {
				t.scripts(managerArgs{dir: dir, rest: []string{name}}, in)
			}
		}
	}
	if len(t.calls) == before || slices.Contains(words, "--") {
		t.add(dir, words, in)
	}
}
