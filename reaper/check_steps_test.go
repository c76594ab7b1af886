package reaper

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/testkit/gittest"
	"autobuild/internal/testkit/podmantest"
	"autobuild/internal/testkit/tools"
	"autobuild/session/worktree"
)

// checkFiles runs a check on a commit of files in a new repository, and returns its log too.
func checkFiles(t *testing.T, settings config.Config, files gittest.Files, c Check) (Result, string) {
	t.Helper()
	repo := gittest.New(t)
	settings.Sandbox = config.NoSandbox
	pool, err := worktree.NewPool(store.Store{Repo: repo}, settings)
	gittest.Must(t, err)
	c.Commit = gittest.Commit(t, repo, files)
	c.Log = filepath.Join(t.TempDir(), CheckLog)
	result, err := Local{Pool: pool}.Check(t.Context(), c)
	gittest.Must(t, err)
	log, err := os.ReadFile(c.Log)
	gittest.Must(t, err)
	return result, string(log)
}

func TestACheckStopsAtItsFirstFailure(t *testing.T) {
	commands := []string{"true", "exit 3", "true"}
	result, _ := checkFiles(t, config.Default(), gittest.Files{"a": ""}, Check{Commands: commands})
	if len(result.Steps) != 2 || result.Steps[0].Failure != nil {
		t.Fatalf("got %+v", result)
	}
	if result.Failure != result.Steps[1].Failure || result.Failure.Command != "exit 3" {
		t.Errorf("got %+v", result.Failure)
	}
}

func TestACheckThatKeepsGoingGivesEachFailureItsOwnOutput(t *testing.T) {
	commands := []string{"echo one; exit 1", "echo two; exit 2", "true"}
	result, log := checkFiles(t, config.Default(), gittest.Files{"a": ""}, Check{Commands: commands, KeepGoing: true})
	if len(result.Steps) != 3 || result.Failure.Code != 1 {
		t.Fatalf("got %+v", result)
	}
	want := []string{"$ echo one; exit 1\none\n", "$ echo two; exit 2\ntwo\n"}
	got := []string{result.Steps[0].Failure.Output, result.Steps[1].Failure.Output}
	if !slices.Equal(got, want) || log != strings.Join(want, "")+"$ true\n" {
		t.Errorf("got %q, and the log %q", got, log)
	}
}

func TestAServerOutlivesAFailureButNotATimeout(t *testing.T) {
	settings := config.Default()
	settings.CheckTimeoutSeconds = 1
	commands := []string{"sleep 600 >/dev/null 2>&1 & echo $! >pid", "false", "kill -0 $(cat pid)", "sleep 600", "true"}
	result, _ := checkFiles(t, settings, gittest.Files{"a": ""}, Check{Commands: commands, KeepGoing: true})
	if len(result.Steps) != 4 {
		t.Fatalf("got %+v", result)
	}
	if result.Steps[2].Failure != nil || !result.Steps[3].Failure.TimedOut {
		t.Errorf("got %+v", result)
	}
}

func TestSetupIsNotAsked(t *testing.T) {
	settings := config.Default()
	settings.Setup = []string{`test -z "$AUTOBUILD_CENSUS" && exit 7`}
	t.Setenv("AUTOBUILD_CENSUS", "")
	result, _ := checkFiles(t, settings, gittest.Files{"a": ""}, Check{Commands: []string{"true"}})
	if result.Failure.Code != 7 || result.Steps != nil {
		t.Errorf("got %+v", result)
	}
}

// The image has only a shell and its tools, so a script plays go.
func TestRunnersReportFromASandbox(t *testing.T) {
	files := gittest.Files{"fake": `#!/bin/sh
[ "$1 $2" = "test -v" ] && printf '=== RUN   TestA\n--- PASS: TestA (0.00s)\nPASS\nok  \tshop\t0.1s\n'
`}
	commands := []string{"mkdir bin && cp fake bin/go && chmod +x bin/go", "go test ./..."}
	for _, kind := range []string{config.Bubblewrap, config.Podman} {
		t.Run(kind, func(t *testing.T) {
			settings := config.Default()
			settings.Sandbox = kind
			settings.SandboxEnv = []string{"PATH=bin:/usr/bin:/bin"}
			if kind == config.Podman {
				settings.SandboxImage = podmantest.Image
				for _, entry := range podmantest.Env(t) {
					name, value, _ := strings.Cut(entry, "=")
					t.Setenv(name, value)
				}
			} else {
				tools.Path(t, "bwrap")
			}
			result, log := checkFiles(t, settings, files, Check{Commands: commands})
			got := describe(result.Steps[len(result.Steps)-1])
			want := []string{"runners go", "passed shop: TestA"}
			if !slices.Equal(got, want) || strings.Contains(log, "RUN") {
				t.Errorf("got %q, and the log:\n%s", got, log)
			}
		})
	}
}
