package control

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"

	"autobuild/backlog"
	"autobuild/integrate"
	"autobuild/internal/config"
	"autobuild/internal/event"
	"autobuild/internal/scheduler"
	"autobuild/internal/status"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
)

// closingNoteLimit bounds the note that goes on a line of the task's file.
const closingNoteLimit = 2 << 10

// Closing is a person's word that tasks are done, or not wanted.
type Closing struct {
	Drop bool
	Note string
}

// Verb is what becomes of the tasks.
func (c Closing) Verb() string {
	if c.Drop {
		return "dropped"
	}
	return "closed"
}

func (c Closing) status() backlog.Status {
	if c.Drop {
		return backlog.Cancelled
	}
	return backlog.Done
}

// Mark writes the closing into the content of a task's file.
func (c Closing) Mark(p *workspace.Project, data []byte) ([]byte, error) {
	return backlog.Close(data, p.Tasks.Tool.Word(c.status()), text.Line(text.Redact(c.Note)))
}

// Closed is what came of a Closing. Its rows are as they were before.
type Closed struct {
	Already     []status.Row // they had that status
	Committed   []status.Row
	Uncommitted []status.Row // base lacks their files, so those were changed in the checkout
	// Waiting are the open tasks that depend on a dropped one.
	Waiting []string
	// Stacked are the tasks in review that were built on one of these, and that no run will build again without it.
	Stacked []string

	Commit string
	// Where work is delivered as pull requests, Commit is on Branch and waits to be merged.
	Branch, PRURL string
}

// Close closes or drops all the named tasks, in one commit that changes only their files, or else none of them.
// It ends their sessions, and keeps their work.
func Close(ctx context.Context, p *workspace.Project, events event.Sink, c Closing, names []string) (*Closed, error) {
	if len(c.Note) > closingNoteLimit {
		return nil, workspace.Refuse("the note is longer than %d KiB; put it in the task file", closingNoteLimit>>10)
	}
	for {
		closed, err := c.try(ctx, p, events, names)
		if errors.Is(err, integrate.ErrMoved) { // a landing came first
			continue
		}
		if err != nil {
			return nil, err
		}
		supervisor(p).Signal(scheduler.Wake)
		return closed, c.stopWork(ctx, p, closed)
	}
}

// try closes the tasks on base as it is now.
func (c Closing) try(ctx context.Context, p *workspace.Project, events event.Sink, names []string) (*Closed, error) {
	if err := integrate.FetchBase(ctx, p); err != nil {
		return nil, workspace.Refuse("cannot fetch %s from %s: %w", p.Config.BaseBranch, p.Config.Remote, err)
	}
	base, err := status.Read(ctx, p, false)
	if err != nil {
		return nil, err
	}
	closed, err := c.choose(ctx, p, base, names)
	if err != nil {
		return nil, err
	}
	files, err := c.markInCheckout(p, closed.Uncommitted)
	if err != nil {
		return nil, err
	}
	if len(closed.Committed) > 0 {
		closed.Commit, err = c.commit(ctx, p, base.Snapshot.Base, closed.Committed)
		if err != nil {
			return nil, err
		}
		if p.Config.Integration == config.ModePR {
			err = c.offer(ctx, p, closed)
		} else {
			err = advance(ctx, p, events, base.Snapshot.Base, closed.Commit)
		}
		if err != nil {
			return nil, err
		}
	}
	for name, data := range files {
		if err := workspace.WriteFile(p.Path(name), data); err != nil {
			return nil, err
		}
	}
	return closed, nil
}

