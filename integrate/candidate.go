package integrate

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"strings"
	"sync"

	"autobuild/backlog"
	"autobuild/internal/config"
	"autobuild/internal/crash"
	"autobuild/internal/git"
	"autobuild/internal/project"
	"autobuild/internal/store"
	"autobuild/internal/text"
	"autobuild/reaper"
)

// The trailers of the commits that land a task and that undo one.
const (
	taskTrailer = "Autobuild-Task: "
	undoTrailer = "Autobuild-Undo: "
)

// candidate is the commit that would land a task.
type candidate struct {
	task         *backlog.Task
	onto         string
	commit, tree string
	followups    []string // ids
}

// merge applies a task's work to onto, and the guards to the result. A *reaper.Finding says why it may not land.
func (q *Queue) merge(ctx context.Context, base project.Snapshot, r *store.Record, onto string) (*backlog.Task, string, error) {
	task := base.Task(r.Task)
	switch {
	case task == nil || task.Status.Held() || (task.Status == backlog.Done) != r.Undo:
		return nil, "", reaper.Find(store.Withdrawn, "it is no longer wanted")
	case task.Hash != r.Hash && !r.Undo:
		return nil, "", reaper.TextChanged()
	}
	m, err := q.p.Repo.Merge(ctx, onto, r.Work, r.Fork)
	if err != nil {
		return nil, "", err
	}
	conflicts, tree, err := q.p.Shelf.KeepTasks(onto, m)
	if err != nil {
		return nil, "", err
	} else if len(conflicts) > 0 {
		f := reaper.Find(store.Conflict, "it conflicts with newer work in "+reaper.List(conflicts), conflicts...)
		f.Evidence = text.Head(m.Messages, 4<<10)
		return nil, "", f
	}
	changes, err := q.p.Repo.Diff(onto, tree)
	if err != nil {
		return nil, "", err
	}
	return task, tree, reaper.Guards{Repo: q.p.Repo, Config: q.p.Config}.Inspect(changes, task, r)
}

// candidate builds the commit that lands r's work on onto, with the task stamped and its follow-ups filed.
func (q *Queue) candidate(ctx context.Context, base project.Snapshot, r *store.Record, onto string) (*candidate, error) {
	if !r.Undo {
		if _, err := q.p.TakeBranch(ctx, r); err != nil {
			return nil, err
		}
	}
	task, merged, err := q.merge(ctx, base, r, onto)
	if err != nil {
		return nil, err
	}
	c := &candidate{task: task, onto: onto}
	title := text.Head(text.Line(task.Title), 500)
	commit := git.Commit{Message: landingMessage(q.p.Config.CommitMessage, task.ID, title)}
	if r.Undo {
		commit.Message = "Revert \"" + title + "\"\n\n" + undoTrailer + task.ID + "\n"
	}
	if commit.Tree, err = q.stamp(base, c, r, merged); err != nil {
		return nil, err
	}
	if commit.Parents, err = q.parents(ctx, r, onto, merged); err != nil {
		return nil, refusedCommit(err)
	}
	if theirs := r.PR.Theirs; theirs == commit.Parents[0] { // a person's push that needs nothing more is checked as it is
		if tip, err := q.p.Repo.ReadCommit(theirs); err != nil || tip.Tree == commit.Tree {
			c.commit, c.tree = theirs, tip.Tree
			return c, err
		}
	}
	if len(q.hooks) > 0 {
		if commit, err = q.runHooks(ctx, commit, onto, r); err != nil {
			return nil, err
		}
	}
	if c.commit, err = q.author.Commit(ctx, commit); err != nil {
		return nil, refusedCommit(err)
	}
	c.tree = commit.Tree
	crash.Point("candidate-built")
	return c, nil
}

func refusedCommit(err error) error {
	if git.Killed(err) {
		return err
	}
	return Halt{fmt.Errorf("cannot commit as you: %w; test it with: autobuild doctor --rehearse", err)}
}

func landingMessage(format, id, title string) string {
	message := strings.NewReplacer("{id}", id, "{title}", title).Replace(format)
	return strings.TrimSpace(message) + "\n\n" + taskTrailer + id + "\n"
}

