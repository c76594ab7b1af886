package runner

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/text"
	"autobuild/session"
	"autobuild/session/agent"
	"autobuild/session/worktree"
)

// What a record takes from a result.
const (
	resultLimit   = 1 << 20
	summaryLimit  = 8 << 10
	followupLimit = 50
)

// result is a session's own report. Its task and commit are never trusted, so they are not read.
type result struct {
	cause     store.Cause
	summary   string
	followups []store.Followup
	untitled  []string // follow-ups with no title, as they were written
}

// readResult returns nil unless the session has written a valid result.
func readResult(dir string) *result {
	file, err := worktree.ReadLog(filepath.Join(dir, ResultFile))
	if err != nil {
		return nil
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, resultLimit))
	var raw struct {
		Status             string
		Summary, Followups any
	}
	if json.NewDecoder(bytes.NewReader(data[max(bytes.IndexByte(data, '{'), 0):])).Decode(&raw) != nil {
		return nil
	}
	r := &result{summary: prose(raw.Summary, summaryLimit), cause: map[string]store.Cause{
		"COMPLETE": store.Complete, "BLOCKED": store.GaveUp, "NEEDS_HUMAN": store.Question,
	}[strings.ToUpper(strings.TrimSpace(raw.Status))]}
	if r.cause == "" {
		return nil
	}
	list, isList := raw.Followups.([]any)
	if !isList && prose(raw.Followups, 200) != "" {
		list = []any{raw.Followups}
	}
	for _, item := range list {
		fields, ok := item.(map[string]any)
		if !ok {
			fields = map[string]any{"title": item}
		}
		f := store.Followup{Title: text.Line(prose(fields["title"], 200)), Notes: prose(fields["notes"], 4<<10)}
		f.Priority, _ = strconv.Atoi(prose(fields["priority"], 9))
		switch {
		case f.Title != "":
			r.followups = append(r.followups, f)
		case ok && len(fields) > 0:
			said, _ := json.Marshal(fields)
			r.untitled = append(r.untitled, text.Line(prose(string(said), 300)))
		}
	}
	return r
}

// addFollowups gives the record the result's follow-ups, and notes those that it cannot take.
func (res *result) addFollowups(r *store.Record) {
	var surplus []string
	for _, f := range res.followups {
		switch {
		case slices.ContainsFunc(r.Followups, func(known store.Followup) bool { return known.Title == f.Title }):
		case len(r.Followups) < followupLimit:
			r.Followups = append(r.Followups, f)
		default:
			surplus = append(surplus, f.Title)
		}
	}
	note := func(items []string, why string) {
		if len(items) > 0 && !slices.Contains(r.Unfiled, text.List(items)+why) {
			r.Unfiled = append(r.Unfiled, text.List(items)+why)
		}
	}
	note(surplus, fmt.Sprintf(": a task may have %d", followupLimit))
	note(res.untitled, ": it has no title")
}

// prose makes any JSON value safe, bounded text.
func prose(value any, limit int) string {
	if value == nil {
		return ""
	}
	return text.Head(strings.TrimSpace(text.Plain(text.Redact(fmt.Sprint(value)))), limit)
}

// ending is how a session ended, apart from its result.
type ending struct {
	cut        store.Cause // why it did not run to its own end
	problem    string
	outcome    agent.Outcome
	exitedWell bool // with 0, and the agent is one that need not write a result
}

func ended(r session.Ending) ending { return ending{r.Cut, r.Problem, r.Outcome, r.ExitedWell} }

// cause decides why the session ended. A valid result stands, whatever happened after it.
func (e ending) cause(res *result) (store.Cause, string) {
	byFailure, accountsFault := map[agent.Failure]store.Cause{
		agent.Limit: store.RateLimit, agent.Auth: store.NoLogin, agent.Credit: store.NoCredit, agent.Budget: store.ShareSpent,
	}[e.outcome.Failure]
	switch {
	case res != nil && res.cause == store.Complete:
		return store.Complete, ""
	case res != nil:
		return res.cause, cmp.Or(res.summary, "the agent gave no reason")
	case accountsFault && e.cut != store.Stopped && e.cut != store.Unsaved:
		return byFailure, e.outcome.Message
	case e.cut != "":
		return e.cut, cmp.Or(e.problem, map[store.Cause]string{
			store.Stopped: "its session was stopped", store.Died: "its runner died", store.Vanished: "its session's folders were deleted",
		}[e.cut])
	case e.exitedWell && e.outcome.Failure == agent.None:
		return store.Complete, ""
	}
	reason := cmp.Or(map[agent.Failure]string{
		agent.Turns: "the agent ran out of turns", agent.Context: "the agent ran out of context", agent.Crash: "the agent failed",
	}[e.outcome.Failure], "the agent wrote no valid "+ResultFile)
	if e.outcome.Message != "" {
		reason += ": " + e.outcome.Message
	}
	return store.NoResult, reason
}

// record writes the ending and its cost into r.
func (e ending) record(r *store.Record, res *result) {
	cause, reason := e.cause(res)
	r.Set(backlog.StateQueued, cause, reason)
	if res != nil {
		r.Summary = res.summary
		res.addFollowups(r)
	} else if cause == store.Complete {
		r.Summary = prose(text.Tail(e.outcome.FinalText, summaryLimit/4), summaryLimit)
	}
	s, o := &r.Session, e.outcome
	cost := max(o.CostUSD, 0)
	s.End, s.ResetAt, s.CostUSD, s.Estimate = time.Now().UTC(), o.ResetAt, cost, o.Estimated && cost > 0
	s.TokensIn, s.TokensOut = o.Tokens.Total()-o.Tokens.Output, o.Tokens.Output
	var unpriced int64
	if cost == 0 {
		unpriced = o.Tokens.Total()
	}
	s.Early = cause == store.NoResult && o.ToolCalls == 0
	r.Charge(cost, s.Estimate, unpriced)
}
