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
package query

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"autobuild/backlog"
	"autobuild/internal/budget"
	"autobuild/internal/config"
	"autobuild/internal/text"
	"autobuild/session/agent"
	"autobuild/session/prompt"
	"autobuild/session/worktree"
)

// DefaultTries is how many replies a question gets, unless it says otherwise.
const DefaultTries = 3

// Spent, as a budget, lets no session start. A reply that was kept earlier still counts.
const Spent = -1

// Asker is a project in which questions are asked. It is safe for concurrent use.
type Asker struct {
	Root   string // the top of the checkout, which gets the logs
	Config config.Config
	Pool   *worktree.Pool
}

// Question asks for a T, a struct. Its schema is inferred: a field is required
// unless it is omitempty, and its `jsonschema` tag describes it.
type Question[T any] struct {
	// Kind is the kind of session, as package prompts names it. Name, one path
	// component, starts the names of its log folders.
	Kind, Name string
	// Commit is what the session sees in its working directory. With "" that is an empty folder.
	Commit string
	Prompt string
	// Data is what Prompt was filled in from. It is logged, so that the session can be judged, and replayed under another prompt.
	Data any
	// Files go into the session's folder, by name. Their paths are added to the prompt.
	Files map[string]string
	// Task, if set, may choose another agent, model or timeout.
	Task *backlog.Task
	// Shape, if set, adds to the inferred schema: enums, lengths.
	Shape func(*jsonschema.Schema)
	// Check, if set, says what is wrong with a reply that fits the schema. The model is shown its text.
	Check func(*T) error
	Tries int
	// BudgetUSD caps what this call's sessions cost together. Zero is no limit,
	// and so is any amount for an agent that reports no cost. Less than zero starts none.
	BudgetUSD float64
	// Starting, if set, is called before each session, with what was wrong with the reply before it.
	Starting func(problem error)

	// Keep, if set, stores each session's Turn before anything is made of it,
	// and Earlier are those that it stored before a kill. They are not asked for
	// again. With Keep, Name must belong to this question alone.
	Keep    func(Turn) error
	Earlier []Turn
}

// Turn is what one session replied, and cost.
type Turn struct {
	Session string          `json:"session"` // the name of its log folder
	Reply   json.RawMessage `json:"reply,omitempty"`
	// Trouble says why there is no reply. Such a turn uses a try, unless Stop is set.
	Trouble string    `json:"trouble,omitempty"`
	Stop    Reason    `json:"stop,omitempty"`
	ResetAt time.Time `json:"reset_at,omitzero"`
	budget.Cost
}

// Reason says why a question has no answer.
type Reason string

// The reasons. Only Invalid is the model's fault.
const (
	Invalid     Reason = "invalid" // the tries are used up
	Limit       Reason = "limit"   // a usage limit or an overload
	Auth        Reason = "auth"
	Credit      Reason = "credit"
	Budget      Reason = "budget"
	CannotStart Reason = "cannot-start"
	Stopped     Reason = "stopped" // the context ended, or the asker was killed
)

// Failure is the error of a question that has no answer.
type Failure struct {
	Reason  Reason
	Message string
	ResetAt time.Time // when a Limit lifts, if the agent said
}

func (f *Failure) Error() string { return f.Message }

// Ask returns the first valid reply. The cost is of the sessions that are not
// in q.Earlier, and counts after an error too. An error is a *Failure, unless
// it comes from q.Keep, git or the disk.
func Ask[T any](ctx context.Context, a Asker, q Question[T]) (*T, budget.Cost, error) {
	var cost budget.Cost
	schema, accept, err := q.acceptor()
	if err != nil {
		return nil, cost, err
	}
	s := try{Asker: a, kind: q.Kind, commit: q.Commit, files: q.Files, task: q.Task, schema: schema, prompt: q.Prompt, data: q.Data}
	var problem error
	for n, tries := 0, 0; ; n++ {
		var turn Turn
		if n < len(q.Earlier) {
			turn = q.Earlier[n]
		} else {
			if s.budget = q.BudgetUSD - cost.CostUSD; q.BudgetUSD != 0 && s.budget <= 0 {
				return nil, cost, &Failure{Reason: Budget, Message: "the budget is spent"}
			}
			s.name = fmt.Sprintf("%s-%d", q.Name, n+1)
			var found bool
			if q.Keep != nil {
				turn, found = s.recover()
			} else {
				s.name = a.unused(q.Name)
			}
			if !found {
				if ctx.Err() != nil {
					return nil, cost, &Failure{Reason: Stopped, Message: "the session was stopped"}
				}
				if q.Starting != nil {
					q.Starting(problem)
				}
				if turn, err = s.run(ctx); err != nil {
					return nil, cost, err
				}
			}
			if cost = cost.Add(turn.Cost); q.Keep != nil {
				if err := q.Keep(turn); err != nil {
					return nil, cost, err
				}
			}
			if turn.Stop != "" && !found {
				return nil, cost, &Failure{turn.Stop, turn.Trouble, turn.ResetAt}
			}
		}
		if turn.Stop != "" {
			continue
		}
		var reply *T
		if reply, problem = accept(turn); n >= len(q.Earlier) {
			s.note(turn, problem)
		}
		if problem == nil {
			return reply, cost, nil
		}
		if tries++; tries >= cmp.Or(q.Tries, DefaultTries) && n+1 >= len(q.Earlier) {
			return nil, cost, &Failure{Reason: Invalid, Message: fmt.Sprintf("no valid reply in %s; the last: %s",
				text.Count(tries, "session"), text.Head(text.Line(text.Redact(problem.Error())), 1000))}
		}
		s.prompt = q.Prompt + again(turn, problem)
	}
}

// acceptor returns the schema, and the function that reads a turn's reply by it.
func (q Question[T]) acceptor() (string, func(Turn) (*T, error), error) {
	schema, err := jsonschema.For[T](nil)
	if err != nil {
		return "", nil, err
	}
	if q.Shape != nil {
		q.Shape(schema)
	}
	written, err1 := json.Marshal(schema)
	resolved, err2 := schema.Resolve(nil)
	return string(written), func(t Turn) (*T, error) {
		if t.Reply == nil {
			return nil, errors.New(t.Trouble)
		}
		var loose any
		reply := new(T)
		err := json.Unmarshal(t.Reply, &loose)
		if err == nil {
			err = resolved.Validate(loose)
		}
		if err == nil {
			err = json.Unmarshal(t.Reply, reply)
		}
		if err == nil && q.Check != nil {
			err = q.Check(reply)
		}
		return reply, err
	}, errors.Join(err1, err2)
}

// again is what a session is told of the reply before it.
func again(t Turn, problem error) string {
	var b strings.Builder
	b.WriteString("\n\n## An earlier reply was refused\n\n")
	if t.Reply != nil {
		b.WriteString(prompt.Fence(text.Head(string(t.Reply), 64<<10)) + "\n\n")
	}
	b.WriteString("What was wrong:\n\n" + prompt.Fence(text.Head(problem.Error(), 8<<10)) + "\n\nGive the whole reply again, with that fixed.\n")
	return b.String()
}

var stops = map[agent.Failure]Reason{agent.Limit: Limit, agent.Auth: Auth, agent.Credit: Credit, agent.Budget: Budget}