// choose sorts the named tasks by what has to be done for them.
func (c Closing) choose(
	ctx context.Context, p *workspace.Project, base *status.Overview, names []string,
) (*Closed, error) {
	checkout, err := status.Read(ctx, p, true)
	if err != nil {
		return nil, err
	}
	named, err := checkout.Snapshot.Find(names...)
	if err != nil {
		return nil, err
	}
	slices.Sort(named)
	closed := &Closed{}
	var refusals error
	for _, i := range slices.Compact(named) {
		row := checkout.Tasks[i]
		at, onBase := base.Snapshot.Index(row.ID)
		if onBase {
			row = base.Tasks[at]
		}
		switch {
		case row.Amending && row.Task.Status == backlog.Done:
			refusals = errors.Join(refusals, wrongState(row, "drop"))
		case row.Task.Status == c.status():
			closed.Already = append(closed.Already, row)
		case row.Task.Status == backlog.Done && !mayReopen(p, row.Task):
			refusals = errors.Join(refusals, wrongState(row, "drop"))
		case onBase:
			closed.Committed = append(closed.Committed, row)
		default:
			closed.Uncommitted = append(closed.Uncommitted, row)
		}
	}
	if c.Drop {
		closed.Waiting = openDependents(checkout.Snapshot.Backlog, named)
	}
	if c.Drop || p.Config.Integration == config.ModeBranch {
		closed.Stacked = stackedOn(base, closed.Committed)
	}
	return closed, refusals
}

// stackedOn lists the other tasks in review whose branches hold the work of these.
func stackedOn(base *status.Overview, rows []status.Row) (ids []string) {
	closing := idsOf(rows)
	for _, row := range rows {
		at, _ := base.Snapshot.Index(row.ID)
		for _, i := range base.Snapshot.BuiltOn(at) {
			above := base.Tasks[i]
			bothInReview := row.State == backlog.StateReview && above.State == backlog.StateReview
			if bothInReview && !slices.Contains(closing, above.ID) && !slices.Contains(ids, above.ID) {
				ids = append(ids, above.ID)
			}
		}
	}
	return ids
}

// mayReopen reports whether a done task can be given another status with nothing to revert or to move.
func mayReopen(p *workspace.Project, t *backlog.Task) bool {
	return t.ClosedByHand() && !p.Tasks.Tool.Finished(t.Path)
}

// openDependents lists the other tasks that cannot run unless one of these is done.
func openDependents(b *backlog.Backlog, tasks []int) (ids []string) {
	stuck := make([]bool, len(b.Tasks))
	isStuck := func(i int) bool { return stuck[i] }
	var dependents []int
	for _, i := range tasks {
		stuck[i] = true
		dependents = append(dependents, b.BuiltOn(i)...)
	}
	for _, i := range b.Needs(dependents...) { // dependencies first
		t := b.Tasks[i]
		if stuck[i] || t.Status == backlog.Done {
			continue
		}
		stuck[i] = slices.ContainsFunc(b.Dependencies(i), isStuck)
		if stuck[i] && t.Status != backlog.Cancelled {
			ids = append(ids, t.ID)
		}
	}
	return ids
}

// markInCheckout gives the new content of the tasks' files in the checkout, by path.
func (c Closing) markInCheckout(p *workspace.Project, rows []status.Row) (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, row := range rows {
		data, err := os.ReadFile(p.Path(row.Task.Path))
		if err == nil {
			files[row.Task.Path], err = c.Mark(p, data)
		}
		if err != nil {
			return nil, workspace.Refuse("%s: %w", row.Task.Path, err)
		}
	}
	return files, nil
}

// stopWork holds the tasks whose work is under way. While the closing waits for review, it holds all that could start.
func (c Closing) stopWork(ctx context.Context, p *workspace.Project, closed *Closed) error {
	active := []backlog.State{backlog.StateInProgress, backlog.StateQueued, backlog.StateReview}
	reason := "you " + c.Verb() + " it"
	if closed.Branch != "" {
		active = append(active, backlog.StateTodo, backlog.StateWaiting)
		reason += ", which counts once " + cmp.Or(closed.PRURL, closed.Branch) + " is merged"
	}
	var errs error
	for _, row := range slices.Concat(closed.Committed, closed.Already) {
		r, err := p.Record(row.ID) // a session may have begun since the row was read
		inSession := p.Own(r) != nil && r.State == backlog.StateInProgress
		if inSession || slices.Contains(active, row.State) {
			err = stopTask(ctx, p, row, reason)
		}
		errs = errors.Join(errs, err)
	}
	return errs
}
