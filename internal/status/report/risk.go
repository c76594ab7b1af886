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
const RiskRule = "Risk points: no checks ran 5; a protected path was approved or the verifier overruled 4 each; " +
	"a test finding was allowed or tests shrank 3 each; " +
	"a flaky check, a resolved conflict or changed dependencies 2 each; no test changed 1; " +
	"each further attempt 1 (up to 3); each 100 lines 1 (up to 5). Medium is 3, and high is 6."

// The levels of risk.
const (
	LowRisk    = "low"
	MediumRisk = "medium"
	HighRisk   = "high"
)

// Risk is how closely a change should be read, and why.
type Risk struct {
	Points  int      `json:"points"`
	Level   string   `json:"level"` // low, medium or high
	Reasons []string `json:"reasons"`
}

func (r *Risk) add(points int, reason string) {
	if points > 0 {
		r.Points += points
		r.Reasons = append(r.Reasons, reason)
	}
}

// assess applies RiskRule.
func assess(d *status.Detail) Risk {
	risk := Risk{Reasons: []string{}, Level: LowRisk}
	if d.Grade == store.Unchanged { // there is no code to read
		return risk
	}
	if ranNoChecks(d) {
		risk.add(5, "no checks ran")
	}
	if r := d.Record; r != nil {
		if len(r.Approved) > 0 {
			risk.add(4, "a protected path changed")
		}
		if r.Verification.Approved && r.Verification.Name != "" {
			risk.add(4, "you overruled the verifier")
		}
	}
	files := summarise(d.Diff)
	if d.Receipt != nil && len(d.Receipt.Findings) > 0 {
		risk.add(3, "a test finding was allowed")
	}
	if files.testGrowth < 0 {
		risk.add(3, "tests shrank")
	}
	if d.Flaky != "" {
		risk.add(2, "a check was flaky")
	}
	if slices.ContainsFunc(d.Sessions, func(a status.Attempt) bool { return a.Cause == store.Conflict }) {
		risk.add(2, "a conflict was resolved")
	}
	if files.hasManifest {
		risk.add(2, "dependencies changed")
	}
	if !files.hasTest {
		risk.add(1, "no test changed")
	}
	risk.add(min(d.Attempts-1, 3), text.Count(d.Attempts, "attempt"))
	lines := changedLines(d)
	risk.add(min(lines/100, 5), text.Count(lines, "line"))
	risk.Level = riskLevel(risk.Points)
	return risk
}

// ranNoChecks goes by the grade, or by the record of work that is older than grades.
func ranNoChecks(d *status.Detail) bool {
	if d.Receipt != nil {
		return d.Grade == store.Unchecked
	}
	r := d.Record
	return r != nil && r.Landed != "" && len(r.Checks) == 0
}

func riskLevel(points int) string {
	switch {
	case points >= 6:
		return HighRisk
	case points >= 3:
		return MediumRisk
	}
	return LowRisk
}

// changedFiles is what kinds of file a diff touches.
type changedFiles struct {
	hasManifest bool
	hasTest     bool
	testGrowth  int // in lines
}

func summarise(diff *status.DiffSize) changedFiles {
	var files changedFiles
	if diff == nil {
		return files
	}
	for _, f := range diff.ByFile {
		if isManifest(f.Path) {
			files.hasManifest = true
		}
		if isTest(f.Path) {
			files.hasTest = true
			files.testGrowth += f.Added - f.Deleted
		}
	}
	return files
}

// isManifest reports whether a file lists a project's dependencies.
func isManifest(name string) bool {
	switch path.Base(name) {
	case "go.mod", "package.json", "Cargo.toml", "pyproject.toml", "requirements.txt",
		"Gemfile", "pom.xml", "build.gradle", "composer.json":
		return true
	}
	return false
}

func isTest(name string) bool {
	words := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("/._-", r) })
	return slices.ContainsFunc(words, isTestWord)
}

func isTestWord(word string) bool {
	switch word {
	case "test", "tests", "testdata", "spec":
		return true
	}
	return strings.HasSuffix(word, "Test") || strings.HasSuffix(word, "Tests")
}

func changedLines(d *status.Detail) int {
	if d.Diff == nil {
		return 0
	}
	return d.Diff.Added + d.Diff.Deleted
}
