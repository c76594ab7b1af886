package worktree

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"autobuild/internal/git"
	"autobuild/internal/proc"
	"autobuild/internal/text"
	"autobuild/session/sandbox"
	"autobuild/session/sandbox/services"
)

// pushVariables hold a login to a forge, or tell git where to find one.
var pushVariables = []string{
	"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN",
	"GITLAB_TOKEN", "GITEA_TOKEN", "GITEA_SERVER_TOKEN", "FORGEJO_TOKEN",
	"SSH_AUTH_SOCK", "GIT_ASKPASS", "SSH_ASKPASS", "GIT_SSH", "GIT_SSH_COMMAND",
	"GIT_CONFIG_COUNT", "GIT_CONFIG_PARAMETERS",
}

// Environ is our environment as agents and checks get it: without the means to push.
func Environ() []string {
	return proc.Without(git.CleanEnv(os.Environ()), func(name string) bool {
		isGitSetting := strings.HasPrefix(name, "GIT_CONFIG_KEY_") || strings.HasPrefix(name, "GIT_CONFIG_VALUE_")
		return isGitSetting || slices.Contains(pushVariables, name)
	})
}

// Command is how anything that an agent wrote, or is, gets to run in the worktree.
// spec adds to what it may reach in a sandbox.
func (s *Slot) Command(spec sandbox.Spec, argv []string, env ...string) (*sandbox.Command, error) {
	if !s.isPreview() {
		if err := s.makePrivate(context.Background()); err != nil {
			return nil, err
		}
	}
	if s.sandboxed() {
		spec.Name = cmp.Or(s.Task, "checks")
		spec.Owner = s.owner
		spec.Home = s.home()
		spec.Cache = s.cache()
		spec.Writable = append(spec.Writable, s.Git.Dir)
		spec.Mounts = append(spec.Mounts, s.gitMounts(s.private())...)
	}
	own := []string{"PWD=" + s.Git.Dir, "AUTOBUILD_SLOT=" + strconv.Itoa(s.N), "GIT_TERMINAL_PROMPT=0", s.owner.Env()}
	return s.wrap(spec, proc.Cmd{Argv: argv, Dir: s.Git.Dir, Env: slices.Concat(Environ(), own, env)})
}

// EndProcesses ends whatever commands have left running in the worktree.
func (s *Slot) EndProcesses() {
	if proc.MayHaveOrphans() {
		s.owner.End(s.grace())
	}
}

func (s *Slot) grace() time.Duration {
	return time.Duration(s.pool.config.KillGraceSeconds) * time.Second
}

// Failure is a command that did not pass.
type Failure struct {
	Command  string `json:"command"`
	Code     int    `json:"code"`
	TimedOut bool   `json:"timed_out,omitempty"`
	Output   string `json:"output"` // its end
	// RefusedHosts are those that the sandbox kept from it, and that it has never passed without.
	RefusedHosts []string `json:"refused_hosts,omitempty"`
}

// The shell's exit codes for a program that it cannot run.
const cannotExecute, notFound = 126, 127

// CouldNotStart reports whether the shell found no program that it could run.
func (f *Failure) CouldNotStart() bool { return f.Code == cannotExecute || f.Code == notFound }

func (f *Failure) String() string {
	command := "`" + text.Head(text.Line(f.Command), 200) + "`"
	switch {
	case sandbox.OutOfMemory(f.Output):
		return command + " ran out of memory"
	case len(f.RefusedHosts) > 0:
		return command + " failed after the sandbox refused " + text.List(f.RefusedHosts)
	case f.TimedOut:
		return command + " timed out"
	case f.CouldNotStart():
		return fmt.Sprintf("%s could not start (exit %d)", command, f.Code)
	}
	return fmt.Sprintf("%s failed (exit %d)", command, f.Code)
}

// Series is shell commands that run in order, each within the check timeout.
type Series struct {
	Commands []string
	// KeepGoing runs the rest after one has failed, unless it timed out.
	KeepGoing bool
	// Watcher may be nil.
	Watcher Watcher
}

