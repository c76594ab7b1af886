// Package groom has a model read the open tasks, and writes what a person makes of its findings into their files.
//
// The model proposes, plain code validates, and only a person's answer or consent changes a file. What has been
// paid for is kept in the git directory, so the questions can be answered at any time, and a kill loses nothing.
package groom

import (
	"context"
	"errors"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/edit"
	"autobuild/backlog/store"
	"autobuild/internal/event"
	"autobuild/internal/status"
	"autobuild/internal/workspace"
)

// Groomer is one `groom` command. It works on the task files of the checkout, committed or not.
type Groomer struct {
	p      *workspace.Project
	events event.Sink
	lease  *store.Lease
	notes  *notebook

	commit string                   // the code that the model reads
	states map[string]backlog.State // on base, by id
	tasks  *backlog.Backlog         // as they were when they were last loaded
	named  map[string]bool          // the ids that the command is about. With none it is about all

	report Report
}

// Open begins to groom the named tasks, or all. Call Close after it.
func Open(ctx context.Context, p *workspace.Project, events event.Sink, names []string) (*Groomer, error) {
	lease, err := store.LockAt(p.RunPath(p.Config.BaseBranch, "groom.flock")).Take(time.Second)
	if errors.Is(err, store.ErrHeld) {
		return nil, workspace.Refuse("another autobuild groom is at work here; end that one first")
	}
	if err != nil {
		return nil, err
	}
	g := &Groomer{p: p, events: events, lease: lease, states: map[string]backlog.State{}, named: map[string]bool{}}
	if err := g.open(ctx, names); err != nil {
		g.Close()
		return nil, err
	}
	return g, nil
}

func (g *Groomer) open(ctx context.Context, names []string) error {
	base, err := status.Read(ctx, g.p, false)
	if err != nil {
		return err
	}
	for _, row := range base.Tasks {
		g.states[row.ID] = row.State
	}
	g.commit = base.Snapshot.Base
	if g.commit == "" {
		g.commit, err = g.p.Repo.Resolve("HEAD")
	}
	if err := errors.Join(err, g.load()); err != nil {
		return err
	}
	named, err := workspace.Snapshot{Backlog: g.tasks}.Find(names...)
	if err != nil {
		return err
	}
	for _, i := range named {
		g.named[g.tasks.Tasks[i].ID] = true
	}
	g.notes, err = readNotebook(g.p.RunPath(g.p.Config.BaseBranch, "groom.json"))
	return err
}

// Close lets another command groom.
func (g *Groomer) Close() { g.lease.Release() }

// load reads the task files as they are now.
func (g *Groomer) load() error {
	tasks, err := edit.Existing(g.p)
	if err == nil {
		g.tasks = tasks
	}
	return err
}

// task finds a task by its id, or is nil.
func (g *Groomer) task(id string) *backlog.Task { return workspace.Snapshot{Backlog: g.tasks}.Task(id) }

func (g *Groomer) isAbout(id string) bool { return len(g.named) == 0 || g.named[id] }

// isOpen reports whether a task is still to be done. The checkout may be behind a remote's base.
func (g *Groomer) isOpen(t *backlog.Task) bool {
	doneOnRemote := g.p.RemoteURL != "" && g.states[t.ID] == backlog.StateDone
	return !t.Status.Closed() && !doneOnRemote
}

// isUnderWay reports whether a task has work that an edit to its file would send back, or stand in the way of.
func (g *Groomer) isUnderWay(id string) bool {
	state := g.states[id]
	return state == backlog.StateInProgress || state == backlog.StateQueued || state == backlog.StateReview
}

func (g *Groomer) warn(task, message string) { g.events.Say(event.Warning, task, message) }
