package request

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"autobuild/backlog/store"
	"autobuild/integrate/forge"
	"autobuild/internal/event"
	"autobuild/internal/keyval"
	"autobuild/internal/proc"
	"autobuild/internal/scheduler"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
)

// PromptLimit bounds a prompt.
const PromptLimit = 256 << 10

// Options are what one call needs beside the record.
type Options struct {
	// Settings override the project's, as KEY=VALUE. They are kept for later calls, unless they may hold a secret.
	Settings []string
	Events   event.Sink
	// Signals are as for drain.Options. One of them leaves the request Interrupted.
	Signals <-chan os.Signal
	// Answers are by question id. Those to questions that are settled already are ignored.
	Answers map[string]string
	// Ask, if set, puts a question to a person. An empty answer leaves it waiting.
	Ask func(ctx context.Context, q Question) string
	// Accept delivers a Failed result although the validator found gaps. It never passes failed checks.
	Accept bool
	// Again leaves a stopped request the budgets, tries and fix rounds that it had, so that the call can be repeated at no cost.
	Again bool
	// Forge replaces the one that the remote and the user's logins lead to.
	Forge forge.Forge
	// View, if set, shows the loop while it runs.
	View func(*workspace.Project) (events event.Sink, end func())
}

// Start works on a new request, or on the one that has its id. p is from
// project.OpenRepo, and is left with the request's settings. An error leaves a
// request that has begun Interrupted; after a project.Refusal nothing was spent.
func Start(ctx context.Context, p *workspace.Project, q Request, o Options) (*Summary, error) {
	if q.ID == "" {
		q.ID = strings.ToLower(string(proc.NewOwner()[:6]))
	}
	q.Kind = cmp.Or(q.Kind, KindDo)
	q.Prompt, q.Title, q.Body = strings.TrimSpace(text.Redact(keyval.Unix(q.Prompt))), text.Redact(q.Title), text.Redact(q.Body)
	switch {
	case !ValidID(q.ID):
		return nil, workspace.Refuse("%q cannot be a run's id; use up to 64 small letters, digits, dashes and underscores", q.ID)
	case q.Prompt == "":
		return nil, workspace.Refuse("the prompt is empty; say what you want done")
	case len(q.Prompt) > PromptLimit || len(q.Body) > 8<<10:
		return nil, workspace.Refuse("the prompt may have %d KiB, and the body 8 KiB; put the long text in a committed file, and refer to it", PromptLimit>>10)
	}
	for _, branch := range []string{q.From, q.Onto} {
		if branch != "" && (!text.ValidRef(branch) || branch == "HEAD") {
			return nil, workspace.Refuse("%q is not the name of a branch", branch)
		}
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
	lock := p.Working(wanted.ID)
	lease, err := lock.Take(200 * time.Millisecond)
	if errors.Is(err, store.ErrHeld) {
		return nil, fmt.Errorf("%w on %s (process %d); see: autobuild list", scheduler.ErrBusy, wanted.ID, lock.Holder().PID)
	} else if err != nil {
		return nil, err
	}
	defer lease.Release()
	lease.Holder().Owner.End(time.Second)
	if err := lease.Sign(store.Holder{Owner: p.Owner}); err != nil {
		return nil, err
	}
	r, err := Read(p.Store, wanted.ID)
	if err != nil {
		return nil, err
	} else if other := r.differs(wanted.Request); other != "" {
		return nil, workspace.Refuse("the run %s exists, with another %s; choose another id, or type: autobuild resume %[1]s", r.ID, other)
	}
	if o.Events == nil {
		o.Events = func(event.Event) {}
	}
	e := &engine{Options: o, p: p, r: cmp.Or(r, wanted)}
	if err := e.configure(ctx); err != nil {
		return nil, err
	}
	if e.r.State != Done {
		if err := e.interruptible(ctx, e.open); e.signal != 0 {
			e.r.State = Running // and so shown as Interrupted
		} else if err != nil {
			return nil, err
		} else if err := e.run(ctx); err != nil {
			return nil, fmt.Errorf("%s; nothing is lost, so carry on with: autobuild resume %s", err.Error(), e.r.ID) // and no longer a refusal
		}
	}
	return e.summary(ctx)
}

// differs names what in q asks for other work than r, or would send it elsewhere.
func (r *Record) differs(q Request) string {
	switch {
	case r == nil:
	case q.Prompt != r.Prompt || q.Kind != r.Kind:
		return "prompt"
	case q.NoPush != r.NoPush && !r.NoRemote:
		return "choice of --no-push"
	case q.Onto != r.Onto:
		return "--onto"
	case q.From != "" && q.From != r.From:
		return "--from"
	}
	return ""
}

// Steerable refuses to change a task of p's request where the change would never reach the result.
// An undo can also come too late for a request that is at work.
func Steerable(p *workspace.Project, undo bool) error {
	switch r, err := Read(p.Store, p.Request); {
	case r == nil:
		return err
	case r.State == Done:
		return workspace.Refuse("the run %s is done, so its tasks no longer change its result; use git on its branch, or start another with: autobuild do", r.ID)
	case undo && p.Working(r.ID).Held():
		return fmt.Errorf("%w; end it first with: autobuild stop --run %s", scheduler.ErrBusy, r.ID)
	}
	return nil
}
