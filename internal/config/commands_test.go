package config

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestLimitedCommandsAsPeopleWriteThem(t *testing.T) {
	commands := []string{"make lint", "cd api && pytest", "{ a; b; }"}
	paths := Paths{"cd api && pytest": {"api", "**/*.proto"}}
	for name, entry := range map[string]string{
		"flow paths":  "- run: cd api && pytest\n  paths: [api, \"*.proto\"]",
		"block paths": "- run: cd api && pytest # the server\n  paths:\n    - api/\n    - '*.proto'",
		"flush paths": "- run: cd api && pytest\n  paths:\n  - ./api\n  - '**/*.proto'",
		"commas":      "- Paths: /api, *.proto\n  Run: 'cd api && pytest'",
		"braces":      `- {run: cd api && pytest, paths: [api, "*.proto"]}`,
		"block run":   "- run: |\n    cd api && pytest\n  paths: [.\\api, '*.proto']",
		"alias":       "- run: cd api && pytest\n  paths: *api",
	} {
		for _, indent := range []string{"\n", "\n  ", "\r\n    "} {
			list := strings.ReplaceAll("\n- make lint\n"+entry+"\n- \"{ a; b; }\"", "\n", indent)
			file := "setup:\n- run: x\n  paths: &api [api, '*.proto']\nchecks:" + list + "\npush: true\n"
			l, err := Load("c.yml", []byte(file), nil)
			if err != nil {
				t.Errorf("%s, %q: %v", name, indent, err)
			} else if !slices.Equal(l.Checks, commands) || !reflect.DeepEqual(l.CheckPaths, paths) || !l.Push {
				t.Errorf("%s, %q: %q, %q", name, indent, l.Checks, l.CheckPaths)
			}
		}
	}
}

func TestLimitsSurviveAnOverride(t *testing.T) {
	const file = `{"checks": ["a", {"run": "b \"c\", d", "paths": ["web"]}], "setup": [{"run": "e", "paths": "api"}]}`
	first, err := Load("c.yml", []byte(file), nil)
	if err != nil {
		t.Fatal(err)
	}
	var pairs []string
	for _, e := range first.Entries() {
		if e.Paths != nil {
			pairs = append(pairs, e.Override())
		}
	}
	second, err := Load("", nil, pairs)
	if err != nil || len(pairs) != 2 || !reflect.DeepEqual(first.Config, second.Config) {
		t.Errorf("%q: %v", pairs, err)
	}
	replaced, err := Load("c.yml", []byte(file), []string{`checks=b "c", d`})
	if err != nil || replaced.CheckPaths != nil {
		t.Errorf("the limits outlive their list: %v", err)
	}
}

func TestACommandThatStandsTwiceCoversBoth(t *testing.T) {
	const file = "checks: [{run: a, paths: x}, {run: a, paths: y}, {run: b, paths: x}, b]\nsetup:\n- { c; d; }"
	l, err := Load("c.yml", []byte(file), nil)
	if err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(l.CheckPaths, Paths{"a": {"x", "y"}}) || !slices.Equal(l.Setup, []string{"{ c; d; }"}) {
		t.Errorf("%q, %q", l.CheckPaths, l.Setup)
	}
}

func TestBadLimits(t *testing.T) {
	for entry, want := range map[string]string{
		"run: a\n  path: [b]":        `c.yml:4: checks has an entry with the unknown key "path"`,
		"paths: [b]":                 "c.yml:3: checks has an entry with no command",
		"run: a\n  paths: []":        "c.yml:4: checks has an entry whose paths are empty",
		"run: a\n  paths: ['!docs']": `c.yml:4: checks cannot have the path "!docs"`,
		"run: a\n  paths: ../b":      `c.yml:4: checks cannot have the path "../b"`,
		"run: a\n  paths: 'b/[c'":    `c.yml:4: checks cannot have the path "b/[c"`,
		"run: a\n  run: b":           `c.yml:4: checks has an entry with "run" twice`,
		"run: [a, b]":                "c.yml:3: checks has an entry whose run must be one value",
	} {
		_, err := Load("c.yml", []byte("checks:\n- first\n- "+entry), nil)
		if err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: %v", entry, err)
		}
	}
}
