package agent

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"autobuild/internal/proc"
)

func openhands() *Agent {
	return &Agent{
		Name:         "openhands",
		Title:        "OpenHands",
		Untested:     true,
		AlwaysWrites: true,
		Profile: Profile{
			KeyVars:     "LLM_API_KEY",
			URLVars:     "LLM_BASE_URL",
			SettingVars: "LLM_*",
			Install:     uvInstall + "openhands",
			access:      openhandsAccess,
		},
		install: "uv tool install openhands",
		command: openhandsCommand,
		serves:  anyProvider,
		decoder: func() decoder { return decoder{line: openhandsLine} },
	}
}

// openhandsAccess finds the API by the first part of the model's name, unless the user gives its address.
func openhandsAccess(a *Access) {
	a.set("LITELLM_LOCAL_MODEL_COST_MAP", "True")
	s := service{KeyVars: "LLM_API_KEY", URLVars: "LLM_BASE_URL"}
	maker, _, _ := strings.Cut(a.get("LLM_MODEL"), "/")
	for _, v := range vendors() {
		if v.litellm == maker {
			s.URL = v.URL
		}
	}
	if s.URL != "" || a.get(s.URLVars) != "" {
		a.serve(s)
	} else if a.get(s.KeyVars) != "" {
		a.leaveVariable(s.KeyVars)
	}
}

func openhandsCommand(argv []string, r Request, p *provider) (Command, error) {
	if !r.Bypass {
		return Command{}, errors.New("agent openhands approves every action when unattended: " +
			"set dangerously_bypass_permissions to true, or choose another agent")
	}
	argv = append(argv, "--headless", "--json", "--override-with-envs", "-f", r.PromptFile)
	var env []string
	switch {
	case p != nil:
		env = []string{"LLM_MODEL=" + qualified(p.litellm, r.Model), "LLM_API_KEY=" + proc.Getenv(r.Env, p.KeyVars)}
	case r.Model != "":
		env = []string{"LLM_MODEL=" + r.Model}
	}
	return Command{Argv: argv, Env: env}, nil
}

func openhandsLine(s *state, line []byte) {
	var l struct {
		Kind, Source, Error, Code, Detail string
		ToolName                          string                    `json:"tool_name"`
		ToolCallID                        string                    `json:"tool_call_id"`
		Message                           struct{ Content content } `json:"llm_message"`
		Thought                           content
		Action                            json.RawMessage
		Observation                       struct {
			Content content
			IsError bool `json:"is_error"`
		}
	}
	if !decode(line, &l) {
		return
	}
	switch l.Kind {
	case "MessageEvent":
		if l.Source == "agent" {
			s.emit(Event{Kind: KindText, Text: string(l.Message.Content)})
		}
	case "ActionEvent":
		s.emit(Event{Kind: KindText, Text: string(l.Thought)})
		if l.ToolName != "finish" {
			s.emit(Event{Kind: KindToolCall, ToolID: l.ToolCallID, ToolName: l.ToolName, Arguments: l.Action})
			return
		}
		var action struct{ Message string }
		decode(l.Action, &action)
		s.emit(Event{Kind: KindText, Text: action.Message})
		s.finish()
	case "ObservationEvent", "AgentErrorEvent":
		if s.open[l.ToolCallID] {
			failed := l.Observation.IsError || l.Error != ""
			s.emitResult(l.ToolCallID, cmp.Or(string(l.Observation.Content), l.Error), failed)
		}
	case "ConversationErrorEvent":
		message := l.Code + ": " + l.Detail
		s.fail(byWords(message), message)
	}
}
