package main

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"autobuild/internal/proc"
	"autobuild/internal/testkit/tools"
	"autobuild/internal/testkit/world"
)

// terminal is a real 80x24 terminal: a tmux server of the test's own.
type terminal struct {
	t    *testing.T
	w    *world.World
	name string
}

// openTerminal runs a command, then says how it exited and whether the terminal's modes are as they were.
func openTerminal(t *testing.T, w *world.World, name, command string) terminal {
	term := terminal{t, w, name}
	const sayHowItEnded = `code=$?; [ "$before" = "$(stty -g)" ] && echo "exit $code, restored"`
	script := `before=$(stty -g); ` + command + "; " + sayHowItEnded + "; exec cat"
	term.tmux("new-session", "-d", "-x", "80", "-y", "24", "sh", "-c", script)
	t.Cleanup(func() { term.tmux("kill-server") })
	return term
}

func (term terminal) tmux(args ...string) string {
	term.t.Helper()
	tmux := []string{tools.Path(term.t, "tmux"), "-u", "-f", "/dev/null", "-S", "../" + term.name + ".sock"}
	out, err := proc.Output(context.Background(), term.w.Cmd(slices.Concat(tmux, args)...))
	term.w.Must(err)
	return string(out)
}

func (term terminal) press(keys ...string) { term.tmux(append([]string{"send-keys"}, keys...)...) }

// shows waits for a screen that matches every pattern.
func (term terminal) shows(patterns ...string) {
	term.t.Helper()
	for start := time.Now(); ; time.Sleep(100 * time.Millisecond) {
		screen := term.tmux("capture-pane", "-p")
		missing := slices.IndexFunc(patterns, func(p string) bool { return !regexp.MustCompile(p).MatchString(screen) })
		if missing < 0 {
			return
		}
		if time.Since(start) > world.Patience {
			term.t.Fatalf("the screen never showed %s:\n%s", patterns[missing], screen)
		}
	}
}

// doing is a script that makes a command the agent's latest activity.
func doing(command string) string {
	return `printf '%s\n' '{"type":"assistant","message":{"id":"m","model":"claude-sonnet-4-5",` +
		`"usage":{"input_tokens":60000,"output_tokens":9000},` +
		`"content":[{"type":"tool_use","id":"t","name":"Bash","input":{"command":"` + command + `"}}]}}'` + "\n"
}

func TestLiveViewSteersARun(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.Config(`checks: ['while [ -e slow ] && [ ! -e "$WORLD/checked" ]; do sleep 0.05; done']`, "run_budget_usd: 20")
	w.Task("busy", doing(`make \u001b]2;pwned\u0007 \u001b[2J`)+"await never")
	w.Task("early", "write early; cost=1.5")
	w.Task("gated", "write slow", "depends_on: [early]")
	const longReason = "no key for the payment service, whose sandbox refuses every request that lacks one"
	w.Task("stuck", `[ $N = 1 ] && report BLOCKED "`+longReason+`"; write stuck`)
	w.Commit()
	run := openTerminal(t, w, "run", "autobuild run")
	everything := []string{
		`1 of 4 finished · (about|under)`,
		`of \$20.00`,
		`busy .* #1 +\d+.*make ␛`,
		`Merge queue 1\n.*gated .* checking \d`,
		`Needs you 1\n.*stuck .* no key`,
		`✓ early .*\$1.50`,
	}
	run.shows(everything...)
	watch := openTerminal(t, w, "watch", "NO_COLOR=yes autobuild status --watch")
	watch.shows(everything...)
	colour := regexp.MustCompile(`\x1b\[(\d+;)*3[1-6]m`)
	if !colour.MatchString(run.tmux("capture-pane", "-pe")) || colour.MatchString(watch.tmux("capture-pane", "-pe")) {
		t.Error("want colour, except under NO_COLOR")
	}
	var status struct {
		Queue []struct{ Task, Stage string }
	}
	w.JSON(&status, "status")
	if fmt.Sprint(status.Queue) != "[{gated checking}]" {
		t.Errorf("the queue is %v", status.Queue)
	}
	piped := w.Start("status", "--watch")
	w.Await("the first lines", func() bool { return strings.Contains(piped.Output(), "A run is going") })

	run.press("l")
	run.shows(`Log of busy`, `make ␛\]2;pwned␇ ␛\[2J`)
	if strings.Contains(run.tmux("display", "-p", "#{pane_title}"), "pwned") {
		t.Error("an agent set the terminal's title")
	}
	run.press("q", "Down", "Down", "Enter")
	run.shows(`Details of stuck`, `why +no key .*\n {17}\w.*lacks one`, `Next: autobuild retry stuck`)
	run.press("q", "l")
	run.shows(`Log of stuck`, `The log is empty`)
	run.press("q", "r")
	w.Mark("checked")
	run.shows(`✓ stuck`, `✓ gated`)

	for _, size := range [][2]int{{20, 5}, {120, 40}, {60, 12}} {
		run.tmux("resize-window", "-x", fmt.Sprint(size[0]), "-y", fmt.Sprint(size[1]))
		run.shows(fmt.Sprintf(`(?m)^─{%d}$`, size[0]))
	}
	run.shows(`^(.*\n){11}.*select`)
	run.tmux("resize-window", "-x", "80", "-y", "24")

	watch.press("g", "s")
	watch.shows(`Stop busy\?`)
	watch.press("y")
	watch.shows(`Held 1\n.*busy`, `no run is going`)
	watch.press("q")
	watch.shows(`exit 0, restored`)
	run.shows(`3 tasks landed on main`, `exit 0, restored`)
	if out := piped.Exits(0); !strings.Contains(out, "busy held") || strings.Contains(out, "\x1b") {
		t.Errorf("in a pipe:\n%s", out)
	}
}

func TestLiveViewWithAThousandTasksAndCtrlC(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.Config("max_parallel: 2", `checks: ['[ -e "$WORLD/once" ] || { : >"$WORLD/once"; false; }']`)
	w.Task("a", "write a")
	for i := range 999 {
		w.Task(fmt.Sprint("t", i+1), "await never")
	}
	w.Commit()
	run := openTerminal(t, w, "run", "autobuild run")
	run.shows(`1 of 1000 finished`, `Running 2`, `Up next 1-\d+ of 997`, `✓ a`)
	run.press("G", "k")
	run.shows(`-997 of 997`, `▌ ○ t999`)
	run.press("C-c")
	run.shows(`finishing what is running`, `Running 2`)
	run.press("C-c")
	run.shows(`exit 130, restored`, `1 task landed on main`)
	if all := run.tmux("capture-pane", "-pJ", "-S", "-"); !regexp.MustCompile(`warning: a: .*flaky`).MatchString(all) {
		t.Errorf("the warning is gone:\n%s", all)
	}
}

func TestLiveViewShowsAPauseAndGivesWayToPlainLines(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	const limitUntil = `echo '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":%d}}'
echo '{"type":"result","is_error":true,"api_error_status":429,"result":"limit reached"}'; exit 1`
	w.Task("a", fmt.Sprintf(limitUntil, time.Now().Add(2*time.Hour).Unix()))
	w.Commit()
	run := openTerminal(t, w, "run", "autobuild run")
	run.shows(`Paused until \w+ \d\d:\d\d \(\w+\)`)
	run.press("q")
	run.shows(`starting run`)
	w.Run(0, "stop")
	run.shows(`stopping the sessions`, `exit 143, restored`)
}
