package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"autobuild/internal/config"
	"autobuild/internal/proc"
	"autobuild/session/sandbox/door"
)

// unstarted returns a sandbox whose commands can be looked at, but not run: its program is an empty file.
func unstarted(t *testing.T, kind string) Sandbox {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for _, program := range []string{"bwrap", "podman", "docker"} {
		write(t, filepath.Join(root, "programs", program), "")
	}
	write(t, root+"/checkout/data/file", "")
	t.Setenv("PATH", root+"/programs")
	t.Setenv("HOME", root+"/home")
	t.Setenv("XDG_STATE_HOME", "")
	c := config.Default()
	c.Sandbox = kind
	return Sandbox{Config: c, Root: root + "/checkout"}
}

func wrapped(t *testing.T, s Sandbox, spec Spec, env ...string) *Command {
	t.Helper()
	spec.Owner = proc.NewOwner()
	c, err := s.Wrap(spec, proc.Cmd{Argv: []string{"true"}, Dir: "/", Env: append(os.Environ(), env...)})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestChecksGetTheNetworkThatTheSettingsGive(t *testing.T) {
	for kind, flag := range map[string]string{
		config.Bubblewrap: "--unshare-net",
		config.Podman:     "--network=none",
		"docker":          "--network=none",
	} {
		s := unstarted(t, kind)
		for _, allowed := range []bool{true, false} {
			s.Config.SandboxCheckNetwork = allowed
			c := wrapped(t, s, Spec{Network: s.CheckNetwork()})
			if !slices.Contains(c.Argv, flag) || slices.Contains(c.Argv, door.Program) != allowed {
				t.Errorf("%s with the network allowed: %v: %q", kind, allowed, c.Argv)
			}
		}
	}
}

func TestContainerLimitsAndVolumes(t *testing.T) {
	s := unstarted(t, "docker")
	s.Config.SandboxMemoryMB = 64
	s.Config.SandboxCPUs = 1.5
	s.Config.SandboxPids = 9
	c := wrapped(t, s, Spec{Writable: []string{"/0"}, Readable: []string{"/0/a"}})
	const want = " --cap-drop=all --security-opt=no-new-privileges --network=none --memory 64m --memory-swap 64m" +
		" --cpus 1.5 --pids-limit 9 --volume /0:/0:rw --volume /0/a:/0/a:ro "
	if !strings.Contains(strings.Join(c.Argv, " "), want) {
		t.Errorf("got %q", c.Argv)
	}
}

func TestWhichVariablesGoIn(t *testing.T) {
	inherited := map[string]bool{
		"LANG=C":                          true,
		"GOROOT=/go":                      true,
		"ANTHROPIC_API_KEY=key":           false,
		"ANTHROPIC_MODEL=m":               true,
		"HTTP_PROXY=http://proxy.invalid": false,
		"HTTPS_PROXY=http://u:p@a.test":   false,
		"AUTOBUILD_TOKEN=token":           false,
		"OPENAI_API_KEY=key":              false,
		"EDITOR=vi":                       false,
	}
	s := unstarted(t, config.Bubblewrap)
	for entry := range inherited {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
	env := wrapped(t, s, Spec{Agent: "claude"}, "ADDED=1").env
	for entry, want := range inherited {
		if slices.Contains(env, entry) != want {
			t.Errorf("%s: want %v", entry, want)
		}
	}
	if !slices.Contains(env, "ADDED=1") {
		t.Error("the caller's own variable is missing")
	}

	s.Config.Sandbox = config.Podman
	env = wrapped(t, s, Spec{}).env
	for _, entry := range []string{"GOROOT=/go", "ANTHROPIC_API_KEY=key"} {
		if slices.Contains(env, entry) {
			t.Errorf("a container with no agent got %s", entry)
		}
	}
}

func TestVariablesOfTheCommandLine(t *testing.T) {
	t.Setenv("WRAP_SET", "1")
	for entry, want := range map[string]string{
		"A=b":        "A=b",
		"A=":         "A=",
		"WRAP_SET":   "WRAP_SET=1",
		"=b":         "a variable has no name: write KEY or KEY=VALUE",
		"WRAP_UNSET": "the variable WRAP_UNSET is not set here: set it, or write WRAP_UNSET=VALUE",
	} {
		env, err := Variables([]string{entry})
		got := strings.Join(env, " ")
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", entry, got, want)
		}
	}
}

func TestMountsFromTheSettings(t *testing.T) {
	s := unstarted(t, config.Bubblewrap)
	s.Config.SandboxMountRoots = []string{"data"}
	for entry, want := range map[string]Mount{
		"data:/in/":        {Host: s.Root + "/data", At: "/in", extra: true},
		"data:/in:ro":      {Host: s.Root + "/data", At: "/in", extra: true},
		"data/file:/in:rw": {Host: s.Root + "/data/file", At: "/in", Writable: true, extra: true},
	} {
		s.Config.SandboxMounts = []string{entry}
		got, err := s.extraMounts()
		if err != nil || !slices.Equal(got, []Mount{want}) {
			t.Errorf("%s: got %+v, %v", entry, got, err)
		}
	}

	if err := os.Symlink("../../programs", s.Root+"/data/out"); err != nil {
		t.Fatal(err)
	}
	for entry, want := range map[string]string{
		"data":          "cannot read the mount",
		":/in":          "cannot read the mount",
		"data:in":       "cannot read the mount",
		"data:/in/..":   "cannot read the mount",
		"data:/in:wo":   "cannot read the mount",
		"data:/in:ro:z": "cannot read the mount",
		".:/in":         "is under no allowed root",
		"data/out:/in":  "is a link out of the checkout",
	} {
		s.Config.SandboxMounts = []string{entry}
		_, err := s.Wrap(Spec{}, proc.Cmd{Argv: []string{"true"}})
		if !errors.Is(err, ErrCannotStart) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", entry, err, want)
		}
	}
}

