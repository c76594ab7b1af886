package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/proc"
	"autobuild/session"
	"autobuild/session/agent"
	"autobuild/session/evidence"
	"autobuild/session/worktree"
)

// The files that a task adds to a session directory.
const (
	ResultFile       = "result.json"
	SetupFile        = "setup.log"
	evidenceFile     = "evidence.txt"
	dependenciesFile = "dependencies.md"
)

// ReflogMark starts the reflog entries of whatever a session does with git. The session's owner follows it.
const ReflogMark = "autobuild-session "

// Kind is the kind of the sessions that work on tasks.
const Kind = "task"

// prepare fills the session directory and the worktree, and returns the agent's job.
func (a *attempt) prepare(ctx context.Context, slot *worktree.Slot) (job session.Job, err error) {
	dir, task := a.record.Session.Dir, a.spec.Task
	slot.Task = task.ID
	if err := worktree.RemoveAll(dir); err != nil { // an old result must never be taken for this session's
		return job, err
	}
	if err := os.MkdirAll(filepath.Join(dir, evidence.Folder), 0o777); err != nil {
		return job, err
	}
	if err := slot.Checkout(context.WithoutCancel(ctx), a.start, a.branch); err != nil {
		return job, err
	}
	setupFailure, err := a.setup(ctx, slot)
	if err != nil {
		return job, err
	}
	if setupFailure != nil && len(setupFailure.RefusedHosts) > 0 { // no session could fix that
		return job, errors.New("setup's " + a.pool.ExplainRefusal(setupFailure))
	}
	if len(a.conflict.Conflicts) > 0 {
		if err := slot.Uncommit(ctx); err != nil {
			return job, err
		}
	}
	job, err = session.NewTaskJob(a.spec.Repo.Root, a.spec.Config, task)
	if err != nil {
		return job, err
	}
	services, err := a.chooseServices(ctx, slot)
	if err != nil {
		return job, err
	}
	job.Services = slot.NewServices(services)
	job.MCP, err = worktree.MCPServers(a.store.Repo, a.spec.Backlog)
	if err != nil {
		return job, err
	}
	b, err := a.brief(slot.Git.Dir, job.Request.Checks, setupFailure)
	if err != nil {
		return job, err
	}
	if a.amends() {
		b.files[amendedFile], err = a.amendedDiff(ctx)
		if err != nil {
			return job, err
		}
	}
	for name, content := range b.files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666); err != nil {
			return job, err
		}
	}
	placeJob(&job, slot, dir)
	job.Prompt = b.prompt
	job.Owner = a.record.Session.Owner
	job.Env = sessionEnv(task.ID, b.taskFile, job.Owner)
	job.Request.BudgetUSD = a.spec.CapUSD
	job.Reported = func() bool { return readResult(dir) != nil }
	if a.claim != nil { // nobody watches a rerun
		job.OnProgress = a.progressReporter(ctx)
	}
	return job, nil
}

func placeJob(job *session.Job, slot *worktree.Slot, sessionDir string) {
	job.Place = slot
	job.Request.Dir = slot.Git.Dir
	job.Request.SessionDir = sessionDir
}

// progressReporter returns a function that shows other commands what the agent is doing, through the task's claim.
func (a *attempt) progressReporter(ctx context.Context) func(agent.Progress) {
	owner := a.record.Session.Owner
	snapshot := a.snapshots(ctx)
	var shown store.Holder
	return func(p agent.Progress) {
		news := store.Holder{Owner: owner, Activity: p.Activity, CostUSD: p.CostUSD, Tokens: p.Tokens.Total()}
		if news != shown {
			shown = news
			_ = a.claim.Sign(news) // the session does not depend on it
		}
		snapshot()
	}
}

func sessionEnv(task, taskFile string, owner proc.Owner) []string {
	return []string{
		"AUTOBUILD_IN_SESSION=1", "AUTOBUILD_TASK_ID=" + task, "AUTOBUILD_TASK_FILE=" + taskFile,
		"GIT_REFLOG_ACTION=" + ReflogMark + string(owner),
		// Its commits must survive a power cut, and must not start a gc that we would kill.
		"GIT_CONFIG_PARAMETERS='core.fsync=objects,reference' 'maintenance.auto=false' 'gc.auto=0'",
	}
}

func sessionDir(root, task string, n int) string {
	return filepath.Join(root, config.SessionsDir, fmt.Sprintf("%s-%d", task, n))
}

// PreviewCommand is what a task's next session would run in the first worktree, with secrets masked.
func PreviewCommand(
	pool *worktree.Pool, root string, c config.Config, t *backlog.Task, r *store.Record,
) (string, error) {
	job, err := session.NewTaskJob(root, c, t)
	if err != nil {
		return "", err
	}
	slot := pool.PreviewSlot(t.ID)
	dir := sessionDir(root, t.ID, cmp.Or(r, &store.Record{}).Sessions+1)
	placeJob(&job, slot, dir)
	job.Services = slot.NewServices(pool.Services())
	job.MCP, _ = worktree.MCPServers(pool.Repo(), "refs/heads/"+c.BaseBranch) // a preview makes do without
	job.Env = sessionEnv(t.ID, filepath.Join(dir, t.ID+".md"), slot.Owner())
	cmd, err := job.Command()
	if err != nil {
		return "", err
	}
	return cmd.String(), nil
}

// setup prepares the worktree. A command that fails is the agent's to see: its task may be to fix that.
func (a *attempt) setup(ctx context.Context, slot *worktree.Slot) (*worktree.Failure, error) {
	if slot.Unready != nil && !a.record.HasWork() {
		// Base itself cannot be checked out, and no session could fix that.
		return nil, errors.New(slot.Unready.Output)
	}
	if slot.Unready == nil && len(a.spec.Config.Setup) == 0 {
		return slot.Prepare(ctx, io.Discard)
	}
	log, err := worktree.CreateLog(filepath.Join(a.record.Session.Dir, SetupFile))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	return slot.Prepare(ctx, log)
}
