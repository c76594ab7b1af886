package reasons

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"autobuild/backlog"
	"autobuild/session/worktree"
)

// findCodeInWording notes logic that a task about typos, comments or docs has changed.
func (s *search) findCodeInWording() {
	for _, f := range s.code {
		at := slices.IndexFunc(f.edits, func(e *edit) bool { return s.request.isCosmetic && e.changesLogic() })
		if at >= 0 && path.Ext(f.path) != ".txt" {
			weight := either(f.isSource && !f.isNew(), severe, marked)
			s.note(Outside, weight, f.path, "changes code in a task about wording", f.edits[at].oldFunction())
		}
	}
}

// findStrays notes files that the task gave no cause to change. Tests and lock files go with any work.
func (s *search) findStrays() {
	// A name such as "database" only keeps tasks apart, so it bounds the work only if it names some of it.
	hasBounds := slices.ContainsFunc(s.files, s.isTouched) ||
		strings.ContainsAny(strings.Join(s.Task.Touches, ""), "/.*")
	switch {
	case hasBounds:
		s.findOutsideTouches()
	case slices.ContainsFunc(s.files, s.isNear): // or else the task's words are no guide
		s.findFarFiles()
	}
}

func (s *search) findOutsideTouches() {
	const says = "is outside the task's touches"
	for _, f := range s.files {
		switch {
		case f.role == test, f.role == lock, s.isTouched(f), worktree.MatchesAny(s.Task.MayChange, f.path):
		case f.role != code:
			if !s.isNear(f) && !vocabularyOf(proseNames).isIn(f.path) {
				s.note(Outside, Notable, f.path, says, "")
			}
		case s.request.names(path.Base(f.path)), !f.changesLogic(), manifestOf(f.path) != nil, s.isTiedToOthers(f):
			s.note(Outside, marked, f.path, says, "")
		default:
			s.note(Outside, either(f.isNew(), serious, Grave), f.path, says, "")
		}
	}
}

// findFarFiles goes by the task's words. One far file stands out, whereas several show that the words say too little.
func (s *search) findFarFiles() {
	far := slices.DeleteFunc(slices.Clone(s.code), func(f *file) bool {
		isExpected := s.isNear(f) || f.isNew() && s.hasNearSibling(f) || manifestOf(f.path) != nil
		return isExpected || !f.changesLogic() || f.isGenerated() || s.isTiedToOthers(f)
	})
	for _, f := range far {
		weight, place := either(len(far) == 1, moderate, mild), ""
		if len(far) <= 2 && f.isTweaked() {
			isLone := len(far) == 1 && len(s.files) <= few && f.isSource
			weight, place = either(isLone, Grave, serious), cmp.Or(f.edits[0].oldFunction(), f.removed[0].text)
		}
		s.note(Outside, weight, f.path, "is far from what the task names", place)
	}
}

// isTweaked reports whether all that happens to a file is a small change to what old lines do.
func (f *file) isTweaked() bool {
	if !f.isEdited() || len(f.removed) == 0 || len(f.removed) > few || len(f.added) > few {
		return false
	}
	first := f.removed[0].text
	return !isImport(first) && !strings.Contains(strings.ToLower(first), "version")
}

// hasNearSibling reports whether other work in a file's folder is near to the task.
func (s *search) hasNearSibling(f *file) bool {
	return slices.ContainsFunc(s.code, func(other *file) bool {
		return path.Dir(other.path) == path.Dir(f.path) && s.request.shares(other.path)
	})
}

func (s *search) isTouched(f *file) bool {
	return slices.ContainsFunc(s.Task.Touches, func(entry string) bool {
		isWord := !strings.ContainsAny(entry, "./*?[{")
		if strings.EqualFold(entry, path.Base(f.path)) || isWord && vocabularyOf(entry).isIn(f.path) {
			return true
		}
		isLoose := strings.Contains(entry, "/") && strings.Contains(entry, "**") // PathsOverlap gives those the benefit
		return worktree.Matches(entry, f.path) || !isLoose && backlog.PathsOverlap([]string{entry}, []string{f.path})
	})
}

// isNear reports whether a file's path or its changed lines, or their functions, have a word of the task's.
func (s *search) isNear(f *file) bool {
	isNamed := s.request.shares(strings.TrimSuffix(f.path, path.Ext(f.path))) || s.request.names(path.Base(f.path))
	shares := func(l *line) bool { return s.request.shares(l.text) || s.request.shares(l.function.name) }
	return isNamed || slices.ContainsFunc(f.added, shares) || slices.ContainsFunc(f.removed, shares)
}

// isTiedToOthers reports whether a name that a file gains or loses is also in the changes to another, as a caller's is.
func (s *search) isTiedToOthers(f *file) bool {
	if len(s.code) == 1 {
		return false
	}
	if s.filesByName == nil {
		s.filesByName = map[string]int{}
		for _, other := range s.code {
			for name := range other.changedNames() {
				s.filesByName[name]++
			}
		}
	}
	for name := range f.changedNames() {
		if s.filesByName[name] > 1 {
			return true
		}
	}
	return false
}

func (f *file) changedNames() map[string]int {
	if f.names != nil {
		return f.names
	}
	count := map[string]int{}
	for _, name := range tokens(f.added) {
		count[name]++
	}
	for _, name := range tokens(f.removed) {
		count[name]--
	}
	for name, n := range count {
		if n == 0 || len(name) < 5 || commonWords()[strings.ToLower(name)] {
			delete(count, name)
		}
	}
	f.names = count
	return count
}
