package sandbox

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"autobuild/internal/config"
	"autobuild/internal/proc"
)

func TestAnUnresolvedAutoRunsNothing(t *testing.T) {
	t.Setenv("AUTOBUILD_SANDBOX", "1")
	_, err := Sandbox{Config: config.Default()}.Wrap(Spec{}, proc.Cmd{Argv: []string{"true"}})
	if !errors.Is(err, ErrCannotStart) {
		t.Errorf("Wrap gave %v", err)
	}
}

func TestRefusalSaysHowToGetASandbox(t *testing.T) {
	denied := errors.New("Permission denied")
	appArmor := fstest.MapFS{"proc/sys/kernel/apparmor_restrict_unprivileged_userns": {Data: []byte("1\n")}}
	for _, c := range []struct {
		name, manager string
		root          bool
		files         fstest.MapFS
		bubblewrap    error
		want          string
	}{
		{name: "Debian", manager: "apt-get", want: "type: sudo apt-get install -y bubblewrap\n"},
		{name: "Fedora", manager: "dnf", want: "type: sudo dnf install -y bubblewrap\n"},
		{name: "Alpine as root", manager: "apk", root: true, want: "type: apk add bubblewrap\n"},
		{name: "a short PATH", files: fstest.MapFS{"usr/bin/dnf": {}, ".dockerenv": {}}, want: "sudo dnf install"},
		{name: "unknown", want: "your system's package bubblewrap"},
		{
			name: "Ubuntu", manager: "apt-get", files: appArmor,
			want: "type: sudo apt-get install -y bubblewrap && sudo apt-get install -y apparmor-profiles && ",
		},
		{
			name: "Ubuntu, blocked", manager: "apt-get", files: appArmor, bubblewrap: denied,
			want: "Permission denied\nAppArmor denies bubblewrap its user namespace\n" +
				"to get one, type: sudo apt-get install -y apparmor-profiles && ",
		},
		{
			name: "in Docker", files: fstest.MapFS{".dockerenv": {}}, bubblewrap: denied,
			want: "Permission denied\nthis is a container",
		},
	} {
		if c.bubblewrap == nil {
			c.bubblewrap = errNotInstalled
		}
		m := machine{system: "linux", files: c.files, root: c.root, has: func(p string) bool { return p == c.manager }}
		got := m.refusal([]failure{{config.Bubblewrap, c.bubblewrap}, {config.Podman, errNotInstalled}})
		if !strings.Contains(got, c.want) || !strings.HasSuffix(got, "sandbox: none") {
			t.Errorf("%s: %q is not in:\n%s", c.name, c.want, got)
		}
	}
}

func TestAutoOnMacOS(t *testing.T) {
	c := config.Default()
	if got := candidates("darwin", c, false); !slices.Equal(got, []string{config.SRT}) {
		t.Errorf("with a limited network it tries %v", got)
	}
	c.SandboxAllowHosts = []string{"*"}
	if got := candidates("darwin", c, false); !slices.Equal(got, []string{config.SRT, config.Podman, config.Docker}) {
		t.Errorf("with an open network it tries %v", got)
	}
	mac := machine{system: "darwin", has: func(string) bool { return true }}
	got := mac.refusal([]failure{{config.SRT, errNotInstalled}})
	if !strings.Contains(got, "type: npm install -g "+srtPackage+"\n") {
		t.Errorf("the refusal is:\n%s", got)
	}
}
