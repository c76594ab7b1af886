// Package edit writes task files into the user's checkout.
package edit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/backlogmd"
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
	t := backlog.Parse("new.md", []byte("---\npriority: "+keyval.Quote(r.Priority)+"\n---\n"))
	body, bad := keyval.Decode(r.Body)
	switch t.Title = text.Line(r.Title); {
	case t.Title == "":
		return nil, workspace.Refuse("the title is empty; say in a few words what the task is")
	case len(t.Problems) > 0:
		return nil, workspace.Refuse("%s; %s", t.Problems[0].Message, t.Problems[0].Fix)
	case bad != nil && len(r.Body) <= backlog.MaxTaskBytes:
		return nil, workspace.Refuse("standard input, line %d: %s; %s", bad.Line, bad.Message, bad.Fix)
	}
	known, release, err := reserve(p)
	if err != nil {
		return nil, err
	}
	defer release()
	if len(known.Tasks) >= backlog.MaxTasks {
		return nil, workspace.Refuse("the backlog has reached the limit of %d tasks; move finished ones out of the folder", backlog.MaxTasks)
	}
	if t.DependsOn, err = dependencies(known, r.DependsOn); err != nil {
		return nil, err
	}
	if t.ID, err = nextID(ctx, p, known); err != nil {
		return nil, err
	}
	t.Created = time.Now().UTC().Format("2006-01-02 15:04")
	name, data := p.Tasks.Tool.File(t, body)
	if max(len(data), len(r.Body)) > backlog.MaxTaskBytes {
		return nil, workspace.Refuse("the task is larger than the limit of 1 MiB; move the long text to another file and refer to it")
	}
	t.Path = path.Join(p.Config.TasksDir, name)
	if err := create(p.Path(t.Path), data); err != nil || !r.Commit {
		return t, err
	}
	if err := Commit(ctx, p, "Add "+t.ID+": "+text.Head(t.Title, 200), t.Path); err != nil {
		return nil, fmt.Errorf("%s is written but not committed: %w", t.Path, err)
	}
	return t, nil
}

// reserve reads the existing tasks, and keeps other autobuilds from adding to them until release is called.
func reserve(p *workspace.Project) (known *backlog.Backlog, release func(), err error) {
	lease, err := p.Committing().Take(2 * time.Minute)
	if err != nil {
		return nil, nil, fmt.Errorf("waiting for another autobuild to finish its commit: %w", err)
	}
	if known, err = Existing(p); err != nil {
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

func dependencies(known *backlog.Backlog, names []string) (ids []string, err error) {
	for _, name := range names {
		if name = strings.TrimSpace(name); name == "" {
			continue
		}
		if i, found := known.Index(name); !found {
			fix := "add that task first"
			if nearest, _ := text.Nearest(name, idsOf(known)); nearest != "" {
				fix = "the nearest id is " + nearest
			}
			err = errors.Join(err, workspace.Refuse("unknown dependency %q; %s", name, fix))
		} else if id := known.Tasks[i].ID; !slices.Contains(ids, id) {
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

// nextID continues the commonest pattern of ids. It passes over every number
// that a file, a record or an archived task has, so that nothing is inherited.
func nextID(ctx context.Context, p *workspace.Project, known *backlog.Backlog) (string, error) {
	numbered := regexp.MustCompile(`^(\D{0,80})(\d{1,15})(?:$|[^\pL\d])`)
	prefix, digits, uses := "task-", 3, map[string]int{}
	used := idsOf(known)
	for _, id := range used {
		m := numbered.FindStringSubmatch(id)
		if m == nil || !backlog.ValidID(id) || strings.HasSuffix(m[1], "-f") { // a follow-up sets no pattern
			continue
		}
		if uses[m[1]]++; uses[m[1]] >= uses[prefix] {
			prefix, digits = m[1], len(m[2])
		}
	}
	folders := []string{p.Config.TasksDir}
	if tool := p.Tasks.Tool; tool != nil {
		prefix, digits, folders = tool.Prefix, tool.Digits, append(folders, tool.Archive)
	}
	for _, folder := range folders {
		entries, _ := os.ReadDir(p.Path(folder)) // there may be none
		for _, e := range entries {
			used = append(used, backlogmd.IDOf(e.Name()))
		}
	}
	records, err := p.Records(ctx, nil)
	for id := range records {
		used = append(used, id)
	}
	var last int64
	for _, id := range used {
		if m := numbered.FindStringSubmatch(id); m != nil && strings.EqualFold(m[1], prefix) {
			n, _ := strconv.ParseInt(m[2], 10, 64)
			last = max(last, n)
		}
	}
	return fmt.Sprintf("%s%0*d", prefix, digits, last+1), err
}

// create writes a new file, whole or not at all.
func create(name string, data []byte) error {
	if git.Exists(name) {
		return fmt.Errorf("%s is in the way; rename it", filepath.Base(name))
	}
	return workspace.WriteFile(name, data)
}

// Commit commits these files as the user, hooks included, and leaves whatever
// else is staged as it is. The caller holds the Committing lock.
func Commit(ctx context.Context, p *workspace.Project, message string, paths ...string) error {
	run := func(args ...string) error {
		list := ":(literal)" + strings.Join(paths, "\x00:(literal)")
		_, err := p.Repo.WithHooks().Feed(ctx, strings.NewReader(list), append(args, "--pathspec-from-file=-", "--pathspec-file-nul")...)
		return err
	}
	if err := run("add"); err != nil {
		return err
	}
	return run("commit", "--quiet", "--only", "--message="+message)
}
