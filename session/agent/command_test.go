package agent

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestCommandLines(t *testing.T) {
	limited := Request{Dir: "/w", SessionDir: "/s", Checks: []string{"make"}}
	readOnly := Request{Dir: "/w", SessionDir: "/s", ReadOnly: true, Bypass: true}
	hosted := Request{Dir: "/w", Bypass: true, Provider: "fireworks", Model: "m", Env: []string{"FIREWORKS_API_KEY=k"}}
	const (
		codex    = "codex exec --json --skip-git-repo-check "
		gemini   = "gemini --output-format stream-json --skip-trust --include-directories /s --approval-mode "
		opencode = "opencode run --format json --title autobuild --dir /w"
		outside  = `"external_directory":{"*":"deny","/s/*":"allow"}}`
	)
	for _, c := range []struct {
		agent     string
		r         Request
		argv, env string
	}{
		{"codex", limited, codex + "--sandbox workspace-write -c approval_policy=never --add-dir /s -", ""},
		{"codex", readOnly, codex + "--sandbox read-only -c approval_policy=never -", ""},
		{
			"codex", hosted,
			codex + "--model m --dangerously-bypass-approvals-and-sandbox -c model_provider=fireworks " +
				`-c model_providers.fireworks={name="fireworks",base_url="https://api.fireworks.ai/inference/v1",` +
				`env_key="FIREWORKS_API_KEY",wire_api="responses"} -`,
			"",
		},
		{"gemini", readOnly, gemini + "default", ""},
		{
			"gemini", limited,
			gemini + "auto_edit --allowed-tools run_shell_command(git) --allowed-tools run_shell_command(make)",
			"",
		},
		{"opencode", hosted, opencode + " --model fireworks-ai/m --auto", "PWD=/w"},
		{"opencode", readOnly, opencode, `PWD=/w OPENCODE_PERMISSION={"bash":"deny","edit":"deny",` + outside},
		{
			"opencode", limited, opencode,
			`PWD=/w OPENCODE_PERMISSION={"bash":{"*":"deny","git *":"allow","make *":"allow"},` + outside,
		},
		{
			"openhands", hosted,
			"openhands --headless --json --override-with-envs -f ",
			"LLM_MODEL=fireworks_ai/m LLM_API_KEY=k",
		},
	} {
		got := mustCommand(t, c.agent, c.r)
		if argv := strings.Join(got.Argv, " "); argv != c.argv {
			t.Errorf("got  %s\nwant %s", argv, c.argv)
		}
		if env := strings.Join(got.Env, " "); env != c.env {
			t.Errorf("got  %s\nwant %s", env, c.env)
		}
	}
}

func TestAgentsWithNoReadOnlyMode(t *testing.T) {
	for name, refuses := range map[string]bool{"claude": false, "aider": false, "openhands": true, "command": true} {
		_, err := mustGet(t, name).Command(Request{Program: "program", ReadOnly: true, Bypass: true})
		refusal := "agent " + name + " has no read-only mode: choose claude, codex, "
		if (err != nil) != refuses || refuses && !strings.HasPrefix(err.Error(), refusal) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestGitDirs(t *testing.T) {
	root := t.TempDir()
	for name, content := range map[string]string{
		"main/.git/HEAD":                     "",
		"main/.git/worktrees/work/HEAD":      "",
		"main/.git/worktrees/work/commondir": "../..\n",
		"work/.git":                          "gitdir: ../main/.git/worktrees/work\n",
	} {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	common := filepath.Join(root, "main", ".git")
	for dir, want := range map[string][]string{
		"main":    {common},
		"work":    {filepath.Join(common, "worktrees", "work"), common},
		"missing": nil,
	} {
		if got := gitDirs(filepath.Join(root, dir)); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", dir, got, want)
		}
	}
}
