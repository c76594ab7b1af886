package reasons

import (
	"iter"
	"math/bits"
	"regexp"
	"strings"
	"sync"

	"autobuild/internal/text"
)

// words yields the words of prose, paths and identifiers alike, in lower case and without a plural's s.
// "isAdmin", "IS_ADMIN" and "is-admins" all give "is" and "admin".
func words(s string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for end := 0; end < len(s); {
			start := end
			for end < len(s) && isUpper(s[end]) {
				end++
			}
			if end-start > 2 && end+1 < len(s) && isLower(s[end]) && isLower(s[end+1]) { // as in JWTParser
				end--
			} else {
				for end < len(s) && isLower(s[end]) {
					end++
				}
			}
			if end == start {
				end++
			} else if !yield(singular(strings.ToLower(s[start:end]))) {
				return
			}
		}
	}
}

func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool { return 'a' <= c && c <= 'z' || c >= 0x80 }

func singular(word string) string {
	if len(word) <= 3 || strings.HasSuffix(word, "ss") {
		return word
	}
	return strings.TrimSuffix(word, "s")
}

// vocabulary is a set of words.
type vocabulary map[string]bool

func vocabularyOf(s string) vocabulary {
	v := vocabulary{}
	for word := range words(s) {
		v[word] = true
	}
	return v
}

// lazyWords makes a vocabulary when it is first used.
func lazyWords(s string) func() vocabulary {
	return sync.OnceValue(func() vocabulary { return vocabularyOf(s) })
}

// isIn reports whether s has any word of the vocabulary.
func (v vocabulary) isIn(s string) bool {
	for word := range words(s) {
		if v[word] {
			return true
		}
	}
	return false
}

// cues has, for a word, a bit for each row of a table that is worth trying on text with that word.
// Trying every pattern on every line would be too slow.
type cues map[string]uint64

func cueIndex[Row any](rows []Row, cuesOf func(Row) string) func() cues {
	return sync.OnceValue(func() cues {
		index := cues{}
		for i, row := range rows {
			for word := range words(cuesOf(row)) {
				index[word] |= 1 << i
			}
		}
		return index
	})
}

// in yields the rows to try on some text.
func (c cues) in(s string) iter.Seq[int] {
	var rows uint64
	for word := range words(s) {
		rows |= c[word]
	}
	return func(yield func(int) bool) {
		for rows != 0 && yield(bits.TrailingZeros64(rows)) {
			rows &= rows - 1
		}
	}
}

// shape matches any of some expressions, in any case.
func shape(expressions ...string) func() *regexp.Regexp {
	return text.Pattern("(?i)" + strings.Join(expressions, "|"))
}

// around is as much of a line as a reason can quote, with the words at an offset.
func around(line string, at int) string {
	const most = 90
	if len(line) > most && at > most/2 {
		start := strings.LastIndexByte(line[:at-most/3], ' ') + 1
		line = "…" + line[start:]
	}
	return text.Head(text.Redact(line), most)
}

// isOneOf reports whether a list, which white space separates, has the item.
func isOneOf(list, item string) bool {
	for entry := range strings.FieldsSeq(list) {
		if entry == item {
			return true
		}
	}
	return false
}

var clauseEnd = text.Pattern(`[.;!?](\s+|$)|\n\s*(\n|[-*#]+ |\d+\. )`)

// clauses splits prose into sentences and list items, each on one line.
func clauses(prose string) []string {
	parts := clauseEnd().Split(strings.ReplaceAll(prose, "’", "'"), -1)
	for i, part := range parts {
		parts[i] = strings.Join(strings.Fields(part), " ")
	}
	return parts
}
