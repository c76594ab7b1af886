package bench

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"autobuild/internal/proc"
	"autobuild/internal/testkit/tools"
	"autobuild/internal/testkit/world"
	"autobuild/internal/text"
)

// writesCode is a script that writes a Go file of five lines to a function.
func writesCode(file string, lines int) string {
	const function = `// Total& sums an order.\nfunc Total&(prices []int) int {\n\treturn sum(prices, "net") + &\n}\n`
	return fmt.Sprintf(`mkdir -p src/$ID; seq %d | sed 's|.*|%s|' >src/$ID/%s`, lines/5, function, file)
}

// terminal is an 80x24 tmux of the benchmark's own, with a shell in it.
type terminal struct {
	b *testing.B
	w *world.World
}

func (t terminal) tmux(args ...string) string {
	tmux := []string{tools.Path(t.b, "tmux"), "-u", "-f", "/dev/null", "-S", "../tmux.sock"}
	out, err := proc.Output(context.Background(), t.w.Cmd(slices.Concat(tmux, args)...))
	t.w.Must(err)
	return string(out)
}

// secondsTo types some keys, and times how long it takes until some words are written to the terminal.
// It reads a copy of that output, since asking tmux for its screen would take up a core.
func (t terminal) secondsTo(words string, keys ...string) float64 {
	before := len(t.w.Read("../output"))
	return timed(func() {
		t.tmux(append([]string{"send-keys"}, keys...)...)
		for start := time.Now(); !strings.Contains(t.w.Read("../output")[before:], words); {
			if time.Since(start) > world.Patience {
				t.b.Fatalf("the screen never showed %s:\n%s", words, t.tmux("capture-pane", "-p"))
			}
			time.Sleep(2 * time.Millisecond)
		}
	})
}

func (t terminal) quit() { t.secondsTo("closed", "q") }

// BenchmarkReview times the first screen of a night of 200 tasks of 150 lines, with one of 10,000 lines.
func BenchmarkReview(b *testing.B) {
	w := benchWorld(b, "checks: ['true']", "max_parallel: 4")
	addTasks(w, "t", 199, writesCode("order.go", 100)+"; "+writesCode("order_test.go", 50))
	w.Task("huge", writesCode("order.go", 10_000)+"; echo // finis | tr a-z A-Z >>src/huge/order.go")
	drainSeconds(w)
	term := terminal{b, w}
	const reviewOnEnter = `while read -r id; do autobuild review $id; echo closed; done`
	term.tmux("new-session", "-d", "-x", "80", "-y", "24", "sh", "-c", reviewOnEnter)
	b.Cleanup(func() { term.tmux("kill-server") })
	term.tmux("pipe-pane", "cat >"+text.Quote(w.Root+"/output"))

	night, log := inTurns(9, func() float64 {
		defer term.quit()
		return term.secondsTo("1 of 200", "Enter")
	}, func() float64 {
		return timed(func() { w.Git("log", "--first-parent", "--patch", "-200") })
	})
	huge, toEnd := inTurns(5, func() float64 {
		return term.secondsTo("1 of 1", "huge", "Enter")
	}, func() float64 {
		defer term.quit()
		return term.secondsTo("FINIS", "G")
	})
	b.ReportMetric(1000*log, "git-log-ms")
	b.ReportMetric(1000*huge, "10,000-lines-ms")
	b.ReportMetric(1000*toEnd, "to-their-end-ms")
	score(b, "review of 200 tasks: first screen", 1000*night, 300, "ms")
}