// Watcher learns more of each command than its exit code.
type Watcher interface {
	// Begin returns shell code to put before the command. It adds to spec what that code must reach.
	Begin(command string, spec *sandbox.Spec) (prelude string)
	// End is called once the command has ended.
	End()
}

// Run runs shell commands in order until one fails, each within the check
// timeout. What they leave running is ended after the last.
func (s *Slot) Run(ctx context.Context, commands []string, log io.Writer) (*Failure, error) {
	failures, err := s.RunSeries(ctx, Series{Commands: commands}, log)
	return cmp.Or(failures...), err
}

// RunSeries is Run with an entry for each command that ran, which is nil if it passed.
// The commands share one set of services, which begin empty.
func (s *Slot) RunSeries(ctx context.Context, series Series, log io.Writer) ([]*Failure, error) {
	spec := sandbox.Spec{Network: s.pool.Sandbox().CheckNetwork(), Services: s.NewServices(s.pool.Services())}
	defer spec.Services.Close()
	failures, err := s.run(ctx, spec, series, log)
	failure := cmp.Or(failures...)
	if err == nil && failure != nil && failure.Code == services.ExitCannotStart {
		err = s.TryServices(ctx, s.pool.Services().Recipes()) // no work can be what breaks those
	}
	return failures, err
}

func (s *Slot) run(ctx context.Context, spec sandbox.Spec, series Series, log io.Writer) ([]*Failure, error) {
	if len(series.Commands) == 0 {
		return nil, nil
	}
	output := &transcript{log: log}
	failures, err := s.runEach(ctx, spec, series, output)
	s.EndProcesses()
	output.finish()
	if err == nil && s.sandboxed() {
		err = s.removeNestedGitDirs(ctx, s.Git)
	}
	return failures, err
}

func (s *Slot) runEach(ctx context.Context, spec sandbox.Spec, series Series, output *transcript) ([]*Failure, error) {
	var failures []*Failure
	for _, command := range series.Commands {
		pipe, err := output.begin(command)
		if err != nil {
			return failures, err
		}
		failure, err := s.runWatched(ctx, spec, command, series.Watcher, pipe)
		if err != nil {
			return failures, err
		}
		failures = append(failures, failure)
		if failure == nil {
			continue
		}
		failure.Command = command
		output.blame(failure)
		if failure.TimedOut || !series.KeepGoing {
			break
		}
	}
	return failures, nil
}

func (s *Slot) runWatched(
	ctx context.Context, spec sandbox.Spec, command string, watcher Watcher, output *os.File,
) (*Failure, error) {
	prelude := ""
	if watcher != nil {
		prelude = watcher.Begin(command, &spec)
		defer watcher.End()
	}
	cmd, err := s.Command(spec, []string{"sh", "-c", prelude + command})
	if err != nil {
		return nil, err
	}
	cmd.Stdout, cmd.Stderr = output, output
	failure, err := s.runOne(ctx, cmd)
	if err != nil {
		return nil, err
	}
	needed := s.noteRefusals(command, cmd.Refused(), failure == nil)
	if failure != nil && !failure.TimedOut { // a refusal comes at once, so it explains no timeout
		failure.RefusedHosts = needed
	}
	return failure, nil
}

func (s *Slot) runOne(ctx context.Context, cmd *sandbox.Command) (*Failure, error) {
	p, err := cmd.Start(ctx)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	timeout := time.Duration(s.pool.config.CheckTimeoutSeconds) * time.Second
	awake := proc.NewStopwatch()
	beat := time.NewTicker(proc.Beat)
	defer beat.Stop()
	for {
		select {
		case <-p.Done():
			code := proc.ExitCode(p.Wait())
			if code == 0 {
				return nil, nil
			}
			p.Close() // Fault starts the same sandbox again
			if err := cmd.Fault(ctx); err != nil {
				return nil, err
			}
			return &Failure{Code: code}, nil
		case <-ctx.Done():
			p.Stop(syscall.SIGTERM, s.grace())
			return nil, ctx.Err()
		case <-beat.C:
			if awake.Elapsed().Round(proc.Beat) >= timeout {
				p.Stop(syscall.SIGTERM, s.grace())
				return &Failure{Code: proc.ExitCode(p.Wait()), TimedOut: true}, nil
			}
		}
	}
}
