package agent

import (
	"cmp"
	"context"
	"regexp"
	"strconv"

	"autobuild/internal/proc"
	"autobuild/internal/text"
)

func claude() *Agent {
	return &Agent{
		Name:         "claude",
		Title:        "Claude Code",
		ReportsCost:  true,
		KeepsLimits:  true,
		TakesSchema:  true,
		RefusesRoot:  true,
		PathVars:     []string{"CLAUDE_CONFIG_DIR"},
		ProjectFiles: []string{"claude.md", "claude.local.md", ".claude", ".mcp.json"},
		Profile: Profile{
			Folder:    ".claude",
			FolderVar: "CLAUDE_CONFIG_DIR",
			File:      ".credentials.json",
			Obeys:     ".claude.json .mcp.json CLAUDE.md",
			KeyVars:   anthropicService.KeyVars + " " + claudeHeaders,
			URLVars:   anthropicService.URLVars,
			SettingVars: "ANTHROPIC_* CLAUDE_CODE_DISABLE_* CLAUDE_CODE_USE_* CLAUDE_CODE_MAX_* " +
				"DISABLE_* API_TIMEOUT_MS BASH_*_MS AWS_REGION AWS_DEFAULT_REGION CLOUD_ML_REGION",
			Keychain:   "Claude Code-credentials",
			StatusArgs: "auth status",
			LoginArgs:  "auth login",
			Install:    npmInstall + "@anthropic-ai/claude-code",
			Renewal:    claudeRenewal,
			access:     claudeAccess,
			token:      claudeToken,
		},
		install: "npm install -g @anthropic-ai/claude-code",
		command: claudeCommand,
		serves:  func(p *provider) bool { return p.messagesURL != "" },
		login:   claudeLogin,
		decoder: claudeDecoder,

		conversations: claudeConversations,
	}
}

func claudeCommand(argv []string, r Request, p *provider) (Command, error) {
	argv = append(argv, "-p", "--output-format", "stream-json", "--verbose")
	if !r.ReadOnly { // a server is a command, and its tools can write
		argv = option(argv, "--mcp-config", r.MCPFile)
	}
	argv = append(argv, "--strict-mcp-config") // the worktree's own file may be a session's work
	// Only partial messages carry true output counts, which a killed session's cost is estimated from.
	argv = append(argv, "--include-partial-messages")
	if r.MaxTurns > 0 {
		argv = append(argv, "--max-turns", strconv.Itoa(r.MaxTurns))
	}
	if r.BudgetUSD > 0 {
		argv = append(argv, "--max-budget-usd", strconv.FormatFloat(r.BudgetUSD, 'f', -1, 64))
	}
	argv = option(argv, "--add-dir", r.SessionDir)
	argv = option(argv, "--model", r.Model)
	argv = option(argv, "--json-schema", r.Schema)

	// A background task would keep Claude alive for minutes after its result.
	env := []string{"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1"}
	switch {
	case r.ReadOnly: // the repository's own settings are left out, since their hooks run commands
		argv = append(argv, "--permission-mode", "dontAsk", "--setting-sources", "user", "--tools", "Read,Grep,Glob")
		// Every worktree shares the memory, so any session could have written it.
		env = append(env, "CLAUDE_CODE_DISABLE_AUTO_MEMORY=1")
	case r.Bypass:
		argv = append(argv, "--dangerously-skip-permissions")
		if r.Sandboxed {
			env = append(env, "IS_SANDBOX=1")
		}
	default:
		argv = append(argv, "--permission-mode", cmp.Or(r.PermissionMode, "acceptEdits"), "--allowedTools")
		argv = append(argv, r.AllowedTools...)
		for _, allowed := range allowedCommands(r.Checks) {
			argv = append(argv, "Bash("+allowed+":*)")
		}
		for _, server := range r.MCPServers {
			argv = append(argv, "mcp__"+regexp.MustCompile(`[^\w-]`).ReplaceAllString(server, "_"))
		}
	}
	if p != nil {
		env = append(env, claudeProviderEnv(r, p)...)
	}
	return Command{Argv: argv, Env: env}, nil
}

func claudeProviderEnv(r Request, p *provider) []string {
	env := []string{
		"ANTHROPIC_BASE_URL=" + p.messagesURL,
		"ANTHROPIC_AUTH_TOKEN=" + proc.Getenv(r.Env, p.KeyVars),
		// The user's Anthropic logins are blanked so that they never reach the provider.
		"ANTHROPIC_API_KEY=",
		"CLAUDE_CODE_OAUTH_TOKEN=",
	}
	for _, family := range []string{"HAIKU", "SONNET", "OPUS"} {
		env = append(env, "ANTHROPIC_DEFAULT_"+family+"_MODEL="+r.Model)
	}
	return env
}

func claudeLogin(ctx context.Context, argv, env []string) login {
	_, inCloud := firstSet(env, "CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY")
	if l, ok := keyLogin(env, "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"); ok && !inCloud {
		l.payer += ", which overrides any subscription"
		return l
	}
	var status struct {
		LoggedIn                                  *bool
		AuthMethod, APIProvider, SubscriptionType string
	}
	out, _ := output(ctx, argv, env, "auth", "status") // exits 1 when logged out
	switch {
	case !decode(out, &status) || status.LoggedIn == nil:
		return login{}
	case !*status.LoggedIn:
		return login{fix: "run `claude auth login`, or set ANTHROPIC_API_KEY"}
	case inCloud && status.APIProvider != "":
		return login{payer: "your " + text.Line(status.APIProvider) + " account"}
	case proc.Getenv(env, "CLAUDE_CODE_OAUTH_TOKEN") != "":
		return login{payer: "the subscription of CLAUDE_CODE_OAUTH_TOKEN in the environment"}
	case status.SubscriptionType != "":
		return login{payer: "your Claude " + text.Line(status.SubscriptionType) + " subscription"}
	}
	return login{payer: "Claude Code's own login (" + text.Line(cmp.Or(status.AuthMethod, "stored")) + ")"}
}
