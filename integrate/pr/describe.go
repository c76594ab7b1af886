package pr

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"autobuild/backlog"
	"autobuild/integrate"
	"autobuild/integrate/forge"
	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/reaper"
)

// description is the text of a task's pull request.
type description struct {
	title string
	facts string // kept up to date
	story string // written once, and then for people to edit
}

func (s *syncRound) describe(ctx context.Context, w *trackedPR) (description, error) {
	r := w.record
	const parts, headingRoom, markRoom = 4, 200, 300
	share := s.forge.BodyLimit()/parts - headingRoom
	facts, err := s.listFacts(ctx, w)
	if err != nil {
		return description{}, err
	}
	story, err := s.tellStory(w, share)
	if err != nil {
		return description{}, err
	}
	title := text.Head(forge.DefuseLine(w.task.Title), 200)
	switch {
	case r.Undo:
		title = `Revert "` + title + `"`
	case r.Reopened != "":
		title = "Amend: " + title
	case r.NoChange:
		title = "Nothing to change: " + title
	}
	m := mark{Work: r.Work, Fork: r.Fork, Attempts: r.Attempts, CostUSD: r.CostUSD}
	m.Reasons, err = integrate.RecordedKinds(s.p, w.task, r)
	if err != nil {
		return description{}, err
	}
	facts = m.String() + text.Head(facts, share-markRoom) + "\n" + factsEnd
	return description{title: title, facts: facts, story: story}, nil
}

func (s *syncRound) tellStory(w *trackedPR, share int) (string, error) {
	file, err := s.p.Repo.ReadFile(s.base.Base, w.task.Path)
	if err != nil {
		return "", err
	}
	story := Body{Share: share}
	if w.record.Undo {
		story.Quote("## The task that this reverts\n\n", backlog.Body(file))
	} else {
		story.Quote("## The task\n\n", backlog.Body(file))
		story.Quote("## The agent's summary\n\n", w.record.Summary)
	}
	err = story.AddTemplate(s.p.Repo, s.base.Base)
	return story.String(), err
}

// listFacts lists what autobuild itself knows of the work.
func (s *syncRound) listFacts(ctx context.Context, w *trackedPR) (string, error) {
	r := w.record
	protected, err := s.protectedPaths(ctx, w)
	if err != nil {
		return "", err
	}
	closes, err := integrate.Closes(ctx, s.p, w.task, r)
	if err != nil {
		return "", err
	}
	var b strings.Builder
	if closes != "" && w.target == r.Base { // Gitea would close it on a merge into any branch
		b.WriteString("\n" + closes + "\n\n")
	}
	fact := func(name, value string) { fmt.Fprintf(&b, "- **%s:** %s\n", name, value) }
	if len(protected) > 0 {
		fmt.Fprintf(&b, "> [!WARNING]\n> This changes protected paths: %s\n\n", codeList(protected...))
	}
	fact("Task", codeList(w.task.Path))
	for _, t := range s.dependencies(r.Task) {
		state := "merged"
		if parent := s.record(t.ID); t.Status != backlog.Done && parent != nil && !r.Undo {
			state = "merge it first: " + parent.PR.URL
		}
		fact("Depends on", codeList(t.ID)+" ("+state+")")
	}
	if r.Undo && len(r.UndoNeeds()) > 0 {
		fact("Needs the reverts of", codeList(r.UndoNeeds()...)+" (it includes those that have no pull request)")
	}
	if len(w.needs) > 0 && w.target == r.Base {
		b.WriteString("- Until that work is merged, the diff shows it too.\n")
	}
	checks, err := s.checksThatRan(w)
	if err != nil {
		return "", err
	}
	b.WriteString(ChecksFact(r.Work, checks))
	if v := r.Verification; r.Cleared() && !r.Undo && v.Name != "" && !v.NoChange {
		outcome := cmp.Or(v.Outcome, "unfinished")
		if v.Approved {
			outcome += "; a person approved the work"
		}
		fact("Verifier (model-labelled)", string(outcome))
	}
	if r.Flaky != "" {
		fact("Failed once, then passed", codeList(r.Flaky))
	}
	if r.Undo {
		return b.String(), nil
	}
	for _, sentence := range r.Amendments {
		fact("Amendment", codeSpan(sentence))
	}
	fact("Cost", text.Dollars(r.CostUSD, r.Estimate)+", in "+text.Count(r.Attempts, "attempt"))
	if len(r.Committed) > 0 {
		fact("Left uncommitted by the agent, and included", codeListOf(r.Committed, r.CommittedCount))
	}
	b.WriteString(admissionFacts("", r))
	b.WriteString(receiptFacts(&r.Receipt)) // last, since it may be long enough to be cut
	return b.String(), nil
}

// checksThatRan lists those that the work has passed. The record of an undo or an adopted pull request does not say.
func (s *syncRound) checksThatRan(w *trackedPR) ([]string, error) {
	r := w.record
	if len(r.Checks) > 0 && !r.Undo {
		return r.Checks, nil
	}
	changes, err := s.p.Changes(r.Fork, r.Work)
	if r.Undo {
		return reaper.SureToRun(s.p.Config, git.Paths(changes)), err
	}
	return reaper.SureToRun(s.p.Config, git.Paths(changes), w.task), err
}

// protectedPaths lists those that the work changes.
func (s *syncRound) protectedPaths(ctx context.Context, w *trackedPR) ([]string, error) {
	changes, err := s.p.ProtectedChanges(ctx, w.record.Fork, w.record.Work)
	if err != nil {
		return nil, err
	}
	return git.Paths(changes), nil
}
