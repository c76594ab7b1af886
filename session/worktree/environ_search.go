package worktree

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"autobuild/session/sandbox"
)

// ProgramSearch is how setup and checks will look for a program. As a
// sandbox.Redirect, it leaves on PATH only the folders that are not the checkout's.
type ProgramSearch struct {
	mapping
	// InCheckout has each place, from the top of the checkout, where PATH leads to the program.
	InCheckout []string
	elsewhere  []string
}

// Search divides PATH for one program.
func (p *Pool) Search(program string) *ProgramSearch {
	search := &ProgramSearch{mapping: p.mappingTo("")}
	if p.Sandbox().InContainer() {
		return search
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		name, ok := search.inside(filepath.Join(dir, program))
		if ok {
			search.InCheckout = append(search.InCheckout, name)
		}
		if !search.Covers(sandbox.Resolve(filepath.Join(dir, program))) {
			search.elsewhere = append(search.elsewhere, sandbox.Resolve(dir))
		}
	}
	return search
}

// Environ implements sandbox.Redirect.
func (s *ProgramSearch) Environ(env []string) []string {
	env = slices.Clone(env)
	i := slices.Index(env, "PATH="+os.Getenv("PATH"))
	if i >= 0 && s.elsewhere != nil {
		env[i] = "PATH=" + strings.Join(s.elsewhere, ":")
	}
	return env
}
