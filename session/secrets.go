package session

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"autobuild/internal/secret"
	"autobuild/session/evidence"
	"autobuild/session/sandbox"
	"autobuild/session/worktree"
)

// followLogin has the agent's tokens masked, also those that it gets while it runs.
func (j Job) followLogin() {
	for _, file := range sandbox.LoginFiles(j.Agent.Name) {
		secret.Follow(file)
	}
}

// maskFiles masks the secrets in what an agent that has ended was given, or wrote, in its session's folder.
// Like any log, they never fail the session.
func maskFiles(dir string) {
	secret.Refresh()
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		switch entry.Name() {
		case StreamFile, StderrFile, TrajectoryFile: // they were masked as they were written
		case evidence.Folder:
			maskFolder(filepath.Join(dir, entry.Name()))
		default:
			maskFile(filepath.Join(dir, entry.Name()))
		}
	}
}

func maskFolder(dir string) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		maskFile(path)
		return nil
	})
}

func maskFile(path string) {
	const largest = 16 << 20
	file, err := worktree.ReadLog(path)
	if err != nil {
		return
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, largest))
	masked := secret.Mask(string(data))
	if err != nil || len(data) == largest || masked == string(data) {
		return
	}
	if replacement, err := worktree.CreateLog(path); err == nil {
		_, _ = replacement.WriteString(masked)
		_ = replacement.Close()
	}
}
