// Package issues turns a repository's labelled issues into task files, and keeps them up to date.
// Whose words count is for package watch to say.
package issues

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"autobuild/backlog"
	"autobuild/backlog/edit"
	"autobuild/backlog/importer"
	"autobuild/integrate"
	"autobuild/integrate/forge"
	"autobuild/integrate/forge/hosts"
	"autobuild/internal/workspace"
)

// Options say what to import.
type Options struct {
	Label string
	// Allow, if it has any, are the logins whose words count beside the user's own.
	Allow  []string
	DryRun bool
}

// Result is what an import does. Its Files are the new ones.
type Result struct {
	importer.Result
	Updated []Update `json:"updated"`
}

// Update is a task file that was there before, and has changed.
type Update struct {
	importer.File
	Reason string `json:"reason"`
}

// Import writes a task file for each open issue with the label, unless DryRun is set. It commits nothing.
func Import(ctx context.Context, p *workspace.Project, o Options) (*Result, error) {
	o.Label = strings.TrimSpace(o.Label)
	s, err := open(ctx, p, o)
	if err != nil {
		return nil, err
	}
	if err := integrate.FetchBase(ctx, p); err != nil { // to tell a task that was merged from one that was given up
		return nil, fmt.Errorf("cannot fetch %s from %s: %w", p.Config.BaseBranch, p.Config.Remote, err)
	}
	known, err := edit.Existing(p)
	if err != nil {
		return nil, err
	}
	tasks, err := readTasks(p, known)
	if err != nil {
		return nil, err
	}
	if err := s.read(ctx, tasks); err != nil {
		return nil, explain(err)
	}
	var result *Result
	err = edit.Rewrite(p, func(known *backlog.Backlog) (map[string][]byte, error) {
		tasks, err := readTasks(p, known) // again, since the forge took time
		if err != nil {
			return nil, err
		}
		pl := newPlan(p, s, known)
		pl.decide(tasks)
		result = &pl.Result
		if o.DryRun {
			return nil, nil
		}
		return pl.files, nil
	})
	return result, err
}

// open logs in to the forge behind the project's remote, whatever the integration mode.
func open(ctx context.Context, p *workspace.Project, o Options) (*source, error) {
	address, err := p.Repo.RemoteURL(ctx, p.Config.Remote)
	if err != nil {
		return nil, err
	}
	if address == "" {
		return nil, workspace.Refuse("there is no remote %q to read issues from; add it with git remote add",
			p.Config.Remote)
	}
	tracker, err := hosts.OpenAsUser(ctx, forge.Options{RemoteURL: address, Kind: p.Config.Forge})
	if err != nil {
		return nil, workspace.Refuse("%w", err)
	}
	remote, _ := forge.ParseRemote(address) // the forge was found from it
	return &source{Options: o, tracker: tracker, remote: remote, threads: map[int]forge.Thread{}}, nil
}

func explain(err error) error {
	if errors.Is(err, forge.ErrNotFound) {
		return workspace.Refuse("cannot list issues: " +
			"check that the repository exists, has them turned on, and is open to your token")
	}
	if _, ok := errors.AsType[*forge.LoginError](err); ok {
		return workspace.Refuse("%w", err)
	}
	return err
}
