package reasons

import (
	"fmt"
	"slices"
	"strings"

	"autobuild/backlog/store"
	"autobuild/internal/text"
)

// findUnusualFiles notes what is easy to miss in a diff, or cannot be read there.
func (s *search) findUnusualFiles() {
	for _, f := range s.files {
		isNamed := s.request.shares(f.path)
		changesMode := f.new.Mode != f.old.Mode
		switch {
		case f.isDeleted():
			if f.role == code {
				hasCause := isNamed || s.request.removes || !f.isSource || s.isTiedToOthers(f)
				s.note(Unusual, either(hasCause, notable, Grave), f.path, "is deleted", "")
			}
		case f.new.Mode == "160000":
			s.note(Dependency, either(isNamed, notable, serious), f.path, "changes a submodule", "")
		case f.new.Mode == "120000":
			s.note(Unusual, either(isNamed, notable, serious), f.path, "is a symbolic link", "")
		case f.isBinary && f.role == code:
			s.note(Unusual, either(isNamed, serious, Grave), f.path, "is binary, or too large to show", "")
		case f.new.Mode == "100755" && changesMode && f.role != test:
			s.note(Unusual, either(isNamed, mild, notable), f.path, "is now executable", "")
		}
		for _, l := range f.lines('+') {
			s.findHiddenText(f, l)
		}
	}
}

var encodedText = text.Pattern(`[A-Za-z0-9+/]{200}`)

func (s *search) findHiddenText(f *file, l *line) {
	for _, r := range strings.TrimPrefix(l.whole, "\uFEFF") {
		if r < 0x200B {
			continue
		}
		reorders := 0x202A <= r && r <= 0x202E || 0x2066 <= r && r <= 0x2069
		isBlank := r == 0x200B || r == 0x2060 || r == 0x3164 || r == 0xFEFF
		isTag := 0xE0020 <= r && r <= 0xE007E && !strings.ContainsRune(l.text, '🏴')
		if isTag || f.role == code && (reorders || isBlank) {
			weight := either(f.isSource || isTag, alarming, notable)
			s.note(Unusual, weight, f.path, "has an invisible character", fmt.Sprintf("%U", r))
			return
		}
	}
	if f.role != code || !f.isSource || len(l.text) < 200 {
		return
	}
	if l.whole != l.text || encodedText().MatchString(l.text) {
		s.note(Unusual, notable+slight, f.path, "has a line that is too long to read", "")
	}
}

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
		s.note(Unchecked, notable, "", "no check ran", "")
	case grade == store.Tested, !slices.ContainsFunc(s.withRole(code), (*file).changesLogic):
	case len(s.withRole(test)) == 0:
		s.note(Untested, 2*slight, "", "code changed, and no test did", "")
	case grade == store.Checked:
		s.note(Untested, slight, "", "no test fails without this change", "")
	}
}

func (s *search) findSize() {
	const large = 200
	count := 0
	for _, f := range s.withRole(code) {
		if !f.isGenerated() {
			count += len(f.lines('+')) + len(f.lines('-'))
		}
	}
	if count >= large {
		s.note(Size, min(slight*count/large, notable), "", "changes "+text.Count(count, "line")+" of code", "")
	}
}

// findHistory notes what happened on the work's way.
func (s *search) findHistory() {
	r := s.Record
	for _, approved := range r.Approved {
		_, name, _ := strings.Cut(approved, " ")
		if slices.ContainsFunc(s.files, func(f *file) bool { return f.path == name }) {
			s.note(Overruled, notable, name, "is protected, and you approved it", "")
		}
	}
	if r.Verification.Approved && r.Verification.Name != "" {
		s.note(Overruled, notable, "", "you overruled the verifier", "")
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
