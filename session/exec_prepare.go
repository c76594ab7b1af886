package session

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"autobuild/internal/budget"
	"autobuild/internal/config"
	"autobuild/internal/git"
	"autobuild/internal/proc"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/session/agent"
	"autobuild/session/mcp"
	"autobuild/session/registry"
	"autobuild/session/sandbox"
	"autobuild/session/worktree"
)

// DryRun returns the shell command that Exec would start, with secrets masked.
// It starts no agent and no sandbox, so it does not find a missing agent or login.
func DryRun(ctx context.Context, o Options) (string, error) {
	job, _, err := prepare(ctx, o)
	if err != nil {
		return "", err
	}
	cmd, err := job.Command()
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("cd %s && %s < %s", text.Quote(job.Request.Dir), cmd, text.Quote(job.file(PromptFile))), nil
}

// prepare turns options into a job, or says why there is none. It changes nothing.
func prepare(ctx context.Context, o Options) (job Job, box sandbox.Sandbox, err error) {
	if err := o.resolve(); err != nil {
		return job, box, err
	}
	root, settings, err := workspace.SettingsFor(ctx, o.Dir, o.Settings)
	if err != nil {
		return job, box, err
	}
	for _, warning := range settings.Warnings {
		if o.Warn != nil {
			o.Warn(warning)
		}
	}
	c := settings.Config
	c.Sandbox, err = sandbox.ChooseFor(ctx, c, o.Agent)
	if err != nil {
		return job, box, err
	}
	box, err = o.confine(root, c)
	if err != nil {
		return job, box, err
	}
	box.Registries = sync.OnceValue(func() sandbox.Registries { return registriesAtHead(ctx, box) })
	job, err = NewJob(root, c, Choice{Agent: o.Agent, Model: o.Model, Provider: o.Provider})
	if err != nil {
		return job, box, err
	}
	job.Prompt = o.Prompt
	job.Env = o.Env
	if job.Agent.Name == "claude" && !o.ReadOnly {
		job.MCP = o.mcpServers(ctx, root, c.BaseBranch)
	}
	job.Owner = proc.NewOwner()
	job.Timeout = cmp.Or(o.Timeout, job.Timeout)
	job.Place = Folder{Dir: o.Dir, Owner: job.Owner, Grace: job.Grace, Sandbox: box}

	id := time.Now().Format("20060102-150405-") + strings.ToLower(rand.Text()[:6])
	r := &job.Request
	r.Dir = o.Dir
	r.SessionDir = filepath.Join(o.TrajectoryDir, id)
	r.ReadOnly = o.ReadOnly
	r.Schema = o.Schema
	r.BudgetUSD = budget.CapOf(c.TaskBudgetUSD).Min(budget.CapOf(c.RunBudgetUSD)).USD()
	if _, err := job.Command(); err != nil {
		return job, box, err
	}
	unchecked := r.Bypass && !r.ReadOnly && !r.Sandboxed
	if unchecked && c.RequireSandboxForBypass {
		return job, box, errors.New("require_sandbox_for_bypass is on, and there is no sandbox: " +
			"choose one, or set dangerously_bypass_permissions to false")
	}
	return job, box, nil
}

// confine adds the options to the settings of the sandbox.
func (o *Options) confine(root string, c config.Config) (sandbox.Sandbox, error) {
	c.SandboxEnv = slices.Concat(c.SandboxEnv, o.Env)
	for _, mount := range o.Mounts {
		if mount != "" && !strings.ContainsAny(mount[:1], "/~:") {
			mount = o.Dir + "/" + mount
		}
		c.SandboxMounts = append(c.SandboxMounts, mount)
	}
	box := worktree.SandboxAt(root, c)
	if !box.On() && len(o.Mounts) > 0 {
		return box, errors.New("a mount needs a sandbox: choose auto, on a machine that has one")
	}
	if box.On() && holdsHome(o.Dir) {
		return box, fmt.Errorf("the agent would work in %s, so the sandbox could not hide your home folder: "+
			"go to the project's own folder, or choose the sandbox none", o.Dir)
	}
	return box, nil
}

