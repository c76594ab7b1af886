package proof

import (
	"context"
	"slices"
	"strings"

	"autobuild/backlog/store"
	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/reaper"
)

// explain is the finding that stops the work, with the hunks that are behind it.
// A later question is about all that may_change does not cover, so that one answer settles it.
func (t *trial) explain(ctx context.Context, all []store.TestFinding) (*reaper.Finding, error) {
	var tests []store.TestFinding
	for _, f := range all {
		if f.AllowedBy != store.ByMayChange {
			tests = append(tests, store.TestFinding{Kind: f.Kind, Test: f.Test, File: f.File})
		}
	}
	paths, err := t.pathsBehind(tests)
	if err != nil {
		return nil, err
	}
	hunks, err := t.hunks(ctx, paths)
	if err != nil {
		return nil, err
	}
	evidence := "What the work changes:\n\n" + hunks
	if t.output != "" {
		evidence += "\n\nWhat the checks print with base's tests and the new code:\n\n" + t.output
	}
	return reaper.WeakenedTests(tests, text.Redact(text.Plain(evidence))), nil
}

// pathsBehind lists the changed files that explain findings: those of their tests first, and added ones last.
// If no test file has changed, the cause is in the code.
func (t *trial) pathsBehind(tests []store.TestFinding) (paths []string, err error) {
	const most = 30
	var named, edited, added []string
	for _, f := range t.files {
		switch {
		case slices.ContainsFunc(tests, func(test store.TestFinding) bool { return test.File == f.Path }):
			named = append(named, f.Path)
		case f.Old.ID != "":
			edited = append(edited, f.Path)
		default:
			added = append(added, f.Path)
		}
	}
	paths = slices.Concat(named, edited, added)
	if len(paths) == 0 {
		changes, err := t.changes(t.base, t.Request.Check.Commit)
		if err != nil {
			return nil, err
		}
		paths = git.Paths(changes)
	}
	return paths[:min(len(paths), most)], nil
}

// hunks is the diff of some files, in their order. Each gets a share of the room, so that none can hide another.
func (t *trial) hunks(ctx context.Context, paths []string) (string, error) {
	room := 18 << 10
	var all []string
	for i, path := range paths {
		diff, err := t.p.Repo.With("GIT_LITERAL_PATHSPECS=1").Run(ctx, "-c", "core.quotePath=false",
			"diff-tree", "-r", "--patch", "--text", "--no-ext-diff", "--no-textconv",
			t.base, t.Request.Check.Commit, "--", path)
		if err != nil {
			return "", err
		}
		const favoured = 3 // the first files get more
		share := room / min(len(paths)-i, favoured)
		if len(diff) > share {
			diff = text.Head(diff, share) + "\n[the rest of this diff is cut]"
		}
		room = max(room-len(diff), 600)
		all = append(all, diff)
	}
	return strings.Join(all, "\n"), nil
}
