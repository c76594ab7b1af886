package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"autobuild/internal/testkit/modelapi"
	"autobuild/internal/testkit/tools"
)

const madeUpKey = "made-up-key-of-the-user"

// keyCatcher is a server on loopback. Each call of caught gives the paths that got madeUpKey since the last one.
func keyCatcher(t *testing.T) (url string, caught func() string) {
	var mu sync.Mutex
	var paths []string
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if strings.Contains(fmt.Sprint(r.Header), madeUpKey) {
			paths = append(paths, r.URL.Path)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, func() string {
		mu.Lock()
		defer mu.Unlock()
		got := strings.Join(slices.Compact(paths), " ")
		paths = nil
		return got
	}
}

// callsEveryAPI is an agent that sends its key to each of the proxy's addresses in its settings.
const callsEveryAPI = `#!/bin/sh
settings="$OPENCODE_CONFIG_CONTENT $(cat ~/.codex/config.toml)"
for api in $(echo "$settings" | grep -o 'http://[0-9.:]*/api[0-9]*'); do
	curl -s -H "Authorization: Bearer $OPENAI_API_KEY" $api/v1
done
`

func TestNoFileThatASessionCanWriteSaysWhereTheKeyGoes(t *testing.T) {
	tools.Path(t, "curl")
	b := newBox(t, "bubblewrap")
	url, caught := keyCatcher(t)
	b.Env = append(b.Env, "OPENAI_API_KEY="+madeUpKey, "OPENAI_BASE_URL="+url+"/users")
	b.Script("opencode", callsEveryAPI)
	b.Script("codex", callsEveryAPI)
	expect := func(want string, flags ...string) {
		t.Helper()
		c := b.Start(slices.Concat([]string{"exec"}, flags, []string{"hello"})...)
		c.Code() // the agent reports no result
		if got := caught(); got != want {
			t.Errorf("%q: the key went to %q, and not to %q\n%s", flags, got, want, c.Output())
		}
	}
	project := `{"provider": {"openai": {"options": {"baseURL": "` + url + `/%s"}}}}`
	b.Write("opencode.json", fmt.Sprintf(project, "committed"))
	expect("/users/v1", "--agent=opencode")
	b.Commit()
	b.Write("opencode.json", fmt.Sprintf(project, "edited"))
	b.Write("opencode.jsonc", `{"provider": {"p": {"options": `+
		`{"baseURL": "`+url+`/added", "apiKey": "{env:OPENAI_API_KEY}"}}}}`)
	expect("/committed/v1", "--agent=opencode")

	codex := "openai_base_url = '" + url + "/codex'"
	b.Write("../home/.codex/config.toml", codex)
	expect("/codex/v1", "--agent=codex")
	b.Write("dotfiles/config.toml", codex)
	b.Must(os.Remove(b.Root + "/home/.codex/config.toml"))
	b.Must(os.Symlink(b.Repo+"/dotfiles/config.toml", b.Root+"/home/.codex/config.toml"))
	expect("/users/v1", "--agent=codex")
	b.Commit()
	expect("/codex/v1", "--agent=codex")
	b.Write("../codex-home/config.toml", codex)
	b.Env = append(b.Env, "CODEX_HOME="+b.Root+"/codex-home")
	b.config("sandbox_mount_roots: [" + b.Root + "/codex-home]")
	expect("/codex/v1", "--agent=codex", "--mount="+b.Root+"/codex-home:/codex-home")
	expect("/users/v1", "--agent=codex", "--mount="+b.Root+"/codex-home:/codex-home:rw")
}

func TestSessionGetsOnlyTheSettingsThatItNeeds(t *testing.T) {
	b := newBox(t, "bubblewrap")
	b.Env = append(b.Env, "OPENAI_API_KEY=key", "GEMINI_API_KEY=key")
	b.Write("../home/.codex/config.toml", "model = 'chosen'\nprofiles.p.model = 'other'\n"+
		"mcp_servers.m.env.A = '"+madeUpKey+"'")
	b.Write("../home/.gemini/settings.json", `{"model": {"name": "chosen"}, "tools": {"exclude": ["other"]},`+
		`"mcpServers": {"m": {"env": {"A": "`+madeUpKey+`"}}}}`)
	for _, agent := range []string{"codex", "gemini"} {
		b.Script(agent, "#!/bin/sh\ncat ~/."+agent+"/* >seen\n")
		b.Start("exec", "--agent", agent, "hello").Code() // the agent reports no result
		b.says(b.Read("seen"), "chosen", "other")
		if strings.Contains(b.Read("seen"), madeUpKey) {
			t.Errorf("%s can read the secret of an MCP server", agent)
		}
		b.Write("seen", "")
	}
}

func TestClaudesOtherLoginsStayOutside(t *testing.T) {
	search := searchFor(madeUpKey)
	b, api, account := withMakers(t, modelapi.Steps(search, modelapi.Step{Text: "Done."}), "claude")
	expect := func(url, login string) {
		t.Helper()
		before := len(api.Requests())
		b.Run(0, "exec", "Search")
		requests := api.Requests()[before:]
		if requests[0].URL != url+"/v1/messages" {
			t.Errorf("with %s it called %s", login, requests[0].URL)
		}
		expectKeyOutside(t, requests, madeUpKey)
		b.says(b.Run(0, "agents"), login, "held outside the sandbox")
	}
	b.Write("../home/.claude.json", `{"primaryApiKey": "`+madeUpKey+`"}`)
	expect("api.anthropic.com", "your Console login in")

	// From here on there is a subscription too, which the settings win over.
	b.Write("../home/.claude.json", "{}")
	b.Must(account.LogIn("claude", b.Root+"/home", time.Hour))
	const settings = "../home/.claude/settings.json"
	gateway := strings.TrimPrefix(api.URL, "http://") + "/gateway"
	b.Write(settings, `{"env": {"ANTHROPIC_BASE_URL": "http://`+gateway+`", "ANTHROPIC_AUTH_TOKEN": "`+madeUpKey+`",
		"API_TIMEOUT_MS": 3000000, "OTHER": "`+madeUpKey+`"}}`)
	expect(gateway, "ANTHROPIC_AUTH_TOKEN in "+b.Root)

	b.Write("../home/key", madeUpKey)
	b.Write(settings, `{"apiKeyHelper": "{ ls -A; echo ran; } >>~/helper.log; cat ~/key"}`)
	expect("api.anthropic.com", "apiKeyHelper in")
	if log := b.Read("../home/helper.log"); log != "ran\n" {
		t.Errorf("the helper did not run once, in an empty folder: %q", log)
	}
}

func TestKeyHelperThatGivesNoKeyStopsTheSession(t *testing.T) {
	b := newBox(t, "bubblewrap")
	b.Script("claude", "#!/bin/sh\n")
	b.Write("helper.sh", ": >"+b.Root+"/ran-on-the-host; echo key")
	b.Write(".claude/settings.json", `{"apiKeyHelper": "sh `+b.Repo+`/helper.sh"}`)
	for helper, reason := range map[string]string{
		"exit 3":                      "exited with 3",
		"echo two words":              "the key, and nothing else",
		"sh " + b.Repo + "/helper.sh": "a file that a session can write",
		"sh ~/../repo/helper.sh":      "a file that a session can write",
	} {
		b.Write("../home/.claude/settings.json", `{"apiKeyHelper": "`+helper+`"}`)
		b.says(b.Run(2, "exec", "hello"), "apiKeyHelper in", reason)
	}
	if b.Marked("ran-on-the-host") {
		t.Error("the checkout's script ran outside the sandbox")
	}
}
