package page

import (
	"slices"
	"strings"

	"autobuild/backlog"
	"autobuild/internal/status/report"
	"autobuild/internal/status/review"
	"autobuild/internal/text"
	"autobuild/reaper/reasons"
)

// work is the card of one task.
type work struct {
	report.Entry
	Open     bool
	Asked    passage // the task's text
	Said     passage // the agent's summary
	Changes  []*change
	Attached []*attachment
}

// newWork makes the card of an entry that has some place in its list.
func newWork(e report.Entry, place int) *work {
	const firstFew = 5
	w := &work{Entry: e, Asked: newPassage(e.Body), Changes: newChanges(e.Item)}
	if e.Summary != e.Reason {
		w.Said = newPassage(e.Summary)
	}
	hasSuspects := slices.ContainsFunc(e.Reasons, func(r reasons.Reason) bool { return len(r.Files) > 0 })
	w.Open = w.IsUrgent() || place < firstFew && (hasSuspects && w.IsToRead() || e.Stage == review.Waiting)
	for _, a := range e.Attachments {
		w.Attached = append(w.Attached, &attachment{Attachment: a})
	}
	return w
}

// Gist stands in for a task's text while that is folded: its criteria, or else how it starts.
func (w *work) Gist() []string {
	const start = 400
	criteria := backlog.Criteria(w.Asked.Text())
	if slices.Equal(criteria, backlog.Criteria("")) {
		return []string{text.Head(w.Asked.Text(), start)}
	}
	return criteria
}

// Tone is the CSS class that colours the card. No work is green, since none is known to be safe.
func (w *work) Tone() string {
	switch {
	case w.IsUrgent():
		return "grave"
	case w.Stage == review.Waiting:
		return string(w.State)
	}
	return "calm"
}

// Details follow the label: the cause of a failure, and the work's size and cost.
func (w *work) Details() []string {
	details := append([]string{string(w.Cause)}, strings.Split(w.Facts(), " · ")...)
	if n := len(w.Attached); n > 0 {
		details = append(details, text.Count(n, "attachment"))
	}
	return slices.DeleteFunc(details, func(detail string) bool { return detail == "" })
}

// Output is the end of what a failed check or session printed.
func (w *work) Output() string {
	return strings.Join(text.LastLines(plain(w.Evidence), report.EvidenceLines), "\n")
}

// Review is the command that shows all that the card leaves out.
func (w *work) Review() string { return w.Command("review") }

// Commands lists what else a person can type, besides Next and Close.
func (w *work) Commands() (all []string) {
	byAction := map[review.Action]string{
		review.Amend:   w.Command("amend", `"what to change"`),
		review.Revert:  w.Command("undo"),
		review.Answer:  w.Command("answer", `"your answer"`),
		review.Approve: w.Command("approve"),
		review.Retry:   w.Command("retry"),
	}
	for _, action := range w.Actions() {
		if command := byAction[action]; command != "" && command != w.Next {
			all = append(all, command)
		}
	}
	return all
}
