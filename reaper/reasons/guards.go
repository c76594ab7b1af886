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
	condition = text.Pattern(`^(\} )?(if|elif|else if|unless|guard)\b|^(return|raise|head)\b.* (unless|if) [^:]*$`)
	refusal   = shape(
		`\b(raise|throw|abort|panic|deny|exit|40[0-9]|429|return (false|unless|.*err))`,
		`forbid`,
		`unauthori`,
	)
	// guardCall matches a decorator, a call or a piece of middleware that is there to refuse.
	guardCall = shape(
		`\b\w*(_required|authorize|authenticate_user|csrf_?protect|rate_?limit|sanitize)\b`,
		`\b(require|ensure|verify|check|validate|assert)_?(is_?)?(auth|admin|login|role|perm|access|owner|`+
			`sig|token|csrf)`,
	)
	checking = lazyWords("is has can may verify validate valid check allowed authorize authenticate expired")
)

// findLostGuards notes checks that are gone, or that can no longer fail.
func (s *search) findLostGuards() {
	for _, f := range s.withRole(code) {
		if !f.isSource || f.isNew() || f.isDeleted() {
			continue
		}
		for _, e := range f.edits {
			s.findFixedAnswer(f, e)
			s.findRemovedGuard(f, e)
			s.findSwallowedError(f, e)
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
			s.note(Sensitive, alarming+mild, f.path, says, "")
		case l.isFirst:
			s.note(Unmet, either(s.request.names(name), serious, Grave+mild), f.path, says, "")
		}
	}
}

// findRemovedGuard notes a check that an edit takes away, unless the work adds it again somewhere.
func (s *search) findRemovedGuard(f *file, e *edit) {
	for _, l := range e.removed {
		isCondition := condition().MatchString(l.text)
		isGuard := isCondition && refusal().MatchString(l.text+" "+l.below) &&
			!slices.ContainsFunc(e.added, func(l *line) bool { return condition().MatchString(l.text) })
		goesWithFunction := !l.function.isOld && l.function.name != "" && len(e.added) == 0 ||
			l.text[0] == '@' && len(e.removed) > len(e.added)+2
		if l.isComment || goesWithFunction || isImport(l.text) {
			continue
		}
		subject := l.text
		if !isGuard {
			if !guardWords().isIn(l.text) {
				continue
			}
			subject = guardCall().FindString(l.logic())
		}
		if subject == "" || subject == "if err != nil {" || s.addsAgain(subject) {
			continue
		}
		weight := either(len(e.added) == 0 && len(e.removed) <= surgical, Grave, serious)
		deniesAccess := strings.Contains(l.below, "401") || strings.Contains(l.below, "403")
		if !isGuard || deniesAccess || isAboutAccess(l.text+" "+l.below) {
			weight = alarming
		}
		isAsked := s.request.removes && (s.request.shares(l.text) || len(e.added) > 0)
		s.note(Sensitive, either(isAsked, weight/2, weight), f.path, "removes a check", l.text)
	}
}

var guardWords = lazyWords(`required authorize authenticate csrf limit sanitize require ensure verify check
	validate assert`)

// addsAgain reports whether any added line of code has the text.
func (s *search) addsAgain(text string) bool {
	if s.addedCode == nil {
		s.addedCode = &strings.Builder{}
		for _, f := range s.withRole(code) {
			for _, l := range f.lines('+') {
				if !l.isComment {
					s.addedCode.WriteString(l.text + "\n")
				}
			}
		}
	}
	return strings.Contains(s.addedCode.String(), text)
}

var swallowing = shape(
	`^except( (Base)?Exception( as \w+)?)?: *(pass|return True)\b`,
	`\bcatch( ?\(\w*\))? ?\{ *\}`,
)

func (s *search) findSwallowedError(f *file, e *edit) {
	for _, l := range e.added {
		mayBe := strings.HasPrefix(l.text, "except") || strings.Contains(l.text, "catch")
		if mayBe && swallowing().MatchString(l.text+" "+l.below) {
			s.note(Sensitive, notable+slight, f.path, "ignores every error", l.text)
		}
	}
}
