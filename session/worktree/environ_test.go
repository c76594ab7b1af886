package worktree

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"autobuild/session/sandbox"
)

// folders makes a checkout with neighbours, and returns its mapping and what expands @ to their parent.
func folders(t *testing.T) (mapping, func(string) string) {
	t.Helper()
	root := sandbox.Resolve(t.TempDir())
	for _, dir := range []string{"app/src", "app/my docs", "app/home", "app2", "app old copy", "tree/.venv", "nix"} {
		err := os.MkdirAll(filepath.Join(root, dir), 0o777)
		if err != nil {
			t.Fatal(err)
		}
	}
	for link, target := range map[string]string{"alias": "app", "sources": "app/src", "app/profile": "../nix"} {
		err := os.Symlink(target, filepath.Join(root, link))
		if err != nil {
			t.Fatal(err)
		}
	}
	m := mapping{checkout: root + "/app", worktree: root + "/tree", spared: []string{root + "/app/home"}}
	return m, strings.NewReplacer("@", root).Replace
}

func TestPathsInAValueAreMapped(t *testing.T) {
	m, expand := folders(t)
	for value, want := range map[string]string{
		"@/app":                          "@/tree",
		"@/app/":                         "@/tree/",
		"@/app/not/there":                "@/tree/not/there",
		"/usr/lib:@/app/src::@/app":      "/usr/lib:@/tree/src::@/tree",
		"-v -modfile=@/app/go.mod -x":    "-v -modfile=@/tree/go.mod -x",
		"-I@/app/src -L@/app -O2":        "-I@/tree/src -L@/tree -O2",
		`{"a":["@/app/my docs"]}`:        `{"a":["@/tree/my docs"]}`,
		"file://@/app/a sqlite:///@/app": "file://@/tree/a sqlite:///@/tree",
		"@/alias/new:@/sources/a":        "@/tree/new:@/tree/src/a",
		"@/app2/../app/src":              "@/tree/src",
	} {
		got := m.text(expand(value))
		if got != expand(want) {
			t.Errorf("%s became %s, not %s", value, got, want)
		}
	}
}

func TestOtherPathsStay(t *testing.T) {
	m, expand := folders(t)
	for _, value := range []string{
		"", "/", "a/b", "@", "@/app2", "@/app old copy/x", "@/app/../app2", "@/app/home/.cargo/bin",
		"/mirror@/app", "https://example.invalid@/app", "postgres://@/app",
	} {
		got := m.text(expand(value))
		if got != expand(value) {
			t.Errorf("%s became %s", value, got)
		}
	}
}

func TestACheckoutAtTheRootLeavesTheSystemAlone(t *testing.T) {
	m := mapping{checkout: "/", worktree: "/tree"}
	if got := m.text("/usr/bin:/bin"); got != "/usr/bin:/bin" {
		t.Errorf("got %s", got)
	}
}

func TestVariablesAreMappedKeptOrDropped(t *testing.T) {
	m, expand := folders(t)
	r := &redirect{mapping: m, sandboxed: true}
	for entry, want := range map[string]string{
		"NODE_PATH=@/app/lib":         "NODE_PATH=@/tree/lib",
		"PATH=@/app/bin::/bin":        "PATH=@/tree/bin::/bin",
		"PATH=@/app/profile":          "PATH=@/tree/profile:@/nix",
		"VIRTUAL_ENV=@/app/.venv":     "VIRTUAL_ENV=@/tree/.venv",
		"VIRTUAL_ENV=@/app/env":       "",
		"VIRTUAL_ENV=@/gone":          "VIRTUAL_ENV=@/gone",
		"LD_LIBRARY_PATH=@/app/lib":   "",
		"LD_LIBRARY_PATH=@/nix":       "LD_LIBRARY_PATH=@/nix",
		"OLDPWD=@/app/src":            "",
		"CLAUDE_CONFIG_DIR=@/app/c":   "CLAUDE_CONFIG_DIR=@/app/c",
		"AUTOBUILD_TASK_FILE=@/app/a": "AUTOBUILD_TASK_FILE=@/app/a",
	} {
		got, _ := r.variable(expand(entry))
		if got != expand(want) {
			t.Errorf("%s became %q, not %q", entry, got, want)
		}
	}
}

func TestOnlyInheritedVariablesAreMapped(t *testing.T) {
	m, expand := folders(t)
	t.Setenv("INHERITED", expand("@/app"))
	r := &redirect{mapping: m, helpers: "/helpers"}
	got := r.Environ([]string{expand("INHERITED=@/app"), expand("GIVEN=@/app")})
	want := []string{expand("INHERITED=@/tree"), expand("GIVEN=@/app"), "PYTHONPATH=/helpers/python"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
