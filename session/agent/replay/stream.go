package replay

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
)

type object = map[string]any

// stream writes events as Claude Code does. It keeps its first error for finish.
type stream struct {
	enc   *json.Encoder
	calls int
	err   error
}

func newStream(w io.Writer) *stream { return &stream{enc: json.NewEncoder(w)} }

func (s *stream) emit(event object) { s.err = cmp.Or(s.err, s.enc.Encode(event)) }

func (s *stream) message(role string, block object) {
	s.emit(object{"type": role, "message": object{"role": role, "content": []object{block}}})
}

func (s *stream) say(text string) { s.message("assistant", object{"type": "text", "text": text}) }

// tool reports do as a call of the Bash tool.
func (s *stream) tool(command string, do func() (string, error)) error {
	s.calls++
	id := fmt.Sprintf("replay_%d", s.calls)
	s.message("assistant", object{"type": "tool_use", "id": id, "name": "Bash", "input": object{"command": command}})
	output, err := do()
	if err != nil {
		output = err.Error()
	}
	s.message("user", object{"type": "tool_result", "tool_use_id": id, "content": output, "is_error": err != nil})
	return err
}

// finish ends the session. reply is nil unless it was asked a question.
func (s *stream) finish(summary string, reply object) error {
	s.say(summary)
	end := object{
		"type":           "result",
		"subtype":        "success",
		"is_error":       false,
		"result":         summary,
		"num_turns":      s.calls + 1,
		"total_cost_usd": 0,
	}
	if reply != nil {
		end["structured_output"] = reply
	}
	s.emit(end)
	return s.err
}
