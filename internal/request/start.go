package request

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"autobuild/backlog/store"
	"autobuild/integrate/forge"
	"autobuild/internal/event"
	"autobuild/internal/scheduler"
	"autobuild/internal/workspace"
)

// Options are what one call needs beside the record.
type Options struct {
	// Settings override the project's, as KEY=VALUE. They are kept for later calls, unless they may hold a secret.
	Settings []string
	Events   event.Sink
	// Signals are as for scheduler.Options. One of them leaves the request Interrupted.
	Signals <-chan os.Signal
	// Answers are by question id. Those to questions that are settled already are ignored.
	Answers map[string]string
	// Ask, if set, puts a question to a person. An empty answer leaves it waiting.
	Ask func(ctx context.Context, q Question) string
	// Accept delivers a Failed result although the validator found gaps. It never passes failed checks.
	Accept bool
	// Again leaves a stopped request the budgets, tries and fix rounds that it had,
	// so that the call can be repeated at no cost.
	Again bool
	// Forge replaces the one that the remote and the user's logins lead to.
	Forge forge.Forge
	// View, if set, shows the scheduler while it runs.
	View func(*workspace.Project) (events event.Sink, end func())
}

// Start works on a new request, or on the one that has its id. p is from
// workspace.OpenRepo, and is left with the request's settings. An error leaves a
// request that has begun Interrupted; after a workspace.Refusal nothing was spent.
func Start(ctx context.Context, p *workspace.Project, q Request, o Options) (*Summary, error) {
	q = q.normalized()
	if err := q.check(); err != nil {
		return nil, err
	}
	return work(ctx, p, &Record{Request: q}, o)
}

// Resume works on a request that exists. It is otherwise like Start.
func Resume(ctx context.Context, p *workspace.Project, id string, o Options) (*Summary, error) {
	r, err := Find(ctx, p.Store, id)
	if err != nil {
		return nil, err
	}
	return work(ctx, p, r, o)
}

func work(ctx context.Context, p *workspace.Project, wanted *Record, o Options) (*Summary, error) {
	release, err := lock(p, wanted.ID)
	if err != nil {
		return nil, err
	}
	defer release()
	r, err := storedOr(p.Store, wanted)
	if err != nil {
		return nil, err
	}
	if o.Events == nil {
		o.Events = func(event.Event) {}
	}
	e := &engine{Options: o, p: p, r: r}
	if err := e.configure(ctx); err != nil {
		return nil, err
	}
	if r.State != Done {
		if err := e.openAndRun(ctx); err != nil {
			return nil, err
		}
	}
	return e.summary(ctx)
}

// lock makes this process the only one at work on a request, and ends what a killed one left running.
func lock(p *workspace.Project, id string) (release func(), err error) {
	working := p.Working(id)
	lease, err := working.Take(200 * time.Millisecond)
	if errors.Is(err, store.ErrHeld) {
		return nil, fmt.Errorf("%w on %s (process %d); see: autobuild list",
			scheduler.ErrBusy, id, working.Holder().PID)
	}
	if err != nil {
		return nil, err
	}
	lease.Holder().Owner.End(time.Second)
	if err := lease.Sign(store.Holder{Owner: p.Owner}); err != nil {
		lease.Release()
		return nil, err
	}
	return lease.Release, nil
}

// storedOr is the stored record with wanted's id, or wanted if there is none. It refuses one that is of other work.
func storedOr(s store.Store, wanted *Record) (*Record, error) {
	stored, err := Read(s, wanted.ID)
	if err != nil {
		return nil, err
	}
	if stored == nil {
		return wanted, nil
	}
	if what := stored.difference(wanted.Request); what != "" {
		return nil, workspace.Refuse("the run %s exists, with another %s; "+
			"choose another id, or type: autobuild resume %[1]s", stored.ID, what)
	}
	return stored, nil
}
