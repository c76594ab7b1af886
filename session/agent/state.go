package agent

import (
	"cmp"
	"encoding/json"
	"strings"
)

// state is what a session's events add up to.
type state struct {
	Progress
	open       map[string]bool // tool calls with no result yet
	model      string
	version    string
	finalText  string
	structured json.RawMessage
	// trouble is an API error that the agent has not got past. It explains an
	// ending that gives no reason of its own, such as being stopped while retrying.
	trouble Event
	failure Event
	events  []Event // not yet reported

	conversation string // its id
}

// emit records an event.
func (s *state) emit(e Event) {
	e.Model = cmp.Or(e.Model, s.model)
	switch e.Kind {
	case KindText:
		if strings.TrimSpace(e.Text) == "" {
			return
		}
		s.finalText = e.Text
		s.Activity = strings.TrimSpace(e.Text)
		s.trouble = Event{}
	case KindToolCall:
		if len(e.Arguments) == 0 || e.Arguments[0] != '{' {
			e.Arguments = json.RawMessage("{}")
		}
		s.ToolCalls++
		s.Activity = e.Describe()
		s.trouble = Event{}
		if len(s.open) < idLimit {
			s.open[e.ToolID] = true
		}
	case KindToolResult:
		delete(s.open, e.ToolID)
	case KindUsage:
		if e.Tokens.Total() == 0 && e.CostUSD == 0 {
			return
		}
		s.Tokens = s.Tokens.Add(e.Tokens)
		s.CostUSD += e.CostUSD
	case KindLimit:
		s.Activity = e.Text
		if e.Failure != None {
			s.trouble = e
		}
	case KindFailure:
		s.failure = e
		s.Activity = e.Text
	}
	s.events = append(s.events, e)
}

// emitResult records what a tool call returned.
func (s *state) emitResult(toolID, output string, failed bool) {
	s.emit(Event{Kind: KindToolResult, ToolID: toolID, Text: output, IsError: failed})
}

// fail records that the agent gave up. An unknown cause is a Crash.
func (s *state) fail(failure Failure, message string) {
	e := Event{Kind: KindFailure, Failure: cmp.Or(failure, Crash), Text: message}
	if e.Failure == Limit {
		e.ResetAt = s.trouble.ResetAt
	}
	s.emit(e)
}

// finish records the agent's final event.
func (s *state) finish() {
	s.Final = true
	clear(s.open)
}

// resume records that the agent carries on after what looked like its end.
func (s *state) resume() {
	s.Final = false
	s.failure = Event{}
}

// Describe names a tool call by its most telling argument.
func (e Event) Describe() string {
	var args struct {
		Command, FilePath, Path, Pattern, URL, Query, Description string
		File                                                      string `json:"file_path"`
	}
	decode(e.Arguments, &args)
	file := cmp.Or(args.File, args.FilePath)
	subject := cmp.Or(args.Command, file, args.Pattern, args.Path, args.URL, args.Query, args.Description)
	if subject == "" {
		return e.ToolName
	}
	return e.ToolName + ": " + subject
}

// content is text given either as a string or as a list of blocks.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(c)) == nil {
		return nil
	}
	var blocks []struct{ Text string }
	decode(data, &blocks)
	var texts []string
	for _, block := range blocks {
		if block.Text != "" {
			texts = append(texts, block.Text)
		}
	}
	*c = content(strings.Join(texts, "\n"))
	return nil
}
