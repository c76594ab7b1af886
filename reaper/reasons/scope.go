package reasons

import (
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
		return f.isNew() || s.isNear(f) || s.isTiedToOthers(f) || !f.changesLogic() || f.isGenerated() ||
			manifestOf(f.path) != nil
	})
	for _, f := range far {
		weight := either(len(far) > 2 || len(f.lines('-')) == 0, mild, notable+slight)
		s.note(Outside, weight, f.path, "is far from what the task names", f.firstFunction())
	}
}

func (s *search) isTouched(f *file) bool {
	return slices.ContainsFunc(s.Task.Touches, func(entry string) bool {
		isName := !strings.ContainsAny(entry, "/*?[{")
		if isName && (strings.EqualFold(entry, path.Base(f.path)) || !strings.Contains(entry, ".") && vocabularyOf(entry).isIn(f.path)) {
			return true
		}
		isLoose := strings.Contains(entry, "/") && strings.Contains(entry, "**") // PathsOverlap gives those the benefit
		return worktree.Matches(entry, f.path) || !isLoose && backlog.PathsOverlap([]string{entry}, []string{f.path})
	})
}

// isNear reports whether a file's path or its changed lines have a word of the task's.
func (s *search) isNear(f *file) bool {
	shares := func(l *line) bool { return s.request.shares(l.text) || s.request.shares(l.function.name) }
	if s.request.shares(strings.TrimSuffix(f.path, path.Ext(f.path))) || s.request.names(path.Base(f.path)) {
		return true
	}
	return slices.ContainsFunc(f.edits, func(e *edit) bool {
		return slices.ContainsFunc(e.added, shares) || slices.ContainsFunc(e.removed, shares)
	})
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
