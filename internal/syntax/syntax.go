// Package syntax makes the lines of a patch safe to show, and tells their keywords, strings and comments apart.
package syntax

import (
	"strings"

	"github.com/alecthomas/chroma/v3" // version 2 would add 5 ms to each start
	"github.com/alecthomas/chroma/v3/lexers"

	"autobuild/internal/git"
	"autobuild/internal/text"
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
	Name    Class = "name" // of a function, a class or a tag
)

// Token is a piece of one line. Its text has no secret, and no control character but tabs.
type Token struct {
	Class Class
	Text  string
}

// Lines splits each of some lines of a file's patch into tokens.
func Lines(path string, lines []git.PatchLine) [][]Token {
	var code strings.Builder
	for _, line := range lines {
		code.WriteString(text.Plain(text.Redact(line.Text)) + "\n")
	}
	lexer := lexers.Match(path)
	if lexer == nil {
		lexer = lexers.Fallback
	}
	tokens, _ := lexer.Tokenise(nil, code.String())
	split := make([][]Token, len(lines))
	n := 0
	for token := range tokens {
		for piece := range strings.Lines(token.Value) {
			words, ends := strings.CutSuffix(piece, "\n")
			if words != "" && n < len(split) {
				split[n] = append(split[n], Token{classOf(token.Type), words})
			}
			if ends {
				n++
			}
		}
	}
	return split
}

func classOf(t chroma.TokenType) Class {
	switch {
	case t.InCategory(chroma.Keyword):
		return Keyword
	case t.InCategory(chroma.Comment):
		return Comment
	case t.InSubCategory(chroma.LiteralString):
		return String
	case t.InSubCategory(chroma.LiteralNumber):
		return Number
	case t == chroma.NameFunction, t == chroma.NameClass, t == chroma.NameTag:
		return Name
	}
	return Plain
}
