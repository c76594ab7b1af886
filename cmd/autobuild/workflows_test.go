package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"autobuild/internal/proc"
	"autobuild/internal/testkit/tools"
	"autobuild/internal/testkit/world"
)

func TestWorkflowsPassActionlint(t *testing.T) {
	t.Parallel()
	w := bareMachine(t)
	files, _ := filepath.Glob(checkout(t) + "/.github/workflows/*")
	if len(files) == 0 {
		t.Fatal("there are no workflows")
	}
	lint := []string{tools.Path(t, "actionlint"), "-shellcheck=", "examples/nightly.yml"}
	runIn(t, w, checkout(t), append(lint, files...)...)
}

// nightlyStep is the command with which GitHub runs a step of the example.
func nightlyStep(t *testing.T, id string) []string {
	t.Helper()
	var workflow struct {
		Jobs map[string]struct{ Steps []struct{ ID, Run string } }
	}
	readYAML(t, "examples/nightly.yml", &workflow)
	for _, step := range workflow.Jobs["drain"].Steps {
		if step.ID == id {
			return []string{"bash", "-ec", step.Run}
		}
	}
	t.Fatalf("the example has no step %s", id)
	return nil
}

// runNightly runs the example's steps on a new machine, against w's remote.
// It returns the drain's exit code and the job's summary.
// A night with a cancelAt has its drain killed once a session has made that mark.
func runNightly(t *testing.T, w *world.World, cancelAt string) (code int, summary string) {
	t.Helper()
	home := t.TempDir()
	machine := *w
	machine.Repo = home + "/clone"
	runnerEnv := []string{"HOME=" + home, "RUNNER_TEMP=" + home, "GITHUB_STEP_SUMMARY=" + home + "/summary"}
	machine.Env = slices.Concat(w.Env, runnerEnv)
	w.Git("clone", "--quiet", "file://"+w.Root+"/remote", machine.Repo)
	runIn(t, &machine, machine.Repo, nightlyStep(t, "fetch")...)

	argv := nightlyStep(t, "drain")
	out := &proc.Tail{Limit: 1 << 20}
	drain, err := proc.Start(proc.Cmd{Argv: argv, Dir: machine.Repo, Env: machine.Env, Stdout: out, Stderr: out})
	w.Must(err)
	if cancelAt != "" {
		w.Await(cancelAt, func() bool { return w.Marked(cancelAt) })
		drain.Stop(syscall.SIGKILL, 0)
	}
	code = proc.ExitCode(drain.Wait())
	t.Log(out)

	runIn(t, &machine, machine.Repo, nightlyStep(t, "push")...)
	runIn(t, &machine, machine.Repo, nightlyStep(t, "report")...)
	summary = machine.Read("../summary")
	w.Must(os.RemoveAll(home))
	return code, summary
}

func nightlyWorld(t *testing.T, mode string) *world.World {
	w := world.NewIn(t, t.TempDir(), world.FastBinary(t))
	w.Config("integration: "+mode, "checks: [test ! -e broken]")
	w.Git("init", "--quiet", "--bare", "../remote")
	w.Git("remote", "add", "origin", w.Root+"/remote")
	return w
}

func TestNightlyDrainPaysForABlockedTaskOnce(t *testing.T) {
	t.Parallel()
	for mode, want := range map[string]struct{ summary, ref string }{
		"auto-merge": {"2 tasks landed", "main"},
		"pr":         {"3 in review", "autobuild/stuck"},
	} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			w := nightlyWorld(t, mode)
			w.Task("easy", "write easy")
			w.Task("stuck", `[ $N = 1 ] && write half && report BLOCKED "no key"; test -e half && write stuck`)
			const needsTheAnswer = `grep -q 8443 "$DIR/prompt.md" && write asks`
			w.Task("asks", `[ $N = 1 ] && report NEEDS_HUMAN "Which port?"; `+needsTheAnswer)
			w.Commit()
			w.Git("push", "--quiet", "origin", "main")

			for n := range 2 {
				code, summary := runNightly(t, w, "")
				namesBoth := strings.Contains(summary, "no key") && strings.Contains(summary, "autobuild answer asks")
				if code != 3 || len(w.Starts()) != 3 || !namesBoth {
					t.Fatalf("night %d exited with %d after the sessions %v:\n%s", n+1, code, w.Starts(), summary)
				}
			}

			// In the morning, as docs/guides/nightly.md says.
			w.Git("pull", "--quiet", "origin", "main")
			w.Git("fetch", "origin", "+refs/autobuild/*:refs/autobuild/*")
			if out := w.Run(0, "show", "stuck"); !strings.Contains(out, "no key") {
				t.Error(out)
			}
			w.Run(0, "retry", "stuck")
			w.Run(0, "answer", "asks", "8443")
			w.Git("push", "origin", "refs/autobuild/tasks/*:refs/autobuild/tasks/*")

			code, summary := runNightly(t, w, "")
			if code != 0 || len(w.Starts()) != 5 || !strings.Contains(summary, want.summary) {
				t.Errorf("the last night exited with %d after the sessions %v:\n%s", code, w.Starts(), summary)
			}
			w.Git("-C", "../remote", "cat-file", "-e", want.ref+":stuck")
		})
	}
}

func TestNightlyDrainKeepsACancelledNightsWork(t *testing.T) {
	t.Parallel()
	w := nightlyWorld(t, "auto-merge")
	w.Task("long", `[ $N = 1 ] && write half && mark busy && await never; write rest`)
	w.Commit()
	w.Git("push", "--quiet", "origin", "main")
	runNightly(t, w, "busy")
	code, summary := runNightly(t, w, "")
	got := fmt.Sprint(code, " ", w.Git("-C", "../remote", "show", "main:half", "main:rest"))
	if got != "0 long session 1\nlong session 2" {
		t.Errorf("got %s\n%s", got, summary)
	}
}
