package agent

import (
	"encoding/json"
	"time"
)

// Kind says what an Event reports.
type Kind string

// The kinds of event.
const (
	KindText       Kind = "text"
	KindToolCall   Kind = "tool_call"
	KindToolResult Kind = "tool_result"
	KindUsage      Kind = "usage"
	KindLimit      Kind = "limit"   // a limit is near, or a request is being retried
	KindFailure    Kind = "failure" // the agent gave up
)

// Event is one thing that an agent did, in terms common to all agents.
// Its text is the agent's own: pass it through package text before showing it.
type Event struct {
	Kind Kind
	// Text is what the model said, what a tool returned, or what went wrong.
	Text string
	// MessageID groups the events of one model reply, for an agent that tells.
	MessageID string
	Model     string

	ToolName, ToolID string
	Arguments        json.RawMessage // of a tool call: a JSON object
	IsError          bool            // of a tool result

	// Tokens and CostUSD are what a usage event adds to those before it.
	Tokens  Tokens
	CostUSD float64

	Failure Failure
	ResetAt time.Time
}

// Tokens counts a model's usage. Input leaves out what was read from or written to the cache.
type Tokens struct {
	Input      int64 `json:"input"`
	Output     int64 `json:"output"`
	CacheRead  int64 `json:"cache_read"`
	CacheWrite int64 `json:"cache_write"`
}

// Add returns the sum of two counts.
func (t Tokens) Add(u Tokens) Tokens {
	return Tokens{
		Input:      t.Input + u.Input,
		Output:     t.Output + u.Output,
		CacheRead:  t.CacheRead + u.CacheRead,
		CacheWrite: t.CacheWrite + u.CacheWrite,
	}
}

// Total is the number of tokens of every kind.
func (t Tokens) Total() int64 { return t.Input + t.Output + t.CacheRead + t.CacheWrite }

// beyond returns how far each count in t is past the one in u.
func (t Tokens) beyond(u Tokens) Tokens {
	return Tokens{
		Input:      max(0, t.Input-u.Input),
		Output:     max(0, t.Output-u.Output),
		CacheRead:  max(0, t.CacheRead-u.CacheRead),
		CacheWrite: max(0, t.CacheWrite-u.CacheWrite),
	}
}

// Progress is how far a session has come.
type Progress struct {
	// Activity is one short line, safe for a terminal, on what the agent is doing now.
	Activity string
	// ToolCalls counts the calls made, and OpenTools those still running.
	ToolCalls, OpenTools int
	CostUSD              float64
	// Estimated says that CostUSD was worked out from tokens, not reported.
	Estimated bool
	Tokens    Tokens
	// Final says that the agent's final event was seen.
	Final bool
}

// Outcome is how a session ended. No Failure does not mean that work was done.
type Outcome struct {
	Progress
	Failure Failure
	// Message is the error, or else the agent's last words: short, and safe for a terminal.
	Message string
	// ResetAt is when a Limit lifts, if the agent said.
	ResetAt time.Time
	// FinalText is the agent's last reply, as it wrote it.
	FinalText string
	// Structured is the reply to a Request.Schema. It is nil if the agent gave none, and is not validated.
	Structured json.RawMessage
	// Model and Version are the model's name and the program's version, if the agent said.
	Model, Version string
	// Conversation is the id by which the agent can resume, if it said.
	Conversation string
}
