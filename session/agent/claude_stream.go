package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

type claudeUsage struct {
	Input      int64 `json:"input_tokens"`
	Output     int64 `json:"output_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
}

type claudeMessage struct {
	ID, Model string
	Usage     claudeUsage
	Content   []struct {
		Type, Text, ID, Name string
		Input                json.RawMessage
		ToolUseID            string `json:"tool_use_id"`
		Content              content
		IsError              bool `json:"is_error"`
	}
}

// claudeLine has the fields of every type of line.
type claudeLine struct {
	Type, Subtype, Model string
	Version              string `json:"claude_code_version"`
	SessionID            string `json:"session_id"`
	Message              claudeMessage
	Event                struct {
		Type    string
		Message claudeMessage
		Usage   claudeUsage
	}
	Error       string
	ErrorStatus int `json:"error_status"`
	RateLimit   struct {
		Status         string
		ResetsAt       int64
		IsUsingOverage bool
	} `json:"rate_limit_info"`

	// The rest are those of a result.
	IsError        bool    `json:"is_error"`
	TerminalReason string  `json:"terminal_reason"`
	APIErrorStatus int     `json:"api_error_status"`
	CostUSD        float64 `json:"total_cost_usd"`
	Result         string
	Errors         []string
	Structured     json.RawMessage `json:"structured_output"`
	ModelUsage     map[string]struct {
		InputTokens, OutputTokens, CacheReadInputTokens, CacheCreationInputTokens int64
	}
}

// claudeFailure classifies the names that Claude gives to errors and endings.
func claudeFailure(name string) Failure {
	switch name {
	case "rate_limit", "server_error", "overloaded":
		return Limit
	case "authentication_failed", "oauth_org_not_allowed":
		return Auth
	case "billing_error":
		return Credit
	case "error_max_turns":
		return Turns
	case "prompt_too_long":
		return Context
	case "error_max_budget_usd":
		return Budget
	}
	return None
}

type claudeStream struct {
	counted   map[string]Tokens // by message: usage is repeated for each of its blocks
	streaming claudeMessage     // the reply that partial events belong to
	resetAt   time.Time         // of a usage limit that is in force
}

func claudeDecoder() decoder {
	c := &claudeStream{counted: map[string]Tokens{}}
	return decoder{line: c.line}
}

func (c *claudeStream) line(s *state, line []byte) {
	var l claudeLine
	if !decode(line, &l) {
		return
	}
	switch l.Type {
	case "system":
		switch l.Subtype {
		case "init":
			s.resume()
			s.model = l.Model
			s.version = l.Version
			s.noteConversation(l.SessionID)
		case "api_retry":
			failure := cmp.Or(claudeFailure(l.Error), byStatus(l.ErrorStatus), Limit)
			c.emitLimit(s, failure, fmt.Sprintf("retrying after an API error (%s)", l.Error))
		}
	case "rate_limit_event":
		c.rateLimit(s, &l)
	case "stream_event":
		switch l.Event.Type {
		case "message_start":
			c.streaming = l.Event.Message
			c.count(s, c.streaming, c.streaming.Usage)
		case "message_delta":
			c.count(s, c.streaming, l.Event.Usage)
		}
	case "assistant", "user":
		c.message(s, &l)
	case "result":
		c.result(s, &l)
	}
}

func (c *claudeStream) emitLimit(s *state, failure Failure, message string) {
	s.emit(Event{Kind: KindLimit, Failure: failure, Text: message, ResetAt: c.resetAt})
}

func (c *claudeStream) rateLimit(s *state, l *claudeLine) {
	var resetAt time.Time
	if l.RateLimit.ResetsAt > 0 {
		resetAt = time.Unix(l.RateLimit.ResetsAt, 0)
	}
	c.resetAt = time.Time{}
	switch {
	case l.RateLimit.Status == "rejected" && !l.RateLimit.IsUsingOverage:
		c.resetAt = resetAt
		c.emitLimit(s, Limit, "the usage limit is reached")
	case l.RateLimit.Status == "allowed_warning":
		s.emit(Event{Kind: KindLimit, Text: "the usage limit is near", ResetAt: resetAt})
	}
}

func (c *claudeStream) message(s *state, l *claudeLine) {
	m := l.Message
	for _, block := range m.Content {
		switch {
		case l.Error != "": // Claude's own words on an API error, not the model's
			failure := cmp.Or(claudeFailure(l.Error), byStatus(l.APIErrorStatus))
			s.trouble = Event{Failure: failure, Text: block.Text, ResetAt: c.resetAt}
		case block.Type == "text" && l.Type == "assistant":
			s.emit(Event{Kind: KindText, MessageID: m.ID, Model: m.Model, Text: block.Text})
		case block.Type == "tool_use":
			s.emit(Event{
				Kind:      KindToolCall,
				MessageID: m.ID,
				Model:     m.Model,
				ToolID:    block.ID,
				ToolName:  block.Name,
				Arguments: block.Input,
			})
		case block.Type == "tool_result":
			s.emitResult(block.ToolUseID, string(block.Content), block.IsError)
		}
	}
	c.count(s, m, m.Usage)
}

// count adds the part of a message's usage that has not been counted yet.
func (c *claudeStream) count(s *state, m claudeMessage, usage claudeUsage) {
	added := Tokens(usage).beyond(c.counted[m.ID])
	if added.Total() == 0 {
		return
	}
	if _, known := c.counted[m.ID]; !known && len(c.counted) >= idLimit {
		clear(c.counted)
	}
	c.counted[m.ID] = c.counted[m.ID].Add(added)
	s.Estimated = true
	cost := estimate(cmp.Or(m.Model, s.model), added)
	s.emit(Event{Kind: KindUsage, MessageID: m.ID, Model: m.Model, Tokens: added, CostUSD: cost})
}

func (c *claudeStream) result(s *state, l *claudeLine) {
	var total Tokens
	for _, u := range l.ModelUsage {
		total = total.Add(Tokens{
			Input:      u.InputTokens,
			Output:     u.OutputTokens,
			CacheRead:  u.CacheReadInputTokens,
			CacheWrite: u.CacheCreationInputTokens,
		})
	}
	s.emit(Event{Kind: KindUsage, Tokens: total.beyond(s.Tokens), CostUSD: max(0, l.CostUSD-s.CostUSD)})
	if l.CostUSD > 0 { // a result of 0 after tokens were used leaves the estimate standing
		s.CostUSD = l.CostUSD
		s.Estimated = false
	}
	s.finish()
	// An API failure has the subtype "success" too.
	if !l.IsError && !strings.HasPrefix(l.Subtype, "error") {
		s.finalText = cmp.Or(l.Result, s.finalText)
		s.failure = Event{}
		if string(l.Structured) != "null" {
			s.structured = l.Structured
		}
		return
	}
	failure := cmp.Or(
		claudeFailure(l.Subtype),
		claudeFailure(l.TerminalReason),
		s.trouble.Failure,
		byStatus(l.APIErrorStatus),
	)
	message := cmp.Or(l.Result, s.trouble.Text, strings.Join(l.Errors, "; "), l.TerminalReason)
	s.fail(failure, cmp.Or(message, "the session ended with an error"))
}
