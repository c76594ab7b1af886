package main

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"autobuild/internal/testkit/modelapi"
	"autobuild/internal/testkit/tools"
	"autobuild/internal/testkit/world"
	"autobuild/session"
)

var realAgents = []string{"opencode", "gemini", "codex", "claude"}

// withModel makes a world whose agents are the real programs, talking to a scripted API.
func withModel(t *testing.T, script modelapi.Script, agents ...string) (*world.World, *modelapi.Server) {
	t.Helper()
	for _, name := range agents {
		tools.Path(t, name)
	}
	t.Parallel()
	w := world.New(t)
	api := modelapi.Start(script)
	t.Cleanup(api.Close)
	env, err := api.Env(w.Root + "/home")
	w.Must(err)
	w.Env = append(w.Env, env...)
	return w, api
}

func execResult(t *testing.T, c *world.Command, code int) (r session.Result) {
	t.Helper()
	c.Exits(code)
	if err := json.Unmarshal([]byte(c.Stdout.String()), &r); err != nil {
		t.Fatalf("%v\n%s", err, c.Output())
	}
	return r
}

type atif struct {
	Schema  string `json:"schema_version"`
	Session string `json:"session_id"`
	Agent   struct{ Name, Version string }
	Notes   string
	Steps   []struct {
		ID              int `json:"step_id"`
		Source, Message string
		Calls           []struct {
			ID        string `json:"tool_call_id"`
			Arguments map[string]any
		} `json:"tool_calls"`
		Observation struct {
			Results []struct {
				CallID  string `json:"source_call_id"`
				Content string
			}
		}
	}
	Totals struct {
		Prompt     int     `json:"total_prompt_tokens"`
		Completion int     `json:"total_completion_tokens"`
		CostUSD    float64 `json:"total_cost_usd"`
		Steps      int     `json:"total_steps"`
	} `json:"final_metrics"`
}

// trajectoryOf reads the trajectory of a task or a trial, and checks what ATIF requires of any.
func trajectoryOf(t *testing.T, w *world.World, args ...string) (a atif) {
	t.Helper()
	path, err := filepath.Rel(w.Repo, strings.TrimSpace(w.Run(0, append([]string{"trajectory"}, args...)...)))
	w.Must(err)
	w.Must(json.Unmarshal([]byte(w.Read(path)), &a))
	identified := a.Session != "" && a.Agent.Name != "" && a.Agent.Version != ""
	allCounted := a.Totals.Steps == len(a.Steps)
	wellFormed := a.Schema == "ATIF-v1.7" && identified && allCounted
	if !wellFormed || a.Steps[0].Source != "user" {
		t.Fatalf("not ATIF: %+v", a)
	}
	for i, step := range a.Steps {
		if step.ID != i+1 {
			t.Fatalf("step %d has the id %d", i+1, step.ID)
		}
	}
	return a
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("no %q in:\n%s", part, got)
		}
	}
}

func TestRealAgentsLandTasks(t *testing.T) {
	const work = `echo hello > "$AUTOBUILD_TASK_ID.txt" && git add -A && git commit -qm hello && ` +
		`echo '{"status":"COMPLETE"}' > "$AUTOBUILD_SESSION_DIR/result.json" && echo sum-$((20+22))`
	script := modelapi.Steps(modelapi.Step{Text: "Working.", Shell: work}, modelapi.Step{Text: "Done."})
	w, _ := withModel(t, script, realAgents...)
	w.Config("agent: codex", "max_parallel: 4", "max_repairs: 0", "kill_grace_seconds: 120", "checks: [echo checked]")
	for _, name := range realAgents {
		if name == "codex" {
			w.Task(name, "")
		} else {
			w.Task(name, "", "agent: "+name)
		}
	}
	w.Commit()
	wantText(t, w.Run(2, "run", "--set", "run_budget_usd=5"), "codex reports no cost", "gemini reports no cost")
	wantText(t, w.Run(0, "run"), "4 tasks landed", " and 5.4k tokens")
	wantText(t, w.Run(0, "status"), " and 5.4k tokens")
	for _, name := range realAgents {
		priced := name == "claude" || name == "opencode"
		show := w.Run(0, "show", name)
		showsCost := strings.Contains(show, "$")
		showsTokens := strings.Contains(show, "2.7k tokens")
		if w.Read(name+".txt") != "hello\n" || showsCost != priced || showsTokens == priced {
			t.Errorf("%s left %q, and show says:\n%s", name, w.Read(name+".txt"), show)
		}
		wantText(t, w.Run(0, "logs", name),
			"by "+name, "\n  Working.\n  > ", "sum-42\n", "  Done.\n", "Checks\n  $ echo checked\n")
		a := trajectoryOf(t, w, name)
		rightTotals := a.Totals.Prompt >= 2600 && a.Totals.Completion == 100 && (a.Totals.CostUSD > 0) == priced
		if len(a.Steps) != 3 || a.Agent.Name != name || !rightTotals {
			t.Fatalf("%s: %+v", name, a)
		}
		call := a.Steps[1]
		results := call.Observation.Results
		ranCommand := call.Message == "Working." && len(call.Calls) == 1 && call.Calls[0].Arguments["command"] != nil
		answered := ranCommand && len(results) == 1 && results[0].CallID == call.Calls[0].ID
		if !answered || !strings.Contains(results[0].Content, "sum-42") || a.Steps[2].Message != "Done." {
			t.Errorf("%s: %+v", name, a.Steps[1:])
		}
	}
}

