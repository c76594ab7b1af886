package agent

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"autobuild/internal/proc"
)

func mustCommand(t *testing.T, name string, r Request) Command {
	t.Helper()
	c, err := mustGet(t, name).Command(r)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func writeProgram(t *testing.T, path, script string) {
	t.Helper()
	if err := os.WriteFile(path, []byte("#!/bin/sh\n"+script), 0o755); err != nil {
		t.Fatal(err)
	}
}

func TestGet(t *testing.T) {
	_, err := Get("clod")
	const want = `unknown agent "clod": choose one of claude, codex, `
	if err == nil || !strings.HasPrefix(err.Error(), want) {
		t.Errorf("got %v", err)
	}
	self, _ := os.Executable()
	got := mustCommand(t, "replay", Request{Program: "ignored"}).Argv
	if !slices.Equal(got, []string{self, "internal-replay"}) {
		t.Errorf("replay runs %q", got)
	}
}

func TestClaudeCommand(t *testing.T) {
	const common = "claude -p --output-format stream-json --verbose --strict-mcp-config --include-partial-messages "
	for want, r := range map[string]Request{
		"--max-turns 80 --max-budget-usd 0.00001 --add-dir /s --model m --dangerously-skip-permissions": {
			MaxTurns: 80, BudgetUSD: 0.00001, SessionDir: "/s", Model: "m", Bypass: true,
		},
		"--dangerously-skip-permissions": {Bypass: true, Sandboxed: true},
		"--permission-mode dontAsk --allowedTools Edit Bash(git:*) Bash(go vet:*) Bash(go test:*)": {
			PermissionMode: "dontAsk", AllowedTools: []string{"Edit"}, Checks: []string{"go vet && go test", "go test"},
		},
	} {
		c := mustCommand(t, "claude", r)
		if got := strings.Join(c.Argv, " "); got != common+want {
			t.Errorf("got  %s\nwant %s", got, common+want)
		}
		sandboxed := slices.Contains(c.Env, "IS_SANDBOX=1")
		if sandboxed != r.Sandboxed || !slices.Contains(c.Env, "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1") {
			t.Errorf("%+v: environment %q", r, c.Env)
		}
	}
}

func TestProgram(t *testing.T) {
	home := t.TempDir()
	spaced := filepath.Join(home, "my claude")
	writeProgram(t, spaced, "")
	for program, want := range map[string][]string{
		spaced:                     {spaced},
		"~/my claude":              {spaced},
		"'~/my claude' --debug":    {spaced, "--debug"},
		`npx claude --name "a b" `: {"npx", "claude", "--name", "a b"},
	} {
		got := mustCommand(t, "claude", Request{Program: program, Env: []string{"HOME=" + home}}).Argv
		got = got[:slices.Index(got, "-p")]
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", program, got, want)
		}
	}
}

func TestRefusedRequests(t *testing.T) {
	blanked := []string{"GROQ_API_KEY=k", "GROQ_API_KEY="}
	for _, tt := range []struct {
		agent string
		r     Request
		want  string
	}{
		{"claude", Request{Program: `claude "open`}, "every quote closed"},
		{"command", Request{}, "needs agent_cmd"},
		{"openhands", Request{}, "dangerously_bypass_permissions"},
		{"claude", Request{Provider: "nope"}, "choose one of openrouter, fireworks, together, groq"},
		{"claude", Request{Provider: "groq"}, "choose one of codex, opencode, aider, openhands"},
		{"gemini", Request{Provider: "openrouter"}, "cannot use provider openrouter"},
		{"opencode", Request{Provider: "groq"}, "needs a model"},
		{"opencode", Request{Provider: "groq", Model: "m", Env: blanked}, "set GROQ_API_KEY"},
	} {
		if _, err := mustGet(t, tt.agent).Command(tt.r); err == nil || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("%s %+v: got %v, want %q", tt.agent, tt.r, err, tt.want)
		}
	}
}

func TestProviderKeysStayOutOfArguments(t *testing.T) {
	for _, a := range All() {
		for _, p := range providers {
			if !a.canUse(&p) {
				continue
			}
			r := Request{Provider: p.name, Model: "maker/model", Bypass: true, Env: []string{p.KeyVars + "=s3cret"}}
			c := mustCommand(t, a.Name, r)
			argv := strings.Join(c.Argv, " ")
			if strings.Contains(argv, "s3cret") || !strings.Contains(argv+strings.Join(c.Env, " "), "maker/model") {
				t.Errorf("%s with %s: %+v", a.Name, p.name, c)
			}
		}
	}
}

func TestProbe(t *testing.T) {
	program := filepath.Join(t.TempDir(), "codex")
	a := mustGet(t, "codex")
	if got := a.Probe(t.Context(), program, nil); got.Found || !strings.Contains(got.Fix, program) {
		t.Errorf("missing: %+v", got)
	}
	writeProgram(t, program, "echo codex-cli 1.2.3")
	env := []string{"HOME=" + t.TempDir()}
	want := Status{Path: program, Version: "1.2.3", Found: true}
	if got := a.Probe(t.Context(), program, env); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	// A wrapper that does not know `auth status` is not taken for logged out.
	got := mustGet(t, "claude").ProbeLogin(t.Context(), program, env)
	if !got.Found || got.LoginKnown || got.Version != "" {
		t.Errorf("wrapper: %+v", got)
	}
}

func TestCommandReadsThePromptOnStdin(t *testing.T) {
	a := mustGet(t, "command")
	stream := a.NewStream()
	var lines []string
	stream.OnEvent = func(e Event) { lines = append(lines, e.Text) }
	c := mustCommand(t, "command", Request{Program: "tr a-z A-Z | sort"})
	err := proc.Run(t.Context(), proc.Cmd{Argv: c.Argv, Stdin: strings.NewReader("two\none\n"), Stdout: stream})
	got := stream.Outcome(proc.ExitCode(err), "")
	if got.Failure != None || got.FinalText != "ONE\nTWO" || got.Activity != "TWO" {
		t.Errorf("got %+v", got)
	}
	if !slices.Equal(lines, []string{"ONE", "TWO"}) {
		t.Errorf("got lines %q", lines)
	}
}

func TestAiderLeavesNoCache(t *testing.T) {
	dir := t.TempDir()
	program := filepath.Join(dir, "aider")
	writeProgram(t, program, "mkdir .aider.tags.cache.v4 && exit 7")
	c := mustCommand(t, "aider", Request{Program: program})
	err := proc.Run(t.Context(), proc.Cmd{Argv: c.Argv, Dir: dir})
	if left, _ := os.ReadDir(dir); proc.ExitCode(err) != 7 || len(left) != 1 {
		t.Errorf("exit: %v; left: %v", err, left)
	}
}
