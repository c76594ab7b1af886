package testfiles

import (
	"path"
	"slices"
	"strings"
)

// dataFiles may hold what a program is to read or print.
const dataFiles = "*.{txt,in,out,ok,ans,ref,exp,want,json,csv,tsv,xml,html,bin,dat,stdout,stderr}"

// compare marks what diff or cmp is given. If both sides are in the tree, either may be the product.
func (w *walk) compare(args []string, at place) {
	var sides [][]string
	for _, word := range operands(args) {
		if names := w.resolve(word, at); len(names) > 0 {
			sides = append(sides, names)
		}
	}
	all := slices.Concat(sides...)
	hasKnownSide := slices.ContainsFunc(all, w.isConventional)
	var expected []string
	for _, name := range all {
		isData := path.Ext(name) == "" || isOneOf(dataFiles, path.Base(name))
		switch {
		case w.isConventional(name), isData && len(sides) == 1:
			w.mark(name, Test)
			expected = append(expected, name)
		case isData && !hasKnownSide:
			w.mark(name, Unsure)
		}
	}
	w.markInputs(expected)
}

// markInputs marks what lies beside expected output, and has the same stem or is called input.
func (w *walk) markInputs(expected []string) {
	stem := func(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }
	stems, dirs := map[string]bool{}, map[string]bool{}
	for _, name := range expected {
		stems[stem(name)], stems[path.Join(path.Dir(name), "input")], dirs[path.Dir(name)] = true, true, true
	}
	for dir := range dirs {
		for _, name := range w.list(dir) {
			if stems[stem(name)] && path.Ext(name) != "" && !isCode(name) {
				w.mark(name, Test)
			}
		}
	}
}

// loop marks the data files that a judging text goes through.
func (w *walk) loop(words []string, at place) {
	for _, word := range words {
		if at.isJudged && strings.Contains(word, "*") && isOneOf(dataFiles, path.Base(word)) {
			for _, name := range w.resolve(word, at) {
				w.mark(name, Test)
			}
		}
	}
}

// useInput looks at a file that a command reads from its standard input.
func (w *walk) useInput(name string, c command, at place) {
	switch {
	case isOneOf(shells, c.program()) && len(operands(c.words)) == 1:
		w.runFile(name, true, nil, at)
	case w.isConventional(name), isOneOf("*.in input* cases* *[_-]cases.*", path.Base(name)):
		w.mark(name, Test)
	}
}
