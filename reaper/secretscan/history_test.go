package secretscan

import (
	"os"
	"strings"
	"testing"
	"time"

	"autobuild/internal/git"
	"autobuild/internal/testkit/gittest"
)

// TestRealHistory measures false alarms. It takes each change on a repository's main line as one task's work.
func TestRealHistory(t *testing.T) {
	dir := os.Getenv("AUTOBUILD_TEST_HISTORY")
	if dir == "" {
		t.Skip("set AUTOBUILD_TEST_HISTORY to a repository's git directory")
	}
	repo := git.Open(git.Location{Root: dir, GitDir: dir, Common: dir})
	defer repo.Close()
	line := strings.Fields(gittest.Run(t, repo, "rev-list", "--first-parent", "--reverse", "HEAD"))
	start, stopped, unread := time.Now(), 0, 0
	for i, work := range line[1:] {
		found, err := New(repo, line[i]).History(t.Context(), work)
		if err != nil {
			unread++
			t.Log(err)
		}
		if len(found) > 0 {
			stopped++
			t.Logf("%s: %s in %q, of %d findings", git.Short(work), found[0].Kind, found[0].Path, len(found))
		}
	}
	changes := len(line) - 1
	t.Logf("%d of %d changes have a finding, %d could not be read; %v each",
		stopped, changes, unread, time.Since(start)/time.Duration(changes))
}
