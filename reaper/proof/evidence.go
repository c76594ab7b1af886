package proof

import (
	"context"
	"slices"
	"strings"

	"autobuild/backlog/store"
	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/reaper"
	"autobuild/reaper/testfiles"
)

// explain is the finding that stops the work, with the hunks that are behind it.
func (t *trial) explain(ctx context.Context, tests []store.TestFinding) (*reaper.Finding, error) {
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

// pathsBehind lists the changed files that explain findings, the most telling first.
func (t *trial) pathsBehind(tests []store.TestFinding) ([]string, error) {
	const most = 30
	changes, err := t.p.Changes(t.base.commit, t.check.Commit)
	rank := map[string]int{} // code and new tests have 0
	for _, f := range t.files {
		switch {
		case slices.ContainsFunc(tests, func(test store.TestFinding) bool { return test.File == f.Path }):
			rank[f.Path] = 3
		case f.Old.ID != "":
			rank[f.Path] = 2
		case f.Role != testfiles.Test:
			rank[f.Path] = 1
		}
	}
	paths := git.Paths(changes)
	slices.SortStableFunc(paths, func(a, b string) int { return rank[b] - rank[a] })
	return paths[:min(len(paths), most)], err
}

// hunks is the diff of some files, in their order. Each gets a share of the room, so that none can hide another.
func (t *trial) hunks(ctx context.Context, paths []string) (string, error) {
	room := 18 << 10
	var all []string
	for i, path := range paths {
		diff, err := t.p.Repo.With("GIT_LITERAL_PATHSPECS=1").Run(ctx, "-c", "core.quotePath=false",
			"diff-tree", "-r", "--patch", "--text", "--no-ext-diff", "--no-textconv",
			t.base.commit, t.check.Commit, "--", path)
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
