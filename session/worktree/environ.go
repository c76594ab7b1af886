package worktree

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"autobuild/internal/git"
	"autobuild/internal/proc"
	"autobuild/internal/text"
	"autobuild/session/agent"
	"autobuild/session/sandbox"
)

// Variables that name something in the checkout, and do not simply get the same path in the worktree.
var (
	// keptVariables say where the user's home, logins and certificates are. They stay, as do autobuild's own.
	keptVariables = append(agent.PathVars(),
		"HOME", "XDG_STATE_HOME", "GIT_CONFIG_GLOBAL", "GNUPGHOME", "GOOGLE_APPLICATION_CREDENTIALS",
		"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "PIP_CERT",
	)
	// droppedVariables are what the user's shell remembers.
	droppedVariables = []string{"OLDPWD", "_", "DIRENV_DIR", "DIRENV_FILE"}
	// strictVariables break their tools by naming what is not there. They go unless the worktree has it.
	strictVariables = []string{
		"VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONHOME", "GOROOT", "GOWORK", "JAVA_HOME", "RUSTUP_HOME",
		"TMPDIR", "GOTMPDIR", "SHELL",
	}
)

// redirect keeps what a command inherits from leading it back to the user's
// checkout, where it would test the user's files instead of the task's.
type redirect struct {
	mapping
	// helpers is the folder of what redirects programs and Python's imports.
	helpers string
	// files are the helpers' contents, by path.
	files map[string]string
	// standIns has, for a folder on PATH, the one among the helpers that goes before it.
	standIns map[string]string
	// sandboxed means that bubblewrap itself starts with this environment.
	sandboxed bool
}

// wrap prepares cmd to run in the sandbox, if there is one, and away from the checkout.
func (s *Slot) wrap(spec sandbox.Spec, cmd proc.Cmd) (*sandbox.Command, error) {
	box := s.pool.Sandbox()
	if box.InContainer() { // it has neither the checkout nor our PATH
		return box.Wrap(spec, cmd)
	}
	r := s.redirect
	if r == nil {
		r = s.planRedirect()
	}
	if !s.isPreview() {
		if err := writeHelpers(r.helpers, r.files); err != nil {
			return nil, err
		}
	}
	spec.Redirect = r
	spec.Readable = append(spec.Readable, r.helpers)
	if spec.Agent != "" {
		cmd.Argv = r.pinProgram(cmd.Argv)
	}
	return box.Wrap(spec, cmd)
}

func (s *Slot) planRedirect() *redirect {
	r := &redirect{mapping: s.pool.mappingTo(s.Git.Dir), helpers: s.helpers(), sandboxed: s.sandboxed()}
	r.files = r.planHelpers()
	return r
}

// helpers lies beside the worktree, where no sandbox can write.
func (s *Slot) helpers() string { return s.Git.Dir + ".helpers" }

func (p *Pool) mappingTo(worktree string) mapping {
	repo := p.store.Repo
	m := mapping{checkout: sandbox.Resolve(repo.Dir), worktree: worktree}
	home := sandbox.Resolve(os.Getenv("HOME"))
	state := sandbox.Resolve(filepath.Dir(p.dir))
	for _, dir := range []string{home, state, sandbox.Resolve(repo.Location.Common)} {
		if dir != m.checkout && sandbox.Within(dir, m.checkout) {
			m.spared = append(m.spared, dir)
		}
	}
	if home == m.checkout {
		m.spared = append(m.spared, personalFiles(repo, home)...)
	}
	return m
}

// personalFiles lists what is not the project's in a checkout that is HOME itself: all that is hidden or untracked.
func personalFiles(repo *git.Repo, home string) (paths []string) {
	// What git cannot look up counts as untracked, and so is left alone.
	head, _ := repo.Resolve("HEAD")
	entries, _ := os.ReadDir(home)
	for _, e := range entries {
		tracked, _ := repo.Lookup(head, e.Name())
		if tracked.ID == "" || strings.HasPrefix(e.Name(), ".") {
			paths = append(paths, filepath.Join(home, e.Name()))
		}
	}
	return paths
}

// Environ redirects the entries of env that come from our own environment.
func (r *redirect) Environ(env []string) []string {
	ours := os.Environ()
	var result []string
	for _, entry := range env {
		keep := true
		if slices.Contains(ours, entry) {
			entry, keep = r.variable(entry)
		}
		if keep {
			result = append(result, entry)
		}
	}
	return prependPath(result, "PYTHONPATH", r.pythonFolder())
}

// variable redirects one entry of an environment, and says whether it is kept at all.
func (r *redirect) variable(entry string) (redirected string, keep bool) {
	name, value, _ := strings.Cut(entry, "=")
	if name == "PATH" {
		return "PATH=" + r.searchPath(value), true
	}
	if strings.HasPrefix(name, "AUTOBUILD_") || slices.Contains(keptVariables, name) {
		return entry, true
	}
	mapped := r.text(value)
	switch {
	case mapped == value:
		return entry, true
	case slices.Contains(droppedVariables, name):
		return "", false
	case r.sandboxed && strings.HasPrefix(name, "LD_"): // bubblewrap would load an agent's library, unconfined
		return "", false
	case slices.Contains(strictVariables, name) && !git.Exists(mapped):
		return "", false
	}
	return name + "=" + mapped, true
}

func (r *redirect) searchPath(value string) string {
	var dirs []string
	for _, dir := range filepath.SplitList(value) {
		if r.standIns[dir] != "" {
			dirs = append(dirs, r.standIns[dir])
		}
		mapped := r.path(dir)
		dirs = append(dirs, mapped)
		if mapped != dir && !r.Covers(sandbox.Resolve(dir)) { // a link out to a toolchain, as Nix profiles are
			dirs = append(dirs, sandbox.Resolve(dir))
		}
	}
	return strings.Join(dirs, ":")
}

// prependPath puts dir first in the list that a variable holds.
func prependPath(env []string, name, dir string) []string {
	list := dir
	for _, entry := range env {
		value, ok := strings.CutPrefix(entry, name+"=")
		if ok {
			list = strings.TrimSuffix(dir+":"+value, ":")
		}
	}
	env = proc.Without(env, func(other string) bool { return other == name })
	return append(env, name+"="+list)
}

// pinProgram names an agent's program by its full path if PATH finds it in the checkout, as the new PATH will not.
func (r *redirect) pinProgram(argv []string) []string {
	argv = slices.Clone(argv)
	if len(argv) != 3 || argv[0] != "sh" || argv[1] != "-c" {
		argv[0] = r.pin(argv[0])
		return argv
	}
	words := strings.Fields(argv[2])
	if len(words) == 0 {
		return argv
	}
	program := words[0]
	if pinned := r.pin(program); pinned != program {
		argv[2] = strings.Replace(argv[2], program, text.Quote(pinned), 1)
	}
	return argv
}

func (r *redirect) pin(program string) string {
	path, err := proc.LookPath(program)
	if err != nil || !r.Covers(path) {
		return program
	}
	return path
}
