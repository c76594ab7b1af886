package worktree

import (
	"context"

	"autobuild/internal/config"
	"autobuild/internal/git"
	"autobuild/session/sandbox"
)

// SandboxAt is the sandbox for a checkout, or for a folder that is none.
func SandboxAt(root string, c config.Config) sandbox.Sandbox {
	return sandbox.Sandbox{Config: c, Root: root, Committed: func(name string) []byte { return atHead(root, name) }}
}

// atHead reads a file of the last commit, which no session can change. It gives nil if there is none.
func atHead(root, name string) []byte {
	at, err := git.Locate(context.Background(), root)
	if err != nil {
		return nil
	}
	repo := git.Open(at)
	defer repo.Close()
	data, _ := repo.ReadFile("HEAD", name) // there may be no commit yet
	return data
}
