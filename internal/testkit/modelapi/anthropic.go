package modelapi

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

// anthropic is a Messages request, from Claude Code or OpenCode.
type anthropic struct {
	Model    string
	Stream   bool
	Tools    []struct{ Name string }
	Messages []struct {
		Role    string
		Content blocks
	}
}

func (a *anthropic) read(r *Request) bool {
	r.Model = a.Model
	for _, message := range a.Messages {
		if message.Role == "assistant" {
			r.Turn++
		}
		for _, block := range message.Content {
			if block.Type == "tool_result" {
				r.LastResult = block.Content.text()
			} else if message.Role == "user" {
				r.userText(block.Text)
			}
		}
	}
	return len(a.Tools) > 0
}

func (a *anthropic) reply(w http.ResponseWriter, step Step, id int64) {
	shell := "Bash"
	for _, tool := range a.Tools {
		if strings.EqualFold(tool.Name, shell) {
			shell = tool.Name
		}
	}
	content := []object{}
	stop := "end_turn"
	if step.Text != "" {
		content = append(content, object{"type": "text", "text": step.Text})
	}
	if name, input := step.call(shell, "command"); name != "" {
		call := object{"type": "tool_use", "id": fmt.Sprint("toolu_", id), "name": name, "input": input}
		content = append(content, call)
		stop = "tool_use"
	}
	message := func(content []object, stop any, output int) object {
		return object{
			"id":          fmt.Sprint("msg_", id),
			"type":        "message",
			"role":        "assistant",
			"model":       a.Model,
			"content":     content,
			"stop_reason": stop,
			"usage": object{
				"input_tokens":                1000,
				"cache_creation_input_tokens": 200,
				"cache_read_input_tokens":     300,
				"output_tokens":               output,
			},
		}
	}
	if !a.Stream {
		sendJSON(w, http.StatusOK, message(content, stop, 50))
		return
	}
	sendEvent(w, "message_start", object{"message": message([]object{}, nil, 1)})
	for i, block := range content {
		// A block starts empty, and its content follows as a delta.
		var delta object
		if block["type"] == "text" {
			delta = object{"type": "text_delta", "text": block["text"]}
			block["text"] = ""
		} else {
			delta = object{"type": "input_json_delta", "partial_json": encode(block["input"])}
			block["input"] = object{}
		}
		sendEvent(w, "content_block_start", object{"index": i, "content_block": block})
		sendEvent(w, "content_block_delta", object{"index": i, "delta": delta})
		sendEvent(w, "content_block_stop", object{"index": i})
	}
	sendEvent(w, "message_delta", object{"delta": object{"stop_reason": stop}, "usage": object{"output_tokens": 50}})
	sendEvent(w, "message_stop", object{})
}

var anthropicErrors = map[Error]apiError{
	Auth:       {401, "authentication_error", "invalid x-api-key"},
	Rate:       {429, "rate_limit_error", "Too many requests this minute"},
	Quota:      {429, "rate_limit_error", "The plan's limit is reached"},
	Credit:     {400, "invalid_request_error", "Your credit balance is too low"},
	Overloaded: {529, "overloaded_error", "Overloaded"},
	Context:    {400, "invalid_request_error", "prompt is too long: 1200000 tokens > 1000000 maximum"},
}

func (*anthropic) fail(w http.ResponseWriter, step Step) {
	e := anthropicErrors[step.Error]
	if step.Error == Quota {
		w.Header().Set("Anthropic-Ratelimit-Unified-Status", "rejected")
		w.Header().Set("Anthropic-Ratelimit-Unified-Reset", strconv.FormatInt(step.ResetAt.Unix(), 10))
		w.Header().Set("Anthropic-Ratelimit-Unified-Representative-Claim", "five_hour")
	}
	w.Header().Set("Retry-After-Ms", "1") // OpenCode's retries cannot be turned off, only hurried
	sendJSON(w, e.status, object{"type": "error", "error": object{"type": e.kind, "message": e.message}})
}
