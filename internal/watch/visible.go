package watch

import (
	"regexp"
	"strings"
	"sync"
)

// codeOrHidden matches code, which a page shows as it is, and then what a page does not show:
// HTML comments, and link definitions that serve as comments.
var codeOrHidden = sync.OnceValue(func() *regexp.Regexp {
	const code = "(?ms:^[ \t]*```.*?^[ \t]*```|^[ \t]*~~~.*?^[ \t]*~~~)|`[^`\n]+`"
	const hidden = `(?s:<!--.*?-->)|(?ms:^ {0,3}<!--.*)|(?m:^ {0,3}\[[^\]\n]*\]: *(?:#|<>) .*)`
	return regexp.MustCompile(code + "|(" + hidden + ")")
})

// visible is a post's text, less what the person who wrote or labelled it may never have seen.
func visible(body string) string {
	var shown strings.Builder
	at := 0
	for _, match := range codeOrHidden().FindAllStringSubmatchIndex(body, -1) {
		if match[2] >= 0 { // the hidden group
			shown.WriteString(body[at:match[0]])
			at = match[1]
		}
	}
	return strings.Map(dropTagCharacter, shown.String()+body[at:])
}

// dropTagCharacter drops Unicode's invisible copies of ASCII.
func dropTagCharacter(r rune) rune {
	if r >= 0xE0000 && r <= 0xE007F {
		return -1
	}
	return r
}
