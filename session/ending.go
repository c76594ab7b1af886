package session

import (
	"cmp"
	"encoding/json"
	"strings"

	"autobuild/backlog/store"
	"autobuild/internal/budget"
	"autobuild/session/agent"
)

// Ending is how a session ended, and what it cost.
type Ending struct {
	// Outcome is what the agent's own output says. Its Failure is the detail behind Cause.
	agent.Outcome
	// Cut is why the agent did not run to its own end, such as store.Deadline. Problem says so in words.
	Cut     store.Cause
	Problem string
	// ExitedWell says that an agent with no final event of its own exited with 0.
	ExitedWell bool
	// RefusedHosts are those that the sandbox kept from the agent.
	RefusedHosts []string
}

// accountCauses are the agent's failures that lie with its account, and say nothing of the work.
var accountCauses = map[agent.Failure]store.Cause{
	agent.Limit:  store.RateLimit,
	agent.Auth:   store.NoLogin,
	agent.Credit: store.NoCredit,
	agent.Budget: store.ShareSpent,
}

// Cause is why the session ended, and what the agent or autobuild said of that, if anything.
// It is store.NoResult if the agent gave out, and "" if nothing went wrong.
func (e Ending) Cause() (cause store.Cause, detail string) {
	if e.Cut == store.Stopped || e.Cut == store.Unsaved {
		return e.Cut, e.Problem
	}
	// An agent that waits for a limit to lift looks as if it had stalled, so its account comes first.
	if cause, found := accountCauses[e.Failure]; found {
		return cause, e.Message
	}
	switch {
	case e.Cut != "":
		return e.Cut, e.Problem
	case e.Failure != agent.None:
		return store.NoResult, e.Message
	}
	return "", ""
}

// Trouble says why the agent did not finish its reply, or is "" if it did.
func (e Ending) Trouble() string {
	finished := e.Final || e.ExitedWell && e.Cut == ""
	switch {
	case finished && e.Failure == agent.None:
		return ""
	case e.Cut != "":
		return e.Problem
	case e.Failure != agent.None:
		return cmp.Or(e.Message, "the agent failed")
	}
	return "the agent exited before it had finished"
}

// Cost is what the session used. Its tokens are counted only if it reported no price for them.
func (e Ending) Cost() budget.Cost {
	if e.CostUSD > 0 {
		return budget.Cost{Sessions: 1, CostUSD: e.CostUSD, Estimate: e.Estimated}
	}
	return budget.Cost{Sessions: 1, Unpriced: e.Tokens.Total()}
}

// LastObject finds the last JSON object in a reply, or is nil.
func LastObject(reply string) (found json.RawMessage) {
	const mostTries = 1000
	for range mostTries {
		start := strings.IndexByte(reply, '{')
		if start < 0 {
			break
		}
		var object json.RawMessage
		if json.NewDecoder(strings.NewReader(reply[start:])).Decode(&object) == nil {
			found = object
		}
		reply = reply[start+max(len(object), 1):]
	}
	return found
}
