package integrate

import (
	"context"
	"slices"
	"strings"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/integrate/forge"
	"autobuild/internal/config"
	"autobuild/internal/event"
	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/reaper"
)

// Subject fills in commit_message.
func Subject(c config.Config, id, title string) string {
	return strings.TrimSpace(strings.NewReplacer("{id}", id, "{title}", title).Replace(c.CommitMessage)) + "\n"
}

// Message is that of the commit which delivers a task, or undoes it.
// Its grade is the lowest with which the task can land. Regrade raises that.
func Message(c config.Config, t *backlog.Task, undo bool) string {
	title := text.Head(text.Line(t.Title), 500)
	if undo {
		return "Revert \"" + title + "\"\n\n" + store.UndoTrailer + t.ID + "\n"
	}
	grade := store.Checked
	if len(reaper.Commands(c, t)) == 0 {
		grade = store.Unchecked
	}
	return Subject(c, t.ID, title) + "\n" + trailers(t, grade)
}

// amendmentMessage is that of the commit which delivers an amendment of a task's landed work.
func amendmentMessage(c config.Config, t *backlog.Task, r *store.Record) string {
	amended := *t
	amended.Title = "Amend: " + t.Title
	subject, ending, _ := strings.Cut(Message(c, &amended, false), "\n"+store.TaskTrailer)
	var asked string
	for _, sentence := range r.Amendments { // on one line each, so that none can pass for a trailer
		asked += "Asked for: " + text.Head(forge.DefuseLine(sentence), 1000) + "\n\n"
	}
	return subject + "\n" + asked + store.AmendmentTrailer + r.Reopened + "\n" + store.TaskTrailer + ending
}

// trailers end the message of the commit that delivers a task.
func trailers(t *backlog.Task, grade store.Grade) string {
	return store.TaskTrailer + t.ID + "\n" + store.GradeTrailer + string(grade) + "\n"
}

// Regrade is a Message with another grade.
func Regrade(message string, grade store.Grade) string {
	const trailer = "\n" + store.GradeTrailer
	return strings.ReplaceAll(message, trailer+string(store.Checked)+"\n", trailer+string(grade)+"\n")
}

// CommitAsUser makes a commit with the user's name and signing. If that fails it would for every task, so it halts.
func CommitAsUser(ctx context.Context, author git.Author, c git.Commit) (string, error) {
	id, err := author.Commit(ctx, c)
	return id, haltIfRefused(err)
}

func haltIfRefused(err error) error {
	if err == nil || git.Killed(err) {
		return err
	}
	return reaper.Haltf("cannot commit as you: %w; test it with: autobuild doctor --rehearse", err)
}

// mustSquash reports whether the work's own commits must be left out. forkIsInBase spares asking git, if that is known.
func (m Merge) mustSquash(ctx context.Context, p *workspace.Project, forkIsInBase bool) (bool, error) {
	r := m.Record
	if r.Undo || r.NoChange || r.Squash || m.Tainted || p.Config.MergeStyle == "squash" {
		return true, nil
	}
	if r.Fork == "" || forkIsInBase {
		return false, nil
	}
	// What the work stood on may have been rebased, squashed or purged since, and must not come along.
	remains, err := p.Repo.Contains(ctx, m.Onto, r.Fork)
	return !remains, err
}

// work is the tip of the work, with what its session left uncommitted in a commit of the user's.
func (m Merge) work(ctx context.Context) (string, error) {
	if len(m.Record.Leftovers) == 0 {
		return m.Record.Work, nil
	}
	work, err := m.Author.Adopt(ctx, m.Record.Work)
	return work, haltIfRefused(err)
}

// noteDelivery writes into r how a candidate was delivered, and tells the user.
func noteDelivery(r *store.Record, c *Candidate, events event.Sink, e event.Event) {
	if len(r.Leftovers) > 0 && !r.NoChange {
		e.Message += "; the session had not committed " + text.ListOf(r.Leftovers, r.LeftoverCount)
	}
	if len(c.Followups) > 0 {
		e.Message += "; filed " + text.List(c.Followups)
	}
	e.Task, e.Commit = r.Task, c.Commit
	events.Emit(e)
	if r.Undo {
		return
	}
	r.Landed, r.Onto = c.Commit, c.Onto
	r.Delivered = len(r.Amendments)
	r.Checks = c.Receipt.Commands
	r.Flaky = c.Flaky
	r.Receipt = c.Receipt
	r.Unfiled = slices.Concat(r.Unfiled, c.Unfiled)
	for _, kept := range r.LeftOut {
		events.Say(event.Warning, r.Task, "its work leaves out "+kept.String())
	}
	for _, note := range r.Unfiled {
		events.Say(event.Warning, r.Task, "a follow-up was not filed: "+note)
	}
}
