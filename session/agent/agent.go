// Package agent adapts coding-agent programs: how each is started, whether it
// is logged in, and what its output says about progress, cost and failure.
// It starts no session itself.
//
// To add an agent, write a file with a function that returns its Agent, and add that to All.
// No other package names it.
//
// It is not part of autobuild's library: its names may change in any release.
package agent

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/shlex"

	"autobuild/internal/proc"
)

// Request is what one session asks of an agent.
type Request struct {
	// Program is a path, or a command with arguments. Empty means the agent's usual name.
	Program                     string
	Model, Provider             string
	Dir, SessionDir, PromptFile string
	// MaxTurns and BudgetUSD reach only an agent with KeepsLimits. Zero is no limit.
	MaxTurns  int
	BudgetUSD float64
	// Bypass turns the agent's own permission checks off. Sandboxed says that
	// something else confines it.
	Bypass, Sandboxed bool
	// ReadOnly lets the agent read Dir and SessionDir, and change nothing. It wins over Bypass.
	ReadOnly bool
	// Schema is a JSON Schema (draft-07) for the reply. It reaches only an agent with TakesSchema.
	Schema string
	// PermissionMode and AllowedTools are in Claude Code's terms. Without
	// Bypass, git and the Checks are allowed too.
	PermissionMode       string
	AllowedTools, Checks []string
	// MCPFile has the project's MCPServers, in Claude Code's terms. A ReadOnly agent gets none.
	MCPFile    string
	MCPServers []string
	// Env is the environment that the agent will get.
	Env []string
}

// Command is how to start an agent, in Request.Dir with the prompt on stdin.
type Command struct {
	Argv []string
	// Env is added to the environment, and wins over it. It can hold a
	// provider's key; Argv never does.
	Env []string
	// Probe, if set, tries the sandbox of the agent's own that Argv relies on. It calls no model.
	Probe []string
}

// Agent is one coding-agent program.
type Agent struct {
	// Name is what the settings call it, and its usual program. Title is what its makers call it.
	Name, Title string
	// ReportsCost says that its stream gives dollars, not only tokens.
	ReportsCost bool
	// KeepsLimits says that it stops by itself at MaxTurns and BudgetUSD.
	KeepsLimits bool
	// TakesSchema says that it holds its reply to Request.Schema by itself.
	TakesSchema bool
	// ResultOptional says that exit 0 with no result file counts as complete.
	ResultOptional bool
	// AlwaysWrites says that it cannot be kept from writing, and so refuses Request.ReadOnly.
	AlwaysWrites bool
	// RefusesRoot says that it does not bypass permissions as root, unless in a sandbox.
	RefusesRoot bool
	// Untested says that the adapter was written from the program's documentation alone.
	Untested bool

	// PathVars are the variables that say where its settings and login are. A worktree leaves them as they are.
	PathVars []string
	// ProjectFiles are the files and folders of a repository that it obeys, runs, or hides other files by.
	// They are in lower case, and a final * stands for any ending. The verifier sees them under other names.
	ProjectFiles []string
	// Profile is how it is installed and logged in inside a sandbox.
	Profile Profile

	install string // the command that a person installs it with
	// program replaces the usual reading of Request.Program, for an agent
	// that is not a program of its own and so has no version.
	program func(configured string) ([]string, error)
	// command is given the program's words, and the provider if one is set.
	command func(argv []string, r Request, p *provider) (Command, error)
	serves  func(*provider) bool // nil serves no provider
	login   func(ctx context.Context, argv, env []string) login
	decoder func() decoder

	conversations conversations // zero if it cannot resume one
}

// Command returns the command for a request, or says why the request cannot
// work. It changes nothing, so it also serves as a preflight.
func (a *Agent) Command(r Request) (Command, error) {
	p, err := a.provider(r)
	if err != nil {
		return Command{}, err
	}
	argv, err := a.Argv(r.Program, r.Env)
	if err != nil {
		return Command{}, err
	}
	if r.ReadOnly && a.AlwaysWrites {
		return Command{}, errReadOnly(a.Name)
	}
	return a.command(argv, r, p)
}

// Plain reports whether the agent writes plain text, and not events.
func (a *Agent) Plain() bool { return a.decoder == nil || a.decoder().line == nil }

// CanAnswer reports whether the agent can be asked a question, as the verifier is. A shell
// command cannot be kept from writing, but is the user's own, and is trusted not to.
func (a *Agent) CanAnswer() bool {
	if a.Name == Shell {
		return true
	}
	return a.Name != Replay && !a.AlwaysWrites
}

// errReadOnly is the answer of an agent that cannot be kept from writing.
func errReadOnly(name string) error {
	able := NamesOf(func(a *Agent) bool { return !a.AlwaysWrites })
	return fmt.Errorf("agent %s has no read-only mode: choose %s", name, Choices(able))
}

// Argv reads the configured program as words. A path may hold spaces unquoted.
func (a *Agent) Argv(configured string, env []string) ([]string, error) {
	if a.program != nil {
		return a.program(configured)
	}
	expand := func(path string) string {
		if rest, ok := strings.CutPrefix(path, "~/"); ok {
			return filepath.Join(proc.Getenv(env, "HOME"), rest)
		}
		return path
	}
	program := cmp.Or(strings.TrimSpace(configured), a.Name)
	if exists(expand(program)) {
		return []string{expand(program)}, nil
	}
	words, err := shlex.Split(program)
	if err != nil || len(words) == 0 {
		return nil, fmt.Errorf("cannot read the %s command %q: "+
			"give a program and its arguments, with every quote closed", a.Name, program)
	}
	for i, word := range words {
		words[i] = expand(word)
	}
	return words, nil
}

// allowedCommands lists what a session may run when it does not bypass
// permissions. Agents judge each part of a compound command on its own.
func allowedCommands(checks []string) []string {
	separators := strings.NewReplacer("&&", "\n", "||", "\n", ";", "\n", " | ", "\n")
	allowed := []string{"git"}
	for _, check := range checks {
		for part := range strings.Lines(separators.Replace(check)) {
			part = strings.TrimSpace(part)
			if part != "" && !slices.Contains(allowed, part) {
				allowed = append(allowed, part)
			}
		}
	}
	return allowed
}

// option appends a flag and its value, unless the value is empty.
func option(argv []string, flag, value string) []string {
	if value == "" {
		return argv
	}
	return append(argv, flag, value)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
