package main

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"autobuild/internal/testkit/giteatest"
	"autobuild/internal/testkit/tools"
	"autobuild/internal/testkit/world"
)

func TestMain(m *testing.M) {
	defer giteatest.Stop()
	world.Main(m)
}

// scriptT lets a world fail a script.
type scriptT struct {
	env *testscript.Env
	ts  *testscript.TestScript
}

func (*scriptT) Helper()            {}
func (s *scriptT) Cleanup(f func()) { s.env.Defer(f) }

func (s *scriptT) Fatalf(format string, args ...any) {
	if s.ts == nil {
		s.env.T().Fatal(append([]any{format}, args...)...)
	}
	s.ts.Fatalf(format, args...)
}

// TestScript runs each file of testdata/script in a world of its own, starting in $WORK/repo. See scriptCommands.
func TestScript(t *testing.T) {
	t.Parallel()
	binary := world.Binary(t)
	commands := map[string]func(*testscript.TestScript, bool, []string){}
	for name, command := range scriptCommands {
		commands[name] = func(ts *testscript.TestScript, negated bool, args []string) {
			if negated {
				ts.Fatalf("%s cannot be negated", name)
			}
			ts.Value("t").(*scriptT).ts = ts
			command(ts, ts.Value("world").(*world.World), args)
		}
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script", Cmds: commands,
		// [tool:NAME] holds if `make tools` has installed NAME, or it is on PATH.
		Condition: func(name string) (bool, error) { return tools.Have(strings.TrimPrefix(name, "tool:")) },
		Setup: func(env *testscript.Env) error {
			st := &scriptT{env: env}
			w := world.NewIn(st, env.WorkDir, binary)
			env.Values["t"] = st
			env.Values["world"] = w
			env.Vars = slices.Concat(env.Vars, w.Env, world.GoEnv(), []string{"TOOLS=" + tools.Dir() + "/bin"})
			env.Setenv("RUSTUP_HOME", tools.RustupHome())
			env.Cd = w.Repo
			return nil
		},
	})
}

var scriptCommands = map[string]func(*testscript.TestScript, *world.World, []string){
	// config LINE...: replace the settings.
	"config": func(_ *testscript.TestScript, w *world.World, args []string) { w.Config(args...) },
	// task ID SCRIPT [FRONT-MATTER-LINE...]: write a task for the scripted agent.
	"task": func(_ *testscript.TestScript, w *world.World, args []string) { w.Task(args[0], args[1], args[2:]...) },
	// write FILE TEXT...: write lines to a file of the repository.
	"write": func(_ *testscript.TestScript, w *world.World, args []string) {
		w.Write(args[0], strings.Join(args[1:], "\n")+"\n")
	},
	// commit: commit everything.
	"commit": func(_ *testscript.TestScript, w *world.World, _ []string) { w.Commit() },
	// open ID: open a task, and link $WORK/ID to its worktree.
	"open": func(ts *testscript.TestScript, _ *world.World, args []string) {
		ts.Check(ts.Exec("sh", "-c", `dir=$(autobuild open "$0") && ln -sfn "$dir" "$WORLD/$0"`, args[0]))
	},
	// by-hand ID SCRIPT: run a script in that worktree, and commit everything.
	"by-hand": func(ts *testscript.TestScript, _ *world.World, args []string) {
		const script = `cd "$WORLD/$0"; eval "$1"; git add -A; git commit -qm "By hand"`
		ts.Check(ts.Exec("sh", "-ec", script, args[0], args[1]))
	},
	// exits CODE ARG...: run autobuild, which must exit with CODE.
	"exits": func(ts *testscript.TestScript, _ *world.World, args []string) {
		_ = ts.Exec("sh", append([]string{"-c", `autobuild "$@"; echo $? >"$WORLD/code"`, "sh"}, args[1:]...)...)
		if got := strings.TrimSpace(ts.ReadFile(ts.Getenv("WORLD") + "/code")); got != args[0] {
			ts.Fatalf("exit code %s, not %s", got, args[0])
		}
	},
	// states ID=STATE...: assert on `status --json`. await-states waits for the same.
	"states": func(_ *testscript.TestScript, w *world.World, args []string) { w.Expect(args...) },
	"await-states": func(_ *testscript.TestScript, w *world.World, args []string) {
		w.Await(strings.Join(args, " "), func() bool { return w.Mismatch(args...) == "" })
	},
	// receipt ID KEY=VALUE...: assert on a task's receipt.
	"receipt": expectReceipt,
	// starts N [ID]: assert how many sessions the scripted agent has begun.
	"starts": func(ts *testscript.TestScript, w *world.World, args []string) {
		starts := slices.DeleteFunc(w.Starts(), func(id string) bool { return len(args) > 1 && id != args[1] })
		if strconv.Itoa(len(starts)) != args[0] {
			ts.Fatalf("sessions were started for %v", w.Starts())
		}
	},
	// mark NAME lets sessions go on, and await NAME... waits for their marks.
	"mark": func(_ *testscript.TestScript, w *world.World, args []string) { w.Mark(args[0]) },
	"await": func(_ *testscript.TestScript, w *world.World, args []string) {
		for _, name := range args {
			w.Await(name, func() bool { return w.Marked(name) })
		}
	},
}
