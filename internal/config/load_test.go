package config

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"golang.org/x/text/encoding/unicode"
)

func load(t *testing.T, file string, overrides ...string) *Loaded {
	t.Helper()
	l, err := Load("c.yml", []byte(file), overrides)
	if err != nil {
		t.Fatalf("%q: %v", file, err)
	}
	return l
}

func TestDefaults(t *testing.T) {
	d := Default()
	got := []any{
		d.BaseBranch, d.Integration, d.CommitMessage, d.MaxParallelChecks, d.VerifyChecks,
		len(d.ProtectedPaths), d.AllowedTools,
	}
	want := []any{"main", ModePR, "{title}", 3, true, 0, []string{"Edit", "Write", "Read"}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%+v", d)
	}
	for _, file := range []string{
		"", "# nothing\n", "---\nversion: 1\n", "{}",
		"checks:\nmodel: null\nprotected_paths: ~\nmax_parallel:\nremote: ''\nsetup: none\ncopy: []",
	} {
		if l := load(t, file); !reflect.DeepEqual(l.Config, d) || len(l.Warnings) > 0 {
			t.Errorf("%q gives %+v", file, l)
		}
	}
}

func TestEverySettingHasASpec(t *testing.T) {
	var fields, described []string
	for _, s := range settings(&Config{}) {
		fields = append(fields, s.key)
	}
	for _, s := range specs {
		if s.help != "" {
			described = append(described, s.key)
		}
	}
	if !slices.Equal(fields, described) {
		t.Errorf("Config has\n%v\nand specs has help for\n%v", fields, described)
	}
	for _, holder := range []reflect.Type{reflect.TypeFor[Config](), reflect.TypeFor[Fleet]()} {
		for field := range holder.Fields() {
			key := field.Tag.Get("yaml")
			if key == "" || key != "-" && field.Tag.Get("json") != key {
				t.Errorf("%s needs a yaml tag, and a json tag like it", field.Name)
			}
		}
	}
}

func TestAsPeopleWrite(t *testing.T) {
	want := Default()
	want.Integration = ModeAutoMerge
	want.Push = true
	want.MaxParallel = 10
	want.MaxParallelChecks = 10
	want.Checks = []string{"true"}
	want.Copy = []string{".env", "a b"}
	want.RunBudgetUSD = 2.5
	const clean = "integration: auto-merge\npush: true\nmax_parallel: 10\nchecks: [true]\ncopy: [.env, a b]\n" +
		"protected_paths: []\nrun_budget_usd: 2.5\n"
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	notepad, err := utf16.NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range []string{
		clean, "\ufeff" + clean, notepad,
		"Integration: Auto_Merge # fast\npush: Yes\nmaxParallel: 010\nchecks: true\ncopy: .env, a b\n" +
			"protected-paths: none\nRun Budget USD: $2.50",
		"---\n  integration: 'automerge'\n  push: on\n  max_parallel: \"10\"\n  checks:\n  - true\n" +
			"  copy:\n    - .env\n    - a b\n  protected_paths: [ ]\n  run_budget_usd: 2.5\n",
		`{
	"integration": "auto-merge", "push": true, "max_parallel": 10, "checks": ["true"],
	"copy": [".env", "a b"], "protected_paths": [], "run_budget_usd": 2.5` + "\n}",
	} {
		if l := load(t, file); !reflect.DeepEqual(l.Config, want) || len(l.Warnings) > 0 {
			t.Errorf("%q gives %+v", file, l)
		}
	}
	data, err := json.Marshal(want)
	var back Config
	if err != nil || json.Unmarshal(data, &back) != nil || !reflect.DeepEqual(back, want) {
		t.Errorf("through JSON: %+v, %v", back, err)
	}
}

