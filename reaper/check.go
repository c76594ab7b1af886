package reaper

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"autobuild/backlog"
	"autobuild/internal/config"
	"autobuild/internal/crash"
	"autobuild/internal/git"
	"autobuild/internal/proc"
	"autobuild/reaper/census"
	"autobuild/session/worktree"
)

// CheckLog is the file in a session directory that holds the output of the checks on its work.
const CheckLog = "checks.log"

// BaseLog is the file beside it that holds their output on what the work stands on, if the work failed them.
const BaseLog = "base-checks.log"

// HookLog is the file beside it that holds the output of the commit hooks.
const HookLog = "hooks.log"

// Check asks for commands to be run on a commit.
type Check struct {
	Commit   string
	Commands []string
	Log      string // where the output goes, or ""
	Afresh   bool   // setup runs again, even if what it made seems to be current
	// KeepGoing runs every command, even after one has failed. A timeout still ends the check.
	KeepGoing bool
}

// Result is what came of a check.
type Result struct {
	// Failure is the first, of setup or of a command. It is nil for a pass.
	Failure *worktree.Failure `json:"failure,omitempty"`
	// Steps has one entry for each command that ran, in order.
	Steps []Step `json:"steps,omitempty"`
	// RefusedHosts are those that the sandbox kept from setup and the commands.
	RefusedHosts []string `json:"refused_hosts,omitempty"`
}

// Step is what came of one command.
type Step struct {
	Command string            `json:"command"`
	Failure *worktree.Failure `json:"failure,omitempty"`
	census.Census
}

// Checker is a place where checks run.
type Checker interface {
	Check(ctx context.Context, c Check) (Result, error)
}

// Commands lists what a commit that holds the work of tasks must pass: the configured checks, then the tasks' own.
func Commands(c config.Config, tasks ...*backlog.Task) []string {
	if !c.VerifyChecks {
		return nil
	}
	commands := slices.Clone(c.Checks)
	for _, t := range tasks {
		for _, command := range t.Checks {
			if !slices.Contains(commands, command) {
				commands = append(commands, command)
			}
		}
	}
	return slices.DeleteFunc(commands, isBlank)
}

// HasCheck reports whether any of the commands is more than blank lines and comments.
func HasCheck(commands []string) bool {
	return slices.ContainsFunc(commands, func(command string) bool { return !isBlank(command) })
}

func isBlank(command string) bool {
	for line := range strings.Lines(command) {
		line = strings.TrimSpace(line)
		if line != "" && !strings.HasPrefix(line, "#") {
			return false
		}
	}
	return true
}

// Local runs checks on this machine, in worktrees where no agent has worked.
type Local struct{ Pool *worktree.Pool }

// Check runs setup if it is due, then the commands.
func (l Local) Check(ctx context.Context, c Check) (Result, error) {
	var result Result
	err := l.In(ctx, c.Commit, c.Log, func(slot *worktree.Slot, log io.Writer) error {
		if c.Afresh {
			if err := slot.UndoSetup(ctx); err != nil {
				return err
			}
		}
		failure, err := slot.PrepareFor(ctx, c.Commands, log)
		result = Result{Failure: failure, RefusedHosts: slot.RefusedHosts}
		if failure != nil || err != nil {
			return err
		}
		crash.Point("check-starting")
		result, err = runCommands(ctx, slot, c, log)
		return err
	})
	return result, err
}

// runCommands runs a check's commands, and takes the census of each.
func runCommands(ctx context.Context, slot *worktree.Slot, c Check, log io.Writer) (Result, error) {
	taker := census.NewTaker(slot.Git.Dir, slot.WatcherDir())
	series := worktree.Series{Commands: c.Commands, KeepGoing: c.KeepGoing, Watcher: taker}
	failures, err := slot.RunSeries(ctx, series, log)
	result := Result{Failure: cmp.Or(failures...), RefusedHosts: slot.RefusedHosts}
	for i, failure := range failures {
		result.Steps = append(result.Steps, Step{Command: c.Commands[i], Failure: failure, Census: taker.Taken[i]})
	}
	return result, err
}

// In lends use a check worktree that holds commit. If the worktree is deleted
// meanwhile, or git is killed, what use found means nothing and it runs again.
func (l Local) In(ctx context.Context, commit, logPath string, use func(*worktree.Slot, io.Writer) error) error {
	log := io.Discard
	if logPath != "" && ctx.Err() == nil {
		if file, err := worktree.CreateLog(logPath); err == nil { // a log is disposable
			defer file.Close()
			log = file
		}
	}
	slot, err := l.Pool.Take(worktree.ForCheck, proc.NewOwner())
	if err != nil {
		return err
	}
	defer slot.Release()
	for range 3 {
		// A checkout is left to finish: it is short, and the next check reuses it.
		err = slot.Checkout(context.WithoutCancel(ctx), commit, "")
		if err == nil && ctx.Err() == nil {
			err = use(slot, log)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if slot.Vanished() {
			err = fmt.Errorf("the worktree %s keeps being deleted while checks run in it", slot.Git.Dir)
		} else if !git.Killed(err) {
			break
		}
	}
	return err
}
