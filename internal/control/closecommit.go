package control

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"autobuild/integrate"
	"autobuild/integrate/forge"
	"autobuild/integrate/pr"
	"autobuild/internal/event"
	"autobuild/internal/git"
	"autobuild/internal/status"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/reaper"
)

// This file takes a Closing to base, the way that work gets there.

// commit makes the user's commit on top of base, with no use of their checkout or index.
func (c Closing) commit(ctx context.Context, p *workspace.Project, base string, rows []status.Row) (string, error) {
	edits := map[string]git.Entry{}
	for _, row := range rows {
		file, err := c.markInCommit(p, base, row.Task.Path)
		if err != nil {
			return "", err
		}
		edits[row.Task.Path] = file
	}
	tree, err := p.Repo.Edit(base, edits)
	if err != nil {
		return "", err
	}
	message := integrate.Subject(p.Config, text.List(idsOf(rows)), c.title(rows))
	commit := git.Commit{Tree: tree, Parents: []string{base}, Message: message}
	commit.Message, err = askHooks(ctx, p, commit)
	if err != nil {
		return "", err
	}
	return p.Repo.Author(ctx).Commit(ctx, commit)
}

func (c Closing) markInCommit(p *workspace.Project, commit, name string) (git.Entry, error) {
	file, err := p.Repo.Lookup(commit, name)
	if err != nil {
		return file, err
	}
	object, err := p.Repo.Read(file.ID)
	if err != nil {
		return file, err
	}
	marked, err := c.Mark(p, object.Data)
	if err != nil {
		return file, workspace.Refuse("%s: %w", name, err)
	}
	file.ID, err = p.Repo.Write("blob", marked)
	return file, err
}

func (c Closing) title(rows []status.Row) string {
	if c.Drop {
		return "Drop " + text.List(idsOf(rows))
	}
	return "Close " + text.List(idsOf(rows)) + " by hand"
}

func idsOf(rows []status.Row) (ids []string) {
	for _, row := range rows {
		ids = append(ids, row.ID)
	}
	return ids
}

// askHooks gives the user's hooks their say on a commit, and returns its message. What they do to files is dropped.
func askHooks(ctx context.Context, p *workspace.Project, c git.Commit) (string, error) {
	hooks, err := p.Pool.Hooks(ctx, reaper.CommitHooks...)
	if len(hooks) == 0 || err != nil {
		return c.Message, err
	}
	if err := p.ChooseSandbox(ctx); err != nil {
		return "", err
	}
	refused, err := reaper.ApplyHooks(ctx, p.Pool, hooks, &c, "")
	switch {
	case refused == nil:
		return c.Message, err
	case refused.Hook == reaper.PreCommit:
		return "", workspace.Refuse("cannot commit: %w", refused.Err())
	}
	const fix = "the message follows commit_message, as in --set 'commit_message=chore: {title}'"
	return "", workspace.Refuse("cannot commit: %w\n%s", refused.Err(), fix)
}

// readyToPush chooses the sandbox, if there is a hook that a push would run in it.
func readyToPush(ctx context.Context, p *workspace.Project) error {
	hooks, err := p.Pool.Hooks(ctx, "pre-push")
	if p.RemoteURL == "" || len(hooks) == 0 || err != nil {
		return err
	}
	return p.ChooseSandbox(ctx)
}

// advance moves base to the commit.
func advance(ctx context.Context, p *workspace.Project, events event.Sink, from, to string) error {
	if err := readyToPush(ctx, p); err != nil {
		return err
	}
	err := integrate.Advance(ctx, p, events, from, to)
	if _, blocked := errors.AsType[*integrate.Obstacle](err); blocked {
		return workspace.Refuse("%w", err)
	}
	return err
}

// offer pushes the commit to a branch of its own, and opens a pull request.
// The same tasks get the same branch, so a second call opens no second one.
func (c Closing) offer(ctx context.Context, p *workspace.Project, closed *Closed) error {
	if err := readyToPush(ctx, p); err != nil {
		return err
	}
	host, err := pr.OpenForge(ctx, p)
	if err != nil {
		return err
	}
	ids := idsOf(closed.Committed)
	sum := sha256.Sum256([]byte(c.Verb() + " " + p.Config.BaseBranch + " " + strings.Join(ids, " ")))
	closed.Branch = fmt.Sprintf("autobuild-close/%s-%x", text.Slug(ids[0], 40), sum[:3])
	if err := pushClosing(ctx, p, closed); err != nil || host == nil {
		return err
	}
	body := "These tasks were " + c.Verb() + " by hand. Only their files change, and no check has run on them.\n\n"
	for _, row := range closed.Committed[:min(len(ids), 100)] {
		body += "- " + forge.DefuseLine(row.ID+": "+text.Head(row.Title, 200)) + "\n"
	}
	if c.Note != "" {
		body += "\n" + forge.Defuse(c.Note) + "\n"
	}
	title := forge.DefuseLine(text.Head(c.title(closed.Committed), 200))
	request := forge.NewPR{Head: closed.Branch, Base: p.Config.BaseBranch, Title: title, Body: body}
	opened, err := host.CreatePR(ctx, request)
	closed.PRURL = opened.URL
	return err
}

// pushClosing pushes the commit, unless the branch is there and not yet merged: a person may have added to it.
func pushClosing(ctx context.Context, p *workspace.Project, closed *Closed) error {
	tip, err := integrate.RemoteTip(ctx, p, closed.Branch)
	if err != nil {
		return err
	}
	if tip != "" {
		merged, err := p.Repo.Contains(ctx, closed.Commit, tip)
		if !merged || err != nil {
			closed.Commit = tip
			return err
		}
	}
	return integrate.PushBranch(ctx, p, closed.Branch, tip, closed.Commit)
}