func TestTextArrivesWhole(t *testing.T) {
	l := load(t, `commit_message: {id}: {title}
checks: go test -tags a,b ./...
allowed_tools: Edit, Bash(git log:*)
tasks_dir: ./backlog/tasks/
base_branch: 1.10
notify_command: |
  a
  b
`)
	got := slices.Concat([]string{l.CommitMessage, l.TasksDir, l.BaseBranch, l.NotifyCommand}, l.Checks, l.AllowedTools)
	want := []string{
		"{id}: {title}", "backlog/tasks", "1.10", "a\nb", "go test -tags a,b ./...", "Edit", "Bash(git log:*)",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestEveryProblemAtOnce(t *testing.T) {
	_, err := Load("c.yml", []byte(`integration: merge
max_parallel: 0
push: maybe
base_branch: --force
remote: a b
tasks_dir: ../tasks
copy: [ok, /etc/x]
task_timeout_seconds: 1h
run_budget_usd: NaN
task_budget_usd: 1,50
checks:
  - cmd: x
model: [a, b]
max_parallel: 2
oops
`), []string{"agent=hal", "max_parallell=2", "push"})
	want := []string{
		`--set: unknown key "max_parallell"; the nearest is max_parallel`,
		`--set: "push" has no value`,
		`--set: agent cannot be "hal"; use one of claude, codex`,
		`c.yml:1: integration cannot be "merge"; use one of pr, auto-merge, branch`,
		`c.yml:2: max_parallel cannot be "0"; use 1 or more`,
		`c.yml:3: push cannot be "maybe"; use true or false`,
		"c.yml:4: base_branch", "c.yml:5: remote", "c.yml:6: tasks_dir", `c.yml:7: copy cannot be "/etc/x"`,
		"c.yml:8: task_timeout_seconds", "c.yml:9: run_budget_usd", "c.yml:10: task_budget_usd",
		"c.yml:12: checks", "c.yml:13: model",
		"c.yml:14: max_parallel is also given on line 2", "c.yml:15: cannot read",
	}
	if err == nil || !slices.EqualFunc(strings.Split(err.Error(), "\n"), want, strings.HasPrefix) {
		t.Errorf("got\n%v", err)
	}
}

func TestRefusedWhole(t *testing.T) {
	for file, want := range map[string]string{
		"version: 2\nagent: next\n":     "c.yml:1: version 2 is newer",
		"\nmodel: caf\xe9\n":            "c.yml:2: invalid bytes",
		"{\"push\": ":                   "not valid YAML",
		strings.Repeat("#", maxBytes+1): "limit of 1 MiB",
	} {
		_, err := Load("c.yml", []byte(file), nil)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("got %v, want only %q", err, want)
		}
	}
}

func TestOverridesAndOrigins(t *testing.T) {
	l := load(t, "push: yes\nmax_parallel: 0\nchekcs: [a]\nsetup: a\n",
		"max-parallel=5", "checks=[a, b]", "setup=", "commit_message=[{id}] a=b # c")
	if !slices.Equal(l.Warnings, []string{`c.yml:3: unknown key "chekcs" is ignored; the nearest is checks`}) {
		t.Errorf("warnings: %q", l.Warnings)
	}
	for _, want := range []Entry{
		{"push", true, "c.yml:1", nil},
		{"max_parallel", 5, OriginSet, nil},
		{"max_parallel_checks", 5, OriginDefault, nil},
		{"checks", []string{"a", "b"}, OriginSet, nil},
		{"setup", []string{}, OriginSet, nil},
		{"commit_message", "[{id}] a=b # c", OriginSet, nil},
	} {
		if !slices.ContainsFunc(l.Entries(), func(e Entry) bool { return reflect.DeepEqual(e, want) }) {
			t.Errorf("no entry %v", want)
		}
	}
}

func TestNestedSettings(t *testing.T) {
	type nested struct {
		Fleet struct {
			Address string `yaml:"address" default:"localhost"`
			Slots   int    `yaml:"slots" default:"1" validate:"min=1"`
		} `yaml:"fleet"`
	}
	for file, want := range map[string]string{
		"fleet:\n  # why\n  Slots: 4\n": "",
		"fleet: {slots: 4}":             "",
		"fleet.slots: 4":                "",
		"fleet:\n  slots: 0\n":          `c.yml:2: fleet.slots cannot be "0"`,
		"fleet: yes":                    "c.yml:1: fleet must hold keys",
	} {
		var c nested
		l := newLoader(&c)
		l.readFile("c.yml", []byte(file))
		l.validate()
		err := l.problems.err()
		read := err == nil && c.Fleet.Slots == 4 && c.Fleet.Address == "localhost"
		refused := err != nil && strings.HasPrefix(err.Error(), want)
		ok := refused
		if want == "" {
			ok = read
		}
		if !ok {
			t.Errorf("%q gives %+v, %v", file, c, err)
		}
	}
}

func TestSchema(t *testing.T) {
	data, err := Schema()
	if err != nil {
		t.Fatal(err)
	}
	var doc jsonschema.Schema
	if err := json.Unmarshal(data, &doc); err != nil {
		t.Fatal(err)
	}
	schema, err := doc.Resolve(&jsonschema.ResolveOptions{ValidateDefaults: true})
	if err != nil {
		t.Fatal(err)
	}
	for file, valid := range map[string]bool{
		`{}`: true,
		`{"version": 1, "integration": "branch", "checks": "make", "copy": [".env"], "run_budget_usd": 1.5}`: true,

		`{"checks": ["a", {"run": "b", "paths": ["c"]}]}`: true,
		`{"checks": [{"paths": ["c"]}]}`:                  false,

		`{"fleet": {"tls": true}}`: true,
		`{"fleet": {"ssl": true}}`: false,
		`{"integration": "merge"}`: false,
		`{"max_parallel": 0}`:      false,
		`{"push": 3}`:              false,
		`{"chekcs": []}`:           false,
		`{"version": 2}`:           false,
	} {
		var value any
		if err := json.Unmarshal([]byte(file), &value); err != nil {
			t.Fatal(err)
		}
		if err := schema.Validate(value); (err == nil) != valid {
			t.Errorf("%s: %v", file, err)
		}
	}
}

func TestProblemsAreTyped(t *testing.T) {
	_, err := Load("my c.yml", []byte("\nfleet.address: nowhere\n"), []string{"push"})
	want := Problems{
		{Source: OriginSet, Message: `"push" has no value`, Fix: "write KEY=VALUE"},
		{
			Source:  "my c.yml",
			Line:    2,
			Message: `fleet.address cannot be "nowhere"`,
			Fix:     "write it as host:port, such as temporal.example.com:7233",
		},
	}
	if got, _ := errors.AsType[Problems](err); !slices.Equal(got, want) {
		t.Errorf("got %#v", err)
	}
}

func TestAnExceptionNeedsNoQuotes(t *testing.T) {
	want := []string{"a", "!.envrc"}
	for _, file := range []string{
		"protected_paths: [a, !.envrc]", "protected_paths: a, !.envrc", "protected_paths:\n  - a\n  - !.envrc # why",
		"protected_paths:\n  - &first a\n  - !.envrc\n", "{protected_paths: [a, !.envrc ]}",
	} {
		if got := load(t, file).ProtectedPaths; !slices.Equal(got, want) {
			t.Errorf("%q gives %q", file, got)
		}
	}
}
