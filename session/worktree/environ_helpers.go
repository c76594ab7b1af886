package worktree

import (
	_ "embed" // for the Python hook
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"autobuild/internal/git"
	"autobuild/internal/text"
)

// Not all that leads to the checkout is a variable. A folder on PATH can hold a link
// to it, as after `npm link`, and a Python environment can hold an editable install
// of it. Those are the user's own and stay as they are, so helper files go in front of them.

//go:embed environ_hook.py
var pythonHook string

// systemFolders hold thousands of links, all of them the package manager's.
var systemFolders = []string{"/bin", "/sbin", "/usr/bin", "/usr/sbin"}

// pythonFolder goes first on PYTHONPATH, so that every Python runs the hook as it starts.
func (r *redirect) pythonFolder() string { return filepath.Join(r.helpers, "python") }

// planHelpers returns the contents of the helper files by path, and notes the folders of stand-ins.
func (r *redirect) planHelpers() map[string]string {
	spared := append([]string{}, r.spared...)                        // nil would be null, which is not Python
	places, _ := json.Marshal([]any{r.checkout, r.worktree, spared}) // strings always encode
	files := map[string]string{
		filepath.Join(r.pythonFolder(), "sitecustomize.py"): pythonHook + "\n\nmain(*" + string(places) + ")\n",
	}
	dirs := filepath.SplitList(os.Getenv("PATH"))
	editable := r.hasEditableInstall(dirs)
	r.standIns = map[string]string{}
	for i, dir := range dirs {
		if !filepath.IsAbs(dir) || r.standIns[dir] != "" || r.Covers(dir) {
			continue
		}
		for name, script := range r.standInsFor(dir, editable) {
			r.standIns[dir] = filepath.Join(r.helpers, "bin-"+strconv.Itoa(i))
			files[filepath.Join(r.standIns[dir], name)] = "#!/bin/sh\n" + script + ` "$@"` + "\n"
		}
	}
	return files
}

// standInsFor returns, by name, the commands that replace programs in a folder on PATH.
func (r *redirect) standInsFor(dir string, editable bool) map[string]string {
	commands := map[string]string{}
	system := slices.Contains(systemFolders, dir)
	if system && !editable {
		return nil
	}
	entries, _ := os.ReadDir(dir) // PATH often names folders that are missing
	for _, e := range entries {
		program := filepath.Join(dir, e.Name())
		switch {
		case !system && e.Type() == fs.ModeSymlink && r.Covers(program):
			// Not a link: if the task deleted its target, the shell would go on to the checkout's.
			commands[e.Name()] = "exec " + text.Quote(r.path(program))
		case editable && startsPython(e.Name()):
			// A command such as `PYTHONPATH=src pytest` would lose the hook.
			hooked := "export PYTHONPATH=" + text.Quote(r.pythonFolder()) + `"${PYTHONPATH:+:$PYTHONPATH}"`
			commands[e.Name()] = hooked + "\nexec " + text.Quote(program)
		}
	}
	return commands
}

func startsPython(program string) bool {
	name := strings.TrimRight(program, "0123456789.-")
	return name == "python" || name == "pytest" || name == "coverage"
}

// editableRecord matches the files in which installers say where a project's sources are.
func editableRecord(name string) bool {
	isFinder := strings.HasSuffix(name, ".py") && strings.Contains(name, "_editable_")
	return isFinder || strings.HasSuffix(name, ".pth")
}

// hasEditableInstall reports whether a Python environment on PATH, or the user's site, refers to the checkout.
func (r *redirect) hasEditableInstall(path []string) bool {
	inCheckout := func(name string) bool { return git.Exists(filepath.Join(r.checkout, name)) }
	if !slices.ContainsFunc([]string{"pyproject.toml", "setup.py"}, inCheckout) {
		return false
	}
	prefixes := []string{filepath.Join(os.Getenv("HOME"), ".local")}
	for _, dir := range path {
		if filepath.IsAbs(dir) && !r.Covers(dir) {
			prefixes = append(prefixes, filepath.Dir(dir))
		}
	}
	for _, prefix := range prefixes {
		for _, pattern := range []string{"lib/python*/*-packages", "versions/*/lib/python*/site-packages"} {
			sites, _ := fs.Glob(os.DirFS(prefix), pattern) // only a malformed pattern fails
			refers := func(site string) bool { return r.refersToCheckout(filepath.Join(prefix, site)) }
			if slices.ContainsFunc(sites, refers) {
				return true
			}
		}
	}
	return false
}

func (r *redirect) refersToCheckout(site string) bool {
	entries, _ := os.ReadDir(site) // Python could not read it either
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
		if !editableRecord(e.Name()) {
			return false
		}
		record := readText(filepath.Join(site, e.Name()))
		return r.text(record) != record
	})
}

// writeHelpers makes dir hold these files. It leaves alone those that are right, since a command may be using them.
func writeHelpers(dir string, files map[string]string) (err error) {
	standIns, _ := fs.Glob(os.DirFS(dir), "bin-*/*") // only a malformed pattern fails
	for _, name := range standIns {
		path := filepath.Join(dir, name)
		if files[path] == "" {
			err = errors.Join(err, os.Remove(path))
		}
	}
	for path, content := range files {
		if readText(path) != content {
			err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), writeProgram(path, content))
		}
	}
	return err
}

func writeProgram(path, content string) error {
	// A child that is forked meanwhile would hold the file open for writing, and nothing could run it.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(path, []byte(content), 0o700)
}
