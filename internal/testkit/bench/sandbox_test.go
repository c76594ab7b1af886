package bench

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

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
	}{{"bubblewrap", 20, 60}, {"podman", 3, 2000}} {
		b.Run(c.sandbox, func(b *testing.B) {
			outside := func() float64 { return perSession(b, "none", 20) }
			inside := func() float64 { return perSession(b, c.sandbox, c.sessions) }
			none, confined := inTurns(5, outside, inside)
			b.ReportMetric(none, "none-ms/session")
			score(b, "Added to a session by "+c.sandbox, confined-none, c.limitMS, "ms")
		})
	}
}

// askingAgent asks its model 101 times, each on a new connection, and notes the seconds to each reply's first byte.
const askingAgent = `#!/bin/sh
case " $* " in *" -p "*) ;; *) echo '{"loggedIn":true}' && exit ;; esac
for _ in $(seq 101); do
	curl -sf -o /dev/null -w '%{time_starttransfer}\n' -d '{}' -H "x-api-key: $ANTHROPIC_API_KEY" \
		"$ANTHROPIC_BASE_URL/v1/messages" || exit
done >seconds
echo '{"type":"result","subtype":"success","is_error":false}'
`

// BenchmarkFirstByte times the start of a streamed reply, through the proxy and with no sandbox.
func BenchmarkFirstByte(b *testing.B) {
	tools.Path(b, "bwrap")
	tools.Path(b, "curl")
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "event: message_start\n\n")
		_ = http.NewResponseController(w).Flush()
		time.Sleep(20 * time.Millisecond) // a proxy that waited for the end would be this late
		fmt.Fprint(w, "event: message_stop\n\n")
	}))
	defer api.Close()
	firstByte := func(sandbox string) func() float64 {
		return func() float64 {
			w := benchWorld(b, "sandbox: "+sandbox)
			w.Script("claude", askingAgent)
			w.Env = append(w.Env, "ANTHROPIC_BASE_URL="+api.URL, "ANTHROPIC_API_KEY=dummy-key")
			w.Run(0, "exec", "Ask")
			var times []float64
			for line := range strings.FieldsSeq(w.Read("seconds")) {
				seconds, err := strconv.ParseFloat(line, 64)
				w.Must(err)
				times = append(times, seconds*1000)
			}
			return median(times)
		}
	}
	direct, proxied := inTurns(5, firstByte("none"), firstByte("bubblewrap"))
	b.ReportMetric(direct, "direct-ms")
	score(b, "Added to a reply's first byte by the proxy", proxied-direct, 5, "ms")
}
