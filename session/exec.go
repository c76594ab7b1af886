// Package session runs one prompt with one coding agent, as `autobuild exec` does.
// It needs no backlog and no repository.
package session

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"autobuild/backlog/store"
	"autobuild/internal/git"
	"autobuild/internal/workspace"
)

// Options say what to run. Only Prompt is needed. What is left empty comes from
// the settings of the repository that holds Dir, or else from autobuild's defaults.
type Options struct {
	Prompt string
	// Dir is where the agent works. Empty is the current directory.
	Dir string
	// Agent is claude, codex, gemini, opencode, aider, openhands or command.
	Agent, Model, Provider string
	// Timeout is kept to the second.
	Timeout time.Duration
	// ReadOnly lets the agent read files, and change none.
	ReadOnly bool
	// Schema is a JSON Schema (draft-07) of the object to reply with.
	Schema string
	// Sandbox is none, bubblewrap, docker or podman. In one, the agent can write only to Dir, less its .git and .autobuild.
	Sandbox string
	// Mounts show more files in the sandbox, as host:container[:ro|rw]. They must lie under sandbox_mount_roots.
	Mounts []string
	// Rebuild builds or pulls the container's image anew.
	Rebuild bool
	// Env adds variables to the agent's environment: KEY=VALUE, or KEY for this process's value.
	Env []string
	// Settings override the repository's, each as KEY=VALUE. task_budget_usd caps the cost.
	Settings []string
	// TrajectoryDir gets a folder, named by the trial's id, with the trajectory
	// and the logs. Empty is autobuild/exec in the user's state directory.
	TrajectoryDir string
	// Warn, if set, is given each warning about the settings.
	Warn func(message string)
	// BuildLog, if set, gets the output of building an image.
	BuildLog io.Writer
}

// The values of Result.Status.
const (
	StatusCompleted = "completed" // the agent finished its reply, which does not prove that it did the work
	StatusTimeout   = "timeout"   // it passed its time limit, or stalled
	StatusError     = "error"
)

// Result is how a prompt ended. As JSON it is what `autobuild exec` prints.
type Result struct {
	Version   int    `json:"version"` // of this format
	Status    string `json:"status"`
	FinalText string `json:"final_text"`
	// Structured is the reply to Options.Schema. Only Claude Code checks it against the schema.
	Structured json.RawMessage `json:"structured_output,omitempty"`
	// Error is empty exactly when the status is completed.
	Error string `json:"error"`
	// Failure is the kind of error: limit, auth, credit, turns, context, budget, interrupted or crash.
	Failure string `json:"failure,omitempty"`
	// ResetAt is when a limit lifts, if the agent said.
	ResetAt time.Time `json:"reset_at,omitzero"`

	TrialID string `json:"trial_id"`
	// TrajectoryPath names an ATIF file. It is empty if that could not be written.
	TrajectoryPath  string  `json:"trajectory_path"`
	DurationSeconds float64 `json:"duration_s"`
	Agent           string  `json:"agent"`
	Model           string  `json:"model,omitempty"`
	Usage           Usage   `json:"usage"`
}

// Usage is what a prompt used. InputTokens leaves out the cache.
type Usage struct {
	InputTokens      int64 `json:"input_tokens"`
	OutputTokens     int64 `json:"output_tokens"`
	CacheReadTokens  int64 `json:"cache_read_tokens"`
	CacheWriteTokens int64 `json:"cache_write_tokens"`
	// CostUSD is zero, and left out of the JSON, if the agent reported no cost.
	CostUSD float64 `json:"cost_usd,omitempty"`
	// CostEstimated says that CostUSD was worked out from tokens.
	CostEstimated bool `json:"cost_estimated,omitempty"`
}

// Exec runs a prompt, and returns once the agent and all that it started have ended.
// Cancelling ctx stops them. An error means that the agent was not started and
// nothing was spent; whatever goes wrong later is in the Result.
func Exec(ctx context.Context, o Options) (*Result, error) {
	job, box, err := prepare(ctx, o)
	if err == nil {
		err = probe(ctx, job, box, o)
	}
	if err != nil {
		return nil, err
	}
	dir, start := job.Request.SessionDir, time.Now()
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	end, err := job.Run(ctx)
	if err != nil {
		return nil, err
	}
	if end.Cut == store.CannotStart && job.Agent.Name != "command" { // a script may exit with 127 after doing work
		return nil, fmt.Errorf("%s cannot start: %s", job.Agent.Name, end.Problem)
	}
	t := end.Tokens
	r := &Result{
		Version: workspace.JSONVersion, Status: StatusCompleted, FinalText: end.FinalText, Structured: end.Structured, Error: end.Trouble(),
		TrialID: filepath.Base(dir), DurationSeconds: time.Since(start).Round(time.Millisecond).Seconds(), Agent: job.Agent.Name, Model: end.Model,
		Usage: Usage{t.Input, t.Output, t.CacheRead, t.CacheWrite, end.CostUSD, end.Estimated},
	}
	if path := filepath.Join(dir, TrajectoryFile); git.Exists(path) {
		r.TrajectoryPath = path
	}
	if r.Error == "" && o.Schema != "" && r.Structured == nil {
		r.Error = "the reply holds no JSON object, although a schema asked for one"
	}
	switch {
	case r.Error == "":
	case end.Cut == store.Deadline || end.Cut == store.Stalled:
		r.Status = StatusTimeout
	case end.Cut == store.Stopped:
		r.Status, r.Failure = StatusError, "interrupted"
	case end.Cut == store.ShareSpent:
		r.Status, r.Failure, r.Error = StatusError, "budget", "the session used up its budget"
	default:
		r.Status, r.Failure, r.ResetAt = StatusError, cmp.Or(string(end.Failure), "crash"), end.ResetAt
	}
	return r, nil
}
