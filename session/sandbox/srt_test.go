package sandbox

import (
	"os"
	"slices"
	"strings"
	"testing"

	"autobuild/internal/config"
)

func TestSRTSettingsForMacOS(t *testing.T) {
	s := unstarted(t, config.SRT)
	write(t, os.Getenv("PATH")+"/srt", "")
	work := s.Root + "/data"
	for allowed, opensLoopback := range map[string]bool{"5432": false, "5432 *": true} {
		s.Config.SandboxAllowHosts = strings.Fields(allowed)
		c := wrapped(t, s, Spec{Writable: []string{work}, Sealed: []string{work + "/.git"}})
		settings := c.srtSettings("darwin", 4000)

		n := settings.Network
		onlyOurProxy := n.HTTPProxyPort == 4000 && n.SOCKSProxyPort == 4000 && !n.AllowAllUnixSockets
		if !onlyOurProxy || n.AllowLocalBinding != opensLoopback || !slices.Equal(n.AllowLocalPorts, []int{5432}) {
			t.Errorf("with %s allowed, the network is %+v", allowed, n)
		}
		files := settings.Filesystem
		hidesHome := func(p srtPath) bool { return Within(home(), p.Path) }
		if !slices.ContainsFunc(files.DenyRead, hidesHome) || slices.ContainsFunc(files.AllowRead, hidesHome) {
			t.Errorf("the home folder is readable: %+v", files)
		}
		for _, path := range literally([]string{work + "/.git", work + "/.autobuild-pin", Resolve("/tmp/claude")}) {
			if !slices.Contains(files.DenyWrite, path) {
				t.Errorf("%s is writable: %+v", path.Path, files)
			}
		}
	}
}

func TestTheTestedSRTIsTheOneThatIsAdvised(t *testing.T) {
	pins, err := os.ReadFile("../../scripts/install-tools.sh")
	if err != nil || !strings.Contains(string(pins), srtPackage+" ") {
		t.Errorf("install-tools.sh does not pin %s: %v", srtPackage, err)
	}
}
