package main_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"autobuild/internal/testkit/modelapi"
	"autobuild/internal/testkit/tools"
	"autobuild/internal/testkit/world"
)

// usageLimit is a script that ends a session as Claude Code does at a plan's limit, which lifts some seconds later.
func usageLimit(seconds int) string {
	return fmt.Sprintf(`reset=$(($(date +%%s) + %d)); echo $reset >"$WORLD/reset"; `, seconds) +
		`echo '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":'$reset'}}'; ` +
		world.EndAtLimit
}

// notified asserts that there was exactly one notification.
func (n *night) notified(wants ...string) {
	n.t.Helper()
	if got := n.Read("../notified"); strings.Count(got, "\n") != 1 {
		n.t.Fatalf("want one notification, got %q", got)
	}
	n.contains(n.Read("../notified"), wants...)
}

// untouched asserts that tasks are ready, with no attempt used.
func (n *night) untouched(ids ...string) {
	n.t.Helper()
	rows := n.Tasks()
	for _, id := range ids {
		if rows[id].State != "todo" || rows[id].Attempts != 0 {
			n.t.Fatalf("%+v", rows[id])
		}
	}
}

func TestUsageLimitPausesEveryStart(t *testing.T) {
	t.Parallel()
	n := newNight(t, "max_parallel: 1")
	early := `[ "$(date +%s)" -ge "$(cat "$WORLD/reset")" ] || mark early`
	n.task("a", `[ $N != 1 ] || { `+usageLimit(4)+"; }\n"+early)
	n.task("b", early)
	n.begin()
	run := n.Start("run")
	n.awaitOutput(run, "no attempt is used")
	n.contains(run.Output(), "paused by a usage limit until", "You have hit your limit")
	run.Signal(syscall.SIGKILL) // the pause is the run's, not the process's
	run.Code()
	n.finish()
	if n.Marked("early") {
		t.Error("a session started before the reset")
	}
	n.started("a a b")
	n.oneAttempt("b")
	n.oneAttempt("a")
}

func TestEachRecordedClaudeStream(t *testing.T) {
	t.Parallel()
	const (
		paused   = "paused by a usage limit"
		noResult = "wrote no valid result.json"
	)
	// What a run says when the stream is all that the session gives. The rest end well, but with no result.
	endings := map[string]struct {
		exit int
		says string
	}{
		"401":                 {1, "not logged in"},
		"no-auth":             {1, "not logged in"},
		"credit":              {1, "no credit"},
		"429":                 {1, paused},
		"429-subscription":    {1, paused},
		"529":                 {1, paused},
		"api-timeout":         {1, paused},
		"context-too-long":    {1, "ran out of context"},
		"max-turns":           {1, "ran out of turns"},
		"max-budget":          {1, "no attempt is used"},
		"json-schema-invalid": {1, "the agent failed"},
		"resume-missing":      {1, "the agent failed"},
		"sigint":              {0, "the agent failed"},
		"sigkill":             {137, "about $0.01"},
		"sigterm":             {143, "about $0.01"},
	}
	files, err := filepath.Glob("../../session/agent/testdata/claude-*.jsonl")
	if len(files) < len(endings) {
		t.Fatal(files, err)
	}
	for _, file := range files {
		name := strings.TrimSuffix(strings.TrimPrefix(filepath.Base(file), "claude-"), ".jsonl")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			want, ok := endings[name]
			if !ok {
				want.says = noResult
			}
			n := newNight(t, "max_repairs: 0", "max_iterations: 1")
			stream, err := os.ReadFile(file)
			n.Must(err)
			n.Write("../stream", string(stream))
			n.task("a", fmt.Sprintf(`cat "$WORLD/stream"; exit %d`, want.exit))
			n.begin()
			run := n.Start("run")
			if want.says == paused {
				n.awaitOutput(run, "no attempt is used")
				run.Signal(syscall.SIGTERM)
			}
			run.Code()
			n.contains(run.Output(), want.says)
			switch name {
			case "401", "no-auth", "credit":
				n.notified("halt: ", want.says)
				n.untouched("a")
			case "429", "429-subscription", "529", "api-timeout", "max-budget":
				n.untouched("a")
			default:
				n.Expect("a=blocked")
			}
			n.Git("cat-file", "-e", "autobuild/a:work/a.1")
		})
	}
}

// realClaude is a world whose agent is Claude Code itself, talking to a scripted model.
func realClaude(t *testing.T, script modelapi.Script, settings ...string) (*night, *modelapi.Server) {
	claude := tools.Path(t, "claude")
	t.Parallel()
	n := newNight(t, append(settings, "claude_cmd: "+claude)...)
	api := modelapi.Start(script)
	t.Cleanup(api.Close)
	env, err := api.Env(n.Root + "/home")
	n.Must(err)
	isPath := func(entry string) bool { return strings.HasPrefix(entry, "PATH=") }
	n.Env = append(n.Env, slices.DeleteFunc(env, isPath)...)
	return n, api
}

const finishWork = `echo done >"$AUTOBUILD_TASK_ID.txt" && ` + world.WriteComplete

