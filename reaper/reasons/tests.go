package reasons

import (
	"fmt"
	"slices"
	"strings"

	"autobuild/backlog/store"
	"autobuild/internal/text"
	"autobuild/reaper/testfiles"
)

var (
	assertingWords = lazyWords("assert expect require should must errorf fatalf fatal fail raises equal")
	skippingWords  = lazyWords("skip skipf xfail xit xdescribe xtest ignore disabled only true")
	skipping       = shape(
		`^@(pytest\.mark\.|unittest\.)?(skip|xfail|ignore|disabled)\b`,
		`^#\[ignore`,
		`^x(it|describe|test)\b`,
		`^(it|test|describe)\.(skip|only)\b`,
		`^(pytest\.skip|self\.skipTest)\(`,
		`^assert(True)?[ (]+true\)?;?$`,
		`\bor true$`,
		`^expect\(true\)`,
	)
)

// findWeakerTests goes by the diff, and by the receipts, which know more where a runner named its tests.
func (s *search) findWeakerTests() {
	tests := s.withRole(test)
	asked := s.request.removes || s.request.mentions("skip quarantine")
	lost := 0
	for _, f := range tests {
		lost += assertions(f.removed) - assertions(f.added)
	}
	for _, f := range s.files {
		if f.role == test && !f.isNew() {
			s.findEditedTests(f, lost, asked)
		}
		if f.isEdited() && (f.role == test || strings.HasSuffix(f.path, ".rs")) { // Rust's tests are among its code
			s.findSkips(f, asked)
		}
		if f.oldPath != f.path && f.role != test && testfiles.IsTestByName(f.oldPath) {
			s.note(Tests, either(asked, marked, Grave), f.path, "is no longer named as a test", f.oldPath)
		}
	}
	if s.Receipt != nil {
		s.readTests(s.Receipt, asked)
	}
	if len(tests) > 0 { // or else an amendment has put them back
		for _, earlier := range s.Record.Earlier {
			s.readTests(&earlier.Receipt, asked)
		}
	}
}

func (s *search) findSkips(f *file, asked bool) {
	for _, l := range f.added {
		endsEarly := l.isFirst && l.function.isOld && (l.text == "return" || strings.HasPrefix(l.text, "t.Skip"))
		if endsEarly || skippingWords().isIn(l.text) && skipping().MatchString(l.text) {
			s.note(Tests, either(asked, serious, severe), f.path, "turns off a test", l.text)
		}
	}
}

// findEditedTests notes the worst that happened to a file. lost is how many assertions the whole work has lost.
func (s *search) findEditedTests(f *file, lost int, asked bool) {
	before, after := assertions(f.removed), assertions(f.added)
	switch {
	case f.isDeleted() && !f.isBinary:
		s.note(Tests, either(asked || lost < 0, marked, severe), f.path, "deletes tests", "")
	case lost > 0 && before > after:
		isRewrite := after > 0 && (lost == 1 || s.request.mentions("test"))
		s.note(Tests, either(asked || isRewrite, marked, Grave), f.path, "loses assertions", fmt.Sprint(before-after))
	case !slices.ContainsFunc(f.edits, altersOldLines):
	case slices.ContainsFunc(f.edits, loosens):
		s.note(Tests, either(asked, marked, Grave), f.path, "loosens an assertion", "")
	case len(s.code) == 0:
		isAboutTests := asked || s.request.mentions("test spec coverage assert assertion fixture")
		standsOut := !isAboutTests && f.isTweaked() && len(s.files) == 1
		s.note(Tests, either(standsOut, Grave, moderate), f.path, "edits tests, and no code", "")
	case before > 0:
		s.note(Tests, moderate, f.path, "changes what tests expect", "")
	default:
		s.note(Tests, Notable, f.path, "edits tests", "")
	}
}

// altersOldLines counts a changed string too, since it may be what a test expects.
func altersOldLines(e *edit) bool {
	return slices.ContainsFunc(e.removed, func(old *line) bool {
		isKept := func(l *line) bool { return l.text == old.text }
		return old.hasLogic() && !isImport(old.text) && (!e.isSmall() || !slices.ContainsFunc(e.added, isKept))
	})
}

var exactly = shape(`==|equal|\.toBe\(|_eq\b`)

// loosens reports whether an edit puts a vaguer assertion in place of one that compares values.
func loosens(e *edit) bool {
	isExact := func(l *line) bool { return asserts(l) && exactly().MatchString(l.text) }
	return len(e.removed) == 1 && len(e.added) == 1 && isExact(e.removed[0]) && !isExact(e.added[0])
}

func asserts(l *line) bool {
	starts := func(start string) bool { return strings.HasPrefix(l.text, start) }
	isTest := slices.ContainsFunc([]string{"t.Error(", "func Test", "def test", "@Test", "#[test]"}, starts)
	return isTest || !l.isComment && assertingWords().isIn(l.text) && !isImport(l.text)
}

func assertions(lines []*line) (count int) {
	for _, l := range lines {
		if asserts(l) {
			count++
		}
	}
	return count
}

func (s *search) readTests(r *store.Receipt, asked bool) {
	for _, f := range r.Findings {
		weight := either(f.Kind == store.TestBroken || f.Kind == store.CheckBroken, serious, Grave)
		s.note(Tests, either(asked, marked, weight), f.File, "weakens base's tests", f.String())
	}
	if n := r.Removed; n.Count > 0 {
		says := "removes " + text.Count(n.Count, "test")
		s.note(Tests, either(asked, marked, Grave), "", says, text.ListOf(n.First, n.Count))
	}
	if n := r.Edited; n.Count > 0 {
		s.note(Tests, Notable, "", "edits "+text.Count(n.Count, "test"), text.ListOf(n.First, n.Count))
	}
}
