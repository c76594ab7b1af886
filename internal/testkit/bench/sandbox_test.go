package bench

import (
	"testing"

	"autobuild/internal/testkit/podmantest"
	"autobuild/internal/testkit/tools"
)

// BenchmarkSandboxStart times a whole session, with its save, in each sandbox. There are no checks.
func BenchmarkSandboxStart(b *testing.B) {
	// The difference between a long run and a short one leaves out what a run does only once.
	perSession := func(b *testing.B, sandbox string, n int) float64 {
		var podman []string
		if sandbox == "podman" {
			podman = podmantest.Env(b)
		} else {
			tools.Path(b, "bwrap")
		}
		seconds := func(tasks int) float64 {
			w := benchWorld(b)
			settings := []string{"sandbox: " + sandbox, "max_parallel: 1", "claude_cmd: " + w.Root + "/bin/claude"}
			if sandbox == "podman" {
				settings = append(settings, "sandbox_image: "+podmantest.Image)
			}
			w.Config(append(settings, "verify_checks: false")...)
			w.Env = append(w.Env, podman...)
			addTasks(w, "t", tasks, ":")
			return drainSeconds(w)
		}
		return (seconds(n+1) - seconds(1)) / float64(n) * 1000
	}
	for _, c := range []struct {
		sandbox  string
		sessions int
		limitMS  float64
	}{{"bubblewrap", 20, 50}, {"podman", 3, 2000}} {
		b.Run(c.sandbox, func(b *testing.B) {
			outside := func() float64 { return perSession(b, "none", 20) }
			inside := func() float64 { return perSession(b, c.sandbox, c.sessions) }
			none, confined := inTurns(5, outside, inside)
			b.ReportMetric(none, "none-ms/session")
			score(b, "Added to a session by "+c.sandbox, confined-none, c.limitMS, "ms")
		})
	}
}
