package reader

import (
	"fmt"
	"image/color"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"autobuild/internal/syntax"
	"autobuild/internal/text"
	"autobuild/internal/ui/tui"
)

const tabWidth = 4

var classColours = map[syntax.Class]ansi.Attr{
	syntax.Keyword: tui.Magenta,
	syntax.String:  tui.Yellow,
	syntax.Number:  tui.Cyan,
	syntax.Name:    tui.Cyan,
	syntax.Comment: tui.Faint,
	syntax.Hidden:  ansi.AttrReverse,
}

// tints are the codes for the backgrounds of changed lines. They are empty unless the terminal's own is known.
type tints struct{ added, deleted string }

func tintsOn(background color.Color) tints {
	if background == nil {
		return tints{}
	}
	r, g, b, _ := background.RGBA()
	mix := func(own uint32, other int) uint8 { return uint8((int(own>>8)*84 + other*16) / 100) }
	towards := func(red, green, blue int) string {
		return ansi.Style{}.BackgroundColor(color.RGBA{mix(r, red), mix(g, green), mix(b, blue), 0xff}).String()
	}
	return tints{added: towards(40, 200, 90), deleted: towards(250, 70, 70)}
}

// drawCode wraps a line of code. Each row has the line's sign, so that none can pass for another line.
func (l line) drawCode(look look) (rows []string) {
	sign := l.hunk.lines[l.index].Sign
	tokens := l.hunk.tokensOf(l.index)
	colour, tint := tui.Faint, ""
	switch sign {
	case '+':
		colour, tint = tui.Green, look.tints.added
	case '-':
		colour, tint = tui.Red, look.tints.deleted
	}
	paint := func(t syntax.Token) string {
		own := classColours[t.Class]
		// With no tint, a line's own colour must tell it from those around it.
		if tint == "" && (sign == '+' && t.Class == syntax.Plain || sign == '-' && t.Class != syntax.Hidden) {
			own = colour
		}
		return tui.Paint(own, t.Text) + tint
	}
	if sign != ' ' {
		tokens = withTrailingSpace(tokens)
	}
	gutter := func(number any) string {
		return tint + tui.Paint(colour, fmt.Sprintf(" %*v %c ", l.hunk.digits, number, sign)) + tint
	}
	lead, further := gutter(l.number), gutter("↪")
	width := max(2, look.width-ansi.StringWidth(lead))
	wrapCode(tokens, width, paint, func(row string, used int) {
		if tint != "" {
			row += strings.Repeat(" ", max(0, width-used)) + ansi.ResetStyle
		}
		rows = append(rows, lead+row)
		lead = further
	})
	return rows
}

// withTrailingSpace shows the blanks that end a line, since they may be all that changed.
func withTrailingSpace(tokens []syntax.Token) []syntax.Token {
	if len(tokens) == 0 {
		return nil
	}
	last := tokens[len(tokens)-1]
	words := strings.TrimRight(last.Text, " \t")
	if words == last.Text {
		return tokens
	}
	blanks := strings.NewReplacer(" ", "·", "\t", "␉").Replace(last.Text[len(words):])
	end := []syntax.Token{{Class: last.Class, Text: words}, {Class: syntax.Comment, Text: blanks}}
	return slices.Concat(tokens[:len(tokens)-1], end)
}

// wrapCode gives emit each row and its width, at least once. It breaks anywhere, and keeps every blank.
func wrapCode(tokens []syntax.Token, width int, paint func(syntax.Token) string, emit func(row string, used int)) {
	var row strings.Builder
	used := 0
	for _, token := range tokens {
		rest := expandTabs(token.Text, used)
		for rest != "" {
			end, taken := fitting(rest, width-used)
			row.WriteString(paint(syntax.Token{Class: token.Class, Text: rest[:end]}))
			used += taken
			rest = rest[end:]
			if rest != "" {
				emit(row.String(), used)
				row.Reset()
				used = 0
			}
		}
	}
	emit(row.String(), used)
}

// fitting finds the longest start of s that fits in a width.
func fitting(s string, width int) (end, used int) {
	for i, r := range s {
		next := used + runeWidth(r)
		if next > width {
			return i, used
		}
		used = next
	}
	return len(s), used
}

// runeWidth errs on the wide side for joined characters, on which terminals differ.
func runeWidth(r rune) int {
	const asEmoji = '\ufe0f'
	if r < utf8.RuneSelf || r == asEmoji {
		return 1
	}
	return max(ansi.StringWidth(string(r)), ansi.StringWidthWc(string(r)))
}

// expandTabs takes text that starts in some column.
func expandTabs(s string, column int) string {
	if !strings.Contains(s, "\t") {
		return s
	}
	var out strings.Builder
	for _, r := range s {
		if r == '\t' {
			out.WriteString(strings.Repeat(" ", tabWidth-column%tabWidth))
			column = 0
		} else {
			out.WriteRune(r)
			column += runeWidth(r)
		}
	}
	return out.String()
}

// safe makes text from a person or an agent one short, harmless line.
func safe(s string) string { return syntax.Visible(tui.Safe(text.Redact(s))) }
