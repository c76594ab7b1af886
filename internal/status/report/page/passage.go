package page

import (
	"strings"

	"autobuild/internal/text"
)

// textRoom is for the tasks' texts and the agents' summaries of a page, in bytes.
const textRoom = 2 << 20

// passage is text of any length.
type passage struct {
	whole string
	room  claim
}

func newPassage(words string) passage {
	const longestPassage = 32 << 10
	whole := strings.TrimSpace(plain(words))
	return passage{whole, claim{want: min(len(whole), longestPassage)}}
}

func shareTextRoom(all []*work, room int) {
	var texts claim
	for _, w := range all {
		texts.add(&w.Asked.room)
		texts.add(&w.Said.room)
	}
	texts.grant(room)
}

// Text is as much of the passage as there is room for.
func (p passage) Text() string { return text.Head(p.whole, p.room.got) }

// Cut reports whether that is not all.
func (p passage) Cut() bool { return p.room.got < len(p.whole) }

// Long reports whether the passage would push the diff off the screen.
func (p passage) Long() bool { return len(p.whole) > 900 || strings.Count(p.whole, "\n") > 14 }

// paragraph is a heading, or the text between two.
type paragraph struct {
	Heading bool
	Text    string
}

var markdownHeading = text.Pattern(`(?m)^#{2,6} +(.+)$`)

// Paragraphs picks out the headings. All other Markdown stays as it was typed, so that it can hide nothing.
func (p passage) Paragraphs() (all []paragraph) {
	whole := p.Text()
	done := 0
	addUpTo := func(end int) {
		if words := strings.Trim(whole[done:end], "\n"); words != "" {
			all = append(all, paragraph{Text: words})
		}
	}
	for _, at := range markdownHeading().FindAllStringSubmatchIndex(whole, -1) {
		addUpTo(at[0])
		all = append(all, paragraph{Heading: true, Text: whole[at[2]:at[3]]})
		done = at[1]
	}
	addUpTo(len(whole))
	return all
}