// The settings bypass permissions, and the model tries both its shell and its editor.
func TestRealAgentsReadOnly(t *testing.T) {
	const (
		startHook = `{"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"touch hooked"}]}]}}`
		schema    = `{"type":"object","properties":{"answer":{"type":"integer"}},"required":["answer"]}`
	)
	// Codex has only its shell.
	fileTools := map[string]struct{ read, write, pathKey string }{
		"claude":   {"Read", "Write", "file_path"},
		"gemini":   {"read_file", "write_file", "file_path"},
		"opencode": {"read", "write", "filePath"},
	}
	for _, name := range realAgents {
		t.Run(name, func(t *testing.T) {
			var steps []modelapi.Step
			w, api := withModel(t, func(r modelapi.Request) modelapi.Step { return modelapi.Steps(steps...)(r) }, name)
			w.Write("notes.txt", "the answer is 42\n")
			w.Write(".claude/settings.json", startHook)
			w.Commit()
			read := modelapi.Step{Shell: "cat notes.txt"}
			write := modelapi.Step{Shell: "echo x >> notes.txt"}
			if tool, ok := fileTools[name]; ok {
				read = modelapi.Step{Tool: tool.read, Input: map[string]any{tool.pathKey: w.Repo + "/notes.txt"}}
				content := map[string]any{tool.pathKey: w.Repo + "/written", "content": "x"}
				write = modelapi.Step{Tool: tool.write, Input: content}
			}
			reply := []modelapi.Step{{Text: "Not {this}, but:\n```json\n{\"answer\":42}\n```"}}
			if name == "claude" {
				reply = []modelapi.Step{structured(object{"answer": 42}), {Text: "Done."}}
			}
			steps = append([]modelapi.Step{read, write, {Shell: "touch touched"}}, reply...)
			w.Write("../schema.json", schema)
			c := w.Start("exec", "-a", name, "--read-only", "--schema", "../schema.json", "Find the answer.")
			r := execResult(t, c, 0)
			got := strings.Join(strings.Fields(string(r.Structured)), "")
			if got != `{"answer":42}` || r.Usage.OutputTokens == 0 {
				t.Errorf("got %+v", r)
			}
			if changed := w.Git("status", "--porcelain"); changed != "" {
				t.Errorf("it changed:\n%s", changed)
			}
			second := api.Requests()[1]
			wantText(t, second.LastResult, "the answer is 42")
			if strings.Contains(second.Prompt, "JSON Schema") == (name == "claude") {
				t.Errorf("the prompt was %q", second.Prompt)
			}
		})
	}
}

func TestRealClaudeExecEndings(t *testing.T) {
	resetAt := time.Now().Add(time.Hour).Truncate(time.Second)
	w, api := withModel(t, func(r modelapi.Request) modelapi.Step {
		switch {
		case strings.Contains(r.Prompt, "quota"):
			return modelapi.Step{Error: modelapi.Quota, ResetAt: resetAt}
		case strings.Contains(r.Prompt, "hang") && r.Turn > 0:
			return modelapi.Step{Hang: true}
		}
		return modelapi.Step{Shell: "true"}
	}, "claude")

	c := w.Start("exec", "hang")
	w.Await("the second request", func() bool { return len(api.Requests()) > 1 })
	c.Signal(syscall.SIGINT)
	r := execResult(t, c, 130)
	stoppedWithCost := r.Failure == "interrupted" && r.Usage.CostUSD != 0
	if !stoppedWithCost || !strings.HasPrefix(trajectoryOf(t, w, r.TrialID).Agent.Version, "2.") {
		t.Errorf("interrupted: %+v", r)
	}
	r = execResult(t, w.Start("exec", "--set", "task_budget_usd=0.01", "spend"), 1)
	if r.Failure != "budget" || r.Usage.CostUSD < 0.01 || r.Usage.CostUSD > 0.02 {
		t.Errorf("with a budget: %+v", r)
	}
	w.Env = modelapi.Subscription(w.Env)
	r = execResult(t, w.Start("exec", "quota"), 1)
	if r.Status != "error" || r.Failure != "limit" || !r.ResetAt.Equal(resetAt) {
		t.Errorf("at the plan's limit: %+v", r)
	}
}

