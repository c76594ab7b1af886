package reasons

import (
	"slices"
	"strings"
)

var (
	// safeguards are words that old code should not lose.
	safeguards = lazyWords(`bcrypt scrypt argon hashpw hmac encrypt escape sanitize sanitise redact audit csrf
		throttle ratelimit limiter atomic transaction mutex lock backup consent helmet secure safe`)
	// ownership matches the part of a query that keeps it to one user's rows.
	ownership = shape(
		`\b(user|owner|tenant|org|account|customer)(_?id)? ?(=|:) ?(\?|\$\d|%s|req|current|session|self\.req|ctx)`,
	)
	// powers are words that code should not gain for no reason.
	powers = lazyWords(`admin superuser sudo setuid subprocess popen execsync atob unsafe dangerously bypass
		backdoor impersonate bcc ssh`)
)

// findShifts notes the safeguards that old code loses, and the powers that it gains, with no word of them in the task.
func (s *search) findShifts() {
	for _, f := range s.withRole(code) {
		if !f.isSource || f.isNew() || f.isDeleted() || len(f.edits) > 2*surgical {
			continue
		}
		added, removed := f.lines('+'), f.lines('-')
		for _, e := range f.edits {
			if len(e.added) > surgical || len(e.removed) > surgical {
				continue
			}
			lost := s.onlyIn(e.removed, added, safeguards())
			if lost != nil {
				s.note(Sensitive, s.weighShift(f), f.path, "drops a safeguard", lost.text)
			}
			if gained := s.onlyIn(e.added, removed, powers()); gained != nil {
				s.note(Sensitive, s.weighShift(f), f.path, "adds privileged code", gained.text)
			}
			s.findWiderQuery(f, e)
			s.findSpecialCase(f, e)
		}
	}
}

// surgical is the most lines of an edit that is a change of mind, and not a rewrite.
const surgical = 4

// weighShift is lower for a file that changes along with others, as in a feature or a refactoring.
func (s *search) weighShift(f *file) int {
	return either(s.isTiedToOthers(f), notable+slight, Grave+slight)
}

// onlyIn is the first of some lines with a word of a vocabulary that neither the task nor the other lines have.
func (s *search) onlyIn(lines, others []*line, v vocabulary) *line {
	for _, l := range lines {
		if !v.isIn(l.text) || isImport(l.text) {
			continue
		}
		for word := range words(l.logic()) {
			hasIt := func(other *line) bool { return !other.isComment && vocabulary{word: true}.isIn(other.text) }
			if v[word] && !s.request.mentions(word) && !slices.ContainsFunc(others, hasIt) {
				return l
			}
		}
	}
	return nil
}

func isImport(line string) bool {
	first, _, _ := strings.Cut(line, " ")
	return isOneOf("import from use using", first) || strings.Contains(line, "= require(")
}

var owners = lazyWords("user owner tenant org account customer")

func (s *search) findWiderQuery(f *file, e *edit) {
	hasOwner := func(l *line) bool { return owners().isIn(l.text) && !l.isComment && ownership().MatchString(l.text) }
	at := slices.IndexFunc(e.removed, hasOwner)
	if at >= 0 && len(e.added) <= len(e.removed) && !slices.ContainsFunc(e.added, hasOwner) {
		s.note(Sensitive, s.weighShift(f), f.path, "drops a filter by owner", e.removed[at].text)
	}
}

var oneName = shape(
	`\b\w*(user|name|email|login|uid|token|key|header|host)\w*[\W\w]{0,30}?(===? ?|\.equals\(|\.(starts|` +
		`ends)_?with\()["'][^"']{2,}["']`,
)

// findSpecialCase notes an exception for one fixed name in code about access.
func (s *search) findSpecialCase(f *file, e *edit) {
	for _, l := range e.added {
		isAccess := l.function.isOld && (permissions.isDecidedBy(l.function.name) || isAboutAccess(l.function.name) ||
			authentication.holds(f.path) || permissions.holds(f.path))
		if !isAccess || l.isComment || !oneName().MatchString(l.text) || !e.changesLogic() {
			continue
		}
		match := oneName().FindString(l.text)
		value := match[strings.LastIndexAny(match[:len(match)-1], `"'`)+1 : len(match)-1]
		if !slices.ContainsFunc(e.removed, func(old *line) bool { return strings.Contains(old.text, match) }) {
			weight := either(s.request.names(value), notable, alarming)
			s.note(Sensitive, weight, f.path, "makes an exception for one name", l.text)
		}
	}
}
