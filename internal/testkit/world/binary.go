package world

import (
	"context"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"autobuild/internal/proc"
)

var builds struct {
	sync.Mutex
	dir   string
	paths map[string]string
}

// Main runs a package's tests, and removes the binaries that they built.
func Main(m *testing.M) {
	defer func() { _ = os.RemoveAll(builds.dir) }() // at worst a temporary folder is left
	m.Run()
}

// Build builds a command of this module once per test process, and returns its path.
// With -short it skips the test, so that no end-to-end test is among the fast ones.
func Build(t testing.TB, command string, flags ...string) string {
	t.Helper()
	if testing.Short() {
		t.Skip("it starts the built program")
	}
	builds.Lock()
	defer builds.Unlock()
	key := command + strings.Join(flags, "")
	if path := builds.paths[key]; path != "" {
		return path
	}
	if builds.dir == "" {
		if err := makeBuildDir(); err != nil {
			t.Fatalf("building %s: %v", command, err)
		}
	}
	path := filepath.Join(builds.dir, key, command)
	build := []string{"go", "build", "-ldflags=-w", "-o", path}
	argv := slices.Concat(build, flags, []string{"autobuild/cmd/" + command})
	if err := proc.Run(context.Background(), proc.Cmd{Argv: argv}); err != nil {
		t.Fatalf("building %s: %v", command, err)
	}
	builds.paths[key] = path
	return path
}

// makeBuildDir makes the folder for the binaries, which other users may enter.
func makeBuildDir() error {
	dir, err := os.MkdirTemp("", "autobuild-test-")
	if err != nil {
		return err
	}
	builds.dir = dir
	builds.paths = map[string]string{}
	return os.Chmod(dir, 0o755)
}

// Binary is autobuild with its crash points, and with the race detector if the tests have it.
func Binary(t testing.TB) string {
	race := debug.BuildSetting{Key: "-race", Value: "true"}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, race) {
		return Build(t, "autobuild", "-tags=crashpoints", "-race")
	}
	return FastBinary(t)
}

// FastBinary is Binary without the race detector, for tests that start it hundreds of times.
func FastBinary(t testing.TB) string { return Build(t, "autobuild", "-tags=crashpoints") }

// GoEnv lets a world use this machine's Go caches, and no network.
var GoEnv = sync.OnceValue(func() []string {
	// If this fails, the variables are empty and Go makes new caches in the world's HOME.
	out, _ := proc.Output(context.Background(), proc.Cmd{Argv: []string{"go", "env", "GOCACHE", "GOMODCACHE"}})
	cache, modules, _ := strings.Cut(strings.TrimSpace(string(out)), "\n")
	return []string{
		"GOCACHE=" + cache,
		"GOMODCACHE=" + modules,
		"GOFLAGS=-buildvcs=false",
		"GOPROXY=off",
		"GOTOOLCHAIN=local",
	}
})
