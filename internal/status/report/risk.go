package report

import (
	"path"
	"slices"
	"strings"

	"autobuild/backlog/store"
	"autobuild/internal/status"
	"autobuild/internal/text"
)

// RiskRule states the ranking.
const RiskRule = "Risk points: no checks ran 5; a protected path was approved or the verifier overruled 4 each; tests shrank 3; a flaky check, a resolved conflict " +
	"or changed dependencies 2 each; no test changed 1; each further attempt 1 (up to 3); each 100 lines 1 (up to 5). Medium is 3, and high is 6."

// Risk is how closely a change should be read, and why.
type Risk struct {
	Points  int      `json:"points"`
	Level   string   `json:"level"` // low, medium or high
	Reasons []string `json:"reasons"`
}

var manifests = []string{"go.mod", "package.json", "Cargo.toml", "pyproject.toml", "requirements.txt", "Gemfile", "pom.xml", "build.gradle", "composer.json"}

func isTest(name string) bool {
	words := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("/._-", r) })
	return slices.ContainsFunc(words, func(w string) bool {
		return slices.Contains([]string{"test", "tests", "testdata", "spec"}, w) || strings.HasSuffix(w, "Test") || strings.HasSuffix(w, "Tests")
	})
}

func lines(d *status.Detail) int {
	if d.Diff == nil {
		return 0
	}
	return d.Diff.Added + d.Diff.Deleted
}

func assess(d *status.Detail) Risk {
	risk := Risk{Level: "low", Reasons: []string{}}
	add := func(holds bool, points int, reason string) {
		if holds && points > 0 {
			risk.Points, risk.Reasons = risk.Points+points, append(risk.Reasons, reason)
		}
	}
	tested, growth, dependencies := false, 0, false
	if d.Diff != nil {
		for _, f := range d.Diff.ByFile {
			if dependencies = dependencies || slices.Contains(manifests, path.Base(f.Path)); isTest(f.Path) {
				tested, growth = true, growth+f.Added-f.Deleted
			}
		}
	}
	r := d.Record
	add(r != nil && r.Landed != "" && len(r.Checks) == 0, 5, "no checks ran")
	add(r != nil && len(r.Approved) > 0, 4, "a protected path changed")
	add(r != nil && r.Verification.Approved && r.Verification.Name != "", 4, "you overruled the verifier")
	add(growth < 0, 3, "tests shrank")
	add(d.Flaky != "", 2, "a check was flaky")
	add(slices.ContainsFunc(d.Sessions, func(a status.Attempt) bool { return a.Cause == store.Conflict }), 2, "a conflict was resolved")
	add(dependencies, 2, "dependencies changed")
	add(!tested, 1, "no test changed")
	add(true, min(d.Attempts-1, 3), text.Count(d.Attempts, "attempt"))
	add(true, min(lines(d)/100, 5), text.Count(lines(d), "line"))
	if risk.Points >= 6 {
		risk.Level = "high"
	} else if risk.Points >= 3 {
		risk.Level = "medium"
	}
	return risk
}
