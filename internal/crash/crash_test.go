//go:build !crashpoints

package crash

import (
	"os"
	"path/filepath"
	"testing"
)

// With the tag, this point would kill the test.
func TestAnOrdinaryBuildIgnoresPoints(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("AUTOBUILD_CRASH_DIR", dir)
	path := filepath.Join(dir, "here")
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	Point("here")
	if _, err := os.Stat(path); err != nil {
		t.Errorf("the point was taken: %v", err)
	}
}
