package integrate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/integrate/forge"
	"autobuild/internal/workspace"
)

// This file has a task that was imported from an issue close that issue, and no other. The forge does the closing,
// when it sees the words on its default branch. So it works whoever pushes, and never before the work is there.

// issueReference is how the remote's forge knows a task's issue, or "" if the task has none.
func issueReference(ctx context.Context, p *workspace.Project, t *backlog.Task) (string, error) {
	issue, ok := forge.ParseIssue(t.ImportedFrom)
	if !ok {
		return "", nil
	}
	address, err := p.Repo.RemoteURL(ctx, p.Config.Remote)
	if remote, ok := forge.ParseRemote(address); ok && issue.In(remote) {
		return fmt.Sprint("#", issue.Number), err
	}
	return t.ImportedFrom, err // in a fork, the number alone is another issue's
}

// Closes is the sentence that closes a task's issue. It is "" for a task that has none, or has landed before.
func Closes(ctx context.Context, p *workspace.Project, t *backlog.Task, r *store.Record) (string, error) {
	reference, err := issueReference(ctx, p, t)
	if reference == "" || r.FollowsLanding() {
		return "", err
	}
	return "Closes " + reference, err
}

// ClosingMessage is MessageOf, with the sentence that Closes gives.
func ClosingMessage(
	ctx context.Context, p *workspace.Project, t *backlog.Task, r *store.Record, onto, tree string,
) (string, error) {
	task := *t
	if _, fromIssue := forge.ParseIssue(t.ImportedFrom); fromIssue && len(forge.ClosedBy(t.Title)) > 0 {
		task.Title = forge.DefuseLine(t.Title)
	}
	message, err := MessageOf(p, &task, r, onto, tree)
	if err != nil {
		return "", err
	}
	sentence, err := Closes(ctx, p, t, r)
	if sentence == "" {
		return message, err
	}
	trailers := strings.LastIndex(message, "\n\n")
	return message[:trailers] + "\n\n" + sentence + message[trailers:], err
}

// ClosesOthers reports whether the commits of an issue's task would close another issue, and so must not be kept.
func ClosesOthers(ctx context.Context, p *workspace.Project, t *backlog.Task, m Merge) (bool, error) {
	own, err := issueReference(ctx, p, t)
	if own == "" || m.Record.Undo || err != nil {
		return false, err
	}
	messages, err := p.Repo.Run(ctx, "log", "--format=%B", m.Record.Work, "^"+m.Onto, "--")
	return slices.ContainsFunc(forge.ClosedBy(messages), func(reference string) bool { return reference != own }), err
}
