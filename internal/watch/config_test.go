package watch

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"autobuild/integrate/forge/hosts"
	"autobuild/internal/config"
	"autobuild/internal/proc"
	"autobuild/internal/testkit/tools"
	"autobuild/session/agent"
)

func example(t *testing.T, name string) string {
	data, err := os.ReadFile("../../packaging/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func load(t *testing.T, dir, content string) (*Config, error) {
	path := filepath.Join(dir, "watch.yml")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(path)
}

func TestExampleLoadsHoweverItIsSaved(t *testing.T) {
	dir, clean := t.TempDir(), example(t, "watch.example.yml")
	want, err := load(t, dir, clean)
	if err != nil {
		t.Fatal(err)
	}
	if r := want.Repositories[0]; len(r.members) != 2 || len(r.Allow) != 0 {
		t.Fatalf("want two personalities and nobody allowed, got %+v", r)
	}
	if got := want.Personalities[0].TokenFile; got != dir+"/builder.token" {
		t.Fatalf("the token's file is %s, and not beside the config", got)
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for name, variant := range map[string]string{
		"byte order mark": "\ufeff" + clean,
		"UTF-16":          utf16,
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"trailing spaces": strings.ReplaceAll(clean, "\n", "  \n"),
		"tabs":            strings.ReplaceAll(clean, "  ", "\t"),
	} {
		if got, err := load(t, dir, variant); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
	}
	_, err = load(t, dir, strings.Replace(clean, "    token_file", "\ttoken_file", 1))
	if err == nil || !strings.Contains(err.Error(), "no tab") {
		t.Errorf("a tab among spaces: %v", err)
	}
}

const small = `allow: ["@Ann", bob]
personalities:
  p:
    token_env: P_TOKEN
repositories:
  r:
    url: https://github.com/o/r.git
    personalities: p
`

func TestARepositoryListReplacesTheGlobalOne(t *testing.T) {
	for line, want := range map[string]string{
		"":               "Ann bob",
		"allow: cy":      "cy",
		"allow: []":      "",
		"allow:":         "",
		"allow: # later": "",
	} {
		c, err := load(t, t.TempDir(), small+"    "+line)
		if err != nil || strings.Join(c.Repositories[0].Allow, " ") != want {
			t.Errorf("%q: %+v, %v", line, c, err)
		}
	}
}

func TestAPersonalityWithAnotherAgentLeavesTheSharedModelBehind(t *testing.T) {
	c, err := load(t, t.TempDir(), small+"settings:\n  model: shared\n  agent_cmd: wrapper\n")
	if err != nil {
		t.Fatal(err)
	}
	for want, p := range map[string]Personality{
		"claude shared wrapper": {Agent: "claude"},
		"codex  ":               {Agent: "codex"},
		"codex own ":            {Agent: "codex", Model: "own"},
	} {
		overrides := c.settings(&c.Repositories[0], p, &job{Role: roleReview, BudgetUSD: 1})
		got, err := config.Load("", []byte("agent: aider\n"), overrides)
		if err != nil || got.Agent+" "+got.Model+" "+got.AgentCmd != want {
			t.Errorf("%+v: %+v, %v", p, got, err)
		}
	}
}

func TestEveryAgentAndForgeCanBeNamedInAnyCase(t *testing.T) {
	for _, name := range append(agent.Names(), agent.Replay) {
		for _, kind := range hosts.Kinds() {
			content := strings.Replace(small, "P_TOKEN", "P_TOKEN\n    agent: "+strings.ToUpper(name), 1)
			c, err := load(t, t.TempDir(), content+"    forge: "+strings.ToUpper(kind))
			if err != nil {
				t.Fatal(err)
			}
			shown := map[string]any{}
			for _, e := range c.Entries {
				shown[e.Key] = e.Value
			}
			r := c.Repositories[0]
			got := []any{r.members[0].Agent, shown["personalities.p.agent"], r.Forge, shown["repositories.r.forge"]}
			if want := []any{name, name, kind, kind}; !slices.Equal(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
		}
	}
}

func TestMistakesNameTheirLine(t *testing.T) {
	const secret = "ghp_0123456789abcdef"
	another := func(url string) string { return "personalities: p\n  s:\n    url: " + url + "\n    personalities: p" }
	for _, c := range []struct{ old, new, want string }{
		{"allow:", "alow:", `:1: unknown key "alow"; the nearest is allow`},
		{"bob", "'*'", `:1: "*" is not a login`},
		{"allow:", "version: 2\nnew: 1\nallow:", "version 2 is newer"},
		{"allow:", "allow: x\nallow:", ":2: allow is also given on line 1"},
		{"allow:", "sandbox: off\nallow:", `:1: sandbox cannot be "off"; use one of`},
		{"allow:", "daily_budget_usd: 0\nallow:", ":1: daily_budget_usd cannot be"},
		{"allow:", "settings:\n  sandbox: none\nallow:", ":2: sandbox cannot be set here"},
		{"allow:", "settings:\n  max_repairs: x\nallow:", ":2: max_repairs cannot be"},
		{"allow:", "settings:\n  check: x\nallow:", `:2: unknown key "check"; the nearest is checks`},
		{"P_TOKEN", secret, ":4: token_env is the name of a variable"},
		{"token_env: P_TOKEN", "token: " + secret, `:4: unknown key "token"`},
		{"token_env: P_TOKEN", "model: x", ":3: p needs one of token_env"},
		{"P_TOKEN", "P_TOKEN\n    roles: merge", `:5: roles cannot be "merge"`},
		{"P_TOKEN", "P_TOKEN\n    agent: x", `:5: agent cannot be "x"; use one of claude, codex, `},
		{"P_TOKEN", "P_TOKEN\n    agent: x", ", command, replay"},
		{"r.git", "r.git\n    forge: x", `:8: forge cannot be "x"; use one of github, gitea`},
		{"github.com", "git.example.invalid", "; add `forge: github` or `forge: gitea`"},
		{"  p:", "  - name: p", ":3: cannot read this entry of personalities"},
		{"  r:", "  o/r:", `:6: "o/r" cannot be a name`},
		{"https://", "https://me:" + secret + "@", ":7: r needs a url"},
		{"https://github.com/", "git@github.com:", ":7: r needs a url"},
		{"github.com", "git.example.invalid", ":7: cannot tell which forge"},
		{"personalities: p", "personalities: q", `:8: there is no personality "q"`},
		{"personalities: p", another("https://github.com/O/r"), ":10: s is the same repository as r"},
		{"personalities: p", another("https://codeberg.org/o/r"), ":11: p's token would go to both"},
	} {
		_, err := load(t, t.TempDir(), strings.Replace(small, c.old, c.new, 1))
		got := fmt.Sprint(err)
		if !strings.Contains(got, c.want) || !strings.Contains(got, "watch.yml:") || strings.Contains(got, secret) {
			t.Errorf("%q: got %s, want %s", c.new, got, c.want)
		}
	}
}

func TestSystemdAcceptsTheUnit(t *testing.T) {
	analyze := tools.Path(t, "systemd-analyze")
	unit := example(t, "autobuild-watch.service")
	unit = strings.Replace(unit, "=/usr/bin/autobuild ", "=/bin/sh ", 1) // it wants the program to be there
	complaints := func(unit string) string {
		dir := t.TempDir()
		path := filepath.Join(dir, "autobuild-watch.service")
		if err := os.WriteFile(path, []byte(unit), 0o644); err != nil {
			t.Fatal(err)
		}
		out := &proc.Tail{Limit: 1 << 16}
		err := proc.Run(t.Context(), proc.Cmd{
			Argv:   []string{analyze, "--user", "--man=no", "verify", path},
			Env:    []string{"HOME=" + dir, "XDG_RUNTIME_DIR=" + dir},
			Stdout: out,
			Stderr: out,
		})
		if err != nil {
			return err.Error() + out.String()
		}
		if strings.Contains(out.String(), "autobuild-watch") {
			return out.String()
		}
		return ""
	}
	if said := complaints(unit); said != "" {
		t.Error(said)
	}
	if complaints(strings.Replace(unit, "KillMode", "KillMood", 1)) == "" {
		t.Error("a misspelt key was accepted")
	}
}
