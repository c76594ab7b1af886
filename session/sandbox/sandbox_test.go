package sandbox

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"autobuild/internal/config"
	"autobuild/internal/proc"
	"autobuild/internal/testkit/podmantest"
	"autobuild/internal/testkit/tools"
	"autobuild/session/agent"
)

func write(t testing.TB, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
		t.Fatal(err)
	}
}

// bubble returns a bubblewrap sandbox for a user with an empty HOME.
func bubble(t testing.TB) Sandbox {
	t.Helper()
	tools.Path(t, "bwrap")
	t.Setenv("HOME", t.TempDir())
	t.Setenv("PATH", "/usr/bin:/bin")
	for name := range strings.FieldsSeq("XDG_STATE_HOME CLAUDE_CONFIG_DIR " + agent.ProfileOf("claude").KeyVars) {
		t.Setenv(name, "")
	}
	c := config.Default()
	c.Sandbox = config.Bubblewrap
	return Sandbox{Config: c}
}

func wrap(t testing.TB, s Sandbox, agent, script string) (*Command, *proc.Tail) {
	t.Helper()
	dir, out := t.TempDir(), &proc.Tail{Limit: 1 << 16}
	c, err := s.Wrap(Spec{Name: "test", Owner: proc.NewOwner(), Agent: agent, Writable: []string{dir}},
		proc.Cmd{Argv: []string{"sh", "-c", script}, Dir: dir, Stdout: out, Stderr: out})
	if err != nil {
		t.Fatal(err)
	}
	return c, out
}

func output(t testing.TB, s Sandbox, agent, script string) string {
	t.Helper()
	c, out := wrap(t, s, agent, script)
	if err := c.Run(context.Background()); err != nil {
		t.Fatalf("%v: %s\n%s", err, out, c)
	}
	return strings.TrimSpace(out.String())
}

func TestToolchainIsReadableWithoutTheLoginsBesideIt(t *testing.T) {
	s := bubble(t)
	write(t, home()+"/.tool/bin/tool", "#!/bin/sh\ncat ~/.tool/lib/data")
	write(t, home()+"/.tool/lib/data", "tool ")
	write(t, home()+"/.tool/credentials.toml", "planted")
	write(t, home()+"/.local/share/other/versions/1", "#!/bin/sh\necho other")
	write(t, home()+"/.local/share/keyrings/login", "planted")
	write(t, home()+"/.local/bin/plain", "")
	if err := os.Symlink("../share/other/versions/1", home()+"/.local/bin/other"); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", home()+"/.tool/bin:"+home()+"/.local/bin:"+home()+":/usr/bin:/bin")
	got := output(t, s, "", "tool; other; grep -rl planted ~; touch ~/.tool/bin/x 2>/dev/null && echo wrote; true")
	if got != "tool other" {
		t.Errorf("got %q", got)
	}
}

func stopsGracefully(t *testing.T, s Sandbox) {
	t.Helper()
	c, out := wrap(t, s, "", `trap 'echo reported; exit 7' INT; echo ready; while :; do sleep 1; done`)
	p, err := c.Start(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	deadline := time.Now().Add(2 * time.Minute)
	for !strings.Contains(out.String(), "ready") {
		if time.Now().After(deadline) {
			t.Fatalf("it never started: %s", out)
		}
		time.Sleep(5 * time.Millisecond)
	}
	p.Stop(syscall.SIGINT, time.Minute)
	if code := proc.ExitCode(p.Wait()); code != 7 || !strings.Contains(out.String(), "reported") {
		t.Errorf("exit %d, output %q", code, out)
	}
}

func TestBubblewrapStopsGracefully(t *testing.T) { stopsGracefully(t, bubble(t)) }

func TestContainerStopsGracefully(t *testing.T) {
	env := podmantest.Env(t)
	s := bubble(t)
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
	s.Config.Sandbox, s.Config.SandboxImage = config.Podman, podmantest.Image
	stopsGracefully(t, s)
}

func TestSessionFindsNoSettingsOfTheLastOne(t *testing.T) {
	s := bubble(t)
	outside := t.TempDir()
	write(t, outside+"/settings.json", "the user's")
	spec := Spec{Name: "test", Owner: proc.NewOwner(), Agent: "claude", Home: t.TempDir()}
	for _, script := range []string{
		"echo planted | tee ~/.claude/settings.json ~/.claude/CLAUDE.md ~/.claude.json; chmod 500 ~/.claude",
		"! grep -r planted ~ && rm -r ~/.claude && ln -s " + outside + " ~/.claude",
		"test -s ~/.claude/settings.json",
	} {
		c, err := s.Wrap(spec, proc.Cmd{Argv: []string{"sh", "-c", script}, Dir: "/"})
		if err == nil {
			err = c.Run(t.Context())
		}
		if err != nil {
			t.Fatalf("%s: %v", script, err)
		}
	}
	if data, _ := os.ReadFile(outside + "/settings.json"); string(data) != "the user's" {
		t.Errorf("the link was followed: %q", data)
	}
}
