package reaper

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"autobuild/internal/config"
	"autobuild/internal/testkit/gittest"
	"autobuild/internal/testkit/tools"
	"autobuild/internal/testkit/world"
)

// TestRealRunnersAreCounted checks each project in census/testdata. The text before its files has these lines:
//
//	needs TOOL...   the programs that it runs
//	$ COMMAND       a check, followed by what describe says of its step
//	same            the lines that describe the step before
//	shows REGEXP    the command's output matches
//	hides REGEXP    it does not
func TestRealRunnersAreCounted(t *testing.T) {
	projects, err := filepath.Glob("census/testdata/*.txtar")
	gittest.Must(t, err)
	for _, path := range projects {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			gittest.Must(t, err)
			files := gittest.Files{}
			for _, f := range archive.Files {
				files[f.Name] = string(f.Data)
			}
			var commands []string
			sections := strings.Split(string(archive.Comment), "\n$ ")
			_, needs, _ := strings.Cut(sections[0], "needs ")
			useTools(t, strings.Fields(needs)...)
			for _, section := range sections[1:] {
				command, _, _ := strings.Cut(section, "\n")
				commands = append(commands, command)
			}

			result, log := checkFiles(t, config.Default(), files, Check{Commands: commands, KeepGoing: true})
			outputs := strings.Split("\n"+log, "\n$ ")
			var before []string
			for i, step := range result.Steps {
				_, output, _ := strings.Cut(outputs[i+1], "\n")
				before = expect(t, sections[i+1], before, step, output)
			}
		})
	}
}

// useTools puts tools on PATH, and keeps their own files within reach of a test that has another HOME.
func useTools(t *testing.T, names ...string) {
	for _, entry := range world.GoEnv() {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
	t.Setenv("TOOLS", tools.Dir())
	t.Setenv("npm_config_update_notifier", "false")
	t.Setenv("RUSTUP_HOME", tools.RustupHome())
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return name == "go" }) {
		t.Setenv("PATH", filepath.Dir(tools.Path(t, name))+":"+os.Getenv("PATH"))
	}
}

// expect compares a step with its section, and returns the description that it wanted.
func expect(t *testing.T, section string, before []string, step Step, output string) (want []string) {
	t.Helper()
	for _, line := range strings.Split(strings.TrimSpace(section), "\n")[1:] {
		verb, pattern, _ := strings.Cut(line, " ")
		switch verb {
		case "", "#":
		case "same":
			want = append(want, before...)
		case "shows", "hides":
			if regexp.MustCompile("(?m)"+pattern).MatchString(output) != (verb == "shows") {
				t.Errorf("$ %s\nit is not so that it %s:\n%s", step.Command, line, output)
			}
		default:
			want = append(want, line)
		}
	}
	got := describe(step)
	if !slices.Equal(got, want) {
		t.Errorf("$ %s\ngot:\n%s\nwant:\n%s\noutput:\n%s",
			step.Command, strings.Join(got, "\n"), strings.Join(want, "\n"), output)
	}
	return want
}

func describe(step Step) (lines []string) {
	if step.Failure != nil {
		lines = append(lines, fmt.Sprintf("exit %d", step.Failure.Code))
	}
	if len(step.Runners) > 0 {
		lines = append(lines, "runners "+strings.Join(step.Runners, " "))
	}
	for _, test := range step.Tests {
		place := strings.Join(slices.Compact([]string{test.Suite, test.File}), " in ")
		lines = append(lines, fmt.Sprintf("%s %s: %s", test.Outcome, strings.TrimSuffix(place, " in "), test.Name()))
	}
	for _, suite := range step.Unloaded {
		lines = append(lines, "unloaded "+suite)
	}
	return lines
}
