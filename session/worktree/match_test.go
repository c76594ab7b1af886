package worktree

import "testing"

func TestPatternsFromTheSettings(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct {
		pattern, name string
		want          bool
	}{
		{"docs", "docs/a/b.md", true},
		{"/docs/", "docs/b.md", true},
		{"./Makefile", "makefile", true},
		{"**/*.lock", "a/b/c.lock", true},
		{"app/[id]", "app/[id]/page.tsx", true},
		{"*.lock", "a/c.lock", false},
		{"docs", "docs2/b.md", false},
		{"docs", "a/docs", false},
	} {
		got := Matches(tt.pattern, tt.name)
		if got != tt.want {
			t.Errorf("%s on %s: got %v", tt.pattern, tt.name, got)
		}
	}
}
