package census

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"autobuild/session/sandbox"
)

// Taker takes the census of commands that run in one worktree, one after another. It is a worktree.Watcher.
// Whatever goes wrong in it, the command runs as it would have, and the runners do not speak.
type Taker struct {
	// Taken has an entry for each command that has ended.
	Taken []Census

	worktree string
	dir      string
	asking   bool
	xmlFiles map[string]stamp // as they were before the command
}

// NewTaker returns a Taker that keeps its files in dir, which lies outside the worktree. It creates nothing.
func NewTaker(worktree, dir string) *Taker {
	return &Taker{worktree: worktree, dir: dir}
}

func (t *Taker) reportsDir() string { return filepath.Join(t.dir, "reports") }

// Begin returns the shell code that makes runners report, and lets a sandbox reach the folders for that.
func (t *Taker) Begin(command string, spec *sandbox.Spec) (prelude string) {
	t.asking = !runsNoTests(command)
	if !t.asking {
		return ""
	}
	t.xmlFiles = findXML(t.worktree)
	hooks, err := installHooks(t.dir)
	if err != nil || emptyFolder(t.reportsDir()) != nil {
		return ""
	}
	spec.Readable = append(spec.Readable, hooks)
	spec.Writable = append(spec.Writable, t.reportsDir())
	return preludeFor(hooks, t.reportsDir(), t.wording(command))
}

// End reads what the command's runners have reported.
func (t *Taker) End() {
	var c Census
	if t.asking {
		top := newTop(t.worktree)
		c = readReports(t.reportsDir(), top)
		c.add(readJUnitFiles(top, t.xmlFiles, c))
		c.tidy(top)
		_ = emptyFolder(t.reportsDir()) // Begin tries again
	}
	t.Taken = append(t.Taken, c)
}

// plainPrograms neither start another program nor write a file.
var plainPrograms = strings.Fields("true false : exit test [ echo sleep grep ls cat cmp diff")

// runsNoTests recognises the commands that are so quick that asking would be much of their cost.
func runsNoTests(command string) bool {
	program, _, _ := strings.Cut(strings.TrimSpace(command), " ")
	return slices.Contains(plainPrograms, program) && !strings.ContainsAny(command, ";&|>`(\n")
}

// scriptLimit is how much of a script is searched.
const scriptLimit = 256 << 10

// wording is the command, with the text of the scripts that it most likely runs.
func (t *Taker) wording(command string) string {
	root, err := os.OpenRoot(t.worktree)
	if err != nil {
		return command
	}
	defer root.Close()
	texts := []string{command}
	for _, name := range append(strings.Fields(command), "Makefile", "justfile", "package.json") {
		texts = append(texts, readStart(root, strings.Trim(name, `"';`), scriptLimit))
	}
	return strings.Join(texts, "\n")
}

// emptyFolder makes dir, or removes all that is in it.
func emptyFolder(dir string) error {
	entries, err := os.ReadDir(dir)
	if err == nil && len(entries) == 0 {
		return nil
	}
	if err := sandbox.RemoveAll(dir); err != nil {
		return err
	}
	return os.Mkdir(dir, 0o700)
}
