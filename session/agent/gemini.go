package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"strings"

	"autobuild/internal/proc"
)

func gemini() *Agent {
	return &Agent{
		Name:         "gemini",
		Title:        "Gemini CLI",
		PathVars:     []string{"GEMINI_CLI_HOME"},
		ProjectFiles: []string{"gemini.md", ".gemini", ".geminiignore"},
		Profile: Profile{
			Folder:      ".gemini",
			FolderVar:   "GEMINI_CLI_HOME",
			FolderBelow: ".gemini",
			File:        "oauth_creds.json",
			Obeys:       ".agents .env",
			KeyVars:     geminiService.KeyVars,
			URLVars:     geminiService.URLVars,
			SettingVars: "GOOGLE_CLOUD_* GOOGLE_GENAI_* GOOGLE_VERTEX_BASE_URL CODE_ASSIST_ENDPOINT GEMINI_MODEL",
			LoginVars:   "NO_BROWSER=true",
			Install:     npmInstall + "@google/gemini-cli",
			Renewal:     geminiRenewal,
			access:      geminiAccess,
			token:       geminiToken,
		},
		install: "npm install -g @google/gemini-cli",
		command: geminiCommand,
		login:   geminiLogin,
		decoder: func() decoder {
			g := &geminiStream{}
			return decoder{line: g.line, end: g.end}
		},

		conversations: geminiConversations,
	}
}

func geminiCommand(argv []string, r Request, _ *provider) (Command, error) {
	argv = append(argv, "--output-format", "stream-json", "--skip-trust")
	argv = option(argv, "--model", r.Model)
	argv = option(argv, "--include-directories", r.SessionDir)
	if r.ReadOnly { // with nobody to ask, it is given no tool that needs approval
		return Command{Argv: append(argv, "--approval-mode", "default")}, nil
	}
	if r.Bypass {
		return Command{Argv: append(argv, "--approval-mode", "yolo")}, nil
	}
	argv = append(argv, "--approval-mode", "auto_edit")
	for _, allowed := range allowedCommands(r.Checks) {
		argv = append(argv, "--allowed-tools", "run_shell_command("+allowed+")")
	}
	return Command{Argv: argv}, nil
}

func geminiLogin(_ context.Context, _, env []string) login {
	key, hasKey := keyLogin(env, "GEMINI_API_KEY", "GOOGLE_API_KEY")
	hasAccount := exists(filepath.Join(proc.Getenv(env, "HOME"), ".gemini", "oauth_creds.json"))
	switch {
	case hasKey && hasAccount:
		return login{payer: key.payer + " or your Google account, as Gemini's settings choose"}
	case hasAccount:
		return login{payer: "your Google account"}
	}
	return key
}

type geminiStream struct {
	reply strings.Builder // the model's text comes in pieces
}

func (g *geminiStream) line(s *state, line []byte) {
	var l struct {
		Type, Model, Role, Content, Status, Output string
		ToolName                                   string `json:"tool_name"`
		ToolID                                     string `json:"tool_id"`
		SessionID                                  string `json:"session_id"`
		Parameters                                 json.RawMessage
		Error                                      struct{ Type, Message string }
		Stats                                      struct {
			Input, Cached int64
			Output        int64 `json:"output_tokens"`
		}
	}
	if !decode(line, &l) {
		return
	}
	if l.Type != "message" || g.reply.Len() > plainLimit {
		g.flush(s)
	}
	switch l.Type {
	case "init":
		s.model = l.Model
		s.noteConversation(l.SessionID)
	case "message":
		if l.Role == "assistant" {
			g.reply.WriteString(l.Content)
		}
	case "tool_use":
		s.emit(Event{Kind: KindToolCall, ToolID: l.ToolID, ToolName: l.ToolName, Arguments: l.Parameters})
	case "tool_result":
		s.emitResult(l.ToolID, cmp.Or(l.Output, l.Error.Message), l.Status != "success")
	case "result":
		used := Tokens{Input: l.Stats.Input, Output: l.Stats.Output, CacheRead: l.Stats.Cached}
		s.emit(Event{Kind: KindUsage, Tokens: used})
		s.finish()
		switch {
		case l.Error.Type == "FatalTurnLimitedError":
			s.fail(Turns, l.Error.Message)
		case l.Status != "success":
			s.fail(byWords(l.Error.Message), l.Error.Message)
		}
	}
}

func (g *geminiStream) flush(s *state) {
	s.emit(Event{Kind: KindText, Text: g.reply.String()})
	g.reply.Reset()
}

func (g *geminiStream) end(s *state, exitCode int) {
	const exitNoLogin = 41
	g.flush(s)
	switch {
	case exitCode == exitNoLogin:
		s.trouble.Failure = Auth
	case s.failure.Failure != None && exitCode > 128:
		// After an API error the exit code is the HTTP status, less 256.
		s.failure.Failure = cmp.Or(byStatus(exitCode+256), s.failure.Failure)
	}
}
