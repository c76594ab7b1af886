// Package request carries a request from a prompt to task files (`plan`), or to one
// validated pull request (`do`).
//
// Start makes a request's record, or finds it, and works on it; Resume works on
// one that exists. Both may be called again after any kill: each model's reply
// is stored before it is used, and every other step can be repeated. The tasks
// are committed on a branch of their own, which scheduler.Run takes as its base.
//
// A `do` goes through these steps, each in a file of its name: open, planning,
// stage, build, validate and deliver. If validation adds tasks, it goes back to
// stage. A `plan` ends after planning, by writing its tasks into the checkout.
//
// Give each request a process of its own, since the scheduler owns its process's
// signals and orphans. Either call Start there, or run
//
//	autobuild do --json --id ID --from BRANCH [--onto BRANCH] [--no-plan] [--title T] [--body B] -
//	autobuild resume --json ID [--answers FILE]
//
// whose last line of output is a Summary. `do` with an id that exists resumes it.
package request

import (
	"cmp"
	"strings"

	"autobuild/internal/keyval"
	"autobuild/internal/proc"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
)

// The limits of a request's texts, in bytes.
const (
	PromptLimit = 256 << 10
	bodyLimit   = 8 << 10
)

// The kinds of request.
const (
	KindPlan = "plan"
	KindDo   = "do"
)

// Request is what was asked for. It does not change once the run has started.
type Request struct {
	// ID is letters, digits, dashes and underscores. By default one is made up.
	ID     string `json:"id"`
	Kind   string `json:"kind"`
	Prompt string `json:"prompt"`

	// From is the branch to start from, which the pull request is against.
	// By default it is the one that is checked out.
	From string `json:"from,omitempty"`
	// Onto is a branch on the remote, such as a pull request's, to start from and add commits to.
	Onto string `json:"onto,omitempty"`
	// NoPlan makes the prompt one task. NoPush stops at the local branch.
	NoPlan bool `json:"no_plan,omitempty"`
	NoPush bool `json:"no_push,omitempty"`
	// Title replaces the pull request's title. Body starts its text, and is
	// posted as it is, so it can close an issue.
	Title string `json:"title,omitempty"`
	Body  string `json:"body,omitempty"`
	// Guidance on how to work goes into each task, and is no part of what is validated or posted.
	Guidance string `json:"guidance,omitempty"`
}

// normalized is the request with its defaults filled in, and with no secrets in what is stored or posted.
func (q Request) normalized() Request {
	if q.ID == "" {
		q.ID = strings.ToLower(string(proc.NewOwner()[:6]))
	}
	q.Kind = cmp.Or(q.Kind, KindDo)
	q.Prompt = strings.TrimSpace(text.Redact(keyval.Unix(q.Prompt)))
	q.Title = text.Redact(q.Title)
	q.Body = text.Redact(q.Body)
	return q
}

// check refuses a malformed request.
func (q Request) check() error {
	switch {
	case !ValidID(q.ID):
		return workspace.Refuse("%q cannot be a run's id; "+
			"use up to 64 small letters, digits, dashes and underscores", q.ID)
	case q.Prompt == "":
		return workspace.Refuse("the prompt is empty; say what you want done")
	case len(q.Prompt) > PromptLimit || len(q.Body) > bodyLimit:
		return workspace.Refuse("the prompt may have %d KiB, and the body %d KiB; "+
			"put the long text in a committed file, and refer to it", PromptLimit>>10, bodyLimit>>10)
	}
	for _, branch := range []string{q.From, q.Onto} {
		if branch != "" && (!text.ValidRef(branch) || branch == "HEAD") {
			return workspace.Refuse("%q is not the name of a branch", branch)
		}
	}
	return nil
}
