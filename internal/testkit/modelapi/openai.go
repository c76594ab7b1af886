package modelapi

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// openai is a Responses request, from Codex or OpenCode.
type openai struct {
	Model string
	Tools []struct{ Name string }
	Input []struct {
		Type, Role      string
		Content, Output blocks
	}
}

func (o *openai) read(r *Request) bool {
	r.Model = o.Model
	replying := false // one reply can be several items
	for _, item := range o.Input {
		fromModel := item.Role == "assistant" || strings.HasSuffix(item.Type, "_call")
		switch {
		case fromModel && !replying:
			r.Turn++
		case strings.HasSuffix(item.Type, "_call_output"):
			r.LastResult = item.Output.text()
		case item.Role == "user":
			for _, block := range item.Content {
				r.userText(block.Text)
			}
		}
		replying = fromModel
	}
	return true // Codex can offer its tools inside the input, and makes no side requests
}

func (o *openai) reply(w http.ResponseWriter, step Step, id int64) {
	response := object{"id": fmt.Sprint("resp_", id)}
	sendEvent(w, "response.created", object{"response": response})
	if step.Text != "" {
		sendEvent(w, "response.output_item.done", object{"item": object{
			"type": "message", "id": fmt.Sprint("msg_", id), "role": "assistant",
			"content": []object{{"type": "output_text", "text": step.Text}},
		}})
	}
	name, input := step.call("exec_command", "cmd")
	if slices.Contains(o.Tools, struct{ Name string }{"bash"}) {
		name, input = step.call("bash", "command")
	}
	if name != "" {
		call := object{
			"type": "function_call", "id": fmt.Sprint("fc_", id), "call_id": fmt.Sprint("call_", id),
			"name": name, "arguments": encode(input), "status": "completed",
		}
		sendEvent(w, "response.output_item.added", object{"output_index": 0, "item": call})
		sendEvent(w, "response.output_item.done", object{"output_index": 0, "item": call})
	}
	response["usage"] = object{
		"input_tokens":         1300,
		"input_tokens_details": object{"cached_tokens": 300},
		"output_tokens":        50,
		"total_tokens":         1350,
	}
	sendEvent(w, "response.completed", object{"response": response})
}

var openaiErrors = map[Error]apiError{
	Auth:       {401, "invalid_api_key", "Incorrect API key"},
	Rate:       {429, "rate_limit_exceeded", "Too many requests this minute"},
	Quota:      {429, "usage_limit_reached", "The plan's limit is reached"},
	Credit:     {429, "insufficient_quota", "No credit is left"},
	Overloaded: {503, "server_is_overloaded", "Overloaded"},
	Context:    {200, "context_length_exceeded", "The input is too long"},
}

func (*openai) fail(w http.ResponseWriter, step Step) {
	e := openaiErrors[step.Error]
	detail := object{"type": e.kind, "code": e.kind, "message": e.message}
	if step.Error == Quota {
		detail["resets_at"] = step.ResetAt.Unix()
	}
	if e.status == http.StatusOK {
		response := object{"id": "resp_failed", "status": "failed", "error": detail}
		sendEvent(w, "response.failed", object{"response": response})
		return
	}
	sendJSON(w, e.status, object{"error": detail})
}
