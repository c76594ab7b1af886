package scaffold

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"autobuild/internal/proc"
	"autobuild/scaffold/detect"
	"autobuild/session/prompt"
)

type tree map[string]string

func (files tree) create(t *testing.T) string {
	t.Helper()
	root := t.TempDir()
	for name, text := range files {
		if _, err := create(filepath.Join(root, name), text); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func read(t *testing.T, root, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(root, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// write returns the paths that Write created.
func write(t *testing.T, root string, f Facts) (created []string) {
	t.Helper()
	files, err := Write(root, f)
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		if file.Created {
			created = append(created, file.Path)
		}
	}
	return created
}

func TestWriteKeepsEditsAndRestoresWhatIsMissing(t *testing.T) {
	const triage = ".claude/skills/autobuild-triage/SKILL.md"
	root := tree{triage: "mine"}.create(t)
	want := []string{
		"GOAL.md", "CLAUDE.md", ".autobuild/config.yml", ".autobuild/.gitignore", "tasks/task-001.md",
		".claude/skills/autobuild-author-goal/SKILL.md",
		".claude/skills/autobuild-configure/SKILL.md",
		".claude/skills/autobuild-do/SKILL.md",
		".claude/skills/autobuild-judge/SKILL.md",
		".claude/skills/autobuild-plan-backlog/SKILL.md",
		".claude/skills/autobuild-tune/SKILL.md",
	}
	if got := write(t, root, Facts{}); !slices.Equal(got, want) {
		t.Errorf("created %q, want %q", got, want)
	}
	gate, _, found := strings.Cut(read(t, root, "CLAUDE.md"), prompt.Contract())
	if !found || !strings.Contains(gate, "AUTOBUILD_IN_SESSION=1") {
		t.Error("CLAUDE.md does not hold the contract behind a gate")
	}

	if err := os.Remove(filepath.Join(root, "GOAL.md")); err != nil {
		t.Fatal(err)
	}
	if got := write(t, root, Facts{BaseBranch: Choice{Value: "other"}}); !slices.Equal(got, []string{"GOAL.md"}) {
		t.Errorf("the second time created %q, want only GOAL.md", got)
	}
	if read(t, root, triage) != "mine" || strings.Contains(read(t, root, ".autobuild/config.yml"), "other") {
		t.Error("an existing file was overwritten")
	}
}

func TestWriteDoesNotFollowADanglingLink(t *testing.T) {
	root := t.TempDir()
	if err := os.Symlink("AGENTS.md", filepath.Join(root, "CLAUDE.md")); err != nil {
		t.Fatal(err)
	}
	write(t, root, Facts{})
	if _, err := os.Stat(filepath.Join(root, "AGENTS.md")); err == nil {
		t.Error("wrote through the link")
	}
}

func TestExampleTaskOnlyInAnEmptyBacklog(t *testing.T) {
	beside := map[string]bool{"README.md": true, "_notes.md": true, "data.csv": true, "a.md": false, "B.MD": false}
	for name, want := range beside {
		created := write(t, tree{"my work/" + name: ""}.create(t), Facts{TasksDir: Choice{Value: "my work/"}})
		if got := slices.Contains(created, "my work/task-001.md"); got != want {
			t.Errorf("beside %s: example written = %v, want %v", name, got, want)
		}
	}
}

func TestWriteRefusesATasksFolderOutsideTheRepository(t *testing.T) {
	files, err := Write(t.TempDir(), Facts{TasksDir: Choice{Value: "../tasks"}})
	if err == nil || len(files) > 0 {
		t.Errorf("got %v, %v; want an error and no files", files, err)
	}
}

func TestConfigValuesStayText(t *testing.T) {
	for _, tc := range []struct {
		facts Facts
		want  map[string]any
	}{
		{Facts{}, map[string]any{"version": 1, "checks": []any{}}},
		{
			Facts{
				BaseBranch: Choice{Value: "1.10", Why: "a\nsandbox: x\u2028copy: y"}, Integration: Choice{Value: "pr"},
				TasksDir: Choice{Value: "null"}, Sandbox: Choice{Value: "none"},
				Plan: detect.Plan{
					Checks:  []Choice{{Value: "true"}, {Value: `[ -f "a: b" ] # c`}},
					Setup:   []Choice{{Value: "a\nb", Paths: []string{"1", "a, b"}}},
					LeftOut: []Choice{{Value: "a\rcopy: z", Why: "\xff\x00"}},
				},
			},
			map[string]any{
				"version": 1, "base_branch": "1.10", "integration": "pr", "tasks_dir": "null", "sandbox": "none",
				"checks": []any{"true", `[ -f "a: b" ] # c`},
				"setup":  []any{map[string]any{"run": "a\nb", "paths": []any{"1", "a, b"}}},
			},
		},
	} {
		root := t.TempDir()
		write(t, root, tc.facts)
		var got map[string]any
		err := yaml.Unmarshal([]byte(read(t, root, ".autobuild/config.yml")), &got)
		if err != nil || !reflect.DeepEqual(got, tc.want) {
			t.Errorf("got %v, %v; want %v", got, err, tc.want)
		}
	}
}

func TestGitSeesSettingsButNotLogs(t *testing.T) {
	root := tree{
		".autobuild/sessions/a/config.yml": "",
		".autobuild/run-summary.json":      "",
		".autobuild/prompts/plan/a.md":     "",
	}.create(t)
	write(t, root, Facts{})
	got, err := proc.Output(t.Context(), proc.Cmd{
		Argv: []string{"sh", "-c", "git init -q && git ls-files --others --exclude-standard .autobuild"},
		Dir:  root,
		Env:  []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"},
	})
	want := ".autobuild/.gitignore\n.autobuild/config.yml\n.autobuild/prompts/plan/a.md\n"
	if err != nil || string(got) != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestWhatIsAlreadyInTheTasksFolder(t *testing.T) {
	const task = "\ufeff---\r\nStatus: todo\r\n---\r\n"
	for name, tc := range map[string]struct {
		files     tree
		dir, held string
	}{
		"nothing":         {tree{"tasks/README.md": "", "tasks/.gitkeep": ""}, "tasks", ""},
		"a document":      {tree{"tasks/overview.md": "# Overview\nstatus: good"}, spareTasksDir, ""},
		"a site's page":   {tree{"tasks/01-intro.md": "---\nid: a\ntitle: A\n---\n"}, spareTasksDir, ""},
		"Ansible":         {tree{"tasks/main.yml": ""}, spareTasksDir, ""},
		"a file":          {tree{"tasks": ""}, spareTasksDir, ""},
		"tasks":           {tree{"tasks/a.md": task, "tasks/task-2.md": "", "tasks/API-3.md": ""}, "tasks", ""},
		"both":            {tree{"tasks/a.md": task, "tasks/overview.md": ""}, "tasks", "tasks/overview.md"},
		"numbered":        {tree{"tasks/01-login.md": "", "tasks/00-overview.md": ""}, "tasks", "tasks/00-overview.md"},
		"with criteria":   {tree{"tasks/login.md": "# Log in\n## Acceptance criteria\n"}, "tasks", ""},
		"with a status":   {tree{"tasks/a.md": task, "tasks/overview.md": task}, "tasks", "tasks/overview.md"},
		"an earlier init": {tree{spareTasksDir + "/a.md": task}, spareTasksDir, ""},
	} {
		dir, held := chooseTasksDir(tc.files.create(t))
		if dir.Value != tc.dir || strings.Join(held, " ") != tc.held {
			t.Errorf("%s: got %s and %q, want %s and %q", name, dir.Value, held, tc.dir, tc.held)
		}
	}
}
