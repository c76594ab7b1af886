package main

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"autobuild/internal/proc"
	"autobuild/internal/testkit/podmantest"
	"autobuild/internal/testkit/tools"
	"autobuild/internal/testkit/world"
)

// boxed is a world whose sessions run in a sandbox.
type boxed struct {
	*world.World
	t        *testing.T
	settings []string
	podman   []string
}

func box(t *testing.T, w *world.World, kind string) *boxed {
	b := &boxed{World: w, t: t, settings: []string{"sandbox: " + kind}}
	w.Env = proc.Without(w.Env, func(name string) bool { return name == "AUTOBUILD_SANDBOX" })
	switch kind {
	case "podman":
		b.podman = podmantest.Env(t)
		b.settings = append(b.settings, "sandbox_image: "+podmantest.Image, "claude_cmd: "+w.Root+"/bin/claude")
		w.Env = append(w.Env, b.podman...)
	case "srt":
		w.Must(os.Symlink(tools.Path(t, "srt"), w.Root+"/bin/srt"))
	default:
		tools.Path(t, "bwrap")
	}
	// Asking the real ones for their registries would add a second to each command.
	w.Script("npm", "#!/bin/sh\n")
	w.Script("pip3", "#!/bin/sh\n")
	b.config("checks: [test ! -e broken]")
	return b
}

func newBox(t *testing.T, kind string) *boxed {
	t.Parallel()
	return box(t, world.New(t), kind)
}

func (b *boxed) config(lines ...string) { b.Config(slices.Concat(b.settings, lines)...) }

func (b *boxed) sessionFile(session, name string) string {
	return b.Read(".autobuild/sessions/" + session + "/" + name)
}

func (b *boxed) says(out string, wants ...string) {
	b.t.Helper()
	for _, want := range wants {
		if !strings.Contains(out, want) {
			b.t.Errorf("%q is not in:\n%s", want, out)
		}
	}
}

// processesWith lists the command lines that hold words. A NUL there stands for a space.
func processesWith(words string) (found []string) {
	all, _ := proc.Output(context.Background(), proc.Cmd{Argv: []string{"ps", "-A", "-ww", "-o", "args="}})
	for line := range strings.Lines(string(all)) {
		if strings.Contains(line, strings.ReplaceAll(words, "\x00", " ")) {
			found = append(found, line)
		}
	}
	return found
}

// nothingLeft checks that no container and no process with word in its command line remains,
// and that all files are ours.
func (b *boxed) nothingLeft(word string) {
	b.t.Helper()
	for _, line := range processesWith(word) {
		b.t.Errorf("a process is left: %s", line)
	}
	if b.podman != nil {
		if left := podmantest.Run(b.t, b.podman, "ps", "--all", "--quiet"); left != "" {
			b.t.Errorf("containers are left: %s", left)
		}
	}
	b.Must(filepath.Walk(b.Repo, func(path string, info os.FileInfo, err error) error {
		if err == nil && int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid() {
			b.t.Errorf("%s is not ours", path)
		}
		return err
	}))
}

func inBothSandboxes(t *testing.T, test func(*testing.T, *boxed)) {
	inSandboxes(t, []string{"bubblewrap", "podman"}, test)
}

func inSandboxes(t *testing.T, kinds []string, test func(*testing.T, *boxed)) {
	t.Parallel()
	for _, kind := range kinds {
		t.Run(kind, func(t *testing.T) { test(t, newBox(t, kind)) })
	}
}
