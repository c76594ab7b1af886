package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"autobuild/internal/proc"
)

func codex() *Agent {
	return &Agent{
		Name:         "codex",
		Title:        "Codex",
		PathVars:     []string{"CODEX_HOME"},
		ProjectFiles: []string{"agents.override.md", ".codex"},
		Profile: Profile{
			Folder:    ".codex",
			FolderVar: "CODEX_HOME",
			File:      "auth.json",
			Obeys:     ".agents",
			KeyVars:   openaiService.KeyVars,
			URLVars:   openaiService.URLVars,
			LoginArgs: "login --device-auth",
			Install:   npmInstall + "@openai/codex",
			Renewal:   codexRenewal,
			access:    codexAccess,
			token:     codexToken,
		},
		install: "npm install -g @openai/codex",
		command: codexCommand,
		serves:  func(p *provider) bool { return p.responsesURL != "" },
		login:   codexLogin,
		decoder: func() decoder { return decoder{line: codexLine} },

		conversations: codexConversations,
	}
}

func codexCommand(argv []string, r Request, p *provider) (Command, error) {
	probe := slices.Concat(argv, []string{"sandbox", "--", "true"})
	argv = append(argv, "exec", "--json", "--skip-git-repo-check")
	argv = option(argv, "--model", r.Model)
	switch {
	case r.ReadOnly:
		argv = append(argv, "--sandbox", "read-only", "-c", "approval_policy=never")
	case r.Bypass:
		argv = append(argv, "--dangerously-bypass-approvals-and-sandbox")
		probe = nil
	default:
		argv = append(argv, "--sandbox", "workspace-write", "-c", "approval_policy=never")
		for _, dir := range append(gitDirs(r.Dir), r.SessionDir) {
			argv = option(argv, "--add-dir", dir)
		}
	}
	return Command{Argv: append(withCodexProvider(argv, p), "-"), Probe: probe}, nil
}

// withCodexProvider appends the settings that send requests to a provider, if there is one.
func withCodexProvider(argv []string, p *provider) []string {
	if p == nil {
		return argv
	}
	table := fmt.Sprintf(`{name=%q,base_url=%q,env_key=%q,wire_api="responses"}`, p.name, p.responsesURL, p.KeyVars)
	return append(argv, "-c", "model_provider="+p.name, "-c", "model_providers."+p.name+"="+table)
}

// gitDirs returns a work tree's git directory and, if it is another, the common one.
// Codex's sandbox allows a commit only when both are named.
func gitDirs(workTree string) []string {
	dir := filepath.Join(workTree, ".git")
	if linked, ok := readPath(dir, "gitdir:"); ok {
		dir = linked
	} else if target, err := os.Readlink(dir); err == nil && filepath.IsAbs(target) {
		dir = target
	}
	if !exists(filepath.Join(dir, "HEAD")) {
		return nil
	}
	if common, ok := readPath(filepath.Join(dir, "commondir"), ""); ok {
		return []string{dir, common}
	}
	return []string{dir}
}

// readPath reads a file that holds a prefix and a path, which may be relative to the file.
func readPath(file, prefix string) (string, bool) {
	data, err := os.ReadFile(file)
	if err != nil {
		return "", false
	}
	path := strings.TrimSpace(strings.TrimPrefix(string(data), prefix))
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(file), path)
	}
	return path, true
}

// codexLogin never says "logged out": a provider in Codex's own config works without a login.
func codexLogin(_ context.Context, _, env []string) login {
	if l, ok := keyLogin(env, "CODEX_API_KEY"); ok {
		return l
	}
	home := cmp.Or(proc.Getenv(env, "CODEX_HOME"), filepath.Join(proc.Getenv(env, "HOME"), ".codex"))
	if exists(filepath.Join(home, "auth.json")) {
		return login{payer: "Codex's own login"}
	}
	return login{}
}

type codexItem struct {
	ID, Type, Text, Command, Status, Tool, Query string
	Output                                       string `json:"aggregated_output"`
	Arguments, Changes                           json.RawMessage
	Result                                       struct{ Content content }
}

func codexLine(s *state, line []byte) {
	var l struct {
		Type, Message string
		ThreadID      string `json:"thread_id"`
		Error         struct{ Message string }
		Item          codexItem
		Usage         struct {
			Input      int64 `json:"input_tokens"` // includes the cache
			Output     int64 `json:"output_tokens"`
			CacheRead  int64 `json:"cached_input_tokens"`
			CacheWrite int64 `json:"cache_write_input_tokens"`
		}
	}
	if !decode(line, &l) {
		return
	}
	switch l.Type {
	case "thread.started":
		s.noteConversation(l.ThreadID)
	case "item.started", "item.completed":
		l.Item.emit(s, l.Type == "item.completed")
	case "error": // not fatal by itself
		s.emit(Event{Kind: KindLimit, Failure: byWords(l.Message), Text: l.Message})
	case "turn.completed":
		used := Tokens(l.Usage)
		used.Input -= used.CacheRead + used.CacheWrite
		s.emit(Event{Kind: KindUsage, Tokens: used.beyond(s.Tokens)})
		s.finish()
	case "turn.failed":
		s.finish()
		s.trouble.ResetAt = codexReset(l.Error.Message, time.Now())
		s.fail(byWords(l.Error.Message), l.Error.Message)
	}
}

func (item *codexItem) emit(s *state, completed bool) {
	call := Event{Kind: KindToolCall, ToolID: item.ID, ToolName: item.Type}
	switch item.Type {
	case "agent_message":
		if completed {
			s.emit(Event{Kind: KindText, Text: item.Text})
		}
		return
	case "command_execution":
		call.ToolName = "shell"
		call.Arguments = oneArgument("command", item.Command)
	case "file_change":
		call.Arguments = oneArgument("changes", item.Changes)
	case "web_search":
		call.Arguments = oneArgument("query", item.Query)
	case "mcp_tool_call":
		call.ToolName = item.Tool
		call.Arguments = item.Arguments
	default:
		return
	}
	if !s.open[item.ID] {
		s.emit(call)
	}
	if completed {
		s.emitResult(item.ID, cmp.Or(item.Output, string(item.Result.Content)), item.Status == "failed")
	}
}

func oneArgument(name string, value any) json.RawMessage {
	// The value was read from JSON, so it can be written as JSON.
	arguments, _ := json.Marshal(map[string]any{name: value})
	return arguments
}

// codexReset reads "try again at 4:37 PM." or, for another day, "try again at
// Jan 2nd, 2027 4:37 PM." Codex drops the seconds, so the next minute is returned.
func codexReset(message string, now time.Time) time.Time {
	_, when, _ := strings.Cut(message, "ry again at ")
	when, _, _ = strings.Cut(when, ".")
	when = strings.NewReplacer("st,", ",", "nd,", ",", "rd,", ",", "th,", ",").Replace(when)
	if !strings.Contains(when, ",") {
		when = now.Format("Jan 2, 2006 ") + when
	}
	at, err := time.ParseInLocation("Jan 2, 2006 3:04 PM", when, now.Location())
	if err != nil {
		return time.Time{}
	}
	return at.Add(time.Minute)
}