func TestRealClaudeCarriesOnAfterAUsageLimit(t *testing.T) {
	var reset, resumed atomic.Int64
	n, _ := realClaude(t, func(r modelapi.Request) modelapi.Step {
		switch {
		case reset.Load() == 0 && r.Turn == 0:
			return modelapi.Step{Shell: "echo half >half.txt"}
		case reset.CompareAndSwap(0, time.Now().Unix()+5), time.Now().Unix() < reset.Load() && r.Turn > 0:
			return modelapi.Step{Error: modelapi.Quota, ResetAt: time.Unix(reset.Load(), 0)}
		case r.Turn == 0:
			resumed.CompareAndSwap(0, time.Now().Unix())
			return modelapi.Step{Shell: "test -e half.txt && " + finishWork}
		}
		return modelapi.Step{Text: "Done."}
	})
	n.Env = modelapi.Subscription(n.Env)
	n.task("a", "")
	n.begin()
	n.contains(n.finish(), "paused by a usage limit until")
	if resumed.Load() < reset.Load() {
		t.Errorf("it carried on at %d, before the reset at %d", resumed.Load(), reset.Load())
	}
	n.oneAttempt("a")
	n.notified("done: ")
}

func TestRealClaudeHaltsOnItsAccount(t *testing.T) {
	t.Parallel()
	for failure, says := range map[modelapi.Error]string{modelapi.Auth: "not logged in", modelapi.Credit: "no credit"} {
		t.Run(string(failure), func(t *testing.T) {
			script := modelapi.Steps(modelapi.Step{Shell: "echo half >half.txt"}, modelapi.Step{Error: failure})
			n, _ := realClaude(t, script, "max_parallel: 2")
			for _, id := range []string{"a", "b", "c"} {
				n.task(id, "")
			}
			n.begin()
			n.contains(n.Run(3, "run"), says, "2 sessions")
			n.notified("halt: ", says)
			n.untouched("a", "b", "c")
			n.Git("cat-file", "-e", "autobuild/a:half.txt")
		})
	}
}

func TestRealClaudeKeepsToItsShare(t *testing.T) {
	n, api := realClaude(t, modelapi.Steps(modelapi.Step{Shell: "true"}), "max_parallel: 2", "run_budget_usd: 0.04")
	n.task("a", "")
	n.task("b", "")
	n.begin()
	n.contains(n.Run(3, "run"), "run_budget_usd of $0.04 is used up")
	rows := n.Tasks()
	spent := rows["a"].CostUSD + rows["b"].CostUSD
	if request := spent / float64(len(api.Requests())); spent < 0.035 || spent > 0.04+2*request {
		t.Errorf("it spent $%f, at $%f a request", spent, request)
	}
	n.untouched("a", "b")
}

func TestRealClaudeRefusingToStartHaltsTheRun(t *testing.T) {
	n, api := realClaude(t, modelapi.Steps(modelapi.Step{Text: "Done."}))
	says := "root"
	n.Env = append(n.Env, "AUTOBUILD_SANDBOX=")
	if os.Geteuid() != 0 {
		says = "--no-such-flag"
		settings := n.Read(".autobuild/config.yml")
		n.Write(".autobuild/config.yml", strings.Replace(settings, "/claude\n", "/claude --no-such-flag\n", 1))
	}
	n.task("a", "")
	n.begin()
	n.Run(3, "run")
	n.notified("halt: ", "cannot start", says)
	n.untouched("a")
	if len(api.Requests()) > 0 {
		t.Error("it did start")
	}
}

func TestDoctorSaysWhichLoginPays(t *testing.T) {
	n, _ := realClaude(t, modelapi.Steps(modelapi.Step{Text: "Done."}))
	n.task("a", "")
	n.Commit()
	n.Env = modelapi.Subscription(n.Env)
	plan := n.Run(0, "doctor")
	n.contains(plan, "the subscription of CLAUDE_CODE_OAUTH_TOKEN")
	n.Env = append(n.Env, "ANTHROPIC_API_KEY="+modelapi.Key)
	key := n.Run(0, "doctor")
	n.contains(key, "ANTHROPIC_API_KEY in the environment, which overrides any subscription")
	if strings.Contains(plan+key, modelapi.Key) {
		t.Error("the doctor printed a credential")
	}
}

func TestBreaker(t *testing.T) {
	t.Parallel()
	for _, parallel := range []string{"1", "3"} {
		t.Run(parallel+" at once", func(t *testing.T) {
			t.Parallel()
			n := newNight(t, "max_parallel: "+parallel)
			ids := strings.Fields("a b c d e f g h i j")
			for _, id := range ids {
				n.task(id, `[ -e "$WORLD/fixed" ] || { echo "a kind of outage never seen" >&2; exit 1; }`)
			}
			n.begin()
			n.Run(3, "run")
			n.notified("halt: ", "a kind of outage never seen")
			n.untouched(ids...)
			if slices.Contains(n.Starts(), "j") {
				t.Errorf("every task was paid for: %v", n.Starts())
			}
			n.Mark("fixed")
			n.finish()
		})
	}
}
