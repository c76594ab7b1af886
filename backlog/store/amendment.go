package store

import (
	"slices"
	"strings"
	"time"

	"autobuild/backlog"
)

// Amending is what a person has asked to have changed in a task's work.
type Amending struct {
	// Reopened names the amendment that follows the task's landing, by when it began. It is "" once that has ended.
	Reopened string `json:"reopened,omitempty"`
	// Amendments are the person's sentences since the task last landed. Each is among the notes too.
	Amendments []string `json:"amendments,omitempty"`
	Delivered  int      `json:"amendments_delivered,omitempty"` // how many of those the work in Landed was made for
}

// Undelivered lists the amendments that no delivered work was made for.
func (a Amending) Undelivered() []string { return a.Amendments[min(a.Delivered, len(a.Amendments)):] }

// Reopen moves the task's landing to Earlier, and makes the task ready for new work on top of base.
// The task's file stays done, and the record decides the task's state until that work has landed too.
func (r *Record) Reopen() {
	landing := Landing{Onto: r.Onto, Landed: r.Landed, Work: r.Work, Summary: r.Summary, Receipt: r.Receipt}
	if r.AmendsReview() { // what has been done since was not merged
		landing.Work = r.Landed
	}
	r.Amending = Amending{
		Reopened:   time.Now().UTC().Format("2006-01-02T15:04:05.000Z"),
		Amendments: r.Undelivered(),
	}
	r.Delivery = Delivery{
		Earlier:   append(slices.Clone(r.Earlier), landing),
		CheckRuns: r.CheckRuns,
		// The remote may still have the merged branch, which the new work then replaces.
		PR: PR{Pushed: r.PR.Pushed, Closed: max(r.PR.Closed, r.PR.Number)},
	}
	r.SetAside()
	landed := r.Output
	r.Output = Output{OldWork: r.OldWork, Stale: r.Stale, Keep: r.Keep}
	r.keepWord(landed)
	r.Verification = Verification{}
	r.Undo = false
	r.Set(backlog.StateTodo, "", "")
	r.ResetForRetry()
}

// Amend makes the task ready for a session that changes its work as a sentence says.
// What a person has approved of the work so far does not hold for what comes of that.
func (r *Record) Amend(sentence string) {
	r.ResetForRetry()
	r.Notes = append(r.Notes, sentence)
	r.Amendments = append(r.Amendments, sentence)
	r.Approved = nil
	r.Inquiry = Inquiry{}
	r.Verification = Verification{}
}

// AmendsReview reports whether a change is due to work that was delivered for review.
func (r *Record) AmendsReview() bool { return r.Landed != "" && !r.Undo && len(r.Undelivered()) > 0 }

// AmendsDelivery reports whether a change is under way to work that has landed, or was delivered for review.
func (r *Record) AmendsDelivery() bool { return r.Reopened != "" || r.AmendsReview() }

// FollowsLanding reports whether the record's work reverts or amends the task's landing.
func (r *Record) FollowsLanding() bool { return r.Undo || r.Reopened != "" }

// AbandonedWork is OldWork, unless that is only the branch of an earlier landing.
func (r *Record) AbandonedWork() string {
	if slices.ContainsFunc(r.Earlier, func(l Landing) bool { return l.Work == r.OldWork }) {
		return ""
	}
	return r.OldWork
}

// Summaries are the agent's, of each of the task's landings and of its latest work.
func (r *Record) Summaries() string {
	var all string
	for _, l := range r.Earlier {
		all += l.Summary + "\n\n"
	}
	return strings.TrimSpace(all + r.Summary)
}

// DoneIn reports whether a task's file says that it is done, and has any amendment that the record is for.
// t is nil if the file is gone, and r if the task has not been tried.
func (r *Record) DoneIn(t *backlog.Task) bool {
	return t != nil && t.Status == backlog.Done && (r == nil || !t.Awaits(r.Reopened))
}

// WantedBy reports whether a task's file still calls for the record's work. t is nil if the file is gone.
func (r *Record) WantedBy(t *backlog.Task) bool {
	switch {
	case t == nil || t.Status.Held():
		return false
	case r.Undo:
		return t.Status == backlog.Done
	case r.Reopened != "":
		return t.Awaits(r.Reopened)
	}
	return t.Status != backlog.Done
}

// forgetEndedAmendment lets go of an amendment that a task's file shows to be over, though no run has seen that.
func (r *Record) forgetEndedAmendment(t *backlog.Task) {
	if r.Reopened == "" || t.Awaits(r.Reopened) {
		return
	}
	r.Reopened = ""
	if t.Status != backlog.Done { // a person has reverted what it was to amend
		r.State = backlog.StateDone
	}
}
