package detect

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"autobuild/internal/text"
)

var (
	variableOfCI = text.Pattern(`\$\{?(GITHUB|GITEA|RUNNER|CI)_`)
	ignoresExit  = text.Pattern(`\|\| *(true|:|echo .*|exit 0)$|--exit-zero`)
	bashOnly     = text.Pattern(`\[\[|<\(|<<<|&>|\$\(\(|(^|\s)(source|pushd|shopt|declare) |pipefail|=\(| == `)
	pipe         = text.Pattern(`[^|]\|[^|]`)
)

// statements splits a step into the commands that can run by themselves.
func (f *finder) statements(j job, s step) (all []statement) {
	dir := path.Clean(s.dir)
	env := maps.Clone(j.env)
	maps.Copy(env, s.env)
	script := expression().ReplaceAllLiteralString(s.script, placeholder)
	for _, command := range splitScript(script) {
		words := simpleWords(command)
		switch {
		case len(words) == 2 && words[0] == "cd":
			dir = path.Join(dir, cmp.Or(words[1], unsure))
			continue
		case len(words) > 1 && words[0] == "export":
			for _, assignment := range words[1:] {
				name, value, _ := strings.Cut(assignment, "=")
				env[name] = value
			}
			continue
		}
		one := statement{trace: f.trace(dir, command), objection: s.objection}
		why := j.file + ": the " + j.name + " job runs it"
		one.candidate = candidate{dir: dir, command: command, inCI: true, why: why}
		one.mayAdapt = j.onChanges
		one.env = f.assignments(env, command, j.images)
		switch {
		case givesSecrets(s.env) || (one.does(tests) && givesSecrets(env)) || text.Redact(command) != command:
			one.objection = "it gets secrets in CI"
			f.needSecrets = append(f.needSecrets, one.calls...)
		case variableOfCI().MatchString(command) || !f.top.has(dir) || usesUnknown(command, env):
			one.objection = "it needs values or files that only CI has"
		case one.does(tests) && strings.HasPrefix(command, "if "):
			one.objection = "its condition is about CI's machines"
		case ignoresExit().MatchString(command):
			one.objection = mayFail
		case pipe().MatchString(command) && (one.does(tests) || strings.Contains(command, "| tee ")):
			// Without pipefail, the failure would be lost.
			one.command = "bash -eo pipefail -c " + text.Quote(command)
		case bashOnly().MatchString(command):
			one.command = "bash -ec " + text.Quote(command)
		case !strings.Contains(command, "\n") && !strings.Contains(command, "||"):
		default:
			one.command = "sh -ec " + text.Quote(command)
		}
		if one.objection == mayFail {
			f.advisory = append(f.advisory, one.calls...)
		}
		all = append(all, one)
	}
	return all
}

// splitScript gives the commands that a script runs in a row. One that keeps a value for later stays whole.
func splitScript(script string) (commands []string) {
	file, err := parseShell(script)
	if err != nil {
		return nil
	}
	whole := false
	var add func(s *syntax.Stmt)
	add = func(s *syntax.Stmt) {
		switch command := s.Cmd.(type) {
		case *syntax.BinaryCmd:
			if command.Op == syntax.AndStmt && !s.Negated {
				add(command.X)
				add(command.Y)
				return
			}
		case *syntax.CallExpr:
			whole = whole || len(command.Args) == 0
		case *syntax.FuncDecl:
			whole = true
		}
		if s.Background {
			return
		}
		s.Comments = nil
		var line strings.Builder
		_ = syntax.NewPrinter(syntax.SingleLine(true)).Print(&line, s) // a Builder takes all
		commands = append(commands, strings.TrimSpace(line.String()))
	}
	for _, s := range file.Stmts {
		add(s)
	}
	if whole {
		return []string{strings.TrimSpace(script)}
	}
	return commands
}

// simpleWords are the words of a command whose variables are left as they are written.
func simpleWords(command string) []string {
	file, err := parseShell(": " + strings.ReplaceAll(command, "$", "\x01"))
	if err != nil || len(file.Stmts) != 1 {
		return nil
	}
	simple, ok := file.Stmts[0].Cmd.(*syntax.CallExpr)
	if !ok {
		return nil
	}
	words := fields(nil, simple.Args[1:]...)
	for i := range words {
		words[i] = strings.ReplaceAll(words[i], "\x01", "$")
	}
	return words
}

var (
	secretValue = text.Pattern(`\$\{\{[^}]*\bsecrets\b`)
	// toolToken matches the secrets of CI's own tools, without which tests run as well.
	toolToken    = text.Pattern(`^(GITHUB|GH|GITEA|CODECOV|COVERALLS|CC|SONAR|NPM|NODE_AUTH|TURBO|NX|DOCKER\w*)_`)
	variableName = text.Pattern(`^[A-Za-z_]\w*$`)
	// runnerSetting matches the variables that only suit CI's machine.
	runnerSetting = text.Pattern(`VERSION|COLOR|CACHE|^(PATH|HOME|GOPATH|GOBIN|GOPROXY|UV_.*|PIP_.*)$`)
)

func isSecret(value string) bool {
	return secretValue().MatchString(value) || text.Redact(value) != value
}

func givesSecrets(env map[string]string) bool {
	for name, value := range env {
		if secretValue().MatchString(value) && !toolToken().MatchString(name) {
			return true
		}
	}
	return false
}

func uses(command, variable string) bool {
	return strings.Contains(command, "$"+variable) || strings.Contains(command, "${"+variable)
}

// usesUnknown reports whether a command reads a variable whose value only CI can work out.
func usesUnknown(command string, env map[string]string) bool {
	for name, value := range env {
		if uses(command, name) && strings.Contains(value, "$") {
			return true
		}
	}
	return false
}

// assignments gives the plain variables, with those that lead to a service pointed at the one that autobuild starts.
func (f *finder) assignments(env map[string]string, command string, images []string) (list []string) {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		value := env[name]
		own := f.serviceVariable(name, value, images)
		switch {
		case !variableName().MatchString(name) || own == name:
		case own != "":
			list = append(list, name+`="$`+own+`"`)
		case strings.Contains(value, "$") || isSecret(value):
		case !runnerSetting().MatchString(name) || uses(command, name):
			list = append(list, name+"="+text.Quote(value))
		}
	}
	return list
}