// parents gives the landing commit's parents. For review it is no merge commit,
// since a forge's rebase would drop one, and the stamp with it.
func (q *Queue) parents(ctx context.Context, r *store.Record, onto, merged string) (parents []string, err error) {
	squash := r.Undo || q.p.Config.MergeStyle == "squash"
	if !squash && q.p.Config.Integration == config.ModePR && r.Fork != "" { // a parent's old commits must not come along
		kept, err := q.p.Repo.Contains(ctx, onto, r.Fork)
		if squash = !kept; err != nil {
			return nil, err
		}
	}
	if squash && (r.PR.Theirs == "" || !q.forReview()) {
		return []string{onto}, nil
	}
	work := r.Work
	if len(r.Leftovers) > 0 {
		if work, err = q.author.Adopt(ctx, work); err != nil {
			return nil, err
		}
	}
	if !q.forReview() {
		return []string{onto, work}, nil
	}
	if current, err := q.p.Repo.Contains(ctx, work, onto); current || err != nil {
		return []string{work}, err
	}
	message := "Merge " + r.Base + " into " + store.Branch(r.Task) + "\n"
	work, err = q.author.Commit(ctx, git.Commit{Tree: merged, Parents: []string{work, onto}, Message: message})
	return []string{work}, err
}

// stamp returns the tree with the task's status set and its follow-ups added.
func (q *Queue) stamp(base project.Snapshot, c *candidate, r *store.Record, tree string) (string, error) {
	repo, status := q.p.Repo, backlog.Done
	if r.Undo {
		status = backlog.Todo
	}
	tool := q.p.Shelf.Tool
	if tool.Finished(c.task.Path) {
		return "", reaper.Find(store.GaveUp, c.task.Path+" cannot be reopened there; move it back to "+q.p.Config.TasksDir)
	}
	file, err := repo.Lookup(tree, c.task.Path)
	if err != nil {
		return "", err
	} else if !file.IsFile() { // the work replaced the tasks folder with something else
		return "", reaper.Find(store.Protected, "it removes "+c.task.Path, c.task.Path)
	}
	object, err := repo.Read(file.ID)
	if err != nil {
		return "", err
	}
	stamped, err := backlog.Stamp(object.Data, tool.Word(status))
	if err != nil {
		return "", reaper.Find(store.GaveUp, fmt.Sprintf("%s cannot be marked %s: %v", c.task.Path, status, err))
	}
	if file.ID, err = repo.Write("blob", stamped); err != nil {
		return "", err
	}
	edits := map[string]git.Entry{c.task.Path: file}
	for i, n := 0, 1; i < len(r.Followups) && !r.Undo; n++ {
		t := q.followup(c.task, r.Followups[i], i, n)
		name, data := tool.File(t, r.Followups[i].Notes)
		t.Path = path.Join(q.p.Config.TasksDir, name)
		if taken, err := repo.Lookup(tree, t.Path); err != nil || !backlog.ValidID(t.ID) {
			break
		} else if taken.ID != "" || base.Task(t.ID) != nil {
			continue
		}
		blob, err := repo.Write("blob", data)
		if err != nil {
			return "", err
		}
		edits[t.Path], c.followups = git.Entry{Mode: git.ModeFile, ID: blob}, append(c.followups, t.ID)
		i++
	}
	return repo.Edit(tree, edits)
}

// secondGeneration matches a follow-up of a follow-up, whose own are filed only as drafts.
var secondGeneration = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`-f\d+-f\d+$`) })

// followup is a parent's i-th follow-up, under its n-th name.
func (q *Queue) followup(parent *backlog.Task, f store.Followup, i, n int) *backlog.Task {
	t := &backlog.Task{ID: fmt.Sprintf("%s-f%d", parent.ID, n), Title: f.Title, Status: backlog.Todo, Priority: f.Priority, DependsOn: []string{parent.ID}}
	if f.Priority <= 0 {
		t.Priority = backlog.DefaultPriority
	}
	if i >= q.p.Config.MaxFollowups || secondGeneration().MatchString(parent.ID) {
		t.Status = backlog.Draft
	}
	return t
}
