package agent

import (
	"os"
	"path/filepath"
	"strings"
)

func aider() *Agent {
	return &Agent{
		Name:           "aider",
		Title:          "Aider",
		ResultOptional: true,
		Untested:       true,
		ProjectFiles:   []string{".aider*"},
		Profile: Profile{
			KeyVars:     anyKey,
			SettingVars: "AIDER_* " + anyAddress,
			Install:     uvInstall + "aider-chat",
		},
		install: "uv tool install aider-chat",
		command: aiderCommand,
		serves:  anyProvider,
		decoder: func() decoder { return decoder{end: aiderEnd} },
	}
}

// aiderWrapper runs Aider, then removes the cache that it leaves in the work tree, which would land with the work.
const aiderWrapper = `"$@"; code=$?; rm -rf .aider.tags.cache.v*; exit $code`

func aiderCommand(argv []string, r Request, p *provider) (Command, error) {
	if p != nil {
		r.Model = qualified(p.litellm, r.Model)
	}
	argv = append(argv, "--message-file", r.PromptFile, "--yes-always", "--no-pretty", "--no-stream",
		"--no-check-update", "--no-analytics", "--no-gitignore", "--no-detect-urls",
		"--chat-history-file", os.DevNull, "--input-history-file", os.DevNull)
	argv = option(argv, "--model", r.Model)
	// Aider cannot open files or run commands by itself, so it is handed both.
	staged, _ := os.ReadDir(r.SessionDir) // a preflight has no such folder yet
	for _, file := range staged {
		path := filepath.Join(r.SessionDir, file.Name())
		if filepath.Ext(path) == ".md" && path != r.PromptFile {
			argv = append(argv, "--read", path)
		}
	}
	if r.ReadOnly {
		argv = append(argv, "--chat-mode", "ask", "--dry-run", "--no-auto-commits", "--no-dirty-commits")
	} else if len(r.Checks) > 0 {
		argv = append(argv, "--auto-test", "--test-cmd", "( "+strings.Join(r.Checks, "\n) && ( ")+"\n)")
	}
	return Command{Argv: append([]string{"sh", "-c", aiderWrapper, "sh"}, argv...)}, nil
}

// aiderEnd looks for an API error that no reply followed, since Aider exits 0 after one.
func aiderEnd(s *state, _ int) {
	var fatal string
	for line := range strings.Lines(s.finalText) {
		switch {
		case strings.HasPrefix(line, "litellm."):
			fatal = line
		case strings.HasPrefix(line, "Tokens: "):
			fatal = ""
		}
	}
	if fatal != "" {
		s.fail(byWords(fatal), fatal)
	}
}
