package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/keyval"
	"autobuild/internal/proc"
	"autobuild/session"
	"autobuild/session/agent"
	"autobuild/session/prompt"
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
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return job, err
	}
	if err := slot.Checkout(context.WithoutCancel(ctx), a.start, a.branch); err != nil {
		return job, err
	}
	setupFailure, err := a.setup(ctx, slot)
	if err == nil && len(a.conflict.Conflicts) > 0 {
		err = slot.Uncommit(ctx)
	}
	if err != nil {
		return job, err
	}
	if job, err = session.NewJob(a.spec.Repo.Root, a.spec.Config, task); err != nil {
		return job, err
	}
	b, err := a.brief(slot.Git.Dir, job.Request.Checks, setupFailure)
	for name, content := range b.files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666))
	}
	job.Prompt, job.Place, job.Owner = b.prompt, slot, a.record.Session.Owner
	job.Request.Dir, job.Request.SessionDir, job.Request.BudgetUSD = slot.Git.Dir, dir, a.spec.CapUSD
	job.Env = sessionEnv(task.ID, b.taskFile, job.Owner)
	job.Reported = func() bool { return readResult(dir) != nil }
	if a.claim == nil { // a rerun, which nobody watches
		return job, err
	}
	var news store.Holder
	snapshot := a.snapshots(ctx)
	job.OnProgress = func(p agent.Progress) {
		if latest := (store.Holder{Owner: job.Owner, Activity: p.Activity, CostUSD: p.CostUSD, Tokens: p.Tokens.Total()}); latest != news {
			news, _ = latest, a.claim.Sign(latest)
		}
		snapshot()
	}
	return job, err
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

// PreviewCommand is the command that a task's next session would get in the first worktree, with secrets masked.
func PreviewCommand(pool *worktree.Pool, root string, c config.Config, t *backlog.Task, r *store.Record) (string, error) {
	job, err := session.NewJob(root, c, t)
	if err != nil {
		return "", err
	}
	slot, dir := pool.PreviewSlot(t.ID), sessionDir(root, t.ID, cmp.Or(r, &store.Record{}).Sessions+1)
	job.Place, job.Request.Dir, job.Request.SessionDir = slot, slot.Git.Dir, dir
	job.Env = sessionEnv(t.ID, filepath.Join(dir, t.ID+".md"), slot.Owner())
	cmd, err := job.Command()
	if err != nil {
		return "", err
	}
	return cmd.String(), nil
}

// setup prepares the worktree. A command that fails is the agent's to see: its task may be to fix that.
func (a *attempt) setup(ctx context.Context, slot *worktree.Slot) (*worktree.Failure, error) {
	if slot.Unready != nil && !a.record.HasWork() { // base itself cannot be checked out, and no session could fix that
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

// briefing is all that a session is told.
type briefing struct {
	prompt   string
	files    map[string]string // for the session directory, by name
	taskFile string            // the path of the task's copy
}

func (a *attempt) brief(worktreeDir string, checks []string, setupFailure *worktree.Failure) (briefing, error) {
	r, spec, dir := a.record, a.spec, a.record.Session.Dir
	taskName := spec.Task.ID + ".md"
	if slices.Contains([]string{"goal.md", "claude.md", "plan.md", session.PromptFile, dependenciesFile}, strings.ToLower(taskName)) {
		taskName = "task-" + taskName
	}
	files := map[string]string{}
	for name, source := range map[string]string{taskName: spec.Task.Path, "GOAL.md": "GOAL.md", "CLAUDE.md": "CLAUDE.md"} {
		data, err := a.store.Repo.ReadFile(spec.Backlog, path.Clean(source))
		if err != nil {
			return briefing{}, err
		}
		files[name], _ = keyval.Decode(data)
	}
	files["CLAUDE.md"] = cmp.Or(files["CLAUDE.md"], prompt.Contract())
	files["GOAL.md"] = cmp.Or(files["GOAL.md"], "This project states no goal beyond its tasks.\n")
	brief := r.Session.For
	if brief.Cause == store.Conflict {
		brief = store.Brief{} // the merge was made anew, and speaks for itself
	}
	if brief.Evidence != "" || a.conflict.Messages != "" {
		files[evidenceFile] = strings.TrimSpace(brief.Reason+"\n\n"+brief.Evidence+"\n"+a.conflict.Messages) + "\n"
	}
	for _, d := range spec.Builds {
		files[dependenciesFile] += fmt.Sprintf("## %s: %s\n\n%s\n\n", d.ID, d.Title, cmp.Or(d.Summary, "No summary was recorded."))
	}

	funcs := template.FuncMap{
		"file": func(name string) string {
			if _, ok := files[name]; ok || name == SetupFile || name == ResultFile {
				return filepath.Join(dir, name)
			}
			return ""
		},
	}
	const listed = 20
	rendered, err := spec.Prompt.Render(map[string]any{
		"Task": spec.Task, "TaskFile": taskName, "Worktree": worktreeDir, "Dir": dir, "Checks": checks, "Record": r, "Brief": brief,
		"Protected": spec.Config.ProtectedPaths, "Conflicts": a.conflict.Conflicts[:min(len(a.conflict.Conflicts), listed)],
		"Builds": spec.Builds[:min(len(spec.Builds), listed)], "RedBase": spec.RedBase, "SetupFailure": setupFailure, "Contract": prompt.Contract(),
	}, funcs)
	return briefing{rendered, files, filepath.Join(dir, taskName)}, err
}
