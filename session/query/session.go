package query

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/budget"
	"autobuild/internal/config"
	"autobuild/internal/git"
	"autobuild/internal/proc"
	"autobuild/internal/text"
	"autobuild/session"
	"autobuild/session/prompt"
	"autobuild/session/worktree"
)

// NoteFile, in a session's log folder, holds its Note.
const NoteFile = "question.json"

// Note is what a session was asked about, and how its reply was taken.
type Note struct {
	Version int             `json:"version"`
	Kind    string          `json:"kind"`
	Agent   string          `json:"agent"`
	Commit  string          `json:"commit,omitempty"`
	Files   []string        `json:"files,omitempty"`
	Data    json.RawMessage `json:"data,omitempty"` // for prompts.Thaw
	Schema  json.RawMessage `json:"schema"`
	Reply   json.RawMessage `json:"reply,omitempty"`
	Refused string          `json:"refused,omitempty"`
}

// ReadNote reads the Note in a log folder. It is nil if there is none that this version can read.
func ReadNote(dir string) *Note {
	file, err := worktree.ReadLog(filepath.Join(dir, NoteFile))
	if err != nil {
		return nil
	}
	defer file.Close()
	var n Note
	if json.NewDecoder(io.LimitReader(file, 16<<20)).Decode(&n) != nil || n.Version != 1 {
		return nil
	}
	return &n
}

// try is one session's try at a question.
type try struct {
	Asker
	kind, name, commit, prompt, schema string
	files                              map[string]string
	task                               *backlog.Task
	data                               any
	budget                             float64
}

func (a Asker) dir(name string) string { return filepath.Join(a.Root, config.SessionsDir, name) }

// unused is the first log folder of this name that no session has had.
func (a Asker) unused(name string) string {
	for n := 1; ; n++ {
		if numbered := fmt.Sprintf("%s-%d", name, n); !git.Exists(a.dir(numbered)) {
			return numbered
		}
	}
}

// recover reads the log of a session whose asker was killed before it could keep the turn.
func (s try) recover() (Turn, bool) {
	adapter, _, err := session.Request(s.Root, s.Config, s.task)
	if err != nil || !git.Exists(filepath.Join(s.dir(s.name), session.StreamFile)) {
		return Turn{}, false
	}
	r := session.Recover(adapter, s.dir(s.name))
	if r.Structured == nil && r.Final {
		r.Structured = session.LastObject(r.FinalText)
	}
	turn := s.turn(r)
	if turn.Reply == nil {
		turn.Stop = Stopped
	}
	return turn, true
}

func (s try) run(ctx context.Context) (Turn, error) {
	job, err := session.NewJob(s.Root, s.Config, s.task)
	if err != nil {
		return Turn{}, &Failure{Reason: CannotStart, Message: err.Error()}
	}
	dir := s.dir(s.name)
	job.Prompt, job.Owner = s.prompt, proc.NewOwner()
	job.Env = []string{"AUTOBUILD_IN_SESSION=1", "AUTOBUILD_SESSION_KIND=" + s.kind, "AUTOBUILD_SESSION_NAME=" + s.name}
	if s.task != nil {
		job.Env = append(job.Env, "AUTOBUILD_TASK_ID="+s.task.ID)
	}
	r := &job.Request
	r.SessionDir, r.Schema, r.ReadOnly = dir, s.schema, job.Agent.Name != "command"
	if job.Agent.ReportsCost {
		r.BudgetUSD = max(s.budget, 0)
	}
	if err := errors.Join(worktree.RemoveAll(dir), os.MkdirAll(dir, 0o777)); err != nil {
		return Turn{}, err
	}
	for i, name := range slices.Sorted(maps.Keys(s.files)) {
		if i == 0 {
			job.Prompt += "\n\n## Files for this session\n\n"
		}
		job.Prompt += "- " + filepath.Join(dir, name) + "\n"
		if err := os.WriteFile(filepath.Join(dir, name), []byte(s.files[name]), 0o666); err != nil {
			return Turn{}, err
		}
	}

	slot, err := s.Pool.Take(worktree.ForSession, job.Owner) // if we die, its next taker ends the agent
	if err != nil {
		return Turn{}, err
	}
	defer func() { _ = slot.Destroy() }() // a worktree that stays is swept by the next run
	job.Place, r.Dir, slot.Task = slot, slot.Git.Dir, s.kind
	if s.commit == "" {
		r.Dir = filepath.Join(dir, "empty")
		job.Place = session.Folder{Dir: r.Dir, Owner: job.Owner, Grace: job.Grace, Sandbox: s.Pool.Sandbox()}
		err = os.Mkdir(r.Dir, 0o777)
	} else {
		err = slot.Checkout(context.WithoutCancel(ctx), s.commit, "")
	}
	if err != nil {
		return Turn{}, err
	}
	result, err := job.Run(ctx)
	if ctx.Err() != nil && err != nil {
		return Turn{}, &Failure{Reason: Stopped, Message: "the session was stopped"}
	} else if err != nil {
		return Turn{}, &Failure{Reason: CannotStart, Message: err.Error()}
	}
	return s.turn(result), nil
}

func (s try) turn(r session.Ending) Turn {
	t := Turn{Session: s.name, Cost: budget.Cost{Sessions: 1, CostUSD: r.CostUSD, Estimate: r.Estimated}}
	if r.CostUSD == 0 {
		t.Unpriced = r.Tokens.Total()
	}
	if r.Trouble() == "" && r.Structured != nil {
		if reply := text.Redact(string(r.Structured)); json.Valid([]byte(reply)) {
			t.Reply = json.RawMessage(reply)
			return t
		}
	}
	t.Trouble, t.ResetAt = text.Redact(cmp.Or(r.Trouble(), "the reply holds no JSON object")), r.ResetAt
	t.Stop = cmp.Or(map[store.Cause]Reason{store.Stopped: Stopped, store.ShareSpent: Budget, store.CannotStart: CannotStart}[r.Cut], stops[r.Failure])
	if t.Stop == Budget {
		t.Trouble = "the budget is spent"
	}
	return t
}

// note is a log, so it never fails the question.
func (s try) note(t Turn, problem error) {
	n := Note{Version: 1, Kind: s.kind, Commit: s.commit, Files: slices.Sorted(maps.Keys(s.files)), Schema: json.RawMessage(s.schema), Reply: t.Reply}
	if n.Agent = s.Config.Agent; s.task != nil {
		n.Agent = cmp.Or(s.task.Agent, n.Agent)
	}
	if s.data != nil {
		n.Data = prompt.Freeze(s.data)
	}
	if problem != nil {
		n.Refused = problem.Error()
	}
	if file, err := worktree.CreateLog(filepath.Join(s.dir(t.Session), NoteFile)); err == nil {
		_ = json.NewEncoder(file).Encode(n)
		_ = file.Close()
	}
}
