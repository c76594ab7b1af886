// Package demo makes the scratch repository that `autobuild demo` drains.
package demo

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"autobuild/examples"
	"autobuild/internal/config"
	"autobuild/internal/git"
	"autobuild/internal/proc"
	"autobuild/internal/workspace"
	"autobuild/session/agent"
)

// Create makes a repository of the example backlog in dir, or in a temporary folder, and returns its full path.
func Create(ctx context.Context, dir, agentName string) (_ string, err error) {
	if _, err := agent.Get(agentName); err != nil {
		return "", workspace.Refuse("%w", err)
	}
	if _, err := proc.LookPath("go"); err != nil {
		return "", workspace.Refuse("the demo builds and tests a small Go program, and go is not on PATH; install Go 1.22 or later from https://go.dev/dl. Only the demo needs it")
	}
	if dir == "" {
		dir, err = os.MkdirTemp("", "autobuild-demo-")
	} else if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return "", workspace.Refuse("%s is not empty; name a new folder, or none", dir)
	}
	if err == nil {
		dir, err = filepath.Abs(dir)
	}
	if err == nil {
		err = os.CopyFS(dir, examples.QuotesAPI())
	}
	if err != nil {
		return "", err
	}
	if agentName != "replay" { // a model must not read the answers
		err = os.RemoveAll(filepath.Join(dir, ".replay"))
	}
	settings, readErr := os.ReadFile(filepath.Join(dir, config.Path))
	if err := errors.Join(err, readErr, os.WriteFile(filepath.Join(dir, config.Path), append(settings, "\nagent: "+agentName+"\n"...), 0o666)); err != nil {
		return "", err
	}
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
		if err := proc.Run(ctx, proc.Cmd{Argv: append([]string{"git"}, args...), Dir: dir, Env: git.CleanEnv(os.Environ())}); err != nil {
			return "", err
		}
	}
	return dir, nil
}
