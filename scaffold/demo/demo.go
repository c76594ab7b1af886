// Package demo makes the scratch repository that `autobuild demo` drains.
//
// It is not part of autobuild's library: its names may change in any release.
package demo

import (
	"context"
	"go/version"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"autobuild/examples"
	"autobuild/internal/config"
	"autobuild/internal/git"
	"autobuild/internal/proc"
	"autobuild/internal/workspace"
	"autobuild/session/agent"
)

// Example is a backlog, and what its tasks build.
type Example struct {
	Builds string
	files  fs.FS
}

// Choose picks the Go example if this machine can build it, and else the one that needs only a shell.
func Choose(ctx context.Context) Example {
	cmd := proc.Cmd{Argv: []string{"go", "env", "GOVERSION"}, Dir: "/"}
	installed, _ := proc.Output(ctx, cmd) // with no Go it is empty, which is older than any version
	release, _, _ := strings.Cut(strings.TrimSpace(string(installed)), " ")
	if version.Compare(release, "go1.22") >= 0 {
		return Example{"a small Go HTTP service", examples.QuotesAPI()}
	}
	return Example{"a small shell program", examples.QuotesCLI()}
}

// Create makes a repository of the example in dir, or in a temporary folder, and returns its full path.
func (e Example) Create(ctx context.Context, dir, agentName string) (string, error) {
	if _, err := agent.Get(agentName); err != nil {
		return "", workspace.Refuse("%w", err)
	}
	dir, err := emptyFolder(dir)
	if err != nil {
		return "", err
	}
	if err := e.writeFiles(dir, agentName); err != nil {
		return "", err
	}
	if err := commitAll(ctx, dir); err != nil {
		return "", err
	}
	return dir, nil
}

// emptyFolder is the full path of dir, which must be empty or missing, or of a new temporary folder for "".
func emptyFolder(dir string) (string, error) {
	if dir == "" {
		made, err := os.MkdirTemp("", "autobuild-demo-")
		if err != nil {
			return "", err
		}
		return filepath.Abs(made)
	}
	entries, _ := os.ReadDir(dir) // a missing one is made later
	if len(entries) > 0 {
		return "", workspace.Refuse("%s is not empty; name a new folder, or none", dir)
	}
	return filepath.Abs(dir)
}

// writeFiles copies the example, and sets its agent.
func (e Example) writeFiles(dir, agentName string) error {
	if err := os.CopyFS(dir, e.files); err != nil {
		return err
	}
	if agentName != "replay" { // a model must not read the answers
		if err := os.RemoveAll(filepath.Join(dir, ".replay")); err != nil {
			return err
		}
	}
	path := filepath.Join(dir, config.Path)
	settings, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	settings = append(settings, "\nagent: "+agentName+"\n"...)
	return os.WriteFile(path, settings, 0o666)
}

// commitAll makes dir a repository with one commit.
func commitAll(ctx context.Context, dir string) error {
	// The scratch repository has settings of its own, so that it needs no identity, key or hook of the user's.
	for _, args := range [][]string{
		{"init", "--quiet", "--initial-branch=main"},
		{"config", "user.name", "autobuild demo"},
		{"config", "user.email", "demo@example.invalid"},
		{"config", "commit.gpgSign", "false"},
		{"config", "core.hooksPath", os.DevNull},
		{"add", "--all", "--force"},
		{"commit", "--quiet", "--message=Add the goal and the backlog"},
	} {
		cmd := proc.Cmd{Argv: append([]string{"git"}, args...), Dir: dir, Env: git.CleanEnv(os.Environ())}
		if err := proc.Run(ctx, cmd); err != nil {
			return err
		}
	}
	return nil
}
