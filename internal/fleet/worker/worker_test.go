package worker

import (
	"encoding/json"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"autobuild/internal/config"
	"autobuild/internal/fleet"
	"autobuild/internal/workspace"
)

func TestAJobIsRefusedUnlessItCanBeConfined(t *testing.T) {
	bypass := fleet.Settings{
		"dangerously_bypass_permissions": json.RawMessage("true"),
		"require_sandbox_for_bypass":     json.RawMessage("true"),
	}
	for name, c := range map[string]struct {
		job        fleet.Job
		sandbox    string
		disposable string
		refused    bool
	}{
		"nothing is asked":       {fleet.Job{}, "none", "", false},
		"no sandbox":             {fleet.Job{Sandboxed: true}, "none", "", true},
		"its own sandbox":        {fleet.Job{Sandboxed: true}, "podman", "", false},
		"a disposable machine":   {fleet.Job{Sandboxed: true}, "none", "1", false},
		"bypass with no sandbox": {fleet.Job{Settings: bypass}, "none", "", true},
		"offline and disposable": {fleet.Job{Sandboxed: true, Offline: true}, "none", "1", true},
		"offline in a sandbox":   {fleet.Job{Sandboxed: true, Offline: true}, "bubblewrap", "", false},
	} {
		t.Setenv("AUTOBUILD_SANDBOX", c.disposable)
		w := &Worker{Config: config.Default()}
		w.Config.Sandbox = c.sandbox
		w.Config.SandboxCheckNetwork = true
		settings, err := w.settingsFor(c.job)
		if _, refused := errors.AsType[workspace.Refusal](err); refused != c.refused {
			t.Errorf("%s: got %v", name, err)
		}
		if err == nil && settings.SandboxCheckNetwork == c.job.Offline {
			t.Errorf("%s: sandbox_check_network is %v", name, settings.SandboxCheckNetwork)
		}
	}
}

func TestANameIsHeldByOneAtATime(t *testing.T) {
	var locks namedLocks
	defer locks.lock("another")()
	var inside atomic.Int32
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() {
			unlock := locks.lock("name")
			defer unlock()
			if inside.Add(1) != 1 {
				t.Error("two have the name")
			}
			time.Sleep(time.Millisecond)
			inside.Add(-1)
		})
	}
	all.Wait()
}
