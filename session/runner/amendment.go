package runner

import (
	"context"
	"slices"
	"strings"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/session/prompt"
)

// This file is about sessions that change a task's existing work as a person has asked.

// amendedFile holds the diff of that work, in the session directory.
const amendedFile = "amended.diff"

// amends reports whether there is existing work to change. Work that waited may have been set aside, or be empty.
func (a *attempt) amends() bool {
	r := a.record
	return r.Reopened != "" || len(r.Amendments) > 0 && r.HasWork()
}

// amendedDiff is what the task has changed so far: its landings, oldest first, and then the work in the worktree.
func (a *attempt) amendedDiff(ctx context.Context) (string, error) {
	const limit = 4 << 20
	r := a.record
	var spans []git.Span
	for _, l := range r.Earlier {
		spans = append(spans, git.Span{From: l.Onto, To: l.Landed})
	}
	if r.HasWork() {
		spans = append(spans, git.Span{From: r.Fork, To: r.Work})
	}
	var diff strings.Builder
	for _, span := range spans {
		patch, err := a.store.Repo.Run(ctx, "diff-tree", "-r", "--patch", "--find-renames", span.From, span.To,
			"--", ":(top,exclude,literal)"+a.spec.Config.TasksDir)
		if err != nil {
			return "", err
		}
		if patch == "" { // as where another clone's branch was fast-forwarded
			patch = "# It is empty. Any work is in the commits just before: git log -p " + span.To + "\n"
		}
		diff.WriteString("# git diff " + span.From + " " + span.To + "\n" + patch + "\n")
	}
	return text.Redact(text.Head(diff.String(), limit)), nil
}

// recordForPrompt is the record less what amendmentNote tells in its own way.
func (a *attempt) recordForPrompt() *store.Record {
	if !a.amends() {
		return a.record
	}
	r := *a.record
	isAmendment := func(note string) bool { return slices.Contains(r.Amendments, note) }
	r.Notes = slices.DeleteFunc(slices.Clone(r.Notes), isAmendment)
	r.OldWork = r.AbandonedWork()
	return &r
}

// amendmentNote ends the prompt. It is no part of the template, which may be a project's own.
func (a *attempt) amendmentNote(diffPath string) string {
	if !a.amends() {
		return ""
	}
	return prompt.Amendment(a.record.Amendments, a.record.Reopened != "", diffPath)
}

// changesNothing reports whether work is no different from the delivered work that it was to amend.
func (a *attempt) changesNothing(ctx context.Context, fork, work string) (bool, error) {
	r, before := a.record, fork
	if !r.AmendsDelivery() {
		return false, nil
	}
	if r.AmendsReview() {
		merge, err := a.store.Repo.Merge(ctx, fork, r.Landed, r.Onto)
		if err != nil {
			return false, err
		}
		before = merge.Tree
	}
	changed, err := a.changesCode(before, work)
	return !changed, err
}

// noteUnamended gives a task to the person whose amendment its session has finished without making.
func noteUnamended(r *store.Record) {
	if !r.Cause.Finished() {
		return
	}
	reason := "its session changed nothing"
	if r.Summary != "" {
		reason += ", and said “" + text.Head(text.Line(r.Summary), 500) + "”"
	}
	r.NoChange = false
	r.Set(backlog.StateQueued, store.Unamended, reason)
}
