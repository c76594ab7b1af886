package syntax

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/chroma/v3"

	"autobuild/internal/git"
	"autobuild/internal/text"
)

// hunk takes lines that start with their sign.
func hunk(lines ...string) (patch []git.PatchLine) {
	for _, line := range lines {
		patch = append(patch, git.PatchLine{Sign: line[0], Text: line[1:]})
	}
	return patch
}

// marked writes each token that has a class as class(text).
func marked(lines [][]Token) (all []string) {
	for _, tokens := range lines {
		line := ""
		for _, token := range tokens {
			if token.Class == Plain {
				line += token.Text
			} else {
				line += fmt.Sprintf("%s(%s)", token.Class, token.Text)
			}
		}
		all = append(all, line)
	}
	return all
}

func want(t *testing.T, got [][]Token, lines ...string) {
	t.Helper()
	if !slices.Equal(marked(got), lines) {
		t.Errorf("got  %q\nwant %q", marked(got), lines)
	}
}

func TestAQuoteInTheOldFileOpensNoStringInTheNew(t *testing.T) {
	got := Lines("a/b.py", hunk(`-x = """`, `+x = 1`, " return x\r"))
	want(t, got, `x = string(""")`, "x = number(1)", "keyword(return) xcomment(␍)")
}

func TestNothingIsDroppedOrLeftInvisible(t *testing.T) {
	for line, shown := range map[string]string{
		"a\x1b[8mb":                        "ahidden(␛)[8mb",
		"a\x1b]0;title\a":                  "ahidden(␛)]0;titlehidden(␇)",
		"safe\rrm -rf":                     "safehidden(␍)rm -rf",
		"a\u202eb\u200b\u00a0":             "ahidden(<U+202E>)bhidden(<U+200B><U+00A0>)",
		"\ufeff\u3164\U000e0041\u009b\x7f": "hidden(<U+FEFF><U+3164><U+E0041><U+009B><U+007F>)",
		"caf\xe9":                          "cafhidden(<E9>)",
		"a\ufe0f ⚠\ufe0f\ufe0f":            "ahidden(<U+FE0F>) ⚠\ufe0fhidden(<U+FE0F>)",
		"\t日本語 e\u0301":                    "\t日本語 e\u0301",
		"e" + strings.Repeat("\u0301", 5):  "e" + strings.Repeat("\u0301", 4) + "hidden(<U+0301>)",
	} {
		want(t, Lines("notes", hunk("+"+line)), shown)
	}
	if got := Visible("a\n\tb"); got != "a␊␉b" {
		t.Errorf("a name is shown as %q", got)
	}
}

func TestSecretsOverSeveralLinesAreMasked(t *testing.T) {
	key := strings.Repeat("MIIEvQ9z", 8)
	const header = "-----BEGIN " + "PRIVATE KEY-----"
	want(t, Lines("key", hunk("-"+header, " "+key, "-"+key, "+after")), header, "[secret]", "[secret]", "after")

	text.Hide([]string{"SOME_TOKEN=Zq81hTT0pLm3Xc77Rw"})
	got := Lines("log", hunk("+a Zq81hTT0p", "+Lm3Xc77Rw b", "+c"))
	want(t, got, "a [secret]", "[secret] b", "c")
}

func TestALongHunkKeepsEveryLine(t *testing.T) {
	long := strings.Repeat("1+", longestLexed)
	lines := slices.Repeat([]string{"+x = 1"}, 700)
	shown := slices.Repeat([]string{"x = number(1)"}, 700)
	want(t, Lines("a.py", hunk(append(lines, "+"+long)...)), append(shown, long)...)
	want(t, Lines("a.py", nil))
}

// faulty yields one true token, and then does something wrong.
type faulty struct {
	chroma.Lexer
	then func() string
}

func (f faulty) Tokenise(*chroma.TokeniseOptions, string) (iter.Seq[chroma.Token], error) {
	return func(yield func(chroma.Token) bool) {
		if yield(chroma.Token{Type: chroma.Keyword, Value: "if"}) {
			yield(chroma.Token{Type: chroma.Comment, Value: f.then()})
		}
	}, nil
}

func TestAFaultyLexerCostsOnlyColour(t *testing.T) {
	for _, then := range []func() string{func() string { panic("slow") }, func() string { return "other text" }} {
		spans, ok := lex(faulty{then: then}, []string{"if x"})
		if ok {
			t.Error("the fault went unseen")
		}
		want(t, [][]Token{reveal("if x", spans[0])}, "keyword(if) x")
	}
}

func TestALexerIsFoundByNameOrExtension(t *testing.T) {
	for file, language := range map[string]string{
		"a/b.test.go": "Go", "CMakeLists.txt": "CMake", "Dockerfile.dev": "Docker", "x/Makefile": "Makefile",
	} {
		if got := lexerFor(file).Config().Name; got != language {
			t.Errorf("%s is in %s", file, got)
		}
	}
}
