package world

import (
	"context"
	"flag"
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

// Main runs a package's end-to-end tests, and removes the binaries that they built. With -short it runs none.
func Main(m *testing.M) {
	flag.Parse()
	if testing.Short() {
		return
	}
	defer func() { _ = os.RemoveAll(builds.dir) }()
	m.Run()
}

// Build builds a command of this module once per test process, and returns its path.
func Build(t TB, command string, flags ...string) string {
	t.Helper()
	builds.Lock()
	defer builds.Unlock()
	key := command + strings.Join(flags, "")
	if path := builds.paths[key]; path != "" {
		return path
	}
	var err error
	if builds.dir == "" {
		builds.paths = map[string]string{}
		if builds.dir, err = os.MkdirTemp("", "autobuild-test-"); err == nil {
			err = os.Chmod(builds.dir, 0o755)
		}
	}
	path := filepath.Join(builds.dir, key, command)
	if err == nil {
		err = proc.Run(context.Background(), proc.Cmd{Argv: slices.Concat([]string{"go", "build", "-ldflags=-w", "-o", path}, flags, []string{"autobuild/cmd/" + command})})
	}
	if err != nil {
		t.Fatalf("building %s: %v", command, err)
	}
	builds.paths[key] = path
	return path
}

// Binary is autobuild with its crash points, and with the race detector if the tests have it.
func Binary(t TB) string {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return Build(t, "autobuild", "-tags=crashpoints", "-race")
	}
	return FastBinary(t)
}

// FastBinary is Binary without the race detector, for tests that start it hundreds of times.
func FastBinary(t TB) string { return Build(t, "autobuild", "-tags=crashpoints") }

// GoEnv lets a world use this machine's Go caches, and no network.
var GoEnv = sync.OnceValue(func() []string {
	out, _ := proc.Output(context.Background(), proc.Cmd{Argv: []string{"go", "env", "GOCACHE", "GOMODCACHE"}})
	cache, modules, _ := strings.Cut(strings.TrimSpace(string(out)), "\n")
	return []string{"GOCACHE=" + cache, "GOMODCACHE=" + modules, "GOFLAGS=-buildvcs=false", "GOPROXY=off", "GOTOOLCHAIN=local"}
})
