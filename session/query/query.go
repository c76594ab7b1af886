// Package query puts one question to a fresh, read-only session, and returns a
// typed reply that has passed a JSON Schema and the caller's own check.
//
// The session works in a scratch worktree, with the project's agent, model and
// sandbox. Its logs are in .autobuild/sessions/NAME-N, like any session's, with
// a Note in NoteFile.
//
// The agent `command` has no read-only mode: whatever it writes is thrown away
// with the worktree. It gets the prompt on stdin and AUTOBUILD_SESSION_KIND, and
// its reply is the last JSON object that it prints.
//
// It is not part of autobuild's library: its names may change in any release.
package query

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"autobuild/backlog/store"
	"autobuild/internal/budget"
	"autobuild/internal/config"
	"autobuild/internal/text"
	"autobuild/session"
	"autobuild/session/prompt"
	"autobuild/session/worktree"
)

// DefaultTries is how many replies a question gets, unless it says otherwise.
const DefaultTries = 3

// Asker is a project in which questions are asked. It is safe for concurrent use.
type Asker struct {
	Root   string // the top of the checkout, which gets the logs
	Config config.Config
	Pool   *worktree.Pool
}

// Question asks for a T, a struct. Its schema is inferred: a field is required
// unless it is omitempty, and its `jsonschema` tag describes it.
type Question[T any] struct {
	// Kind is the kind of session, as package prompt names it. Name, one path
	// component, starts the names of its log folders.
	Kind, Name string
	// Commit is what the session sees in its working directory. With "" that is an empty folder.
	Commit string
	Prompt string
	// Data is what Prompt was filled in from. It is logged, so that the session
	// can be judged, and replayed under another prompt.
	Data any
	// Files go into the session's folder, by name. Their paths are added to the prompt.
	Files map[string]string
	// Choice may name another agent or model than the project's.
	Choice session.Choice
	// About, if set, is given to the session as AUTOBUILD_TASK_ID.
	About string
	// Shape, if set, adds to the inferred schema: enums, lengths.
	Shape func(*jsonschema.Schema)
	// Check, if set, says what is wrong with a reply that fits the schema. The model is shown its text.
	Check func(*T) error
	Tries int
	// Cap bounds what this call's sessions cost together, if the agent reports cost.
	// Under budget.Nothing no session starts, but a reply in Earlier still counts.
	Cap budget.Cap
	// Starting, if set, is called before each session, with what was wrong with the reply before it.
	Starting func(problem error)

	// Keep, if set, stores each session's Turn before anything is made of it,
	// and Earlier are those that it stored before a kill. They are not asked for
	// again. With Keep, Name must belong to this question alone.
	Keep    func(Turn) error
	Earlier []Turn
}

// asking is one call of Ask.
type asking[T any] struct {
	Asker
	Question[T]
	schema     *jsonschema.Resolved
	schemaText string

	cost    budget.Cost
	refused Turn  // the latest whose reply was not taken
	problem error // why not
}

// Ask returns the first valid reply. The cost is of the sessions that are not
// in q.Earlier, and counts after an error too. An error is a *Failure, unless
// it comes from q.Keep, git or the disk.
func Ask[T any](ctx context.Context, asker Asker, q Question[T]) (*T, budget.Cost, error) {
	a := &asking[T]{Asker: asker, Question: q}
	if err := a.inferSchema(); err != nil {
		return nil, a.cost, err
	}
	reply, err := a.untilValid(ctx)
	return reply, a.cost, err
}

func (a *asking[T]) inferSchema() error {
	schema, err := jsonschema.For[T](nil)
	if err != nil {
		return err
	}
	if a.Shape != nil {
		a.Shape(schema)
	}
	written, err := json.Marshal(schema)
	if err != nil {
		return err
	}
	a.schemaText = string(written)
	a.schema, err = schema.Resolve(nil)
	return err
}

// untilValid goes through the earlier turns and then new ones, until one has a valid reply or the tries are used up.
func (a *asking[T]) untilValid(ctx context.Context) (*T, error) {
	tries := 0
	for n := 1; ; n++ {
		turn, err := a.turn(ctx, n)
		if err != nil {
			return nil, err
		}
		if turn.Stop != "" {
			continue
		}
		reply, problem := a.read(turn)
		if n > len(a.Earlier) {
			a.writeNote(turn, problem)
		}
		if problem == nil {
			return reply, nil
		}
		a.refused, a.problem = turn, problem
		tries++
		if tries >= cmp.Or(a.Tries, DefaultTries) && n >= len(a.Earlier) {
			last := text.Head(text.Line(text.Redact(problem.Error())), 1000)
			message := fmt.Sprintf("no valid reply in %s; the last: %s", text.Count(tries, "session"), last)
			return nil, &Failure{Cause: store.NoResult, Message: message}
		}
	}
}

// turn gets the n-th turn: from Earlier, from the logs that a kill left, or from a new session.
// A new session that is stopped short is an error. An old one is not, since its cause may be gone.
func (a *asking[T]) turn(ctx context.Context, n int) (Turn, error) {
	if n <= len(a.Earlier) {
		return a.Earlier[n-1], nil
	}
	left := a.Cap.Less(a.cost.CostUSD)
	if left == budget.Nothing {
		return Turn{}, &Failure{Cause: store.ShareSpent, Message: budgetSpent}
	}
	name := fmt.Sprintf("%s-%d", a.Name, n)
	if a.Keep == nil {
		name = a.unusedName(a.Name)
	} else if turn, found := a.recover(name); found {
		return turn, a.keep(turn)
	}
	if ctx.Err() != nil {
		return Turn{}, stopped()
	}
	if a.Starting != nil {
		a.Starting(a.problem)
	}
	turn, err := a.run(ctx, name, left)
	if err != nil {
		return turn, err
	}
	if err := a.keep(turn); err != nil {
		return turn, err
	}
	if turn.Stop != "" {
		return turn, &Failure{Cause: store.Cause(turn.Stop), Message: turn.Trouble, ResetAt: turn.ResetAt}
	}
	return turn, nil
}

func (a *asking[T]) keep(t Turn) error {
	a.cost = a.cost.Add(t.Cost)
	if a.Keep == nil {
		return nil
	}
	return a.Keep(t)
}

// read returns a turn's reply, or says what is wrong with it.
func (a *asking[T]) read(t Turn) (*T, error) {
	if t.Reply == nil {
		return nil, errors.New(t.Trouble)
	}
	var untyped any
	if err := json.Unmarshal(t.Reply, &untyped); err != nil {
		return nil, err
	}
	if err := a.schema.Validate(untyped); err != nil {
		return nil, err
	}
	reply := new(T)
	if err := json.Unmarshal(t.Reply, reply); err != nil {
		return nil, err
	}
	if a.Check == nil {
		return reply, nil
	}
	return reply, a.Check(reply)
}

// correction is what a session is told of the reply before it, if that was refused.
func (a *asking[T]) correction() string {
	if a.problem == nil {
		return ""
	}
	var b strings.Builder
	b.WriteString("\n\n## An earlier reply was refused\n\n")
	if a.refused.Reply != nil {
		b.WriteString(prompt.Fence(text.Head(string(a.refused.Reply), 64<<10)) + "\n\n")
	}
	b.WriteString("What was wrong:\n\n" + prompt.Fence(text.Head(a.problem.Error(), 8<<10)))
	b.WriteString("\n\nGive the whole reply again, with that fixed.\n")
	return b.String()
}
