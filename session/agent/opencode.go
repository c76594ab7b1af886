package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
)

func opencode() *Agent {
	return &Agent{
		Name: "opencode", ReportsCost: true,
		install: "install OpenCode: npm install -g opencode-ai",
		command: opencodeCommand,
		serves:  anyProvider,
		login:   opencodeLogin,
		decoder: func() decoder { return decoder{line: opencodeLine} },
	}
}

func opencodeCommand(argv []string, r Request, p *provider) (Command, error) {
	if p != nil {
		r.Model = qualified(p.opencode, r.Model)
	}
	// A title saves a request whose cost the stream does not report.
	argv = append(argv, "run", "--format", "json", "--title", "autobuild", "--dir", r.Dir)
	argv = option(argv, "--model", r.Model)
	// OpenCode trusts PWD over its real working directory.
	env := []string{"PWD=" + r.Dir}
	if r.Bypass && !r.ReadOnly {
		return Command{Argv: append(argv, "--auto"), Env: env}, nil
	}
	// The last rule that matches wins, and "*" sorts first. What is not denied
	// is asked for, and a question that nobody answers ends the session.
	shell, outside := map[string]string{"*": "deny"}, map[string]string{"*": "deny"}
	for _, allowed := range allowedCommands(r.Checks) {
		shell[allowed+" *"] = "allow"
	}
	if r.SessionDir != "" {
		outside[filepath.Join(r.SessionDir, "*")] = "allow"
	}
	permissions := map[string]any{"bash": shell, "external_directory": outside}
	if r.ReadOnly {
		permissions["bash"], permissions["edit"] = "deny", "deny"
	}
	rules, err := json.Marshal(permissions)
	return Command{Argv: argv, Env: append(env, "OPENCODE_PERMISSION="+string(rules))}, err
}

// opencodeLogin never says "logged out": keys can be in its config or in many variables.
func opencodeLogin(_ context.Context, _, env []string) login {
	data := cmp.Or(getenv(env, "XDG_DATA_HOME"), filepath.Join(getenv(env, "HOME"), ".local", "share"))
	if exists(filepath.Join(data, "opencode", "auth.json")) {
		return login{payer: "OpenCode's own login"}
	}
	l, _ := keyLogin(env, "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY")
	return l
}

func opencodeLine(s *state, line []byte) {
	var l struct {
		Type string
		Part struct {
			MessageID, Text, Tool, CallID, Reason string
			Synthetic                             bool
			State                                 struct {
				Status, Output, Error string
				Input                 json.RawMessage
			}
			Cost   float64
			Tokens struct {
				Input, Output, Reasoning int64
				Cache                    struct{ Read, Write int64 }
			}
		}
		Error struct {
			Name string
			Data struct {
				Message, ResponseBody string
				StatusCode            int
				IsRetryable           bool
			}
		}
	}
	if !decode(line, &l) {
		return
	}
	part := &l.Part
	switch l.Type {
	case "step_start":
		s.resume() // it recovers from some errors, and still exits 1
	case "text":
		if !part.Synthetic {
			s.emit(Event{Kind: KindText, MessageID: part.MessageID, Text: part.Text})
		}
	case "tool_use": // reported only once it has finished
		s.emit(Event{Kind: KindToolCall, MessageID: part.MessageID, ToolID: part.CallID, ToolName: part.Tool, Arguments: part.State.Input})
		s.emit(Event{Kind: KindToolResult, ToolID: part.CallID, Text: cmp.Or(part.State.Output, part.State.Error), IsError: part.State.Status == "error"})
	case "step_finish":
		t := part.Tokens
		s.emit(Event{Kind: KindUsage, MessageID: part.MessageID, CostUSD: part.Cost, Tokens: Tokens{t.Input, t.Output + t.Reasoning, t.Cache.Read, t.Cache.Write}})
		if part.Reason == "stop" {
			s.finish()
		}
	case "error":
		data := l.Error.Data
		failure := byStatus(data.StatusCode)
		switch {
		case l.Error.Name == "ContextOverflowError":
			failure = Context
		case l.Error.Name == "ProviderAuthError":
			failure = Auth
		case byWords(data.ResponseBody) == Credit: // sent as a 400 or a 429
			failure = Credit
		case failure == None && data.IsRetryable:
			failure = Limit
		}
		s.fail(failure, cmp.Or(data.Message, l.Error.Name))
	}
}