func TestMountsAreOrderedOutermostFirst(t *testing.T) {
	t.Parallel()
	got := ordered([]Mount{{At: "/a/b"}, {At: "/a", Host: "early"}, {At: "/a", Host: "late"}})
	if !slices.Equal(got, []Mount{{At: "/a", Host: "late"}, {At: "/a/b"}}) {
		t.Errorf("got %+v", got)
	}
}

func TestWithin(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct {
		path, dir string
		want      bool
	}{
		{"/a", "/a", true},
		{"/a/b", "/a/", true},
		{"/a", "/", true},
		{"/ab", "/a", false},
		{"/a/../b", "/a", false},
		{"/", "/a", false},
		{"a", "/", false},
	} {
		if Within(tt.path, tt.dir) != tt.want {
			t.Errorf("%s in %s: want %v", tt.path, tt.dir, tt.want)
		}
	}
}

func TestWhichLoginAnAgentGets(t *testing.T) {
	s := unstarted(t, config.Bubblewrap)
	for name := range strings.FieldsSeq("CODEX_HOME CODEX_API_KEY OPENAI_API_KEY GROQ_API_KEY") {
		t.Setenv(name, "")
	}
	expect := func(spec Spec, want string) {
		t.Helper()
		got := s.LoginInUse(spec)
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	const outside = ", held outside the sandbox"
	// Each step adds a login that takes the place of those before it.
	codex := Spec{Agent: "codex"}
	expect(codex, "")
	write(t, home()+"/.codex/auth.json", `{"OPENAI_API_KEY": "stored"}`)
	expect(codex, "your login in "+home()+"/.codex/auth.json"+outside)
	t.Setenv("CODEX_API_KEY", "key")
	expect(codex, "CODEX_API_KEY in the environment"+outside)
	s.Config.SandboxEnv = []string{"CODEX_API_KEY", "NPM_TOKEN=token"}
	expect(codex, "CODEX_API_KEY in sandbox_env"+outside+"; inside the sandbox, the agent can read NPM_TOKEN")
	s.Config.SandboxEnv = nil
	write(t, home()+"/.local/state/autobuild/logins/codex/kept/auth.json", `{"OPENAI_API_KEY": "kept"}`)
	expect(codex, "the login kept by `autobuild login`"+outside)
	expect(Spec{Agent: "codex", Provider: "groq"}, "")
}
