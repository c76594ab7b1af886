package agent

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

func mustGet(t testing.TB, name string) *Agent {
	t.Helper()
	a, err := Get(name)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func near(a, b float64) bool { return math.Abs(a-b) < 1e-9 }

// read feeds output to an agent's stream in chunks of the given size.
func read(t *testing.T, name, output string, chunk, exitCode int) (Outcome, []Event) {
	t.Helper()
	var events []Event
	s := mustGet(t, name).NewStream()
	s.OnEvent = func(e Event) {
		s.Progress() // must not deadlock
		events = append(events, e)
	}
	for piece := range slices.Chunk([]byte(output), chunk) {
		_, _ = s.Write(piece)
	}
	return s.Outcome(exitCode, ""), events
}

func sample(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name+".jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// The samples are the real programs' output against a scripted API.
func TestSampleStreams(t *testing.T) {
	tests := map[string]struct {
		exit    int
		failure Failure
		message string
		tools   int
		tokens  int64
		cost    float64
	}{
		"claude-401":                 {1, Auth, "Invalid API key", 0, 0, 0},
		"claude-429":                 {1, Limit, "rate limit", 0, 0, 0},
		"claude-429-subscription":    {1, Limit, "hit your limit", 0, 0, 0},
		"claude-529":                 {1, Limit, "Overloaded", 0, 0, 0},
		"claude-api-timeout":         {1, Limit, "timed out", 0, 0, 0},
		"claude-background-hang":     {0, None, "Done.", 1, 4650, 0.01818},
		"claude-background-short":    {0, None, "Done.", 1, 4650, 0.01818},
		"claude-context-recovered":   {0, None, "Done.", 1, 6200, 0.02424},
		"claude-context-too-long":    {1, Context, "too long", 0, 0, 0},
		"claude-credit":              {1, Credit, "balance", 0, 0, 0},
		"claude-denied":              {0, None, "Done.", 1, 3100, 0.01212},
		"claude-fallback":            {0, None, "Done.", 0, 1550, 0.00303},
		"claude-json-schema":         {0, None, `"summary":"ok"`, 2, 3100, 0.01212},
		"claude-json-schema-ignored": {0, None, "Done.", 0, 3100, 0.01212},
		"claude-json-schema-invalid": {1, Crash, "structured output", 5, 7750, 0.0303},
		"claude-max-budget":          {1, Budget, "maximum budget", 2, 3100, 0.01212},
		"claude-max-turns":           {1, Turns, "number of turns", 2, 3100, 0.01212},
		"claude-no-auth":             {1, Auth, "Not logged in", 0, 0, 0},
		"claude-partial":             {0, None, "Done.", 1, 3100, 0.01212},
		"claude-rate-warning":        {0, None, "Done.", 0, 1550, 0.00303},
		"claude-resume":              {0, None, "Done.", 0, 3100, 0.01212},
		"claude-resume-missing":      {1, Crash, "No conversation", 0, 0, 0},
		"claude-sigint":              {0, Crash, "stop_reason=tool_use", 2, 3100, 0.01212},
		"claude-sigkill":             {137, Crash, "exit status 137", 2, 3002, 0.01016},
		"claude-sigterm":             {143, Crash, "exit status 143", 2, 3002, 0.01016},
		"claude-success":             {0, None, "Done.", 1, 3100, 0.01212},
		"codex-401":                  {1, Auth, "Incorrect API key", 0, 0, 0},
		"codex-429":                  {1, Limit, "429", 0, 0, 0},
		"codex-429-subscription":     {1, Limit, "usage limit", 0, 0, 0},
		"codex-503":                  {1, Limit, "at capacity", 0, 0, 0},
		"codex-context-too-long":     {1, Context, "out of room", 0, 0, 0},
		"codex-credit":               {1, Credit, "Quota exceeded", 0, 0, 0},
		"codex-output-schema":        {0, None, "done", 0, 1050, 0},
		"codex-resume":               {0, None, "Done.", 0, 2100, 0},
		"codex-sandbox-commit":       {0, None, "Done.", 1, 2100, 0},
		"codex-sigterm":              {1, Crash, "exit status 1", 2, 0, 0},
		"codex-success":              {0, None, "Done.", 1, 2100, 0},
		"gemini-401":                 {145, Auth, "not valid", 0, 0, 0},
		"gemini-429":                 {173, Limit, "exhausted", 0, 0, 0},
		"gemini-429-daily":           {173, Limit, "daily quota", 0, 0, 0},
		"gemini-503":                 {247, Limit, "overloaded", 0, 0, 0},
		"gemini-context-too-long":    {144, Context, "token count", 0, 0, 0},
		"gemini-max-turns":           {53, Turns, "max session turns", 2, 2100, 0},
		"gemini-sigterm":             {143, Crash, "exit status 143", 2, 0, 0},
		"gemini-success":             {0, None, "Done.", 1, 2100, 0},
		"opencode-401":               {1, Auth, "invalid x-api-key", 0, 0, 0},
		"opencode-429":               {1, Limit, "rate limit", 0, 0, 0},
		"opencode-529":               {1, Limit, "Overloaded", 0, 0, 0},
		"opencode-context-recovered": {1, None, "Done.", 1, 4650, 0.01377},
		"opencode-context-too-long":  {1, Context, "too long", 0, 0, 0},
		"opencode-denied":            {0, None, "", 1, 1550, 0.00459},
		"opencode-max-steps":         {0, None, "Done.", 4, 7750, 0.02295},
		"opencode-sigterm":           {143, Crash, "exit status 143", 1, 1550, 0.00459},
		"opencode-success":           {0, None, "Done.", 1, 3100, 0.00918},
	}
	files, _ := filepath.Glob("testdata/*.jsonl")
	if len(files) != len(tests) {
		t.Errorf("%d samples, but %d cases", len(files), len(tests))
	}
	for name, want := range tests {
		t.Run(name, func(t *testing.T) {
			agent, _, _ := strings.Cut(name, "-")
			got, _ := read(t, agent, sample(t, name), 1<<20, want.exit)
			sameEnding := got.Failure == want.failure && strings.Contains(got.Message, want.message)
			sameUse := got.ToolCalls == want.tools && got.Tokens.Total() == want.tokens && near(got.CostUSD, want.cost)
			if !sameEnding || !sameUse {
				t.Errorf("got %+v\nwant %+v", got, want)
			}
			if killed := name == "claude-sigkill" || name == "claude-sigterm"; got.Estimated != killed {
				t.Errorf("Estimated = %v", got.Estimated)
			}
			if stated := strings.HasSuffix(name, "-subscription"); got.ResetAt.IsZero() == stated {
				t.Errorf("ResetAt = %v", got.ResetAt)
			}
			untidy := "a warning\n{broken\n" + strings.TrimSpace(strings.ReplaceAll(sample(t, name), "\n", "\r\n"))
			if again, _ := read(t, agent, untidy, 7, want.exit); !reflect.DeepEqual(again, got) {
				t.Errorf("in small chunks among other lines: %+v\nwhole: %+v", again, got)
			}
		})
	}
}

func TestEventsAreTheSameForEveryAgent(t *testing.T) {
	for _, name := range []string{"claude", "codex", "gemini", "opencode"} {
		outcome, events := read(t, name, sample(t, name+"-success"), 100, 0)
		var (
			story  []string
			tokens Tokens
			cost   float64
			callID string
		)
		for _, e := range events {
			switch e.Kind {
			case KindUsage:
				tokens = tokens.Add(e.Tokens)
				cost += e.CostUSD
			case KindToolCall:
				callID = e.ToolID
				story = append(story, fmt.Sprint("call ", bytes.Contains(e.Arguments, []byte("add-hello"))))
			case KindToolResult:
				story = append(story, fmt.Sprint(strings.TrimSpace(e.Text), " ", e.ToolID == callID))
			default:
				story = append(story, e.Text)
			}
		}
		if want := []string{"Writing the file.", "call true", "committed true", "Done."}; !slices.Equal(story, want) {
			t.Errorf("%s: events are %q, want %q", name, story, want)
		}
		addsUp := tokens == outcome.Tokens && near(cost, outcome.CostUSD)
		if !addsUp || !outcome.Final || outcome.FinalText != "Done." {
			t.Errorf("%s: events add up to %+v and $%v, but the outcome is %+v", name, tokens, cost, outcome)
		}
	}
}

func TestEndings(t *testing.T) {
	const (
		success = `{"type":"result","subtype":"success","is_error":false,"total_cost_usd":0.25}` + "\n"
		retry   = `{"type":"system","subtype":"api_retry","error_status":429,"error":"rate_limit"}` + "\n"
		reply   = `{"type":"assistant","message":{"content":[{"type":"text","text":"rate limit, status 401"}]}}` + "\n"
	)
	tests := []struct {
		name, agent, output string
		exit                int
		failure             Failure
		message             string
	}{
		{"bare result", "claude", success, 0, None, ""},
		{"replay", "replay", reply + success, 0, None, "rate limit"},
		{"stopped after its result", "claude", success, 143, None, ""},
		{"stopped while retrying", "claude", retry, 137, Limit, "retrying"},
		{
			"interrupted while retrying", "claude",
			retry + `{"type":"result","subtype":"error_during_execution","is_error":true}`,
			0, Limit, "retrying",
		},
		{"crash after a retry that worked", "claude", retry + reply, 1, Crash, "exit status 1"},
		{"unknown error", "claude", `{"type":"result","subtype":"error_novel"}`, 0, Crash, "error"},
		{
			"fields of another type", "claude",
			`{"type":"result","errors":7,"is_error":true,"api_error_status":401}`,
			1, Auth, "",
		},
		{
			"result after a line too long", "claude",
			`{"a":"` + strings.Repeat("x", lineLimit) + "\"}\n" + success,
			1, None, "",
		},
		{"no login", "gemini", "", 41, Auth, "41"},
		{
			"unknown words", "gemini",
			`{"type":"result","status":"error","error":{"message":"novel"}}`,
			173, Limit, "novel",
		},
		{"plain success", "command", "rate limit\nfixed\n", 0, None, "fixed"},
		{"plain failure", "command", "\x1b[31mrate limit\x1b[0m", 3, Crash, "exit status 3: rate limit"},
		{"fatal error", "aider", "litellm.AuthenticationError: bad key\n", 0, Auth, "bad key"},
		{"retry that worked", "aider", "litellm.RateLimitError: wait\nTokens: 2k sent, 10 received.\n", 0, None, ""},
		{
			"finish", "openhands",
			`{"kind":"ActionEvent","tool_name":"finish","action":{"message":"All done"}}`,
			0, None, "All done",
		},
		{
			"error", "openhands",
			`{"kind":"ConversationErrorEvent","code":"LLMRateLimitError","detail":"wait"}`,
			0, Limit, "wait",
		},
	}
	for _, tt := range tests {
		got, _ := read(t, tt.agent, tt.output, 4096, tt.exit)
		if got.Failure != tt.failure || !strings.Contains(got.Message, tt.message) {
			t.Errorf("%s, %s: got %q (%s), want %q (%s)",
				tt.agent, tt.name, got.Failure, got.Message, tt.failure, tt.message)
		}
	}
}

func TestProgressWhileAToolRuns(t *testing.T) {
	s := mustGet(t, "claude").NewStream()
	var wg sync.WaitGroup
	wg.Go(func() { s.Progress() })
	const call = `{"type":"tool_use","id":"1","name":"Bash","input":{"command":"make\n\u001b[2Jtest"}}`
	fmt.Fprintln(s, `{"type":"assistant","message":{"content":[`+call+`]}}`)
	wg.Wait()
	want := Progress{Activity: "Bash: make ␛[2Jtest", ToolCalls: 1, OpenTools: 1}
	if got := s.Progress(); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	result := `{"type":"tool_result","tool_use_id":"1","content":"` + strings.Repeat("x", lineLimit) + `"}`
	fmt.Fprintln(s, `{"type":"user","message":{"content":[`+result+`]}}`)
	if got := s.Progress(); got.OpenTools != 0 {
		t.Errorf("after a result too long to read: %+v", got)
	}
}

func TestEstimateMatchesTheReportedCost(t *testing.T) {
	lines := slices.Collect(strings.Lines(sample(t, "claude-partial")))
	got, _ := read(t, "claude", strings.Join(lines[:len(lines)-1], ""), 4096, 137)
	if !got.Estimated || !near(got.CostUSD, 0.01212) {
		t.Errorf("without its result: %+v", got)
	}
}

func TestCodexReset(t *testing.T) {
	now := time.Date(2026, 12, 25, 15, 0, 0, 0, time.UTC)
	for message, want := range map[string]time.Time{
		"or try again at 4:37 PM.":            time.Date(2026, 12, 25, 16, 38, 0, 0, time.UTC),
		"Try again at Jan 2nd, 2027 9:05 AM.": time.Date(2027, 1, 2, 9, 6, 0, 0, time.UTC),
		"Try again later.":                    {},
	} {
		if got := codexReset(message, now); !got.Equal(want) {
			t.Errorf("%q: got %v, want %v", message, got, want)
		}
	}
}

func TestMemoryIsBounded(t *testing.T) {
	live := func() int64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return int64(m.HeapAlloc)
	}
	endless := bytes.Repeat([]byte("{"), 32<<10)
	for _, name := range []string{"claude", "command"} {
		before := live()
		s := mustGet(t, name).NewStream()
		for range 1024 {
			_, _ = s.Write(endless)
		}
		if grown := live() - before; grown > 2*lineLimit {
			t.Errorf("%s: holds %d bytes of a 32 MB line", name, grown)
		}
		runtime.KeepAlive(s)
	}
}

func BenchmarkStream(b *testing.B) {
	for name, chunk := range map[string]string{
		"events":  sample(b, "claude-partial"),
		"text":    strings.Repeat("a line of a build log\n", 1500),
		"endless": strings.Repeat("{", 32<<10),
	} {
		b.Run(name, func(b *testing.B) {
			s, data := mustGet(b, "claude").NewStream(), []byte(chunk)
			b.SetBytes(int64(len(data)))
			b.ReportAllocs()
			for b.Loop() {
				_, _ = s.Write(data)
			}
		})
	}
}
