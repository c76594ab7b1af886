// Package fleet runs sessions and checks on other machines. This package is the
// supervisor's side, and the formats that both sides share. It does not link
// Temporal's SDK: it hands that part to the program autobuild-fleet.
//
// A job is one session or one check. Temporal carries its Ticket and its News.
// Everything else is in one ref on the git remote, which moves only by compare-and-swap.
package fleet

import (
	"encoding/json"
	"errors"
	"maps"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/reaper"
	"autobuild/session/runner"
	"autobuild/session/worktree"
)

// version is the version of Job's format.
const version = 1

// Ticket is all that Temporal is told of a job.
type Ticket struct {
	Job     string
	Repo    string // as RepoName gives it
	Check   bool
	Timeout time.Duration // how long its worker may be silent
}

// Beat is how often a worker gives news, and the supervisor asks for it.
func (t Ticket) Beat() time.Duration { return max(t.Timeout/12, 250*time.Millisecond) }

// News is a worker's heartbeat.
type News struct {
	Worker   string // "" while no worker has the job
	Waiting  bool   // Temporal is looking for one
	Commit   string // where the worker last put the job's ref
	Activity string
	CostUSD  float64
	Tokens   int64
}

// Job is what a job's ref says. The tree of its commit holds the logs.
type Job struct {
	Version int `json:"version"`

	// The supervisor writes these.
	Settings        Settings      `json:"settings"`
	Sandboxed       bool          `json:"sandboxed,omitempty"` // it must be confined, in the worker's own way
	Offline         bool          `json:"offline,omitempty"`   // it is a check that must have no network
	Session         *runner.Spec  `json:"session,omitempty"`
	Branch          string        `json:"branch,omitempty"` // the tip of the task's branch
	SnapshotSeconds int           `json:"snapshot_seconds,omitempty"`
	Check           *reaper.Check `json:"check,omitempty"`

	// The worker writes these. Only one worker ever takes a session.
	Worker string `json:"worker,omitempty"`
	Done   bool   `json:"done,omitempty"`
	// Record is how the session ended or, until Done, how it ends if nothing more is heard.
	Record  *store.Record     `json:"record,omitempty"`
	Problem string            `json:"problem,omitempty"` // why a session that is Done has no Record
	Failure *worktree.Failure `json:"failure,omitempty"`
}

// commits lists what must travel with the job.
func (j Job) commits() []string {
	ids := []string{j.Branch}
	if j.Check != nil {
		ids = append(ids, j.Check.Commit)
	}
	if s := j.Session; s != nil {
		ids = append(ids, s.After, s.Backlog, s.Onto)
	}
	if j.Record != nil {
		ids = append(ids, j.Record.Keep...)
	}
	return ids
}

// Settings are the project's settings, by key, without those that each machine has for itself.
type Settings map[string]json.RawMessage

// OwnSetting reports whether a key describes a machine and not a project. Such a setting never travels.
func OwnSetting(key string) bool {
	return strings.HasPrefix(key, "sandbox") || strings.HasPrefix(key, "fleet") || key == "claude_cmd" || key == "agent_cmd" || key == "notify_command"
}

// configure gives a job the settings that travel. What confines it here must confine it there too.
func (j *Job) configure(c config.Config) {
	j.Settings, j.Sandboxed = settingsOf(c, false), c.Sandboxed()
	j.Offline = j.Check != nil && c.Sandboxed() && !c.SandboxCheckNetwork
}

func settingsOf(c config.Config, own bool) (s Settings) {
	data, _ := json.Marshal(c) // a Config survives a round trip
	_ = json.Unmarshal(data, &s)
	maps.DeleteFunc(s, func(key string, _ json.RawMessage) bool { return OwnSetting(key) != own })
	return s
}

// On gives the settings as they apply on a worker whose own are machine.
func (s Settings) On(machine config.Config) (config.Config, error) {
	merged, c := settingsOf(machine, true), config.Default()
	for key, value := range s {
		if !OwnSetting(key) {
			merged[key] = value
		}
	}
	data, err := json.Marshal(merged)
	err = errors.Join(err, json.Unmarshal(data, &c))
	return c, err
}

// RepoName names a repository by its address, less the protocol and the login,
// so that machines which reach it in different ways agree. A relative path starts at dir.
func RepoName(address, dir string) string {
	host, path, short := strings.Cut(address, ":")
	if u, err := url.Parse(address); err == nil && strings.Contains(address, "://") {
		host, path = u.Hostname(), u.Path
	} else if short && !strings.Contains(host, "/") {
		host, path = host[strings.LastIndexByte(host, '@')+1:], path[strings.LastIndexByte(path, '@')+1:]
	} else if host, path = "", address; !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	return strings.ToLower(host) + strings.TrimSuffix(strings.TrimSuffix(filepath.Clean("/"+path), ".git"), "/")
}
