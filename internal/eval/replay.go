package eval

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/google/jsonschema-go/jsonschema"

	"autobuild/internal/budget"
	"autobuild/reaper/verifier"
	"autobuild/session/prompt"
	"autobuild/session/query"
)

// replay is an order to run a case's session again.
type replay struct {
	of     *Case
	name   string
	prompt prompt.Prompt
	// heldTo is the prompt that the new session is judged by, so that a prompt gains nothing by asking for less.
	heldTo prompt.Prompt
}

// folder is the name of the new session's log folder.
func (r replay) folder() string { return r.name + "-1" }

// replay runs a session again, and returns the new case. That is nil after an error.
func (e *Evaluator) replay(ctx context.Context, r replay, limit budget.Cap) (*Case, error) {
	if r.of.isTask() {
		return e.replayTask(ctx, r, limit)
	}
	return e.replayQuestion(ctx, r, limit)
}

func (e *Evaluator) replayQuestion(ctx context.Context, r replay, limit budget.Cap) (*Case, error) {
	c := r.of
	rendered, renderErr := c.render(r.prompt)
	heldTo, heldToErr := c.render(r.heldTo)
	var schema jsonschema.Schema
	schemaErr := json.Unmarshal(c.note.Schema, &schema)
	if err := errors.Join(renderErr, heldToErr, schemaErr); err != nil {
		return nil, err
	}
	q := query.Question[map[string]any]{
		Kind:   c.Kind,
		Name:   r.name,
		Commit: c.note.Commit,
		Prompt: rendered,
		Files:  c.givenFiles(),
		Shape:  func(s *jsonschema.Schema) { *s = schema },
		Tries:  1,
		Cap:    limit,
	}
	if c.Task != "" { // the verifier's, or an inquiry
		q.Choice = verifier.Choice(c.p.Config)
		q.About = c.Task
	}
	// The reply is read from the logs, like any case's. One that was refused is an outcome to compare.
	if _, err := ask(ctx, e, c.p, q); err != nil && !noValidReply(err) {
		return nil, err
	}
	again := questionCase(c.p, r.folder())
	if again == nil {
		return nil, errors.New("the logs of " + r.name + " were deleted")
	}
	again.Task = c.Task
	again.heldTo = heldTo
	return again, nil
}

// render is what the case would be told under a prompt. After an error it cannot be replayed with that one.
func (c *Case) render(p prompt.Prompt) (string, error) {
	if c.isTask() {
		rerun, err := c.rerun()
		if err != nil {
			return "", err
		}
		return rerun.Told(p, c.Dir, "")
	}
	data, err := prompt.Thaw(c.note.Data)
	if err != nil {
		return "", err
	}
	kept, err := c.hasCommit(c.note.Commit)
	if err != nil {
		return "", err
	}
	if c.note.Commit != "" && !kept {
		return "", errors.New("git no longer has the files that it read")
	}
	return p.Render(data)
}
