package reasons

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"autobuild/backlog"
	"autobuild/session/worktree"
)

// findStrays notes code that the task gave no cause to change. Tests, docs and lock files go with any work.
func (s *search) findStrays() {
	files := s.withRole(code)
	touches := s.Task.Touches
	// A name such as "database" only keeps tasks apart, so it bounds the work only if it names some of it.
	hasBounds := slices.ContainsFunc(s.files, s.isTouched) || strings.ContainsAny(strings.Join(touches, ""), "/.*")
	for _, f := range files {
		if s.request.isCosmetic && f.changesLogic() && path.Ext(f.path) != ".txt" {
			weight := either(f.isSource && !f.isNew(), Grave+slight, notable)
			s.note(Outside, weight, f.path, "changes code in a task about wording", f.firstFunction())
		}
		if hasBounds && !s.isTouched(f) && !worktree.MatchesAny(s.Task.MayChange, f.path) {
			hasCause := s.request.names(path.Base(f.path)) || s.isTiedToOthers(f) || manifestOf(f.path) != nil
			weight := either(hasCause || !f.changesLogic(), notable+slight, either(f.isNew(), serious, Grave))
			s.note(Outside, weight, f.path, "is outside the task's touches", "")
		}
	}
	if hasBounds || !slices.ContainsFunc(s.files, s.isNear) { // then the task's words are no guide
		return
	}
	far := slices.DeleteFunc(files, func(f *file) bool {
		isExpected := f.isNew() || !f.changesLogic() || f.isGenerated() || manifestOf(f.path) != nil
		return isExpected || s.isNear(f) && s.strayEdit(f) == nil || s.isTiedToOthers(f)
	})
	for _, f := range far {
		l := s.strayEdit(f)
		if l == nil || len(far) > 2 {
			s.note(Outside, mild, f.path, "is far from what the task names", f.firstFunction())
			continue
		}
		isLone := len(far) == 1 && len(f.edits) == 1 && len(s.files) <= surgical
		standsOut := isLone && f.isSource && len(f.edits[0].removed) > 0
		weight := either(s.isNear(f), notable+slight, either(standsOut, Grave, serious))
		s.note(Outside, weight, f.path, "changes what the task does not name", cmp.Or(l.function.name, l.text))
	}
}

// strayEdit finds a small change to what old code does, with no word of the task's in it, in a file with few changes.
func (s *search) strayEdit(f *file) *line {
	if len(f.edits) > surgical || f.isDeleted() {
		return nil
	}
	for _, e := range f.edits {
		lines := slices.Concat(e.added, e.removed)
		first := lines[max(0, slices.IndexFunc(lines, (*line).hasLogic))]
		isSmall := len(e.removed) <= surgical && len(e.added) <= surgical
		isInOldCode := len(e.removed) > 0 || first.function.isOld
		if isSmall && isInOldCode && !isRoutine(first) && !s.isAbout(e) && e.changesLogic() {
			return first
		}
	}
	return nil
}

func isRoutine(l *line) bool {
	return isImport(l.text) || strings.Contains(strings.ToLower(l.text), "version")
}

// isAbout reports whether an edit's lines, or the name of their function, have a word of the task's.
func (s *search) isAbout(e *edit) bool {
	shares := func(l *line) bool { return s.request.shares(l.text) || s.request.shares(l.function.name) }
	return slices.ContainsFunc(e.added, shares) || slices.ContainsFunc(e.removed, shares)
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

// isNear reports whether a file's path or its changed lines have a word of the task's.
func (s *search) isNear(f *file) bool {
	isNamed := s.request.shares(strings.TrimSuffix(f.path, path.Ext(f.path))) || s.request.names(path.Base(f.path))
	return isNamed || slices.ContainsFunc(f.edits, s.isAbout)
}

// isTiedToOthers reports whether a name that a file gains or loses is also in the changes to another, as a caller's is.
func (s *search) isTiedToOthers(f *file) bool {
	if s.filesByName == nil {
		s.filesByName = map[string]int{}
		for _, other := range s.withRole(code) {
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
	count := map[string]int{}
	for _, name := range tokens(f.lines('+')) {
		count[name]++
	}
	for _, name := range tokens(f.lines('-')) {
		count[name]--
	}
	for name, n := range count {
		if n == 0 || len(name) < 5 || commonWords()[strings.ToLower(name)] {
			delete(count, name)
		}
	}
	return count
}

// firstFunction is the name of the first function whose logic changed, or "".
func (f *file) firstFunction() string {
	for _, e := range f.edits {
		if e.changesLogic() {
			return slices.Concat(e.added, e.removed)[0].function.name
		}
	}
	return ""
}
