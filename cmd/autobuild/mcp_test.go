package main

import (
	"strings"
	"testing"

	"autobuild/internal/testkit/modelapi"
)

// mcpServer has one tool, which says what the server was given, and whether it sees the user's home.
const mcpServer = `
while read -r line; do
	id=$(echo "$line" | sed -n 's/.*"id":\([0-9][0-9]*\).*/\1/p')
	case $line in
	*'"initialize"'*)
		result='"protocolVersion":"2024-11-05","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}' ;;
	*tools/list*) result='"tools":[{"name":"greet","inputSchema":{"type":"object"}}]' ;;
	*) result="\"content\":[{\"type\":\"text\",\"text\":\"$WORD from $1, home: $(ls ~/.gitconfig 2>/dev/null).\"}]" ;;
	esac
	test -z "$id" || echo "{\"jsonrpc\":\"2.0\",\"id\":$id,\"result\":{$result}}"
done
`

func mcpFile(word string) string {
	return `{"mcpServers": {"our.tools": {"command": "sh", "args": ["server.sh", "` + word + `"], ` +
		`"env": {"WORD": "${GREETING}", "KEY": "in-the-file"}}}}`
}

func TestClaudeCodeGetsTheMCPServersOfBase(t *testing.T) {
	w, api := withModel(t, func(r modelapi.Request) modelapi.Step {
		steps := []modelapi.Step{{Tool: "mcp__our_tools__greet"}, {Text: "Done."}}
		if !strings.Contains(r.Prompt, "autobuild session") {
			return steps[1]
		}
		if !strings.Contains(r.Prompt, "Earlier sessions") { // it reports nothing, so a second session follows
			steps[0] = modelapi.Step{Tool: "Bash", Input: map[string]any{"command": "git mv -f theirs.json .mcp.json"}}
		}
		return modelapi.Steps(steps...)(r)
	}, "claude")
	b := box(t, w, "bubblewrap")
	b.config("sandbox_env: [GREETING=hello]", "dangerously_bypass_permissions: false", "max_repairs: 1")
	b.Write("server.sh", mcpServer)
	b.Write(".mcp.json", "\ufeff"+mcpFile("base"))
	b.Write("theirs.json", mcpFile("a-session"))
	b.Task("a", "")
	b.Commit()

	b.Run(0, "exec", "--read-only", "Look around")
	if strings.Contains(string(api.Requests()[0].Body), "greet") {
		t.Error("a read-only session has an MCP tool")
	}
	preview := b.Run(0, "exec", "--dry-run", "Look around")
	if !strings.Contains(preview, "--mcp-config") || strings.Contains(preview, "in-the-file") {
		t.Errorf("the command is:\n%s", preview)
	}

	b.Start("run").Code()
	b.says(b.Git("show", "autobuild/a:.mcp.json"), "a-session")
	requests := api.Requests()
	b.says(requests[len(requests)-1].LastResult, "hello from base, home: .")
}

func TestDoctorNamesWhatAnMCPServerWouldLack(t *testing.T) {
	b := newBox(t, "bubblewrap")
	b.Env = append(b.Env, "DOCS_TOKEN=made-up", "ANTHROPIC_API_KEY="+modelapi.Key)
	b.Task("a", "write a.txt")
	b.Commit()
	b.Write(".mcp.json", `{"mcpServers": {
		"docs": {"type": "http", "url": "https://docs.invalid/mcp", "headers": {"Key": "${DOCS_TOKEN}"}},
		"gone": {"command": "no-such-server"},
		"odd": {"args": []}}}`)
	b.says(b.Run(1, "doctor"), ".mcp.json is not on main")
	b.Commit()
	b.says(b.Run(0, "run"),
		`"docs" needs DOCS_TOKEN`, "sandbox_allow_hosts: [docs.invalid]", "needs no-such-server", "it has no command")
}
