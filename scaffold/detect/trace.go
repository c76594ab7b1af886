package detect

import (
	"cmp"
	"io"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"autobuild/internal/text"
)

// maxFollowed bounds the scripts and targets that one command is followed through.
const maxFollowed = 2000

// unsure stands for a word that only running the command would tell.
const unsure = "?"

// scope is what a call has from the commands that led to it.
type scope struct {
	// named is what the name of the innermost script or target that says anything says that it does.
	named role
	// via is the language whose installed packages are on the PATH, as they are in a script of a package.json.
	via string
	// muted says that its exit code is thrown away, and outputIsRead that a script may judge what it prints.
	muted, outputIsRead bool
}

// trace is what a command would do, as far as reading tells.
type trace struct {
	calls []call
	// runners are the programs that start those, such as make.
	runners []call
	// flaw is what one of its scripts or targets has against it, apart from its calls.
	flaw string
}

// tracer follows a command through scripts, targets and wrappers to the programs that do the work. It runs nothing.
type tracer struct {
	*finder
	trace
	followed map[string]bool
}

func (f *finder) trace(dir, command string) trace {
	t := tracer{finder: f, followed: map[string]bool{}}
	t.shell(dir, command, scope{})
	return t.trace
}

func parseShell(script string) (*syntax.File, error) {
	return syntax.NewParser().Parse(strings.NewReader(script), "")
}

// shell follows each command of a script, whichever branch it is in.
func (t *tracer) shell(dir, script string, in scope) {
	file, err := parseShell(script)
	if err != nil {
		t.add(dir, []string{unsure, script}, in)
		return
	}
	variables := map[string]string{}
	functions := map[string]bool{}
	muted := mutedStatements(file, script)
	in.outputIsRead = in.outputIsRead || strings.ContainsAny(script, "|>`(")
	var visit func(syntax.Node) bool
	visit = func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.FuncDecl:
			if n.Name != nil {
				functions[n.Name.Value] = true
			}
		case *syntax.Subshell:
			outside := dir
			for _, statement := range n.Stmts {
				syntax.Walk(statement, visit)
			}
			dir = outside
			return false
		case *syntax.Stmt:
			if muted[n] && !in.muted {
				in.muted = true
				syntax.Walk(n, visit)
				in.muted = false
				return false
			}
		case *syntax.Assign:
			if n.Name != nil && n.Value != nil {
				if _, set := variables[n.Name.Value]; !set { // later values tend to be special cases
					variables[n.Name.Value] = strings.Join(fields(variables, n.Value), " ")
				}
			}
		case *syntax.CallExpr:
			words := fields(variables, n.Args...)
			switch {
			case len(words) == 0 || functions[words[0]]:
			case oneOf(words[0], "cd pushd"):
				dir = t.enter(dir, words[len(words)-1])
			default:
				t.command(dir, words, in)
			}
		}
		return true
	}
	syntax.Walk(file, visit)
}

// fields are the words as the shell would pass them on, but with no globs expanded.
func fields(variables map[string]string, words ...*syntax.Word) (list []string) {
	defer func() {
		if recover() != nil { // expand panics at the forms that it does not support
			list = []string{unsure}
		}
	}()
	list, err := expand.Fields(&expand.Config{
		Env: expand.FuncEnviron(func(name string) string { return variables[name] }),
		CmdSubst: func(w io.Writer, _ *syntax.CmdSubst) error {
			_, err := io.WriteString(w, unsure)
			return err
		},
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return unsure, nil },
	}, words...)
	if err != nil {
		return []string{unsure}
	}
	return list
}

// enter is the folder that cd leads to, or dir if the repository has no such folder.
func (t *tracer) enter(dir, target string) string {
	if path.IsAbs(target) || !t.top.at(dir).has(target) {
		return dir
	}
	return path.Join(dir, target)
}

// wrappers start the command that follows their options. Each has the language whose packages it adds to the PATH.
var wrappers = map[string]string{
	"env": "", "time": "", "exec": "", "nice": "", "timeout": "", "xargs": "", "xvfb-run": "",
	"cross-env": node, "dotenv": node, "nyc": node, "c8": node, "npx": node, "bunx": node,
	"npm exec": node, "pnpm exec": node, "pnpm dlx": node, "yarn exec": node, "yarn dlx": node,
	"uv run": python, "uvx": python, "poetry run": python, "pipenv run": python, "coverage run": python,
	"python": python, "python3": python, "bundle exec": ruby,
}

var (
	shebang       = text.Pattern(`^#!.*\b(ba|da|z)?sh\b`)
	wrapperOption = text.Pattern(`^(-.*|\w+=.*|\d+[smh]?)$`)
)

