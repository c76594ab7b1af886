// Package syntax makes the lines of a patch safe to show, and tells their keywords, strings and comments apart.
// It drops nothing: a secret is masked, and a character that would be invisible, or would act, gets a stand-in.
package syntax

import (
	"slices"
	"strings"

	"autobuild/internal/git"
	"autobuild/internal/secret"
)

// Class is what a piece of code is, as far as its colour goes.
type Class string

// The classes.
const (
	Plain   Class = ""
	Keyword Class = "keyword"
	String  Class = "string"
	Number  Class = "number"
	Comment Class = "comment"
	Name    Class = "name"   // of a function, a class or a tag
	Hidden  Class = "hidden" // stand-ins, such as ␛ and <U+202E>
)

// Token is a piece of one line. Its text has no secret, and no control character but tabs.
type Token struct {
	Class Class
	Text  string
}

// Lines splits each of the lines of a hunk into tokens.
func Lines(path string, lines []git.PatchLine) [][]Token {
	all := make([][]Token, 0, len(lines))
	keepsUp := true
	for _, block := range Blocks(lines) {
		var tokens [][]Token
		if keepsUp {
			tokens, keepsUp = block.Coloured(path)
		} else {
			tokens = block.Uncoloured()
		}
		all = append(all, tokens...)
	}
	return all
}

// Block is lines that are coloured together, with their secrets masked. There are few enough to do that quickly.
type Block []git.PatchLine

// Blocks divides the lines of a hunk. A lexer starts afresh in each block,
// so one ends, if it can, at a blank line before a line that is not indented.
func Blocks(lines []git.PatchLine) (blocks []Block) {
	const shortest, longest = 100, 300
	lines = masked(lines)
	start := 0
	for i := 1; i < len(lines); i++ {
		size := i - start
		if size >= longest || size >= shortest && startsAfresh(lines[i-1].Text, lines[i].Text) {
			blocks = append(blocks, lines[start:i])
			start = i
		}
	}
	return append(blocks, lines[start:])
}

func startsAfresh(above, line string) bool {
	return strings.TrimSpace(above) == "" && line != "" && line[0] > ' '
}

// signs are those of the lines that only the old file has, and only the new.
var signs = []byte{'-', '+'}

// side lists the lines that the old or the new file has, and their positions.
func side(lines []git.PatchLine, sign byte) (texts []string, positions []int) {
	for i, line := range lines {
		if line.Sign == sign || line.Sign == ' ' {
			texts = append(texts, line.Text)
			positions = append(positions, i)
		}
	}
	return texts, positions
}

// masked looks at each file's lines together, since a private key runs over many.
func masked(lines []git.PatchLine) []git.PatchLine {
	safe := slices.Clone(lines)
	for _, sign := range signs {
		texts, positions := side(lines, sign)
		for n, text := range secret.MaskLines(texts) {
			if text != texts[n] {
				safe[positions[n]].Text = text
			}
		}
	}
	return safe
}

// Uncoloured has the same text as Coloured, and costs next to nothing.
func (b Block) Uncoloured() [][]Token {
	tokens := make([][]Token, len(b))
	for i, line := range b {
		tokens[i] = reveal(line.Text, nil)
	}
	return tokens
}

// Coloured reads the old and the new file's lines apart, so that a quote in one cannot open a string in the other.
// If the lexer fails or is slow, ok is false and some lines have no colour.
func (b Block) Coloured(path string) (tokens [][]Token, ok bool) {
	spans := make([][]span, len(b))
	ok = true
	deletes := slices.ContainsFunc(b, func(line git.PatchLine) bool { return line.Sign == '-' })
	for _, sign := range signs {
		if !ok || sign == '-' && !deletes {
			continue
		}
		texts, positions := side(b, sign)
		var found [][]span
		found, ok = lex(lexerFor(path), texts)
		for n, line := range found {
			spans[positions[n]] = line
		}
	}
	tokens = make([][]Token, len(b))
	for i, line := range b {
		tokens[i] = reveal(line.Text, spans[i])
	}
	return tokens, ok
}
