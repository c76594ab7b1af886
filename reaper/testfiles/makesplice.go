package testfiles

import (
	"path"
	"slices"
	"strings"
)

// A Makefile builds the product as well as running its tests. The control gets base's, with two allowances:
// its lists of compiled files follow the work, and a change to rules that no check reaches is no change.

// compiledFile matches a word that names a file for a compiler or linker. No interpreter could be made to run one.
var compiledFile = lazy(`^(?:[\w./$(){}-]+\.(?:c|cc|cpp|cxx|h|hh|hpp|s|S|m|f90|java|o)|-l\w+)$`)

// sourceLists carries the lists of compiled files from one tree's Makefile to another's.
type sourceLists struct {
	added, removed map[string]bool // the stems of the product's files that only the first tree has, and lacks
}

func stem(name string) string { return strings.TrimSuffix(path.Base(name), path.Ext(name)) }

// makefileSplicer splices a Makefile of the host's tree with that of the donor's.
func (s *search) makefileSplicer(hostTree, donorTree view) splicer {
	lists := sourceLists{map[string]bool{}, map[string]bool{}}
	for _, c := range s.changes {
		if compiledFile().MatchString(c.Path) && !s.both.isConventional(c.Path) {
			lists.added[stem(c.Path)] = lists.added[stem(c.Path)] || !donorTree.has(c.Path)
			lists.removed[stem(c.Path)] = lists.removed[stem(c.Path)] || !hostTree.has(c.Path)
		}
	}
	return func(host, donor string) (string, bool) {
		carried := lists.carry(host, donor)
		if slices.Equal(s.reachedLines(carried), s.reachedLines(host)) {
			return host, true
		}
		return carried, true
	}
}

// reachedLines are the lines of a Makefile that may have a say in the checks.
func (s *search) reachedLines(text string) []string {
	var lines []string
	for _, st := range parseMakefile(text, makeIndent) {
		if strings.TrimSpace(st.targets) == ".PHONY" {
			lines = append(lines, slices.DeleteFunc(strings.Fields(st.needs), s.isUnreached)...)
			continue
		}
		isSafeToSkip := st.targets != "" && !strings.Contains(st.needs, "$") // a $(shell) there always runs
		if isSafeToSkip && !slices.ContainsFunc(strings.Fields(st.targets), s.mayBeReached) {
			lines = append(lines, slices.DeleteFunc(slices.Clone(st.lines), isNoCondition)...)
			continue
		}
		for _, line := range slices.DeleteFunc(slices.Clone(st.lines), isRemark) {
			lines = append(lines, strings.TrimRight(line, " \n"))
		}
	}
	return lines
}

func isNoCondition(line string) bool { return !makeCondition().MatchString(line) }

func (s *search) isUnreached(target string) bool { return !s.mayBeReached(target) }

func (s *search) mayBeReached(target string) bool {
	if strings.ContainsAny(target, "./%$*?[") || isOneOf(makefileNames, target) {
		return true // files, patterns and make's special targets are reached in ways that we do not follow
	}
	return slices.ContainsFunc([]*walk{s.walk, s.workWalk}, func(w *walk) bool {
		return w.targets[target] || w.targets[anyTarget] || w.texts > maxTexts
	})
}

// carry gives the donor's Makefile with the host's lists of compiled files, and its rules for new objects.
func (l sourceLists) carry(host, donor string) string {
	hostLines := map[string][]string{}
	for _, line := range logicalLines(host) {
		hostLines[frame(line)] = append(hostLines[frame(line)], line)
	}
	var lines []string
	for _, st := range parseMakefile(donor, makeIndent) {
		if isAbout(st, l.removed) && !isAbout(st, l.added) {
			continue
		}
		for _, line := range st.lines {
			key := frame(line)
			if twins := hostLines[key]; len(twins) > 0 {
				line, hostLines[key] = l.merge(twins[0], line), twins[1:]
			}
			lines = append(lines, line)
		}
	}
	for _, st := range parseMakefile(host, makeIndent) {
		if isAbout(st, l.added) && !slices.Contains(lines, st.lines[0]) {
			lines = slices.Insert(lines, placeOf(st, lines), st.lines...)
		}
	}
	return strings.Join(lines, "")
}

// frame is what two versions of a line have in common if they differ only in their compiled files.
func frame(line string) string {
	words := strings.Fields(unfolded(line))
	return strings.Join(slices.DeleteFunc(words, compiledFile().MatchString), " ")
}

// merge gives the donor's line the files that were added, and takes from it those that were removed.
func (l sourceLists) merge(host, donor string) string {
	hostWords, donorWords := strings.Fields(unfolded(host)), strings.Fields(unfolded(donor))
	words := slices.DeleteFunc(slices.Clone(donorWords), func(word string) bool {
		return !slices.Contains(hostWords, word) && (l.removed[stem(word)] || isOneOf("-l* *.h *.hpp", word))
	})
	for i, word := range hostWords {
		isWelcome := l.added[stem(word)] || isOneOf("-l* *.h *.hpp", word)
		if !isWelcome || slices.Contains(words, word) {
			continue
		}
		at := min(i, len(words))
		if i > 0 && slices.Contains(words, hostWords[i-1]) {
			at = slices.Index(words, hostWords[i-1]) + 1
		}
		words = slices.Insert(words, at, word)
	}
	switch {
	case slices.Equal(words, donorWords):
		return donor
	case slices.Equal(words, hostWords):
		return host
	}
	return donor[:len(donor)-len(strings.TrimLeft(donor, "\t"))] + strings.Join(words, " ") + "\n"
}

// isAbout reports whether a statement only adds some of the files to a list, or only compiles one of them.
func isAbout(st statement, stems map[string]bool) bool {
	subjects := strings.Fields(st.targets)
	parts := makeAssignment().FindStringSubmatch(unfolded(st.lines[0]))
	if parts != nil && parts[2] == "+" {
		subjects = strings.Fields(parts[3])
	}
	isOther := func(word string) bool { return !compiledFile().MatchString(word) || !stems[stem(word)] }
	isPlain := len(st.recipe) <= 1 && !strings.ContainsAny(strings.Join(st.recipe, ""), ";&|>`")
	return len(subjects) > 0 && isPlain && !slices.ContainsFunc(subjects, isOther)
}

// placeOf is where a statement goes among lines: an assignment after the last to its variable, a rule at the end.
func placeOf(st statement, lines []string) int {
	own := makeAssignment().FindStringSubmatch(st.lines[0])
	for i, line := range slices.Backward(lines) {
		parts := makeAssignment().FindStringSubmatch(line)
		if own != nil && parts != nil && parts[1] == own[1] {
			return i + 1
		}
	}
	return len(lines)
}