// command follows one simple command.
func (t *tracer) command(dir string, words []string, in scope) {
	name := path.Base(words[0])
	wrapper := name
	if _, ok := wrappers[name]; !ok && len(words) > 1 {
		wrapper += " " + words[1]
	}
	language, wraps := wrappers[wrapper]
	switch {
	case wraps:
		t.runners = append(t.runners, call{tool: name, dir: dir, words: words, scope: in})
		in.via = cmp.Or(language, in.via)
		t.wrapped(dir, words[len(strings.Fields(wrapper)):], in)
	case name == "find" && slices.Contains(words, "-exec"):
		t.wrapped(dir, words[slices.Index(words, "-exec")+1:], in)
	case oneOf(name, packageManagers):
		t.packageManager(dir, words, in)
	case oneOf(name, scriptRunners):
		t.scriptRunner(dir, words, in)
	case name == "make":
		t.make(dir, words, in)
	case oneOf(name, "sh bash . source"):
		t.interpreter(dir, words, in)
	case strings.Contains(words[0], "/") && shebang().MatchString(t.top.at(dir).read(words[0])):
		t.scriptFile(dir, words[0], in)
	default:
		t.add(dir, words, in)
	}
}

// wrapped follows the command among a wrapper's arguments. Which options take a value is not known, so a known program
// counts before the first operand does.
func (t *tracer) wrapped(dir string, args []string, in scope) {
	start := slices.IndexFunc(args, func(word string) bool { return !wrapperOption().MatchString(word) })
	if start < 0 {
		return
	}
	for i := start; i < len(args); i++ {
		isValue := i > 0 && strings.HasPrefix(args[i-1], "-") && !oneOf(args[i-1], "-m --")
		if isValue && args[i-1] == "--directory" {
			dir = t.enter(dir, args[i])
		}
		_, wraps := wrappers[args[i]]
		known, _ := t.identify(args[i:])
		if wraps || oneOf(args[i], packageManagers) || (known.names != "" && known.role != plumbing) {
			start = i
			break
		}
		if !isValue && !wrapperOption().MatchString(args[i]) {
			break
		}
	}
	t.command(dir, args[start:], in)
}

// interpreter follows `sh FILE` and `sh -c SCRIPT`.
func (t *tracer) interpreter(dir string, words []string, in scope) {
	args := slices.DeleteFunc(operands(words[1:]), func(word string) bool { return word == "pipefail" })
	switch {
	case len(args) == 0 || strings.HasSuffix(args[0], "/activate"):
	case anyOf(words, "-c -ec -lc") && slices.Contains(words, "pipefail"):
		t.shell(dir, "set -o pipefail; "+args[0], in)
	case anyOf(words, "-c -ec -lc"):
		t.shell(dir, args[0], in)
	default:
		t.scriptFile(dir, args[0], in)
	}
}

func (t *tracer) scriptFile(dir, file string, in scope) {
	t.follow(dir, file, path.Base(file), in, func(in scope) { t.shell(dir, t.top.at(dir).read(file), in) })
}

// follow goes into a script or target, once. If no program that it starts could be doing what its name says, it counts
// as a call itself.
func (t *tracer) follow(dir, id, name string, in scope, body func(scope)) {
	key := dir + "\x00" + id
	if t.followed[key] || len(t.followed) > maxFollowed {
		return
	}
	t.followed[key] = true
	if dangerOfName(name) != "" {
		t.flaw = cmp.Or(t.flaw, "`"+name+"` "+dangerOfName(name))
	}
	in.named = cmp.Or(roleOfName(name), in.named)
	before := len(t.calls)
	body(in)
	own := t.calls[before:]
	works := slices.ContainsFunc(own, func(c call) bool { return c.role != plumbing })
	if !works && roleOfName(name) != unknown {
		isStub := len(own) > 0 && !slices.ContainsFunc(own, func(c call) bool { return !isNoOp(c.words) })
		in.muted = in.muted || isStub
		t.calls = append(t.calls, call{tool: id, dir: dir, words: []string{unsure, id}, scope: in})
	}
}

func (t *tracer) add(dir string, words []string, in scope) {
	known, tool := t.identify(words)
	t.calls = append(t.calls, call{program: known, tool: tool, dir: dir, words: words, scope: in})
}

// job is what the call does: what its program is known for, or else what its script is named for.
func (c call) job() role {
	if c.role != unknown {
		return c.role
	}
	return cmp.Or(c.named, roleOfName(path.Base(c.words[0])))
}

// does reports whether any call has one of the jobs.
func (t trace) does(jobs ...role) bool {
	return slices.ContainsFunc(t.calls, func(c call) bool { return slices.Contains(jobs, c.job()) })
}
