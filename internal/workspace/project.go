// Package workspace opens a repository with its settings, and reads the facts that every command shares.
package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/git"
	"autobuild/internal/proc"
	"autobuild/session/agent"
	"autobuild/session/sandbox"
	"autobuild/session/worktree"
)

// JSONVersion is the version of every command's JSON output.
const JSONVersion = 1

// Refusal is a problem that stops a command before it spends or changes anything. It may have several lines.
type Refusal struct{ error }

func (r Refusal) Unwrap() error { return r.error }

// Refuse makes a Refusal.
func Refuse(format string, args ...any) error { return Refusal{fmt.Errorf(format, args...)} }

// Project is a repository and its settings.
type Project struct {
	store.Store
	// Config has the integration mode that will really be used.
	Config config.Config
	// Settings are as they were written.
	Settings *config.Loaded
	Tasks    *store.TaskReader
	Pool     *worktree.Pool
	// RemoteURL is set if the mode uses a remote, and there is one.
	RemoteURL string
	// Owner marks the git processes of this command.
	Owner    proc.Owner
	Warnings []string
	// Request is the id of the `do` whose tasks these are, or "" for the backlog.
	Request string
	Flags   Flags

	configText []byte
	warnings   []config.Problem // the Warnings that reading the settings gave
}

// OpenRepo opens the repository that holds dir, without its settings.
func OpenRepo(ctx context.Context, dir string) (*Project, error) {
	at, err := git.Locate(ctx, dir)
	if errors.Is(err, git.ErrNoRepository) {
		return nil, Refuse("%w; go to one, or make one with: git init", err)
	}
	if err != nil {
		return nil, Refusal{err}
	}
	owner := proc.NewOwner()
	return &Project{Store: store.Store{Repo: git.Open(at, owner.Env())}, Owner: owner}, nil
}

// Open opens the repository that holds dir. overrides are settings of the form KEY=VALUE.
func Open(ctx context.Context, dir string, overrides []string) (*Project, error) {
	p, err := OpenRepo(ctx, dir)
	if err != nil {
		return nil, err
	}
	if err := p.Configure(ctx, overrides); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// Close ends the project's git processes.
func (p *Project) Close() { p.Repo.Close() }

// Configure reads the settings.
func (p *Project) Configure(ctx context.Context, overrides []string) error {
	name, err := p.findConfig()
	if err != nil {
		return Refusal{err}
	}
	p.Settings, err = config.Load(name, p.configText, overrides)
	if err != nil {
		return Refusal{err}
	}
	p.Flags = FlagsFor(overrides)
	for _, warning := range p.Settings.TypedWarnings() {
		p.warn(warning)
	}
	if err := p.Use(ctx, p.Settings.Config); err != nil {
		return err
	}
	return errors.Join(p.warnOfIdleExceptions(ctx), p.warnOfIdleLimits(ctx))
}

func (p *Project) warn(warning config.Problem) {
	p.warnings = append(p.warnings, warning)
	p.Warnings = append(p.Warnings, warning.String())
}

// Use puts settings into force.
func (p *Project) Use(ctx context.Context, c config.Config) (err error) {
	c.Push = c.Push && c.Integration == config.ModeAutoMerge
	p.RemoteURL = ""
	if c.Push || c.Integration == config.ModePR {
		p.RemoteURL, err = p.Repo.RemoteURL(ctx, c.Remote)
		if err != nil {
			return err
		}
	}
	if c.Integration == config.ModePR && p.RemoteURL == "" {
		c.Integration = config.ModeBranch
		p.warn(config.Problem{
			Message: fmt.Sprintf(
				"there is no remote %q for pull requests, so checked work is left on branches", c.Remote),
		})
	}
	p.Config = c
	p.OnBase = c.BaseBranch
	p.Tasks = store.NewTaskReader(p.Repo, c)
	p.Tasks.CheckAgent = func(name string) error {
		_, err := agent.Get(name)
		return err
	}
	return errors.Join(p.openPool(), p.Tasks.Err())
}

func (p *Project) openPool() (err error) {
	p.Pool, err = worktree.NewPool(p.Store, p.Config)
	if err == nil {
		p.Pool.AdmitRegistriesOf(p.BaseRef())
		p.Pool.UnmaskWhatIsIn(p.BaseRef())
	}
	return err
}

// ChooseSandbox settles what `sandbox: auto` means here. Until then, the project can start no command in a worktree.
func (p *Project) ChooseSandbox(ctx context.Context) error {
	if p.Config.Sandbox != config.AutoSandbox {
		return nil
	}
	kind, err := sandbox.Choose(ctx, p.Config)
	if err != nil {
		return Refusal{err}
	}
	p.Config.Sandbox = kind
	return p.openPool()
}

// findConfig reads the settings from the checkout, else from base, else as the last run had them.
func (p *Project) findConfig() (name string, err error) {
	p.configText, err = os.ReadFile(p.Path(config.Path))
	if !errors.Is(err, fs.ErrNotExist) {
		return config.Path, err
	}
	kept, _ := os.ReadFile(p.keptConfig()) // there is none before the first run
	bases := []string{"HEAD", "main", "master"}
	if last, err := config.Load("", kept, nil); err == nil && kept != nil {
		bases = append([]string{last.BaseBranch}, bases...)
	}
	for _, base := range bases {
		name = base + ":" + config.Path
		if object, err := p.Repo.Read(name); object.ID != "" || err != nil {
			p.configText = object.Data
			return name, err
		}
	}
	p.configText = kept
	if kept != nil {
		p.warn(config.Problem{
			Message: config.Path + " is gone, so the last run's settings apply",
			Fix:     "they are in " + p.keptConfig(),
		})
		return p.keptConfig(), nil
	}
	p.warn(config.Problem{
		Message: "there is no " + config.Path + ", so the defaults apply",
		Fix:     "write one with: autobuild init",
	})
	return config.Path, nil
}

func (p *Project) keptConfig() string { return p.Repo.Path("autobuild", "config.yml") }

// KeepConfig copies the settings into the git directory. If the file is then
// deleted, the next run does not fall back to defaults that check nothing.
func (p *Project) KeepConfig() error {
	if p.configText == nil {
		return nil
	}
	return WriteFile(p.keptConfig(), p.configText)
}

// Path is a slash-separated path in the user's checkout.
func (p *Project) Path(name string) string { return filepath.Join(p.Repo.Dir, name) }

// LocalRef is the local base branch.
func (p *Project) LocalRef() string { return "refs/heads/" + p.Config.BaseBranch }

// BaseRef is the ref that says what is wanted and what is done. When work is
// delivered to a remote, that is the remote's branch as it was last fetched.
func (p *Project) BaseRef() string {
	if p.RemoteURL != "" {
		return "refs/remotes/" + p.Config.Remote + "/" + p.Config.BaseBranch
	}
	return p.LocalRef()
}

// HasConfig reports whether the settings came from a file, and not from the defaults alone.
func (p *Project) HasConfig() bool { return p.configText != nil }

// CarryOn is the command that runs these tasks.
func (p *Project) CarryOn() string {
	if p.Request != "" {
		return "autobuild resume " + p.Request
	}
	return p.Flags.Command("run")
}
