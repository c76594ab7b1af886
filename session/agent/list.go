package agent

import (
	"fmt"
	"strings"
)

// The names of the two agents that are not a coding agent's program.
const (
	// Shell runs the user's own shell command.
	Shell = "command"
	// Replay applies prepared patches, for the demo and for tests. It is not among All.
	Replay = "replay"
)

// All returns the agents that a person can choose. The settings, the help,
// doctor, the sandbox and the verifier all follow this list.
func All() []*Agent {
	return []*Agent{
		claude(),
		codex(),
		gemini(),
		opencode(),
		aider(),
		openhands(),
		command(),
	}
}

// Get returns an agent by name.
func Get(name string) (*Agent, error) {
	if name == Replay {
		return replay(), nil
	}
	for _, a := range All() {
		if a.Name == name {
			return a, nil
		}
	}
	return nil, fmt.Errorf("unknown agent %q: choose one of %s", name, strings.Join(Names(), ", "))
}

// Names returns the names of All.
func Names() []string { return NamesOf(func(*Agent) bool { return true }) }

// NamesOf returns the names of those of All that fit.
func NamesOf(fits func(*Agent) bool) []string {
	var names []string
	for _, a := range All() {
		if fits(a) {
			names = append(names, a.Name)
		}
	}
	return names
}

// PathVars returns the PathVars of all agents.
func PathVars() []string {
	var names []string
	for _, a := range All() {
		names = append(names, a.PathVars...)
	}
	return names
}

// ProjectFiles returns the ProjectFiles of all agents.
func ProjectFiles() []string {
	var names []string
	for _, a := range All() {
		names = append(names, a.ProjectFiles...)
	}
	return names
}

// Choices lists names as a sentence does: "a, b or c".
func Choices(names []string) string {
	if len(names) < 2 {
		return strings.Join(names, "")
	}
	last := len(names) - 1
	return strings.Join(names[:last], ", ") + " or " + names[last]
}
