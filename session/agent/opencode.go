package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"

	"autobuild/internal/proc"
)

func opencode() *Agent {
	return &Agent{
		Name:         "opencode",
		Title:        "OpenCode",
		ReportsCost:  true,
		PathVars:     []string{"OPENCODE_CONFIG_DIR"},
		ProjectFiles: []string{"context.md", ".opencode", "opencode.json", "opencode.jsonc"},
		Profile: Profile{
			Folder:      ".local/share/opencode",
			FolderVar:   "XDG_DATA_HOME",
			FolderBelow: "opencode",
			File:        "auth.json",
			Obeys:       ".config/opencode .local/state/opencode .opencode .agents .claude",
			KeyVars:     anyKey + " " + opencodeContent,
			URLVars:     anyAddress,
			SettingVars: "OPENCODE_DISABLE_*",
			LoginArgs:   "auth login",
			Install:     npmInstall + "opencode-ai",
			Renewal:     opencodeRenewal,
			access:      opencodeAccess,
			token:       opencodeToken,
		},
		install: "npm install -g opencode-ai",
		command: opencodeCommand,
		serves:  anyProvider,
		login:   opencodeLogin,
		decoder: func() decoder { return decoder{line: opencodeLine} },

		conversations: opencodeConversations,
	}
}

// opencodeModel is the model as OpenCode names it.
func opencodeModel(r Request, p *provider) string {
	if p == nil {
		return r.Model
	}
	return qualified(p.opencode, r.Model)
}

func opencodeCommand(argv []string, r Request, p *provider) (Command, error) {
	// A title saves a request whose cost the stream does not report.
	argv = append(argv, "run", "--format", "json", "--title", "autobuild", "--dir", r.Dir)
	argv = option(argv, "--model", opencodeModel(r, p))
	// OpenCode trusts PWD over its real working directory.
	env := []string{"PWD=" + r.Dir}
	if r.Bypass && !r.ReadOnly {
		return Command{Argv: append(argv, "--auto"), Env: env}, nil
	}
	rules, err := json.Marshal(opencodePermissions(r))
	if err != nil {
		return Command{}, err
	}
	return Command{Argv: argv, Env: append(env, "OPENCODE_PERMISSION="+string(rules))}, nil
}

// opencodePermissions denies all that it does not allow. OpenCode would ask about the rest, and
// a question that nobody answers ends the session. The last rule that matches wins, and "*" sorts first.
func opencodePermissions(r Request) map[string]any {
	outside := map[string]string{"*": "deny"}
	if r.SessionDir != "" {
		outside[filepath.Join(r.SessionDir, "*")] = "allow"
	}
	if r.ReadOnly {
		return map[string]any{"bash": "deny", "edit": "deny", "external_directory": outside}
	}
	shell := map[string]string{"*": "deny"}
	for _, allowed := range allowedCommands(r.Checks) {
		shell[allowed+" *"] = "allow"
	}
	return map[string]any{"bash": shell, "external_directory": outside}
}

// opencodeLogin never says "logged out": keys can be in its config or in many variables.
func opencodeLogin(_ context.Context, _, env []string) login {
	data := cmp.Or(proc.Getenv(env, "XDG_DATA_HOME"), filepath.Join(proc.Getenv(env, "HOME"), ".local", "share"))
	if exists(filepath.Join(data, "opencode", "auth.json")) {
		return login{payer: "OpenCode's own login"}
	}
	l, _ := keyLogin(env, "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY")
	return l
}

type opencodePart struct {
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

type opencodeError struct {
	Name string
	Data struct {
		Message, ResponseBody string
		StatusCode            int
		IsRetryable           bool
	}
}

func opencodeLine(s *state, line []byte) {
	var l struct {
		Type, SessionID string
		Part            opencodePart
		Error           opencodeError
	}
	if !decode(line, &l) {
		return
	}
	part := &l.Part
	switch l.Type {
	case "step_start":
		s.noteConversation(l.SessionID)
		s.resume() // it recovers from some errors, and still exits 1
	case "text":
		if !part.Synthetic {
			s.emit(Event{Kind: KindText, MessageID: part.MessageID, Text: part.Text})
		}
	case "tool_use": // reported only once it has finished
		s.emit(Event{
			Kind:      KindToolCall,
			MessageID: part.MessageID,
			ToolID:    part.CallID,
			ToolName:  part.Tool,
			Arguments: part.State.Input,
		})
		s.emitResult(part.CallID, cmp.Or(part.State.Output, part.State.Error), part.State.Status == "error")
	case "step_finish":
		used := Tokens{
			Input:      part.Tokens.Input,
			Output:     part.Tokens.Output + part.Tokens.Reasoning,
			CacheRead:  part.Tokens.Cache.Read,
			CacheWrite: part.Tokens.Cache.Write,
		}
		s.emit(Event{Kind: KindUsage, MessageID: part.MessageID, CostUSD: part.Cost, Tokens: used})
		if part.Reason == "stop" {
			s.finish()
		}
	case "error":
		s.fail(l.Error.failure(), cmp.Or(l.Error.Data.Message, l.Error.Name))
	}
}

func (e opencodeError) failure() Failure {
	switch {
	case e.Name == "ContextOverflowError":
		return Context
	case e.Name == "ProviderAuthError":
		return Auth
	case byWords(e.Data.ResponseBody) == Credit: // sent as a 400 or a 429
		return Credit
	}
	failure := byStatus(e.Data.StatusCode)
	if failure == None && e.Data.IsRetryable {
		return Limit
	}
	return failure
}
