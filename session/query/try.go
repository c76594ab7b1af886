package query

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"autobuild/backlog/store"
	"autobuild/internal/budget"
	"autobuild/internal/config"
	"autobuild/internal/git"
	"autobuild/internal/proc"
	"autobuild/internal/text"
	"autobuild/session"
	"autobuild/session/worktree"
)

func (a Asker) logDir(name string) string { return filepath.Join(a.Root, config.SessionsDir, name) }

// unusedName is the first numbered form of a name that no session has had.
func (a Asker) unusedName(name string) string {
	for n := 1; ; n++ {
		numbered := fmt.Sprintf("%s-%d", name, n)
		if !git.Exists(a.logDir(numbered)) {
			return numbered
		}
	}
}

// recover reads the log of a session whose asker was killed before it could keep the turn.
func (a *asking[T]) recover(name string) (turn Turn, found bool) {
	dir := a.logDir(name)
	adapter, _, err := session.Request(a.Root, a.Config, a.Choice)
	if err != nil || !git.Exists(filepath.Join(dir, session.StreamFile)) {
		return Turn{}, false
	}
	end := session.Recover(adapter, dir)
	if end.Structured == nil && end.Final {
		end.Structured = session.LastObject(end.FinalText)
	}
	turn = turnOf(name, end)
	if turn.Reply == nil {
		turn.Stop = Stop(store.Stopped)
	}
	return turn, true
}

// run has one session, with its logs under name.
func (a *asking[T]) run(ctx context.Context, name string, limit budget.Cap) (Turn, error) {
	job, err := a.newJob(name, limit)
	if err != nil {
		return Turn{}, err
	}
	slot, err := a.Pool.Take(worktree.ForSession, job.Owner) // if we die, its next taker ends the agent
	if err != nil {
		return Turn{}, err
	}
	defer func() { _ = slot.Destroy() }() // a worktree that stays is swept by the next run
	slot.Task = a.Kind
	if a.Commit == "" {
		empty := filepath.Join(job.Request.SessionDir, "empty")
		job.Request.Dir = empty
		job.Place = session.Folder{Dir: empty, Owner: job.Owner, Grace: job.Grace, Sandbox: a.Pool.Sandbox()}
		err = os.Mkdir(empty, 0o777)
	} else {
		job.Request.Dir = slot.Git.Dir
		job.Place = slot
		// The session whose work is judged may have had this slot.
		err = errors.Join(slot.EmptyHome(), slot.Checkout(context.WithoutCancel(ctx), a.Commit, ""))
	}
	if err != nil {
		return Turn{}, err
	}
	end, err := job.Run(ctx)
	switch {
	case err != nil && ctx.Err() != nil:
		return Turn{}, stopped()
	case err != nil:
		return Turn{}, cannotStart(err)
	}
	return turnOf(name, end), nil
}

// newJob fills a session's log folder, and returns a job that lacks only its place.
func (a *asking[T]) newJob(name string, limit budget.Cap) (session.Job, error) {
	job, err := session.NewJob(a.Root, a.Config, a.Choice)
	if err != nil {
		return job, cannotStart(err)
	}
	dir := a.logDir(name)
	job.Owner = proc.NewOwner()
	job.Env = []string{"AUTOBUILD_IN_SESSION=1", "AUTOBUILD_SESSION_KIND=" + a.Kind, "AUTOBUILD_SESSION_NAME=" + name}
	if a.About != "" {
		job.Env = append(job.Env, "AUTOBUILD_TASK_ID="+a.About)
	}
	job.Request.SessionDir = dir
	job.Request.Schema = a.schemaText
	job.Request.ReadOnly = job.Agent.Name != "command"
	if job.Agent.ReportsCost {
		job.Request.BudgetUSD = limit.USD()
	}
	if err := worktree.RemoveAll(dir); err != nil {
		return job, err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return job, err
	}
	job.Prompt = a.Prompt + a.correction()
	if len(a.Files) > 0 {
		job.Prompt += "\n\n## Files for this session\n\n"
	}
	for _, file := range slices.Sorted(maps.Keys(a.Files)) {
		path := filepath.Join(dir, file)
		job.Prompt += "- " + path + "\n"
		if err := os.WriteFile(path, []byte(a.Files[file]), 0o666); err != nil {
			return job, err
		}
	}
	return job, nil
}

// turnOf takes a session's reply from its ending, or says why it has none.
func turnOf(name string, end session.Ending) Turn {
	t := Turn{Session: name, Cost: end.Cost()}
	if end.Trouble() == "" && end.Structured != nil {
		reply := []byte(text.Redact(string(end.Structured)))
		if json.Valid(reply) {
			t.Reply = reply
			return t
		}
	}
	t.Trouble = text.Redact(cmp.Or(end.Trouble(), "the reply holds no JSON object"))
	t.ResetAt = end.ResetAt
	switch cause, _ := end.Cause(); cause {
	case store.RateLimit, store.NoLogin, store.NoCredit, store.CannotStart, store.Stopped:
		t.Stop = Stop(cause)
	case store.ShareSpent:
		t.Stop, t.Trouble = Stop(cause), budgetSpent
	}
	return t
}
