package testfiles

import (
	"slices"
	"strings"
)

const (
	// keywords stand before a command.
	keywords = "if then elif else while until do ! {"
	// plainWords are the rest of the shell's own, and the standard utilities that start no other program.
	plainWords = `
		fi for done } ( ) break continue exit : true false test [ echo printf
		cat cmp cp diff grep head ls mkdir mv rm seq sleep tail touch wc`
)

// IsPlainShell reports whether a command starts nothing but the shell and standard utilities, which any machine has.
func IsPlainShell(text string) bool {
	isNoKeyword := func(word string) bool { return !slices.Contains(strings.Fields(keywords), word) }
	for _, c := range splitCommands(text) {
		if slices.ContainsFunc(c.substituted, func(inner string) bool { return !IsPlainShell(inner) }) {
			return false
		}
		at := slices.IndexFunc(c.words, isNoKeyword)
		if at >= 0 && !slices.Contains(strings.Fields(plainWords), c.words[at]) {
			return false
		}
	}
	return true
}
