package doctor

import (
	"os"
	"path/filepath"
	"testing"

	"autobuild/internal/git"
	"autobuild/internal/proc"
	"autobuild/internal/workspace"
)

// newProject commits files on main in a new repository, in which git reads none of this machine's settings.
func newProject(t *testing.T, files map[string]string, settings ...string) *workspace.Project {
	t.Helper()
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", home)
	t.Setenv("XDG_STATE_HOME", home)
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	t.Setenv("AUTOBUILD_SANDBOX", "")
	dir := t.TempDir()
	for name, content := range files {
		must(t, workspace.WriteFile(filepath.Join(dir, name), []byte(content)))
	}
	const script = `git init -q --template= -b main && git add -A &&
		git -c user.name=Test -c user.email=test@example.com commit -q --allow-empty -m Start`
	cmd := proc.Cmd{Argv: []string{"sh", "-c", script}, Dir: dir, Env: git.CleanEnv(os.Environ())}
	must(t, proc.Run(t.Context(), cmd))
	p, err := workspace.Open(t.Context(), dir, append([]string{"integration=auto-merge"}, settings...))
	must(t, err)
	t.Cleanup(p.Close)
	return p
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
