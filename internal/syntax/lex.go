package syntax

import (
	"path"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/alecthomas/chroma/v3" // version 2 would add 5 ms to each start
	"github.com/alecthomas/chroma/v3/lexers"

	"autobuild/internal/text"
)

const (
	longestLexed = 1000            // bytes of a line. Some patterns take time that grows with its square
	patience     = 2 * time.Second // for one side of a block, which as a rule takes a few milliseconds
)

// span gives a class to the bytes of a line from the end of the span before it.
// It holds no text, so that no lexer can alter any.
type span struct {
	class Class
	end   int
}

// lexersByName remembers each match, which takes milliseconds.
var lexersByName sync.Map

// lexerFor is nil for a file of no known language.
func lexerFor(file string) chroma.Lexer {
	key := path.Base(file)
	if extension := path.Ext(key); extension != "" && !namedInFull()(key) {
		key = "x" + extension
	}
	match, _ := lexersByName.LoadOrStore(key, sync.OnceValue(func() chroma.Lexer { return lexers.Match(key) }))
	return match.(func() chroma.Lexer)()
}

// namedInFull tells the names of which more than the extension counts, such as CMakeLists.txt and Dockerfile.dev.
var namedInFull = sync.OnceValue(func() func(name string) bool {
	var patterns []string
	for _, lexer := range lexers.GlobalLexerRegistry.Lexers {
		for _, pattern := range lexer.Config().Filenames {
			if pattern != "*"+path.Ext(pattern) {
				patterns = append(patterns, pattern)
			}
		}
	}
	all := strings.Join(patterns, " ")
	return func(name string) bool { return text.Matches(all, name) }
})

// lex finds the spans of consecutive lines. If ok is false, it got only so far.
func lex(lexer chroma.Lexer, lines []string) (spans [][]span, ok bool) {
	spans = make([][]span, len(lines))
	if lexer == nil {
		return spans, true
	}
	defer func() { _ = recover() }() // chroma panics when a pattern has taken too long
	rest := source(lines)
	tokens, err := lexer.Tokenise(nil, rest)
	if err != nil {
		return spans, false
	}
	start := time.Now()
	line, column := 0, 0
	for token := range tokens {
		if rest == "" {
			break
		}
		if !strings.HasPrefix(rest, token.Value) || time.Since(start) > patience {
			return spans, false
		}
		rest = rest[len(token.Value):]
		for piece := range strings.Lines(token.Value) {
			words, ends := strings.CutSuffix(piece, "\n")
			column += len(words)
			spans[line] = append(spans[line], span{classOf(token.Type), column})
			if ends {
				line, column = line+1, 0
			}
		}
	}
	return spans, true
}

// source joins lines for a lexer. Those that it would alter, or be slow on, are left blank.
func source(lines []string) string {
	var code strings.Builder
	for _, line := range lines {
		line = strings.TrimSuffix(line, "\r")
		if len(line) <= longestLexed && utf8.ValidString(line) && !strings.Contains(line, "\r") {
			code.WriteString(line)
		}
		code.WriteByte('\n')
	}
	return code.String()
}

func classOf(t chroma.TokenType) Class {
	switch {
	case t.InCategory(chroma.Keyword), t == chroma.OperatorWord, t.InSubCategory(chroma.CommentPreproc):
		return Keyword // a preprocessor's line is code, and must not look like a comment
	case t == chroma.GenericHeading, t == chroma.GenericSubheading:
		return Keyword
	case t.InCategory(chroma.Comment):
		return Comment
	case t.InSubCategory(chroma.LiteralString):
		return String
	case t.InSubCategory(chroma.LiteralNumber):
		return Number
	case t == chroma.NameFunction, t == chroma.NameClass, t == chroma.NameTag, t == chroma.NameDecorator:
		return Name
	}
	return Plain
}
