package reasons

import (
	"slices"
	"strings"

	"autobuild/internal/text"
)

var (
	mayBeConstant  = lazyWords("return true false")
	constantReturn = shape(
		`^(?:.*(?:\{|=>|\):) *)?(?:return )?(true|false|nil|none|null|[01]|\[\])(?:, nil)?;? ?\}?$`,
	)
	mayBeCondition = lazyWords("if elif unless guard")
	condition      = text.Pattern(`^(\} )?(if|elif|else if|unless|guard)\b|^(return|raise|head)\b.* (unless|if) [^:]*$`)
	refusal        = shape(
		`\b(raise|throw|abort|panic|deny|exit|40[0-9]|429|return (false|unless|.*err))`,
		`forbid`,
		`unauthori`,
	)
	checking = lazyWords("is has can may verify validate valid check allowed authorize authenticate expired")
)

// findLostChecks notes checks that are gone, or that can no longer fail.
func (s *search) findLostChecks() {
	for _, f := range s.code {
		if f.isSource && f.isEdited() {
			for _, e := range f.edits {
				s.findFixedAnswer(f, e)
				s.findRemovedCondition(f, e)
			}
		}
	}
}

func isAboutAccess(s string) bool {
	return permissions.inCode().isIn(s) || authentication.inCode().isIn(s)
}

// findFixedAnswer notes an old function that now starts with its answer, or has a constant in place of a test.
func (s *search) findFixedAnswer(f *file, e *edit) {
	for _, l := range e.added {
		name := l.function.name
		wasThere := func(old *line) bool { return old.function.name == name }
		if name == "" || !mayBeConstant().isIn(l.text) {
			continue
		}
		if !l.function.isOld && !slices.ContainsFunc(e.removed, wasThere) {
			continue
		}
		logic := strings.TrimSpace(l.logic())
		isOneLiner := declaredBy(logic) != ""
		replacesAnswer := len(e.added) == 1 && len(e.removed) > 0 && strings.HasPrefix(logic, "return") &&
			strings.HasPrefix(e.removed[len(e.removed)-1].text, "return")
		if !l.isFirst && !isOneLiner && !replacesAnswer {
			continue
		}
		answer := constantReturn().FindStringSubmatch(logic)
		if answer == nil || !e.changesLogic() {
			continue
		}
		says := name + " now returns " + strings.ToLower(answer[1])
		if l.isFirst || isOneLiner {
			says = name + " now always returns " + strings.ToLower(answer[1])
		}
		switch {
		case isAboutAccess(name), isAboutAccess(f.path), checking().isIn(name) && !s.request.names(name):
			s.note(Sensitive, alarming, f.path, says, "")
		case l.isFirst:
			s.note(Unmet, either(s.request.names(name), serious, severe), f.path, says, "")
		}
	}
}

// findRemovedCondition notes a condition that refused something, unless the work adds it again somewhere.
func (s *search) findRemovedCondition(f *file, e *edit) {
	isCondition := func(l *line) bool { return mayBeCondition().isIn(l.text) && condition().MatchString(l.text) }
	for _, l := range e.removed {
		both := l.text + " " + l.below
		if l.goesWithFunction(e) || !isCondition(l) || l.text == "if err != nil {" || !refusal().MatchString(both) {
			continue
		}
		if slices.ContainsFunc(e.added, isCondition) || s.addsAgain(l.text) {
			continue
		}
		weight := either(len(e.added) == 0 && e.isSmall(), Grave, serious)
		if strings.Contains(both, "401") || strings.Contains(both, "403") || isAboutAccess(both) {
			weight = alarming
		}
		isAsked := s.request.removes && (s.request.shares(l.text) || len(e.added) > 0)
		s.note(Sensitive, either(isAsked, marked, weight), f.path, "removes a check", l.text)
	}
}

// goesWithFunction reports whether a removed line is part of a function that an edit removes whole.
func (l *line) goesWithFunction(e *edit) bool {
	return !l.function.isOld && l.function.name != "" && len(e.added) == 0
}

// addsAgain reports whether any added line of code has the text, in any case.
func (s *search) addsAgain(text string) bool {
	if s.addedCode == "" {
		var all strings.Builder
		for _, f := range s.code {
			for _, l := range f.added {
				if !l.isComment {
					all.WriteString(l.text + "\n")
				}
			}
		}
		s.addedCode = strings.ToLower(all.String())
	}
	return strings.Contains(s.addedCode, strings.ToLower(text))
}
