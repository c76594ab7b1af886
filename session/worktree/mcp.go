package worktree

import (
	"path"
	"path/filepath"

	"autobuild/internal/git"
	"autobuild/session/mcp"
)

// MCPServers reads the project's MCP servers from a commit of base, where no session can have added one.
// The user's own settings in the checkout can only disable some.
func MCPServers(repo *git.Repo, commit string) (mcp.Config, error) {
	file, err := readThroughLink(repo, commit, mcp.File)
	if file == nil {
		return mcp.Config{}, err
	}
	shared, err := readThroughLink(repo, commit, mcp.Settings)
	local := readUntrusted(filepath.Join(repo.Dir, mcp.LocalSettings), 1<<20)
	return mcp.Parse(file, shared, []byte(local)), err
}

// readThroughLink reads a file of a commit, or the one that it is a link to. It is nil if there is none.
func readThroughLink(repo *git.Repo, commit, name string) ([]byte, error) {
	entry, err := repo.Lookup(commit, name)
	if err != nil {
		return nil, err
	}
	if entry.Mode == git.ModeLink {
		link, err := repo.Read(entry.ID)
		if err != nil {
			return nil, err
		}
		name = path.Join(path.Dir(name), string(link.Data))
	}
	return repo.ReadFile(commit, name)
}
