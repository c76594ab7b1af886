package integrate

import (
	"strings"
	"testing"

	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/git"
	"autobuild/reaper/reasons"
)

func TestHoldForReviewTakesEachKindOfReason(t *testing.T) {
	if _, err := config.Load("", nil, []string{"hold_for_review=" + strings.Join(reasons.Kinds(), ",")}); err != nil {
		t.Errorf("add it to reasonKinds, in internal/config/specs.go: %v", err)
	}
}

func TestAVersionIsItsChangedLinesAndItsSession(t *testing.T) {
	version := func(sessions int, around, added string) string {
		r := &store.Record{Spending: store.Spending{Sessions: sessions}}
		lines := []git.PatchLine{{Sign: ' ', Text: around}, {Sign: '+', Text: added}}
		return versionOf(r, []git.FilePatch{{Path: "a", Hunks: []git.Hunk{{Lines: lines}}}})
	}
	seen := version(1, "old", "line")
	if version(1, "newer", "line") != seen {
		t.Error("newer work around it makes another version")
	}
	if version(1, "old", "other") == seen || version(2, "old", "line") == seen {
		t.Error("another line, or another session, leaves the version as it was")
	}
}
