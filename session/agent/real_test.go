package agent

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"autobuild/internal/proc"
	"autobuild/internal/testkit/modelapi"
	"autobuild/internal/testkit/tools"
	"autobuild/internal/text"
)

const prompt = "Add hello.txt and commit it."

// session is a real agent program, in a linked worktree, against the scripted API.
type session struct {
	t     *testing.T
	agent *Agent
	api   *modelapi.Server
	Request
	script modelapi.Script
	// watch is given each event, and the agent's process.
	watch func(Event, *proc.Process)
}

func newSession(t *testing.T, name string, steps ...modelapi.Step) *session {
	t.Helper()
	tools.Path(t, name)
	t.Parallel()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	s := &session{t: t, agent: mustGet(t, name), script: modelapi.Steps(steps...)}
	s.api = modelapi.Start(func(r modelapi.Request) modelapi.Step { return s.script(r) })
	t.Cleanup(s.api.Close)
	env, err := s.api.Env(filepath.Join(root, "home"))
	if err != nil {
		t.Fatal(err)
	}
	// Codex makes no helper programs if its home is in its temporary folder, which is /tmp unless it is told.
	env = append(env, "TMPDIR="+t.TempDir())
	s.Request = Request{
		Program:    tools.Path(t, name),
		Dir:        root,
		SessionDir: filepath.Join(root, "session"),
		MaxTurns:   10,
		Bypass:     true,
		Sandboxed:  true,
		Env:        env,
	}
	s.sh(`git config --global user.name Test && git config --global user.email test@example.com && mkdir session &&
		git init -q repo && cd repo && git commit -q --allow-empty -m first && git worktree add -q ../work`)
	s.Dir = filepath.Join(root, "work")
	return s
}

func (s *session) sh(script string) string {
	s.t.Helper()
	out, err := proc.Output(s.t.Context(), proc.Cmd{Argv: []string{"sh", "-c", script}, Dir: s.Dir, Env: s.Env})
	if err != nil {
		s.t.Fatal(err)
	}
	return strings.TrimSpace(string(out))
}

// run runs the agent to its end, which must be with the given failure.
func (s *session) run(want Failure) Outcome {
	s.t.Helper()
	c, err := s.agent.Command(s.Request)
	if err != nil {
		s.t.Fatal(err)
	}
	stream := s.agent.NewStream()
	out, stderr := &proc.Tail{Limit: 4000}, &proc.Tail{Limit: 4000}
	var p *proc.Process
	started := make(chan struct{})
	if s.watch != nil {
		stream.OnEvent = func(e Event) { <-started; s.watch(e, p) }
	}
	p, err = proc.Start(proc.Cmd{
		Argv: c.Argv, Dir: s.Dir, Env: slices.Concat(s.Env, c.Env),
		Stdin: strings.NewReader(prompt), Stdout: io.MultiWriter(stream, out), Stderr: stderr,
	})
	if err != nil {
		s.t.Fatal(err)
	}
	close(started)
	deadline := time.AfterFunc(3*time.Minute, func() { p.Stop(syscall.SIGKILL, 0) })
	got := stream.Outcome(proc.ExitCode(p.Wait()), stderr.String())
	if inTime := deadline.Stop(); !inTime || got.Failure != want {
		s.t.Fatalf("want failure %q, got %+v (in time: %v)\nstdout: %s\nstderr: %s", want, got, inTime, out, stderr)
	}
	return got
}

// Without bypass an agent can still edit, check, commit and report, but not run just anything.
func TestRealAgentsWithPermissions(t *testing.T) {
	writers := map[string][2]string{
		"claude":   {"Write", "file_path"},
		"gemini":   {"write_file", "file_path"},
		"opencode": {"write", "filePath"},
	}
	for _, name := range []string{"opencode", "gemini", "codex", "claude"} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t, name)
			s.Bypass, s.Sandboxed = false, false
			s.AllowedTools = []string{"Edit", "Write", "Read"}
			s.Checks = []string{"sh lint.sh && sh test.sh"}
			s.sh("echo 'touch linted' > lint.sh && echo 'touch tested' > test.sh")
			s.sh("echo 'touch ../home/other' > other.sh")
			write := func(path string) modelapi.Step {
				if tool, ok := writers[name]; ok {
					return modelapi.Step{Tool: tool[0], Input: map[string]any{tool[1]: path, "content": "hello"}}
				}
				return modelapi.Step{Shell: "echo hello > " + path}
			}
			steps := []modelapi.Step{
				write(filepath.Join(s.Dir, "hello.txt")),
				{Shell: s.Checks[0]},
				{Shell: "git add hello.txt linted tested && git commit -qm hello"},
				write(filepath.Join(s.SessionDir, "result.json")),
				{Text: "Done."},
			}
			if name != "codex" { // it confines commands instead, and lets them write to temporary folders like this one
				steps = slices.Insert(steps, 0, modelapi.Step{Shell: "sh other.sh"})
			}
			s.script = modelapi.Steps(steps...)
			s.run(None)
			if got := s.sh("git log -1 --format=%s; cat ../session/result.json; ls ../home"); got != "hello\nhello" {
				t.Errorf("got %q", got)
				for _, r := range s.api.Requests() {
					t.Log(r.LastResult)
				}
			}
		})
	}
}

