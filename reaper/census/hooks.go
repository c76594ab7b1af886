package census

import (
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"autobuild/internal/text"
)

// Python and Node load a hook that a variable names. Go and Cargo have no such thing, and their own variables would
// reach too far: GOFLAGS also changes `go list`, and the go that a test starts. So they get stand-ins on PATH.
//
// A runner reports if AUTOBUILD_CENSUS names a folder. It takes that variable away from its tests, so that a runner
// which they start stays silent.

//go:embed hooks/*.sh hooks/*.awk hooks/*.py hooks/*.cjs
var hookSources embed.FS

// standIns are the programs that get a script in front of them, if the machine has them.
var standIns = []struct {
	programs string
	script   string
	// onlyWith must be in the wording of the command.
	onlyWith string
}{
	{programs: "go", script: "go.sh"},
	{programs: "cargo", script: "cargo.sh"},
	// A command that sets one of these variables loses the hook, unless a stand-in puts it back.
	{programs: "pytest python python3 coverage uv poetry", script: "python.sh", onlyWith: "PYTHONPATH"},
	{programs: "node", script: "node.sh", onlyWith: "NODE_OPTIONS"},
}

// shunsNodeHook matches wording with which NODE_OPTIONS is left to the stand-in. Under its permission model, Node
// fails if it may not read the hook. And ${NODE_OPTIONS:-x} must still mean x.
var shunsNodeHook = lazyRegexp(`--(?:experimental-)?permission|\$\{NODE_OPTIONS:?[-=]|NODE_OPTIONS\s*\?=`)

// preludeFor is the code that goes before a command. It is part of the same line, so the shell's messages are the same.
func preludeFor(hooks, reports, wording string) string {
	var programs []string
	for _, s := range standIns {
		if strings.Contains(wording, s.onlyWith) {
			programs = append(programs, s.programs)
		}
	}
	calls := []string{
		"ab_hooks=" + text.Quote(hooks),
		`. "$ab_hooks/prelude.sh"`,
		"ab_ask " + text.Quote(reports) + " " + strings.Join(programs, " "),
	}
	if !shunsNodeHook().MatchString(wording) {
		calls = append(calls, "ab_hook_node")
	}
	return strings.Join(calls, "; ") + "; "
}

// sources are the embedded files, by name.
var sources = sync.OnceValue(func() map[string]string {
	files := map[string]string{}
	entries, _ := fs.ReadDir(hookSources, "hooks") // embedded files can always be read
	for _, e := range entries {
		data, _ := fs.ReadFile(hookSources, "hooks/"+e.Name())
		files[e.Name()] = string(data)
	}
	return files
})

// hookFiles are the contents of the folder of hooks, by path. Each stand-in has a folder of its own, for PATH.
func hookFiles(hooks string) map[string]string {
	files := maps.Clone(sources())
	add := func(folder, program, script string) {
		const head = "#!/bin/sh\nab_hooks=%s\nab_folder=$ab_hooks/bin/%s\nab_program=%s\n"
		start := fmt.Sprintf(head, text.Quote(hooks), folder, program) + files["stand_in.sh"]
		files["bin/"+folder+"/"+program] = start + script
	}
	for _, s := range standIns {
		for program := range strings.FieldsSeq(s.programs) {
			add(program, program, files[s.script])
		}
	}
	add("go-and-gofmt", "go", files["go.sh"])
	add("go-and-gofmt", "gofmt", `exec "$ab_real" "$@"`)
	return files
}

// hooksName differs between releases, so a file that is there is up to date.
var hooksName = sync.OnceValue(func() string {
	sum := sha256.Sum256(fmt.Append(nil, sources()))
	return fmt.Sprintf("hooks-%x", sum[:4])
})

// installHooks returns the folder of hooks in dir, and writes it if it is not whole.
func installHooks(dir string) (string, error) {
	hooks := filepath.Join(dir, hooksName())
	if strings.ContainsAny(hooks, ":\"\\\n") {
		return "", errors.New("PATH or NODE_OPTIONS cannot hold " + hooks)
	}
	for name, content := range hookFiles(hooks) {
		path := filepath.Join(hooks, name)
		info, err := os.Lstat(path)
		if err == nil && info.Size() == int64(len(content)) {
			continue
		}
		if err := writeHook(hooks, path, content); err != nil {
			return "", err
		}
	}
	return hooks, nil
}

// writeHook writes a file that a container's user can reach and run, whatever the umask.
func writeHook(hooks, path, content string) error {
	// A child that is forked meanwhile would hold the file open for writing, and nothing could run it.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o700))
	for ; strings.HasPrefix(path, hooks); path = filepath.Dir(path) {
		err = errors.Join(err, os.Chmod(path, 0o755))
	}
	return err
}