// registriesAtHead goes by the last commit, which an agent in the folder cannot change.
func registriesAtHead(ctx context.Context, box sandbox.Sandbox) sandbox.Registries {
	at, err := git.Locate(ctx, box.Root)
	if err != nil {
		return registry.Find(nil, "", box)
	}
	repo := git.Open(at)
	defer repo.Close()
	return registry.Find(repo, "HEAD", box)
}

// mcpServers are those of the repository's base branch, if there is one.
func (o *Options) mcpServers(ctx context.Context, root, base string) mcp.Config {
	at, err := git.Locate(ctx, root)
	if err != nil {
		return mcp.Config{}
	}
	repo := git.Open(at)
	defer repo.Close()
	servers, _ := worktree.MCPServers(repo, "refs/heads/"+base) // it may have no commit yet
	for _, problem := range servers.Problems {
		if o.Warn != nil {
			o.Warn(problem)
		}
	}
	return servers
}

// holdsHome reports whether dir is the user's home folder, or is above it.
func holdsHome(dir string) bool {
	// A folder that is not there holds nothing, and Rel then fails.
	dir, _ = filepath.EvalSymlinks(dir)
	home, _ := filepath.EvalSymlinks(os.Getenv("HOME"))
	below, err := filepath.Rel(dir, home)
	return err == nil && filepath.IsLocal(below)
}

// probe tries the sandbox or, without one, finds the agent and its login.
func probe(ctx context.Context, job Job, box sandbox.Sandbox, o Options) error {
	a, r := job.Agent, job.fullRequest()
	if err := box.Build(ctx, a.Name, o.Rebuild, o.BuildLog); err != nil {
		return err
	}
	if box.On() {
		return probeInSandbox(ctx, a, r, box)
	}
	status := a.ProbeLogin(ctx, r.Program, r.Env)
	switch {
	case !status.Found:
		return fmt.Errorf("the agent %s was not found: %s", a.Name, status.Fix)
	case status.LoginKnown && !status.LoggedIn && r.Provider == "":
		return fmt.Errorf("%s is not logged in: %s", a.Name, status.Fix)
	}
	return nil
}

func probeInSandbox(ctx context.Context, a *agent.Agent, r agent.Request, box sandbox.Sandbox) error {
	program, err := a.Argv(r.Program, r.Env)
	if err != nil {
		return err
	}
	spec := sandbox.Spec{Agent: a.Name, Provider: r.Provider}
	if _, err := box.Try(ctx, spec, "true"); err != nil {
		return err
	}
	_, err = box.ProbeLogin(ctx, spec, program)
	return err
}

// resolve checks the options, makes their paths absolute and gives each variable its value.
func (o *Options) resolve() (err error) {
	switch {
	case strings.TrimSpace(o.Prompt) == "":
		return errors.New("the prompt is empty")
	case o.Timeout < 0:
		return errors.New("the timeout is negative")
	}
	if o.Schema != "" {
		if err := json.Unmarshal([]byte(o.Schema), &map[string]any{}); err != nil {
			return fmt.Errorf("the schema is not a JSON object: %w", err)
		}
	}
	o.Env, err = sandbox.Variables(o.Env)
	if err != nil {
		return err
	}
	if o.Sandbox != "" {
		o.Settings = append(slices.Clone(o.Settings), "sandbox="+o.Sandbox)
	}
	o.Dir, err = filepath.Abs(o.Dir)
	if err != nil {
		return err
	}
	if info, err := os.Stat(o.Dir); err != nil || !info.IsDir() {
		return fmt.Errorf("%s is not a directory", o.Dir)
	}
	o.TrajectoryDir, err = Home(o.TrajectoryDir)
	return err
}
