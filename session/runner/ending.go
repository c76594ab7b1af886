package runner

import (
	"cmp"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/text"
	"autobuild/session"
	"autobuild/session/agent"
)

// These say what happened, where nothing more exact is known.
var (
	cutWords = map[store.Cause]string{
		store.Stopped:  "its session was stopped",
		store.Died:     "its runner died",
		store.Vanished: "its session's folders were deleted",
	}
	failureWords = map[agent.Failure]string{
		agent.Turns:   "the agent ran out of turns",
		agent.Context: "the agent ran out of context",
		agent.Crash:   "the agent failed",
	}
)

// causeOf decides why a task's session ended. A valid result stands, whatever happened after it.
func causeOf(end session.Ending, res *result) (cause store.Cause, reason string) {
	if res != nil && res.cause.Finished() {
		return res.cause, ""
	}
	if res != nil {
		return res.cause, cmp.Or(res.summary, "the agent gave no reason")
	}
	cause, detail := end.Cause()
	if cause == "" && end.ExitedWell { // such an agent need not write a result
		return store.Complete, ""
	}
	isExplained := end.Cut != "" || cause != "" && cause != store.NoResult // by a cut, or by its account
	if isExplained {
		return cause, cmp.Or(detail, cutWords[cause])
	}
	reason = cmp.Or(failureWords[end.Failure], "the agent wrote no valid "+ResultFile)
	if end.Message != "" {
		reason += ": " + end.Message
	}
	return store.NoResult, reason
}

// recordEnding writes into r how its session ended, and what that cost. res is nil if it left no result.
// The summary is that session's alone, until keepSummary.
func recordEnding(r *store.Record, end session.Ending, res *result) {
	cause, reason := causeOf(end, res)
	r.Set(backlog.StateQueued, cause, reason)
	r.NoChange = cause == store.NothingToChange
	if res != nil {
		r.Summary = res.summary
		res.addFollowups(r)
	} else if cause == store.Complete {
		r.Summary = prose(text.Tail(end.FinalText, summaryLimit/4), summaryLimit)
	}
	cost := end.Cost()
	s := &r.Session
	s.End = time.Now().UTC()
	s.Model = cmp.Or(text.Line(prose(end.Model, 200)), s.Model)
	s.ResetAt = end.ResetAt
	s.Conversation = end.Conversation
	s.RefusedHosts = end.RefusedHosts
	s.CostUSD, s.Estimate = cost.CostUSD, cost.Estimate
	s.TokensIn, s.TokensOut = end.Tokens.Total()-end.Tokens.Output, end.Tokens.Output
	s.Early = cause == store.NoResult && end.ToolCalls == 0
	r.Charge(cost.CostUSD, cost.Estimate, cost.Unpriced)
}
