package pr

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"autobuild/backlog/store"
	"autobuild/integrate/forge"
	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/reaper"
)

// How much of what the forge says goes into a repair session's prompt: of each item, and of all.
const itemLimit, evidenceLimit = 8 << 10, 128 << 10

// unseenFeedback picks what people with write access have said and no session was told
// of, by the record or by our own replies. It also reports whether a request for changes stands.
func unseenFeedback(feedback []forge.Feedback, seen []string) (unseen []forge.Feedback, vetoed bool) {
	seen = slices.Clone(seen)
	for _, f := range feedback {
		switch {
		case !f.Writer:
		case strings.HasPrefix(f.Body, markStart):
			seen = append(seen, readMark(f.Body).Seen...)
		case f.AsksChanges || strings.TrimSpace(f.Body) != "":
			unseen = append(unseen, f)
			vetoed = vetoed || f.AsksChanges
		}
	}
	return slices.DeleteFunc(unseen, func(f forge.Feedback) bool { return slices.Contains(seen, f.ID) }), vetoed
}

// finding is the brief of a repair session. It notes in the record which feedback that session gets.
func (w *trackedPR) finding() *reaper.Finding {
	var evidence strings.Builder
	var reasons []string
	cause := store.ChangesAsked
	if checks := w.writeFailedChecks(&evidence); len(checks) > 0 {
		cause = store.CIFailed
		reasons = append(reasons, "its pull request fails "+text.List(checks)+" on the forge")
	}
	reviewers := w.writeFeedback(&evidence)
	switch {
	case len(reviewers) > 0:
		reasons = append(reasons, "a review asks for changes, by "+text.List(reviewers))
	case w.asked:
		reasons = append(reasons, "a review asks for changes")
	}
	f := reaper.Find(cause, strings.Join(reasons, ", and "))
	f.Evidence = text.Plain(evidence.String())
	f.Against = w.work
	return f
}

// writeFailedChecks returns their names.
func (w *trackedPR) writeFailedChecks(evidence *strings.Builder) (names []string) {
	for _, c := range w.failed {
		names = append(names, c.Name)
		fmt.Fprintf(evidence, "## The check %s failed on %s\n\n", text.Line(c.Name), git.Short(w.work))
		fmt.Fprintf(evidence, "%s\n%s\n\n", text.Head(c.Description, itemLimit), c.URL)
	}
	return names
}

// writeFeedback writes as much of it as fits, and marks that as seen. It returns who asks for changes in it.
func (w *trackedPR) writeFeedback(evidence *strings.Builder) (reviewers []string) {
	for _, f := range w.unseen {
		if evidence.Len() > evidenceLimit {
			break // the rest is for another repair
		}
		did := "wrote"
		if f.Path != "" {
			did = fmt.Sprintf("wrote on %s, line %d", text.Line(f.Path), f.Line)
		} else if f.AsksChanges {
			did = "asks for changes"
		}
		if f.AsksChanges && !slices.Contains(reviewers, f.Author) {
			reviewers = append(reviewers, f.Author)
		}
		fmt.Fprintf(evidence, "## %s %s\n\n%s\n\n", text.Line(f.Author), did, text.Head(f.Body, itemLimit))
		w.record.PR.Seen = append(w.record.PR.Seen, f.ID)
	}
	return reviewers
}

// reply tells reviewers what a session has pushed. It names the commit, so that it is posted once for each.
func reply(r *store.Record) string {
	const remembered = 500
	seen := r.PR.Seen[max(0, len(r.PR.Seen)-remembered):]
	body := mark{Work: r.Work, Seen: seen}.String() + "autobuild pushed " + r.Work + "."
	if reason := r.Session.For.Reason; reason != "" {
		body += " Why: " + text.Head(forge.DefuseLine(reason), 1000) + "."
	}
	summary := cmp.Or(r.Session.Summary, r.Summary)
	if strings.TrimSpace(summary) != "" {
		body += "\n\n" + text.Head(forge.Defuse(summary), 16<<10)
	}
	return body
}
