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
	"autobuild/session/agent"
)

// Options say what to run. Only Prompt is needed. What is left empty comes from
// the settings of the repository that holds Dir, or else from autobuild's defaults.
type Options struct {
	Prompt string
	// Dir is where the agent works. Empty is the current directory.
	Dir string
	// Agent is one of those in docs/reference/agents.md, such as claude or codex.
	Agent, Model, Provider string
	// Timeout is kept to the second.
	Timeout time.Duration
	// ReadOnly lets the agent read files, and change none.
	ReadOnly bool
	// Schema is a JSON Schema (draft-07) of the object to reply with.
	Schema string
	// Sandbox is auto, none, bubblewrap, srt, docker or podman. With auto, the default, Exec fails if none works.
	// In one, the agent can write only to Dir, less its .git and .autobuild.
	Sandbox string
	// Mounts show more files in the sandbox, as host:container[:ro|rw]. They must lie under sandbox_mount_roots.
	Mounts []string
	// Rebuild builds or pulls the container's image anew.
	Rebuild bool
	// Env adds variables to the agent's environment: KEY=VALUE, or KEY for this process's value.
	Env []string
	// Settings override the repository's, each as KEY=VALUE. task_budget_usd caps the cost.
	Settings []string
	// TrajectoryDir gets a folder, named by Result.TrialID, with the trajectory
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
	// RefusedHosts are those that the sandbox kept from the agent. The setting sandbox_allow_hosts admits them.
	RefusedHosts []string `json:"refused_hosts,omitempty"`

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
	if err != nil {
		return nil, err
	}
	if err := probe(ctx, job, box, o); err != nil {
		return nil, err
	}
	start := time.Now()
	if err := os.MkdirAll(job.Request.SessionDir, 0o700); err != nil {
		return nil, err
	}
	end, err := job.Run(ctx)
	if err != nil {
		return nil, err
	}
	if end.Cut == store.CannotStart && job.Agent.Name != agent.Shell { // a script may exit with 127 after doing work
		return nil, fmt.Errorf("%s cannot start: %s", job.Agent.Name, end.Problem)
	}
	r := &Result{
		Version:         workspace.JSONVersion,
		FinalText:       end.FinalText,
		Structured:      end.Structured,
		RefusedHosts:    end.RefusedHosts,
		TrialID:         filepath.Base(job.Request.SessionDir),
		DurationSeconds: time.Since(start).Round(time.Millisecond).Seconds(),
		Agent:           job.Agent.Name,
		Model:           end.Model,
		Usage: Usage{
			InputTokens:      end.Tokens.Input,
			OutputTokens:     end.Tokens.Output,
			CacheReadTokens:  end.Tokens.CacheRead,
			CacheWriteTokens: end.Tokens.CacheWrite,
			CostUSD:          end.CostUSD,
			CostEstimated:    end.Estimated,
		},
	}
	if path := job.file(TrajectoryFile); git.Exists(path) {
		r.TrajectoryPath = path
	}
	r.setStatus(end, o.Schema != "")
	return r, nil
}

// setStatus puts an ending into the words of the library.
func (r *Result) setStatus(end Ending, wantsObject bool) {
	r.Status, r.Error = StatusError, end.Trouble()
	if r.Error == "" && wantsObject && end.Structured == nil {
		r.Error = "the reply holds no JSON object, although a schema asked for one"
	}
	switch {
	case r.Error == "":
		r.Status = StatusCompleted
	case end.Cut == store.Deadline, end.Cut == store.Stalled:
		r.Status = StatusTimeout
	case end.Cut == store.Stopped:
		r.Failure = "interrupted"
	case end.Cut == store.ShareSpent:
		r.Failure, r.Error = "budget", "the session used up its budget"
	default:
		r.Failure, r.ResetAt = cmp.Or(string(end.Failure), "crash"), end.ResetAt
	}
}
