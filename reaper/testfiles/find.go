package testfiles

import (
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"autobuild/internal/git"
)

// search is one call of Find.
type search struct {
	*reader
	base, work view
	both       view // base, and what the work adds to it
	changes    []git.Change
	isNamed    func(path string) bool
	baseTests  func() []string
	// walk follows base's scripts, and whatever they would pick up from the work.
	walk *walk
	// workWalk follows the work's scripts. It has a say only on what is new, or else the work could have
	// its own code put back by making a script run it.
	workWalk *walk
}

// Find picks the changes, from base to work, that decide what the commands assert. Both are trees or commits.
func (f Finder) Find(base, work string, changes []git.Change, commands []string) ([]Change, error) {
	r := newReader(f.Repo)
	s := &search{
		reader: r, base: r.view(base), work: r.view(work), both: r.view(base, work),
		changes: changes, isNamed: f.IsNamed,
	}
	s.baseTests = sync.OnceValue(func() []string { return f.tests(s.base) })
	s.walk = s.both.walk(commands)
	s.workWalk = s.walk
	if slices.ContainsFunc(changes, func(c git.Change) bool { return s.walk.hasReached(c.Path) }) {
		s.workWalk = s.work.walk(commands)
	}
	found := map[string]Change{}
	for _, c := range changes {
		if change, counts := s.classify(c); counts {
			found[c.Path] = change
		}
	}
	s.addObstacles(found)
	if r.err != nil {
		return nil, r.err
	}
	return slices.SortedFunc(maps.Values(found), func(a, b Change) int { return strings.Compare(a.Path, b.Path) }), nil
}

func whole(c git.Change, role Role) Change {
	return Change{Change: c, Role: role, OldTests: c.Old, OldCode: c.New}
}

func (s *search) classify(c git.Change) (Change, bool) {
	switch {
	case s.isNamed != nil && s.isNamed(c.Path):
		return whole(c, Test), true
	case s.isRunnerFile(c.Path):
		return whole(c, Runner), true
	case s.isTest(c):
		return whole(c, Test), true
	}
	if how, isShared := s.sharedFile(c); isShared {
		return s.splice(c, how)
	}
	if role, isReached := s.reachedRole(c); isReached {
		return whole(c, role), true
	}
	return s.inlineTests(c)
}

func (s *search) isTest(c git.Change) bool {
	mayBeFolder := c.Old.Mode == git.ModeLink || c.New.Mode == git.ModeLink
	if mayBeFolder && s.both.isTestFolder(c.Path) {
		return true
	}
	return s.both.isConventional(c.Path) || s.isTestData(c.Path)
}

// reachedRole is the role that the checks' commands, or a runner's settings, give to a file.
func (s *search) reachedRole(c git.Change) (Role, bool) {
	isAdded := c.Old.ID == ""
	if isOneOf("*.{py,rb} *."+javaScript+" "+dataFiles, path.Base(c.Path)) {
		for _, dir := range slices.Concat(upwards(path.Dir(c.Path)), slices.Sorted(maps.Keys(s.walk.dirs))) {
			s.walk.noteHooks(dir)
			if isAdded {
				s.workWalk.noteHooks(dir)
			}
		}
	}
	for _, name := range upwards(c.Path) {
		role, isReached := s.walk.roles[name]
		// What counts in a folder of tests has been settled by convention.
		if isReached && (name == c.Path || !s.both.isInTestFolder(c.Path)) {
			return role, true
		}
		if slices.Contains(s.walk.absent, name) && !s.base.has(name) {
			return Script, true
		}
	}
	if s.walk.isGivenToRunner(c.Path) {
		return Test, true
	}
	role, isReached := s.workWalk.roles[c.Path]
	if role == Script && !s.walk.isMachinery(c.Path, place{}) {
		role = Unsure
	}
	return role, isReached && isAdded
}

// addObstacles adds the files that stand where a found file needs a folder, and the other way round.
func (s *search) addObstacles(found map[string]Change) {
	folders := map[string]Role{}
	for name, change := range found {
		for _, dir := range upwards(path.Dir(name)) {
			folders[dir] = change.Role
		}
	}
	for _, c := range s.changes {
		role, isObstacle := folders[c.Path]
		for _, dir := range upwards(path.Dir(c.Path)) {
			if above, isFound := found[dir]; isFound {
				role, isObstacle = above.Role, true
			}
		}
		if _, isFound := found[c.Path]; isObstacle && !isFound {
			found[c.Path] = whole(c, role)
		}
	}
}
