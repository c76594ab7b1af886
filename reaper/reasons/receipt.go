package reasons

import (
	"slices"
	"strings"

	"autobuild/backlog/store"
	"autobuild/internal/text"
)

// findGrade notes what the checks have not shown. Work from before receipts has only its record's list of checks.
func (s *search) findGrade() {
	var grade store.Grade
	if s.Receipt != nil {
		grade = s.Receipt.Grade
	} else if s.Record.Landed != "" && len(s.Record.Checks) == 0 {
		grade = store.Unchecked
	}
	switch {
	case grade == store.Unchecked:
		s.note(Unchecked, moderate, "", "no check ran", "")
	case grade == store.Tested, !slices.ContainsFunc(s.code, (*file).changesLogic):
	case len(s.withRole(test)) == 0:
		s.note(Untested, mild, "", "code changed, and no test did", "")
	case grade == store.Checked:
		s.note(Untested, slight, "", "no test fails without this change", "")
	}
}

// findHistory notes what happened on the work's way.
func (s *search) findHistory() {
	r := s.Record
	for _, approved := range r.Approved {
		_, name, _ := strings.Cut(approved, " ")
		if slices.ContainsFunc(s.files, func(f *file) bool { return f.path == name }) {
			s.note(Overruled, moderate, name, "is protected, and you approved it", "")
		}
	}
	if r.Verification.Approved && r.Verification.Name != "" {
		s.note(Overruled, moderate, "", "you overruled the verifier", "")
	}
	if r.Flaky != "" {
		s.note(Troubled, mild, "", "a check failed, then passed", r.Flaky)
	}
	if s.Conflicted {
		s.note(Troubled, mild, "", "a session resolved a conflict", "")
	}
	if r.Attempts > 1+len(r.Earlier) {
		s.note(Troubled, slight, "", "took "+text.Count(r.Attempts, "attempt"), "")
	}
}