// With a bubblewrap older than 0.9, Codex's sandbox starts only through one of its helper programs.
func TestRealCodexHasItsHelpers(t *testing.T) {
	s := newSession(t, "codex")
	out := s.sh(text.Quote(s.Program) + " --version 2>&1")
	if strings.Contains(out, "WARNING") {
		t.Error(out)
	}
}

func TestRealAgentsFail(t *testing.T) {
	every := []modelapi.Error{
		modelapi.Auth, modelapi.Rate, modelapi.Quota, modelapi.Credit, modelapi.Overloaded, modelapi.Context,
	}
	// Gemini and OpenCode take seconds to start, so their other failures are left to the samples.
	tried := map[string][]modelapi.Error{
		"claude":   every,
		"codex":    every,
		"gemini":   {modelapi.Quota},
		"opencode": {modelapi.Credit},
	}
	want := map[modelapi.Error]Failure{modelapi.Auth: Auth, modelapi.Credit: Credit, modelapi.Context: Context}
	for name, kinds := range tried {
		for _, kind := range kinds {
			t.Run(fmt.Sprint(name, "-", kind), func(t *testing.T) {
				newSession(t, name, modelapi.Step{Error: kind}).run(cmp.Or(want[kind], Limit))
			})
		}
	}
}

func TestRealAgentsStateTheReset(t *testing.T) {
	for _, name := range []string{"claude", "codex"} {
		t.Run(name, func(t *testing.T) {
			resetAt := time.Now().Add(50 * time.Hour).Truncate(time.Second)
			s := newSession(t, name, modelapi.Step{Error: modelapi.Quota, ResetAt: resetAt})
			s.Env = append(modelapi.Subscription(s.Env), "TZ="+cmp.Or(os.Getenv("TZ"), ":/etc/localtime"))
			if got := s.run(Limit); got.ResetAt.Before(resetAt) || got.ResetAt.Sub(resetAt) > time.Minute {
				t.Errorf("want a reset at %v, got %+v", resetAt, got)
			}
		})
	}
}

func TestRealClaudeStopsAtMaxTurns(t *testing.T) {
	s := newSession(t, "claude", modelapi.Step{Shell: "true"})
	s.MaxTurns = 2
	if got := s.run(Turns); got.ToolCalls != 2 {
		t.Errorf("got %+v", got)
	}
}

// A stopped session's cost is reported after SIGINT, and estimated to the same figure after SIGKILL.
func TestRealClaudeCostWhenStopped(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			s := newSession(t, "claude", modelapi.Step{Shell: "true"}, modelapi.Step{Hang: true})
			s.Model = "claude-opus-5-6"
			var output int64
			var returned bool
			s.watch = func(e Event, p *proc.Process) {
				stopped := returned && output == 50
				output += e.Tokens.Output
				returned = returned || e.Kind == KindToolResult
				if !stopped && returned && output == 50 {
					p.Signal(signal)
				}
			}
			if got := s.run(Crash); !near(got.CostUSD, 0.00606) || got.Estimated != (signal == syscall.SIGKILL) {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestRealClaudeCannotConnect(t *testing.T) {
	s := newSession(t, "claude")
	// The server does not speak TLS, so no connection is made.
	s.Env = append(s.Env, "ANTHROPIC_BASE_URL="+strings.Replace(s.api.URL, "http:", "https:", 1))
	s.run(Limit)
}

// The preset's address is swapped for the scripted API; the rest is as a user would run it.
func TestRealAgentsUseTheProvidersKey(t *testing.T) {
	for _, name := range []string{"claude", "codex"} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t, name, modelapi.Step{Text: "Done."})
			s.Provider, s.Model = "openrouter", "maker/model"
			s.Env = append(s.Env, "OPENROUTER_API_KEY=router-key")
			command := s.agent.command
			s.agent.command = func(argv []string, r Request, p *provider) (Command, error) {
				local := *p
				local.messagesURL, local.responsesURL = s.api.URL, s.api.URL+"/v1"
				return command(argv, r, &local)
			}
			s.run(None)
			r := s.api.Requests()[0]
			leaked := strings.Contains(fmt.Sprint(r.Header), modelapi.Key)
			if r.Model != s.Model || r.Header.Get("Authorization") != "Bearer router-key" || leaked {
				t.Errorf("model %q, headers %v", r.Model, r.Header)
			}
		})
	}
}

func TestRealClaudeProbe(t *testing.T) {
	s := newSession(t, "claude")
	probe := func(env []string) Status { return s.agent.ProbeLogin(t.Context(), s.Program, env) }
	got := s.agent.Probe(t.Context(), s.Program, s.Env)
	onlyNamesKey := strings.Contains(got.Login, "ANTHROPIC_API_KEY") && !strings.Contains(got.Login, modelapi.Key)
	if !got.LoggedIn || !strings.HasPrefix(got.Version, "2.") || !onlyNamesKey {
		t.Errorf("with a key: %+v", got)
	}
	if got := probe(modelapi.Subscription(s.Env)); !got.LoggedIn || !strings.Contains(got.Login, "subscription") {
		t.Errorf("with a subscription: %+v", got)
	}
	got = probe(append(s.Env, "ANTHROPIC_API_KEY="))
	loggedOut := got.LoginKnown && !got.LoggedIn
	if !got.Found || !loggedOut || got.Fix == "" {
		t.Errorf("logged out: %+v", got)
	}
}
