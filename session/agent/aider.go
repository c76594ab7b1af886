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
			URLVars:     anyAddress,
			SettingVars: "AIDER_*",
			Install:     uvInstall + "aider-chat",
			access:      aiderAccess,
		},
		install: "uv tool install aider-chat",
		command: aiderCommand,
		serves:  anyProvider,
		decoder: func() decoder { return decoder{end: aiderEnd} },
	}
}

func aiderAccess(a *Access) {
	for _, v := range vendors() {
		if v.litellm == "anthropic" || v.litellm == "openai" { // for these it has variables of its own too
			own := "AIDER_" + strings.ToUpper(v.litellm)
			v.KeyVars += " " + own + "_API_KEY"
			v.URLVars = own + "_API_BASE " + v.URLVars
		}
		if a.isUsed(v.service) {
			a.serve(v.service)
		}
	}
	a.set("LITELLM_LOCAL_MODEL_COST_MAP", "True")
	a.Unwanted = append(a.Unwanted, "raw.githubusercontent.com") // for a newer list of prices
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
