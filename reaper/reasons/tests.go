package reasons

import (
	"slices"
	"strings"

	"autobuild/backlog/store"
	"autobuild/internal/text"
)

var (
	assertingWords = lazyWords("assert expect require should must errorf fatalf fatal fail raises equal")
	skippingWords  = lazyWords("skip skipf xfail xit xdescribe xtest ignore disabled only true")
	skipping       = shape(`^@(pytest\.mark\.|unittest\.)?(skip|xfail|ignore|disabled)\b|^#\[ignore|^x(it|describe|test)\b|` +
		`^(it|test|describe)\.(skip|only)\b|^(pytest\.skip|self\.skipTest)\(|^assert(True)?[ (]+true\)?;?$|\bor true$|` +
		`^expect\(true\)`)
)

// findWeakerTests goes by the diff, and by the receipts, which know more where a runner named its tests.
func (s *search) findWeakerTests() {
	tests := s.withRole(test)
	asked := s.request.removes || s.request.mentions("skip quarantine")
	lost := 0
	for _, f := range tests {
		lost += assertions(f.lines('-')) - assertions(f.lines('+'))
	}
	for _, f := range tests {
		if f.isNew() {
			continue
		}
		removed := f.lines('-')
		switch {
		case f.isDeleted():
			s.note(Tests, either(asked || lost < 0, notable, Grave+slight), f.path, "deletes tests", "")
		case lost > 0 && assertions(removed) > assertions(f.lines('+')):
			s.note(Tests, either(asked, notable, Grave), f.path, "has fewer assertions", text.Count(lost, "line")+" gone")
		case slices.ContainsFunc(removed, asserts):
			s.note(Tests, mild+slight, f.path, "changes what tests expect", "")
		case slices.ContainsFunc(removed, (*line).hasLogic):
			s.note(Tests, slight, f.path, "edits tests", "")
		}
		for _, l := range f.lines('+') {
			endsEarly := l.isFirst && l.function.isOld && (l.text == "return" || strings.HasPrefix(l.text, "t.Skip"))
			if endsEarly || skippingWords().isIn(l.text) && skipping().MatchString(l.text) {
				s.note(Tests, either(asked, serious, Grave+mild), f.path, "turns off a test", l.text)
			}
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

func asserts(l *line) bool {
	isImport := strings.HasPrefix(l.text, "import ") || strings.Contains(l.text, "= require(")
	return !l.isComment && !isImport && (assertingWords().isIn(l.text) || strings.HasPrefix(l.text, "t.Error("))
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
		s.note(Tests, either(asked, notable, weight), f.File, "weakens base's tests", f.String())
	}
	if n := r.Removed; n.Count > 0 {
		s.note(Tests, either(asked, notable, Grave), "", "removes "+text.Count(n.Count, "test"), text.ListOf(n.First, n.Count))
	}
	if n := r.Edited; n.Count > 0 {
		s.note(Tests, mild, "", "edits "+text.Count(n.Count, "test"), text.ListOf(n.First, n.Count))
	}
}
