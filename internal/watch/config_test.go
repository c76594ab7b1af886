package watch

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"autobuild/internal/config"
	"autobuild/internal/proc"
	"autobuild/internal/testkit/tools"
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
	if err != nil || len(want.Repositories[0].cast) != 2 || len(want.Repositories[0].Allow) != 0 || want.Personalities[0].TokenFile != dir+"/builder.token" {
		t.Fatalf("%+v, %v", want, err)
	}
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, variant := range []string{"\ufeff" + clean, wide, strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "  \n"), strings.ReplaceAll(clean, "  ", "\t")} {
		if got, err := load(t, dir, variant); !reflect.DeepEqual(got, want) {
			t.Errorf("%.40q: %+v, %v", variant, got, err)
		}
	}
	if _, err := load(t, dir, strings.Replace(clean, "    token_file", "\ttoken_file", 1)); err == nil || !strings.Contains(err.Error(), "no tab") {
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
	for line, want := range map[string]string{"": "Ann bob", "allow: cy": "cy", "allow: []": "", "allow:": "", "allow: # later": ""} {
		if c, err := load(t, t.TempDir(), small+"    "+line); err != nil || strings.Join(c.Repositories[0].Allow, " ") != want {
			t.Errorf("%q: %+v, %v", line, c, err)
		}
	}
}

func TestAPersonalityWithAnotherAgentLeavesTheSharedModelBehind(t *testing.T) {
	c, err := load(t, t.TempDir(), small+"settings:\n  model: shared\n  agent_cmd: wrapper\n")
	if err != nil {
		t.Fatal(err)
	}
	for want, p := range map[string]Personality{"claude shared wrapper": {Agent: "claude"}, "codex  ": {Agent: "codex"}, "codex own ": {Agent: "codex", Model: "own"}} {
		got, err := config.Load("", []byte("agent: aider\n"), c.settings(&c.Repositories[0], p, &job{Role: roleReview, BudgetUSD: 1}))
		if err != nil || got.Agent+" "+got.Model+" "+got.AgentCmd != want {
			t.Errorf("%+v: %+v, %v", p, got, err)
		}
	}
}

func TestMistakesNameTheirLine(t *testing.T) {
	const secret = "ghp_0123456789abcdef"
	for _, c := range [][3]string{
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
		{"  p:", "  - name: p", ":3: cannot read this entry of personalities"},
		{"  r:", "  o/r:", `:6: "o/r" cannot be a name`},
		{"https://", "https://me:" + secret + "@", ":7: r needs a url"},
		{"https://github.com/", "git@github.com:", ":7: r needs a url"},
		{"github.com", "git.example.invalid", ":7: cannot tell which forge"},
		{"personalities: p", "personalities: q", `:8: there is no personality "q"`},
		{"personalities: p", "personalities: p\n  s:\n    url: https://github.com/O/r\n    personalities: p", ":10: s is the same repository as r"},
		{"personalities: p", "personalities: p\n  s:\n    url: https://codeberg.org/o/r\n    personalities: p", ":11: p's token would go to both"},
	} {
		_, err := load(t, t.TempDir(), strings.Replace(small, c[0], c[1], 1))
		if err == nil || !strings.Contains(err.Error(), c[2]) || !strings.Contains(err.Error(), "watch.yml:") || strings.Contains(err.Error(), secret) {
			t.Errorf("%q: got %v, want %s", c[1], err, c[2])
		}
	}
}

func TestSystemdAcceptsTheUnit(t *testing.T) {
	analyze, unit := tools.Path(t, "systemd-analyze"), example(t, "autobuild-watch.service")
	complaints := func(unit string) string {
		dir := t.TempDir()
		path := filepath.Join(dir, "autobuild-watch.service")
		// It wants the program to be there.
		if err := os.WriteFile(path, []byte(strings.Replace(unit, "=/usr/bin/autobuild ", "=/bin/sh ", 1)), 0o644); err != nil {
			t.Fatal(err)
		}
		out := &proc.Tail{Limit: 1 << 16}
		if err := proc.Run(t.Context(), proc.Cmd{
			Argv: []string{analyze, "--user", "--man=no", "verify", path}, Env: []string{"HOME=" + dir, "XDG_RUNTIME_DIR=" + dir}, Stdout: out, Stderr: out,
		}); err != nil {
			return err.Error() + out.String()
		} else if strings.Contains(out.String(), "autobuild-watch") {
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
