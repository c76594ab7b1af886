// Package edit writes task files into the user's checkout.
//
// It is not part of autobuild's library: its names may change in any release.
package edit

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"autobuild/backlog"
	"autobuild/internal/git"
	"autobuild/internal/keyval"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
)

// Request is a task as a person typed it.
type Request struct {
	Title, Priority string
	DependsOn       []string
	Body            []byte
	Commit          bool
}

// Add writes a task under the next free id, and commits that file alone if asked to.
func Add(ctx context.Context, p *workspace.Project, r Request) (*backlog.Task, error) {
	t, body, err := r.parse()
	if err != nil {
		return nil, err
	}
	known, release, err := reserve(p)
	if err != nil {
		return nil, err
	}
	defer release()
	if len(known.Tasks) >= backlog.MaxTasks {
		return nil, workspace.Refuse(
			"the backlog has reached the limit of %d tasks; move finished ones out of the folder", backlog.MaxTasks)
	}
	t.DependsOn, err = dependencies(known, r.DependsOn)
	if err != nil {
		return nil, err
	}
	data, err := prepare(ctx, p, known, t, body)
	if err != nil {
		return nil, err
	}
	if max(len(data), len(r.Body)) > backlog.MaxTaskBytes {
		return nil, workspace.Refuse(
			"the task is larger than the limit of 1 MiB; move the long text to another file and refer to it")
	}
	if err := create(p.Path(t.Path), data); err != nil || !r.Commit {
		return t, err
	}
	if err := Commit(ctx, p, "Add "+t.ID+": "+text.Head(t.Title, 200), t.Path); err != nil {
		return nil, fmt.Errorf("%s is written but not committed: %w", t.Path, err)
	}
	return t, nil
}

// parse checks the title, the priority and the body, and makes a task that has no id yet.
func (r Request) parse() (t *backlog.Task, body string, err error) {
	t = backlog.Parse("new.md", []byte("---\npriority: "+keyval.Quote(r.Priority)+"\n---\n"))
	t.Title = text.Line(r.Title)
	if t.Title == "" {
		return nil, "", workspace.Refuse("the title is empty; say in a few words what the task is")
	}
	if len(t.Problems) > 0 {
		return nil, "", workspace.Refuse("%s; %s", t.Problems[0].Message, t.Problems[0].Fix)
	}
	body, bad := keyval.Decode(r.Body)
	// A body that is too long may have been cut inside a character. Add refuses it for its length.
	if bad != nil && len(r.Body) <= backlog.MaxTaskBytes {
		return nil, "", workspace.Refuse("standard input, line %d: %s; %s", bad.Line, bad.Message, bad.Fix)
	}
	return t, body, nil
}

// prepare gives a new task its id, date and path, and returns the content of its file.
func prepare(
	ctx context.Context, p *workspace.Project, known *backlog.Backlog, t *backlog.Task, body string,
) ([]byte, error) {
	id, err := nextID(ctx, p, known)
	if err != nil {
		return nil, err
	}
	t.ID = id
	t.Created = time.Now().UTC().Format("2006-01-02 15:04")
	name, data := p.Tasks.Tool.File(t, body)
	t.Path = path.Join(p.Config.TasksDir, name)
	return data, nil
}

// reserve reads the existing tasks, and keeps other autobuilds from adding to them until release is called.
func reserve(p *workspace.Project) (known *backlog.Backlog, release func(), err error) {
	lease, err := p.Committing().Take(2 * time.Minute)
	if err != nil {
		return nil, nil, fmt.Errorf("waiting for another autobuild to finish its commit: %w", err)
	}
	known, err = Existing(p)
	if err != nil {
		lease.Release()
		return nil, nil, err
	}
	return known, lease.Release, nil
}

// Existing is the tasks of the checkout, and those of base that it lacks.
func Existing(p *workspace.Project) (*backlog.Backlog, error) {
	here, err := p.Tasks.Checkout()
	if err != nil {
		return nil, workspace.Refuse("%w", err)
	}
	base, err := p.Snapshot()
	if err != nil {
		return nil, err
	}
	elsewhere := slices.DeleteFunc(slices.Clone(base.Tasks), func(t *backlog.Task) bool {
		_, found := here.Index(t.ID)
		return found
	})
	return backlog.New(append(elsewhere, here.Tasks...)), nil
}

// dependencies turns the names that a person typed into ids. The error lists every one that is unknown.
func dependencies(known *backlog.Backlog, names []string) (ids []string, err error) {
	for _, name := range names {
		name = strings.TrimSpace(name)
		if name == "" {
			continue
		}
		i, found := known.Index(name)
		if !found {
			fix := "add that task first"
			if nearest, _ := text.Nearest(name, idsOf(known)); nearest != "" {
				fix = "the nearest id is " + nearest
			}
			err = errors.Join(err, workspace.Refuse("unknown dependency %q; %s", name, fix))
			continue
		}
		if id := known.Tasks[i].ID; !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids, err
}

func idsOf(b *backlog.Backlog) (ids []string) {
	for _, t := range b.Tasks {
		ids = append(ids, t.ID)
	}
	return ids
}

// create writes a new file, whole or not at all.
func create(name string, data []byte) error {
	if git.Exists(name) {
		return fmt.Errorf("%s is in the way; rename it", filepath.Base(name))
	}
	return workspace.WriteFile(name, data)
}
