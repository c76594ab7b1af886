package session

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"autobuild/internal/text"
	"autobuild/session/agent"
	"autobuild/session/worktree"
)

// A trajectory is written a step at a time, and these bound its memory and its size.
const (
	textLimit       = 128 << 10 // of one message, result or set of arguments
	stepLimit       = 128 << 10 // past this, a reply goes on in another step
	trajectoryLimit = 64 << 20  // past this, only the last reply is added
)

// step and its parts follow the Agent Trajectory Interchange Format.
type step struct {
	ID          int        `json:"step_id"`
	Time        time.Time  `json:"timestamp,omitzero"`
	Source      string     `json:"source"`
	Model       string     `json:"model_name,omitempty"`
	Message     string     `json:"message"`
	Calls       []toolCall `json:"tool_calls,omitempty"`
	Observation struct {
		Results []toolResult `json:"results"`
	} `json:"observation,omitzero"`
	Metrics struct {
		Prompt     int64   `json:"prompt_tokens"` // includes the cache
		Completion int64   `json:"completion_tokens"`
		Cached     int64   `json:"cached_tokens"`
		CostUSD    float64 `json:"cost_usd,omitempty"`
	} `json:"metrics,omitzero"`

	reply string   // the agent's id for it
	said  []string // the parts of Message
	size  int
}

// isOf reports whether the step holds a reply. Where an agent does not name
// its replies, a new one follows each tool result.
func (s *step) isOf(reply string) bool {
	return reply == s.reply && (reply != "" || len(s.Observation.Results) == 0)
}

type toolCall struct {
	ID        string          `json:"tool_call_id"`
	Name      string          `json:"function_name"`
	Arguments json.RawMessage `json:"arguments"`
}

type toolResult struct {
	CallID  string `json:"source_call_id,omitempty"`
	Content string `json:"content"`
}

// trajectory writes a session's events as ATIF. Like any log, it never fails the session.
type trajectory struct {
	agent *agent.Agent
	dir   string
	now   func() time.Time
	file  *os.File
	out   *bufio.Writer // it keeps its first error, which close finds

	current     step
	steps, size int
}

// startTrajectory records what stream is about to read. It is nil if its file cannot be made.
func startTrajectory(a *agent.Agent, stream *agent.Stream, dir, prompt string, now func() time.Time) *trajectory {
	file, err := worktree.CreateLog(filepath.Join(dir, TrajectoryFile+".part"))
	if err != nil {
		return nil
	}
	t := &trajectory{agent: a, dir: dir, now: now, file: file, out: bufio.NewWriter(file)}
	_, _ = t.out.WriteString(`{"schema_version":"ATIF-v1.7","steps":[`)
	t.say("user", text.Redact(prompt))
	if !a.Plain() {
		stream.OnEvent = t.add
	}
	return t
}

func (t *trajectory) add(e agent.Event) {
	s := &t.current
	usageOfReply := e.Kind == agent.KindUsage && e.MessageID != ""
	partOfReply := e.Kind == agent.KindText || e.Kind == agent.KindToolCall || usageOfReply
	if t.size > trajectoryLimit || !partOfReply && e.Kind != agent.KindToolResult {
		return
	}
	if s.size > stepLimit || partOfReply && !s.isOf(e.MessageID) {
		t.flush()
	}
	if s.Source == "" {
		*s = step{Source: "agent", Time: t.now().UTC(), Model: e.Model, reply: e.MessageID}
	}
	const overhead = 64
	content := text.Head(e.Text, textLimit)
	s.size += overhead + len(content) + len(e.Arguments) + len(e.ToolID) + len(e.ToolName)
	switch e.Kind {
	case agent.KindText:
		s.said = append(s.said, content)
	case agent.KindToolCall:
		if len(e.Arguments) > textLimit {
			start := text.Head(string(e.Arguments[:textLimit+1]), textLimit)
			e.Arguments, _ = json.Marshal(map[string]string{"truncated": start}) // strings always encode
		}
		s.Calls = append(s.Calls, toolCall{e.ToolID, e.ToolName, bytes.ToValidUTF8(e.Arguments, nil)})
	case agent.KindToolResult:
		if !slices.ContainsFunc(s.Calls, func(c toolCall) bool { return c.ID == e.ToolID }) {
			e.ToolID = "" // a result may name only a call of its own step
		}
		s.Observation.Results = append(s.Observation.Results, toolResult{e.ToolID, content})
	default:
		s.Metrics.Prompt += e.Tokens.Total() - e.Tokens.Output
		s.Metrics.Completion += e.Tokens.Output
		s.Metrics.Cached += e.Tokens.CacheRead
		s.Metrics.CostUSD += e.CostUSD
	}
}

// say writes a step that is only a message.
func (t *trajectory) say(source, message string) {
	t.flush()
	t.current = step{Source: source, Time: t.now().UTC(), said: []string{text.Head(message, textLimit)}}
	t.flush()
}

func (t *trajectory) flush() {
	s := t.current
	t.current = step{}
	if s.Source == "" {
		return
	}
	s.ID = t.steps + 1
	s.Message = text.Redact(strings.Join(s.said, "\n\n")) // the stream may have had a secret in several events
	data, err := json.Marshal(s)
	if err != nil {
		return
	}
	if t.steps > 0 {
		_ = t.out.WriteByte(',')
	}
	_ = t.out.WriteByte('\n')
	_, _ = t.out.Write(data)
	t.steps++
	t.size += len(data)
}

// close adds the totals, and gives the file its name once it is whole.
func (t *trajectory) close(r Ending) {
	if t == nil {
		return
	}
	var end struct {
		SessionID string `json:"session_id"`
		Agent     struct {
			Name    string `json:"name"`
			Version string `json:"version"`
			Model   string `json:"model_name,omitempty"`
		} `json:"agent"`
		Notes   string `json:"notes,omitempty"`
		Metrics struct {
			Prompt     int64   `json:"total_prompt_tokens"`
			Completion int64   `json:"total_completion_tokens"`
			Cached     int64   `json:"total_cached_tokens"`
			CostUSD    float64 `json:"total_cost_usd,omitempty"`
			Steps      int     `json:"total_steps"`
		} `json:"final_metrics"`
	}
	full := t.size > trajectoryLimit
	if full {
		end.Notes = "Steps before the last reply were left out for size. The whole stream is in " + StreamFile + "."
	}
	if r.FinalText != "" && (full || t.agent.Plain()) {
		t.say("agent", r.FinalText)
	}
	if trouble := r.Trouble(); trouble != "" {
		t.say("system", trouble)
	}
	t.flush()
	end.SessionID = filepath.Base(t.dir)
	end.Agent.Name = t.agent.Name
	end.Agent.Version = cmp.Or(r.Version, "unknown")
	end.Agent.Model = r.Model
	end.Metrics.Prompt = r.Tokens.Total() - r.Tokens.Output
	end.Metrics.Completion = r.Tokens.Output
	end.Metrics.Cached = r.Tokens.CacheRead
	end.Metrics.CostUSD = r.CostUSD
	end.Metrics.Steps = t.steps
	fields, err := json.Marshal(end)
	_, _ = t.out.WriteString("\n]," + strings.TrimPrefix(string(fields), "{") + "\n")
	err = errors.Join(err, t.out.Flush(), t.file.Close())
	if err == nil {
		err = os.Rename(t.file.Name(), filepath.Join(t.dir, TrajectoryFile))
	}
	if err != nil {
		_ = os.Remove(t.file.Name())
	}
}
