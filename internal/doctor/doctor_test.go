package doctor

import (
	"errors"
	"strings"
	"testing"

	"autobuild/internal/testkit/gittest"
	"autobuild/internal/testkit/projecttest"
	"autobuild/internal/workspace"
)

// examine runs one check, and lists its findings as "LEVEL message; fix".
func examine(t *testing.T, p *workspace.Project, check string, o Options) string {
	t.Helper()
	o.Only = []string{check}
	findings, err := Examine(t.Context(), p, o)
	gittest.Must(t, err)
	var lines []string
	for _, f := range findings {
		lines = append(lines, string(f.Level)+" "+f.String())
	}
	return strings.Join(lines, "\n")
}

func TestChecks(t *testing.T) {
	files := map[string]string{
		"tasks/a.md":                  "# A\n",
		"notes.txt":                   "",
		".autobuild/prompts/extra.md": "",
	}
	p := projecttest.New(t, files)
	for _, c := range []struct {
		check, setting, want string
	}{
		{"backlog", "", "PASS 1 task"},
		{"checkout", "", "PASS no uncommitted changes"},
		{"base", "base_branch=trunk", "FAIL there is no branch trunk; create it, or set base_branch: main"},
		{"base", "push=true", `FAIL push is on, but there is no remote "origin"; add it`},
		{"config", "copy=notes.txt", "FAIL copy names notes.txt, which git does not ignore"},
		{"config", "copy=.env", "WARN copy names .env, which is not in the checkout"},
		{"checks", "", "FAIL there are no checks, so a run would merge a untested"},
		{"checks", "integration=branch", "WARN there are no checks, so work goes to review untested"},
		{"checks", "checks=git --version", "PASS git --version"},
		{"checks", "checks=no-such-program", "FAIL no-such-program is not on PATH"},
		{"agent", "", "PASS command"},
		{"agent", "run_budget_usd=5", "FAIL command reports no cost"},
		{"sandbox", "sandbox_image=x", "WARN there is no sandbox"},
		{"prompts", "", "WARN .autobuild/prompts/extra.md is not used"},
	} {
		settings := []string{"agent=command", "agent_cmd=true"}
		if c.setting != "" {
			settings = append(settings, c.setting)
		}
		gittest.Must(t, p.Configure(t.Context(), settings))
		if got := examine(t, p, c.check, Options{}); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s with %q: got %q, want %q", c.check, c.setting, got, c.want)
		}
	}
}

func TestPreflightRefusesADirtyCheckoutUnlessAllowed(t *testing.T) {
	p := projecttest.New(t, nil)
	gittest.Must(t, workspace.WriteFile(p.Path("draft.txt"), nil))
	gittest.Must(t, workspace.WriteFile(p.Path("tasks/b.md"), []byte("# B\n")))
	var warnings []string
	warn := func(warning string) { warnings = append(warnings, warning) }
	o := Options{Only: []string{"backlog", "checkout"}}

	err := Preflight(t.Context(), p, o, warn)
	if _, refused := errors.AsType[workspace.Refusal](err); !refused {
		t.Fatalf("got %v, want a refusal", err)
	}
	for _, name := range []string{"draft.txt", "tasks/b.md"} {
		if !strings.Contains(err.Error(), name) {
			t.Errorf("%s is not named in: %v", name, err)
		}
	}

	o.AllowDirty = true
	gittest.Must(t, Preflight(t.Context(), p, o, warn))
	if len(warnings) == 0 || !strings.Contains(warnings[0], "tasks/b.md") {
		t.Errorf("the warnings are %q", warnings)
	}
}

func TestOptionsChooseChecks(t *testing.T) {
	for want, options := range map[bool][]Options{
		true:  {{}, {Only: []string{"git"}}, {Skip: []string{"disk"}}},
		false: {{Only: []string{"disk"}}, {Skip: []string{"git"}, Only: []string{"git"}}},
	} {
		for _, o := range options {
			if o.includes("git") != want {
				t.Errorf("%+v: want %v", o, want)
			}
		}
	}
}
