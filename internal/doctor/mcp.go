package doctor

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/session/mcp"
	"autobuild/session/sandbox"
	"autobuild/session/sandbox/proxy"
	"autobuild/session/worktree"
)

// mcp says which of the project's MCP servers would not work in a session. A session can do without, so it only warns.
func (e *exam) mcp(ctx context.Context) {
	usesClaude := slices.ContainsFunc(e.agentsInUse(), func(use agentUse) bool { return use.choice.Agent == "claude" })
	if !usesClaude || e.StartsNothing || e.base.Base == "" {
		return
	}
	servers, err := worktree.MCPServers(e.p.Repo, e.base.Base)
	if e.failed(err) {
		return
	}
	if !servers.Found && git.Exists(e.p.Path(mcp.File)) {
		e.warn("%s is not on %s, so sessions get no MCP server", mcp.File, e.p.Config.BaseBranch).
			suggest("commit it, with ${NAME} in place of each secret")
	}
	for _, problem := range servers.Problems {
		e.warn("%s", text.Line(problem)).
			suggest("fix it, and commit it")
	}
	if len(servers.Servers) == 0 {
		return
	}
	if !e.NoSessions && e.noSandbox == nil {
		e.mcpServers(ctx, servers)
	}
	e.otherwisePass("Claude Code gets %s from %s", text.Line(text.List(servers.Names())), mcp.File)
}

// mcpServers compares what the servers need with what a session has.
func (e *exam) mcpServers(ctx context.Context, servers mcp.Config) {
	session, err := e.p.Pool.PreviewSlot("mcp").Command(sandbox.Spec{Agent: "claude"}, []string{"true"})
	if err != nil { // other checks say why
		return
	}
	getenv := func(name string) string {
		if value, isSet := servers.Env[name]; isSet {
			return fmt.Sprint(value)
		}
		return session.Getenv(name)
	}
	for _, server := range servers.Servers {
		e.mcpVariables(server, server.Unset(getenv))
		program, unset := mcp.Expand(server.Command, getenv)
		if server.IsLocal() && unset == nil {
			e.mcpProgram(ctx, server, program)
		}
		var refused []string
		for _, host := range hostsNeeded(server, getenv) {
			mayBeAService := host.IsLocalPort() && e.p.Pool.Services().HasCommand()
			if !session.Admits(host) && !mayBeAService {
				refused = append(refused, host.String())
			}
		}
		if len(refused) > 0 {
			e.warn("%s needs %s, which the sandbox refuses", server, text.List(refused)).
				suggest("set " + proxy.AllowLine(e.p.Config.SandboxAllowHosts, refused))
		}
	}
}

func (e *exam) mcpVariables(server mcp.Server, unset []string) {
	fromServices := e.p.Pool.Services().Variables()
	unset = slices.DeleteFunc(unset, func(name string) bool { return slices.Contains(fromServices, name) })
	if len(unset) > 0 {
		names := strings.Join(unset, ", ")
		e.warn("%s needs %s, which a session lacks", server, names).
			suggest("export that, and add it to sandbox_env")
	}
}

func (e *exam) mcpProgram(ctx context.Context, server mcp.Server, program string) {
	isTheProjects := strings.Contains(program, "/") && !filepath.IsAbs(program) // setup may make it
	isEngine := text.Matches("docker podman", filepath.Base(program))
	switch {
	case isTheProjects:
	case isEngine && e.p.Config.Sandboxed():
		e.warn("%s needs a container, which a sandbox cannot start", server).
			suggest("run its program directly, or reach it by a url")
	case !e.installed(ctx, program, e.p.Pool.Search(program)):
		e.warn("%s needs %s, which a session cannot find", server, text.Line(program)).
			suggest("install it on PATH")
	}
}

// hostsNeeded are the server's own, or those from which it is fetched. What else a program calls cannot be told.
func hostsNeeded(server mcp.Server, getenv func(string) string) (hosts []proxy.Host) {
	address, _ := mcp.Expand(server.URL, getenv)
	switch filepath.Base(server.Command) {
	case "npx", "bunx", "pnpx":
		address = cmp.Or(getenv("npm_config_registry"), getenv("NPM_CONFIG_REGISTRY"), "https://registry.npmjs.org")
	case "uvx":
		const pypi = "https://pypi.org https://files.pythonhosted.org"
		address = cmp.Or(getenv("UV_DEFAULT_INDEX"), getenv("UV_INDEX_URL"), pypi)
	}
	for word := range strings.FieldsSeq(address) {
		parsed, err := url.Parse(word)
		if err != nil { // it names a variable that has no value
			continue
		}
		parsed.Scheme = strings.Replace(parsed.Scheme, "ws", "http", 1)
		if host, ok := proxy.TargetOf(parsed); ok {
			hosts = append(hosts, host)
		}
	}
	return hosts
}
