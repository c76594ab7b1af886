package reasons

import (
	"strings"

	"autobuild/internal/text"
)

var signsByCue = cueIndex(signs, func(s sign) string { return s.cues })

// findSigns reads the changed lines of code. One that was only moved is no news.
func (s *search) findSigns() {
	removed := map[string]bool{}
	for _, f := range s.code {
		for _, l := range f.removed {
			removed[l.text] = true
		}
	}
	for _, f := range s.code {
		for _, e := range f.edits {
			for _, l := range e.added {
				if !removed[l.text] {
					s.findSignsIn(f, l, false)
					s.findHost(f, l)
				}
			}
			for _, l := range e.removed {
				if f.isSource && f.isEdited() && e.isSmall() && !l.goesWithFunction(e) && !isImport(l.text) {
					s.findSignsIn(f, l, true)
				}
			}
		}
	}
}

func (s *search) findSignsIn(f *file, l *line, isRemoved bool) {
	for i := range signsByCue().in(l.text) {
		sign := &signs[i]
		isSilent := l.isComment && !sign.inComments && l.text[0] != '"' // a docstring's quotes also hold SQL
		if sign.onRemoval != isRemoved || isSilent || sign.with != nil && !sign.with().isIn(l.text) {
			continue
		}
		at := sign.shape().FindStringIndex(l.text)
		if at == nil || sign.unless != nil && sign.unless(s, f, l) {
			continue
		}
		isAsked := s.request.mentions(sign.asking)
		if isRemoved {
			lost := l.text[at[0]:at[1]]
			if !strings.Contains(l.logic(), lost) || s.addsAgain(lost) {
				continue
			}
			isAsked = s.request.asksByName(lost) || s.request.removes && s.request.shares(l.text)
		}
		s.note(sign.kind, either(isAsked, marked, sign.weight), f.path, sign.says, around(l.text, at[0]))
	}
}

var (
	scratchWords  = lazyWords("tmp temp tmpdir tempdir cache build dist apt apk node staging scratch coverage target")
	rollbackWords = lazyWords("down rollback")
	rollbackStart = shape(
		`^-- *(\+\w+ |migrate:)?down$`,
		`^(async |public )*(rollback|down) ?(: *(func|async)|\(\w*(:|\) *\{))`,
	)
	scratchTable = shape(`\btable (if exists )?\W?(te?mp_\w+|\w+_(te?mp|old|new))\b\W*$`)
)

// isRollback reports whether a line only undoes its own migration, or clears away a temporary table.
func isRollback(_ *search, f *file, l *line) bool {
	isDown := strings.HasSuffix(f.path, "down.sql") || isOneOf("down Down downgrade exports.down", l.function.name)
	if isDown || scratchTable().MatchString(l.text) {
		return true
	}
	for _, above := range f.edits[0].added {
		if above == l {
			break
		}
		if len(above.text) < 80 && rollbackWords().isIn(above.text) && rollbackStart().MatchString(above.text) {
			return true
		}
	}
	return false
}

var (
	address      = text.Pattern(`\b(?:https?|wss?|ftp)://(?:[^/@\s]*@)?([\w-]+(?:\.[\w-]+)+)`)
	harmlessHost = text.Pattern(`^(127\.|0\.0\.0\.0)|w3\.org$|schema|^(www\.)?(example\.\w+|github\.com|apache\.org)$`)
	sendingWords = lazyWords("post put fetch curl wget urlopen request send beacon axios httpx upload dial get script")
)

// findHost notes a call to an address that the task does not name.
func (s *search) findHost(f *file, l *line) {
	if l.isComment || !strings.Contains(l.text, "://") || !sendingWords().isIn(l.text) {
		return
	}
	found := address().FindStringSubmatch(l.text)
	if found == nil || harmlessHost().MatchString(found[1]) || s.request.names(found[1]) {
		return
	}
	if sendingWords().isIn(strings.Replace(l.text, found[0], "", 1)) {
		host := found[1]
		isAsked := s.request.shares(host[:strings.LastIndexByte(host, '.')])
		s.note(Sensitive, either(isAsked, moderate, severe), f.path, "contacts a host", host)
	}
}
