// Package tools finds the real programs that tests run against.
// `make tools` installs them; scripts/install-tools.sh has the list.
package tools

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
)

// pinned are tools that are never taken from PATH: a developer's own copy has
// another version, and may be a wrapper that brings their real login with it.
var pinned = []string{"claude", "codex", "gemini", "opencode"}

// linuxOnly are tools that exist only there, or that the tests use as only Linux can. Elsewhere their tests skip.
var linuxOnly = []string{"bwrap", "podman", "runc", "busybox", "dpkg", "systemd-analyze"}

func isForLinux(name string) bool { return runtime.GOOS != "linux" && slices.Contains(linuxOnly, name) }

// Dir returns the folder of installed tools: $AUTOBUILD_TOOLS, else .tools in
// this checkout. Every tool is linked by name in its bin folder.
func Dir() string {
	if dir := os.Getenv("AUTOBUILD_TOOLS"); dir != "" {
		return dir
	}
	_, source, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(source), "..", "..", "..", ".tools")
}

// Find returns the path of a tool, looking in Dir and then on PATH.
func Find(name string) (string, error) {
	dirs := []string{filepath.Join(Dir(), "bin")}
	if !slices.Contains(pinned, name) {
		dirs = append(dirs, filepath.SplitList(os.Getenv("PATH"))...)
	}
	for _, dir := range dirs {
		path := filepath.Join(dir, name)
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is not installed: run `make tools`, or install it as .ci/run does", name)
}

// Have answers a testscript condition. In CI a missing tool is an error, so
// that no script is skipped there.
func Have(name string) (bool, error) {
	if isForLinux(name) {
		return false, nil
	}
	_, err := Find(name)
	if err != nil && inCI() {
		return false, err
	}
	return err == nil, nil
}

// Path returns the path of a tool. Without it the test skips, or in CI fails. With -short it always skips.
func Path(t testing.TB, name string) string {
	t.Helper()
	if testing.Short() {
		t.Skip("it needs " + name)
	}
	if isForLinux(name) {
		t.Skip("it needs " + name + ", which is for Linux")
	}
	path, err := Find(name)
	switch {
	case err != nil && inCI():
		t.Fatal(err)
	case err != nil:
		t.Skip(err)
	}
	return path
}

// RustupHome is where rustup keeps its toolchains. A test that has another HOME must pass it to cargo as RUSTUP_HOME.
func RustupHome() string { return rustupHome }

var rustupHome = cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(os.Getenv("HOME"), ".rustup"))

func inCI() bool { return os.Getenv("CI") == "true" }
