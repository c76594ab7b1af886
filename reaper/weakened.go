package reaper

import (
	"slices"
	"strings"

	"autobuild/backlog/store"
	"autobuild/internal/text"
)

// WeakenedTests is the finding on work that passes the checks, but holds less to base's tests than base did.
func WeakenedTests(tests []store.TestFinding, evidence string) *Finding {
	const named = 3
	var parts []string
	for _, test := range tests[:min(len(tests), named)] {
		parts = append(parts, test.String())
	}
	reason := "it changes what the checks assert: " + strings.Join(parts, "; ")
	if len(tests) > named {
		reason += "; and " + text.Count(len(tests)-named, "other")
	}
	f := Find(store.TestsWeakened, reason)
	f.Tests, f.Evidence = tests, evidence
	for _, test := range tests {
		if test.File != "" && !slices.Contains(f.Files, test.File) {
			f.Files = append(f.Files, test.File)
		}
	}
	return f
}

// NeedsInquiry reports whether a model must be asked about a finding before it is judged.
// The same question is not paid for twice, and gets no second chance of a yes.
func NeedsInquiry(r *store.Record, f *Finding) bool {
	return f.Cause == store.TestsWeakened && !r.WasRefused(f.Tests)
}

// With adds what the work does to base's tests to a finding that goes to a person, so that one approval covers both.
func (f *Finding) With(tests *Finding) *Finding {
	if tests == nil {
		return f
	}
	both := *f
	both.Reason += ", and " + tests.Reason
	both.Tests = tests.Tests
	both.Evidence = strings.TrimPrefix(f.Evidence+"\n"+tests.Evidence, "\n")
	return &both
}

// updateInquiry keeps the record's inquiry in step with a finding that is being judged.
func updateInquiry(r *store.Record, f Finding) {
	switch {
	case f.Cause == store.TestsWeakened: // the answer may date from before a repair that left the findings as they were
		r.Inquiry.Work, r.Inquiry.Session = r.Work, r.Sessions
	case len(f.Tests) > 0:
		r.OpenInquiry(f.Tests, f.Evidence)
		r.Inquiry.Outcome, r.Inquiry.Reason = store.Inconclusive, "it waits for you in any case"
	}
}
