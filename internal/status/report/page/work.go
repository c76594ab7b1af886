package page

import (
	"strings"

	"autobuild/backlog"
	"autobuild/internal/status/report"
	"autobuild/internal/status/review"
	"autobuild/internal/text"
)

// textRoom is for the tasks' texts and the agents' summaries of a page, in bytes.
const textRoom = 2 << 20

// work is the card of one task.
type work struct {
	report.Entry
	Open     bool
	Asked    passage // the task's text
	Said     passage // the agent's summary
	Changes  []*change
	Attached []*attachment
}

// passage is text of any length.
type passage struct {
	whole string
	room  claim
}

// command is one thing that a person can type next.
type command struct{ Purpose, Line string }

// newWork makes the card of an entry that has some place in its list.
func newWork(e report.Entry, place int) *work {
	const firstFew = 5
	w := &work{Entry: e, Asked: newPassage(e.Body), Said: newPassage(e.Summary), Changes: newChanges(e.Item)}
	hasReasons := len(e.Reasons) > 0 && e.Stage != review.Underway && !e.Read
	w.Open = w.isUrgent() || place < firstFew && (hasReasons || e.Stage == review.Waiting)
	for _, a := range e.Attachments {
		w.Attached = append(w.Attached, &attachment{Attachment: a})
	}
	return w
}

func (w *work) isUrgent() bool { return w.Grave() && w.Stage != review.Underway && !w.Read }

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

// Criteria stand in for a task's text while that is folded.
func (w *work) Criteria() []string { return backlog.Criteria(w.Asked.Text()) }

// Tone is the CSS class that colours the card. No work is green, since none is known to be safe.
func (w *work) Tone() string {
	switch {
	case w.isUrgent():
		return "grave"
	case w.Stage == review.Waiting:
		return string(w.State)
	}
	return "calm"
}

// Label is the card's state in a word.
func (w *work) Label() string {
	if w.Grade != "" && w.Stage != review.Waiting && w.Stage != review.Underway {
		return string(w.Grade)
	}
	return string(w.State)
}

// Output is the end of what a failed check or session printed.
func (w *work) Output() string {
	return strings.Join(text.LastLines(plain(w.Evidence), report.EvidenceLines), "\n")
}

// Review is the command that shows all that the card leaves out.
func (w *work) Review() string { return "autobuild review " + w.quotedID() }

func (w *work) quotedID() string { return text.Quote(plain(w.ID)) }

// Commands lists what a person can type next, the likeliest first.
func (w *work) Commands() (all []command) {
	id := w.quotedID()
	byAction := map[review.Action]command{
		review.Amend:   {"Change it", "autobuild amend " + id + ` "what to change"`},
		review.Revert:  {"Revert it", "autobuild undo " + id},
		review.Answer:  {"Answer", "autobuild answer " + id + ` "your answer"`},
		review.Approve: {"Take it as it is", "autobuild approve " + id},
		review.Retry:   {"Try again", "autobuild retry " + id},
	}
	if w.Next != "" {
		all = append(all, command{"Next", w.Next})
	}
	for _, action := range w.Actions() {
		c, has := byAction[action]
		if has && c.Line != w.Next {
			all = append(all, c)
		}
	}
	if w.Close != "" {
		all = append(all, command{"If it needs no change", w.Close})
	}
	return all
}
