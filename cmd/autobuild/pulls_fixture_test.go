package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"autobuild/integrate/forge"
	"autobuild/integrate/forge/hosts"
	"autobuild/internal/testkit/forgetest"
	"autobuild/internal/testkit/giteatest"
	"autobuild/internal/testkit/githubtest"
	"autobuild/internal/testkit/world"
)

// hosted is a world in pr mode, whose origin is a repository on a forge.
type hosted struct {
	*world.World
	t     *testing.T
	forge forgetest.Repo
}

func hostOn(t *testing.T, forge forgetest.Repo, settings ...string) *hosted {
	h := &hosted{World: world.NewIn(t, t.TempDir(), world.FastBinary(t)), t: t, forge: forge}
	h.Env = slices.Concat(h.Env, forge.Env(forgetest.Bot), []string{"AUTOBUILD_CRASH_DIR=" + h.Root})
	h.Config(append(settings, "integration: pr", "checks: ['test ! -e broken', 'test ! -e oil -o ! -e water']")...)
	h.Git("remote", "add", "origin", forge.RemoteURL())
	return h
}

func onStandIn(t *testing.T, settings ...string) *hosted {
	t.Parallel()
	return hostOn(t, githubtest.New(t), settings...)
}

func onBothForges(t *testing.T, test func(h *hosted)) {
	t.Parallel()
	t.Run("github", func(t *testing.T) { test(onStandIn(t)) })
	t.Run("gitea", func(t *testing.T) {
		t.Parallel()
		test(hostOn(t, giteatest.New(t)))
	})
}

func (h *hosted) pushBacklog() {
	h.Commit()
	h.Git("push", "--quiet", "origin", "main")
}

// pr is the newest pull request of a task.
func (h *hosted) pr(task string) forgetest.PR {
	h.t.Helper()
	for _, pr := range slices.Backward(h.forge.PRs()) {
		if pr.Head == "autobuild/"+task {
			return pr
		}
	}
	h.t.Fatalf("%s has no pull request", task)
	return forgetest.PR{}
}

// shows waits until a task's pull request is open against base, and changes these files and the task's own.
func (h *hosted) shows(task, base string, files ...string) {
	h.t.Helper()
	files = append(files, "tasks/"+task+".md")
	slices.Sort(files)
	forgetest.Eventually(h.t, func() error {
		pr := h.pr(task)
		if got := h.forge.Files(pr.Number); pr.State != "open" || pr.Base != base || !slices.Equal(got, files) {
			return fmt.Errorf("%s is %s against %s with %v, not open against %s with %v",
				task, pr.State, pr.Base, got, base, files)
		}
		return nil
	})
}

// counts checks how many pull requests there are, and which sessions have been started.
func (h *hosted) counts(prs int, sessions ...string) {
	h.t.Helper()
	got := h.Starts()
	slices.Sort(got)
	if len(h.forge.PRs()) != prs || !slices.Equal(got, sessions) {
		h.t.Fatalf("%d pull requests and the sessions %v, not %d and %v", len(h.forge.PRs()), got, prs, sessions)
	}
}

func (h *hosted) has(text string, wants ...string) {
	h.t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			h.t.Fatalf("no %q in:\n%s", want, text)
		}
	}
}

func (h *hosted) branches(want ...string) {
	h.t.Helper()
	var got []string
	for line := range strings.Lines(h.Git("ls-remote", "origin", "refs/heads/autobuild/*")) {
		got = append(got, filepath.Base(strings.TrimSpace(line)))
	}
	if !slices.Equal(got, want) {
		h.t.Fatalf("the remote has the branches %v, not %v", got, want)
	}
}

// person changes a branch from another clone, and returns the commit that was pushed.
func (h *hosted) person(branch string, change func(clone *world.World)) string {
	clone := *h.World
	clone.Repo = filepath.Join(h.t.TempDir(), "clone")
	h.Git("clone", "--quiet", "--branch", branch, h.forge.RemoteURL(), clone.Repo)
	change(&clone)
	clone.Commit()
	clone.Git("push", "--quiet", "origin", branch)
	return clone.Git("rev-parse", "HEAD")
}

// openPR opens a pull request for a task's branch, as another program would.
func (h *hosted) openPR(task string) {
	env := map[string]string{}
	for _, entry := range h.Env {
		key, value, _ := strings.Cut(entry, "=")
		env[key] = value
	}
	getenv := func(key string) string { return env[key] }
	f, err := hosts.Open(h.t.Context(), forge.Options{RemoteURL: h.forge.RemoteURL(), Getenv: getenv})
	h.Must(err)
	pr := forge.NewPR{Head: "autobuild/" + task, Base: "main", Title: task, Body: "By hand."}
	_, err = f.CreatePR(h.t.Context(), pr)
	h.Must(err)
}

// cloneAfresh replaces the repository, and with it every record.
func (h *hosted) cloneAfresh() {
	h.Git("clone", "--quiet", h.forge.RemoteURL(), h.Repo+"-new")
	h.Must(os.RemoveAll(h.Repo))
	h.Must(os.Rename(h.Repo+"-new", h.Repo))
}

// runBeside runs a backlog while the test plays the forge's CI and its reviewers.
func (h *hosted) runBeside(act func(pr forgetest.PR)) *world.Command {
	c := h.Start("run")
	for start := time.Now(); time.Since(start) < 3*world.Patience; {
		select {
		case <-c.Done():
			return c
		case <-time.After(2 * time.Second):
		}
		for _, pr := range h.forge.PRs() {
			if pr.State == "open" {
				act(pr)
			}
		}
	}
	return c
}

// killedAt arms a crash point, and checks that run dies at it.
func (h *hosted) killedAt(point string, run func() *world.Command) {
	h.t.Helper()
	h.Mark(point)
	if c := run(); c.Code() == 0 || !h.Marked(point+".hit") {
		h.t.Fatalf("the run was not killed at %s:\n%s", point, c.Output())
	}
}

func (h *hosted) plainRun() *world.Command { return h.Start("run") }
