package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"autobuild/internal/proc"
)

// What we start on the host must be nothing that an agent wrote, and must load nothing that an agent wrote.

// inCheckout reports whether a path is one that an agent's work can reach.
// Where the checkout holds HOME, the user's own programs and settings lie in it too, and are let through.
func (s Sandbox) inCheckout(path string) bool {
	if s.Root == "" || Within(home(), s.Root) {
		return false
	}
	return leadsInto(path, s.Root)
}

// leadsInto reports whether a path lies in dir, as it is written or once links are followed.
func leadsInto(path, dir string) bool {
	return Within(path, dir) || Within(Resolve(path), Resolve(dir))
}

// safePath is our PATH without the checkout.
func (s Sandbox) safePath() []string {
	return slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool {
		return !filepath.IsAbs(dir) || s.inCheckout(dir)
	})
}

// safeProgram is where a program is on safePath, or "".
func (s Sandbox) safeProgram(name string) string {
	for _, dir := range s.safePath() {
		if path := filepath.Join(dir, name); isExecutable(path) {
			return path
		}
	}
	return ""
}

// SafeEnviron is env without what leads into the checkout, as PYTHONPATH or NODE_OPTIONS may.
func (s Sandbox) SafeEnviron(env []string) []string {
	leadsToCheckout := func(entry string) bool {
		_, value, _ := strings.Cut(entry, "=")
		words := strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(`:=, "'`, r) })
		return slices.ContainsFunc(append(words, value), func(word string) bool {
			return filepath.IsAbs(word) && s.inCheckout(word)
		})
	}
	env = slices.DeleteFunc(slices.Clone(env), leadsToCheckout)
	env = proc.Without(env, func(name string) bool { return name == "PATH" })
	return append(env, "PATH="+strings.Join(s.safePath(), string(filepath.ListSeparator)))
}

// ownProgram is the sandbox's program, or "" if it is not installed.
func (s Sandbox) ownProgram() string { return s.safeProgram(programOf(s.Config.Sandbox)) }
