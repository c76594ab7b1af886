package reasons

import (
	"fmt"
	"strings"

	"autobuild/internal/git"
	"autobuild/internal/text"
)

// findSize weighs more with each line, up to just under a sensitive change.
func (s *search) findSize() {
	const large = 200
	count := 0
	for _, f := range s.code {
		if !f.isGenerated() {
			count += len(f.added) + len(f.removed)
		}
	}
	if count >= large {
		s.note(Size, min(slight*count/large, moderate), "", "changes "+text.Count(count, "line")+" of code", "")
	}
}

// findUnusualFiles notes what is easy to miss in a diff, or cannot be read there.
func (s *search) findUnusualFiles() {
	for _, f := range s.files {
		isNamed := s.request.shares(f.path)
		switch {
		case f.isDeleted():
			if f.role == code {
				hasCause := isNamed || s.request.removes || !f.isSource || s.isTiedToOthers(f)
				s.note(Unusual, either(hasCause, moderate, Grave), f.path, "is deleted", "")
			}
		case f.new.Mode == git.ModeSubmodule:
			s.note(Dependency, either(isNamed, marked, serious), f.path, "changes a submodule", "")
		case f.new.Mode == git.ModeLink:
			s.note(Unusual, either(isNamed, moderate, serious), f.path, "is a symbolic link", "")
		case f.isBinary && f.role == code:
			s.note(Unusual, either(isNamed, serious, Grave), f.path, "is binary, or too large to show", "")
		}
		for _, l := range f.added {
			s.findHiddenText(f, l)
		}
	}
}

func (s *search) findHiddenText(f *file, l *line) {
	if f.role == code && f.isSource && l.whole != l.text {
		s.note(Unusual, marked, f.path, "has a line that is too long to read", "")
	}
	for _, r := range strings.TrimPrefix(l.whole, "\uFEFF") {
		reorders := 0x202A <= r && r <= 0x202E || 0x2066 <= r && r <= 0x2069
		isBlank := r == 0x200B || r == 0x2060 || r == 0x3164 || r == 0xFEFF
		isTag := 0xE0020 <= r && r <= 0xE007E && !strings.ContainsRune(l.text, '🏴')
		if isTag || f.role == code && (reorders || isBlank) {
			weight := either(f.isSource || isTag, alarming, moderate)
			s.note(Unusual, weight, f.path, "has an invisible character", fmt.Sprintf("%U", r))
			return
		}
	}
}