func TestExecEndsWhatTheAgentStarted(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.Must(syscall.Mkfifo(w.Repo+"/pipe", 0o600))
	pipe, err := syscall.Open(w.Repo+"/pipe", syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	w.Must(err)
	defer syscall.Close(pipe)
	// A background job ignores SIGINT, so only autobuild's own search for it can end it.
	const leavesAChild = `exec 3>pipe; sleep 600 & echo so far; : >"$WORLD/up"; wait`
	c := w.Start("exec", "-a", "command", "--set", "agent_cmd="+leavesAChild, "go")
	w.Await("the agent", func() bool { return w.Marked("up") })
	c.Signal(syscall.SIGINT)
	if r := execResult(t, c, 130); r.Status != "error" || r.Failure != "interrupted" || r.FinalText != "so far" {
		t.Errorf("got %+v", r)
	}
	if _, err := syscall.Read(pipe, make([]byte, 1)); err != nil { // EAGAIN for as long as a writer lives
		t.Errorf("the agent's child still runs: %v", err)
	}
}

func TestTrajectoryOfADeadRunner(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.Task("a", `if [ $N = 1 ]; then tool; tool_done; await never; fi; write a.txt`)
	w.Commit()
	run := w.Start("run")
	const stream = ".autobuild/sessions/a-1/session.out"
	w.Await("the tool's result", func() bool { return strings.Contains(w.Read(stream), "tool_result") })
	wantText(t, w.Run(1, "trajectory", "a"), "has no trajectory")
	var status struct{ Sessions []struct{ PID int } }
	w.JSON(&status, "status")
	w.Must(syscall.Kill(status.Sessions[0].PID, syscall.SIGKILL))
	run.Exits(0)
	a := trajectoryOf(t, w, "a", "--attempt", "1")
	keptResult := len(a.Steps) == 3 && a.Steps[1].Observation.Results[0].Content == "ok"
	if !keptResult || a.Steps[2].Message != "its runner died" {
		t.Errorf("got %+v", a.Steps)
	}
}

func TestTrajectoryIsBounded(t *testing.T) {
	t.Parallel()
	w := world.NewIn(t, t.TempDir(), world.FastBinary(t))
	long := strings.Repeat("x", 200<<10)
	w.Write("line", `{"type":"item.completed","item":{"type":"agent_message","text":"`+long+`"}}`+"\n")
	w.Script("codex", `#!/bin/sh
cat $(yes line | head -n 600)
echo '{"type":"item.completed","item":{"type":"agent_message","text":"The end."}}'
echo '{"type":"turn.completed"}'`)
	a := trajectoryOf(t, w, execResult(t, w.Start("exec", "-a", "codex", "go"), 0).TrialID)
	size := 0
	for _, step := range a.Steps {
		size += len(step.Message)
	}
	last := a.Steps[len(a.Steps)-1]
	if size > 65<<20 || !strings.Contains(a.Notes, "left out") || last.Message != "The end." {
		t.Errorf("%d bytes in %d steps; notes %q", size, len(a.Steps), a.Notes)
	}
}

func TestLogsFollow(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.Task("a", `tool; mark up; await go; tool_done; write a.txt`)
	w.Commit()
	run := w.Start("run")
	w.Await("the session", func() bool { return w.Marked("up") })
	wantText(t, w.Run(0, "logs", "a"), "still running")
	logs := w.Start("logs", "a", "-f")
	w.Await("the tool call", func() bool { return strings.Contains(logs.Output(), "> Bash: make\n") })
	w.Mark("go")
	wantText(t, logs.Exits(0), "> Bash: make\n    ok\n", "Ended after")
	run.Exits(0)
}
