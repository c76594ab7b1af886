// Package sandbox confines a command with bubblewrap, srt, podman or docker. With
// `sandbox: none` it runs the command as it is, so callers need only one path.
//
// It is not part of autobuild's library: its names may change in any release.
package sandbox

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"autobuild/internal/config"
	"autobuild/internal/proc"
	"autobuild/internal/text"
	"autobuild/session/agent"
)

// ErrCannotStart means that the fault is the sandbox's, and not the command's.
var ErrCannotStart = errors.New("the sandbox cannot start")

func cannotStart(err error) error {
	if err == nil || errors.Is(err, ErrCannotStart) {
		return err
	}
	return fmt.Errorf("%w: %w", ErrCannotStart, err)
}

// Sandbox is the kind of confinement that the settings ask for.
type Sandbox struct {
	Config config.Config
	// Root is the user's checkout, or "". It is hidden, and relative paths in the settings start there.
	Root string
	// Committed reads a file below Root as it is at HEAD. If it is nil, no file there counts as committed.
	Committed func(name string) []byte
	// Registries is asked once a command needs the network. If it is nil, none are admitted.
	Registries func() Registries
}

// On reports whether commands are confined at all.
func (s Sandbox) On() bool { return s.Config.Sandboxed() }

// InContainer reports whether commands run in an image, and not among the host's programs.
func (s Sandbox) InContainer() bool {
	return s.Config.Sandbox == config.Podman || s.Config.Sandbox == config.Docker
}

// Redirect leads a command away from the user's checkout.
type Redirect interface {
	// Environ rewrites the environment. It sees only the variables that the sandbox has let in.
	Environ(env []string) []string
	// Covers reports whether a path is the checkout's, and so is not shown for being on PATH.
	Covers(path string) bool
}

// noRedirect is for a command that may work in the checkout itself.
type noRedirect struct{}

func (noRedirect) Environ(env []string) []string { return env }
func (noRedirect) Covers(string) bool            { return false }

// Spec says what one command may reach. Paths are absolute, and the same inside.
type Spec struct {
	// Name, such as a task's id, goes into a container's name. Owner must be set: Remove goes by it.
	Name  string
	Owner proc.Owner
	// Agent's login goes in, or with a Provider that one's key instead. Without an Agent neither does.
	Agent, Provider string
	// Program is the agent's own, which renews its login. By default it is the agent's name.
	Program            []string
	Writable, Readable []string
	// Sealed folders lie in a Writable one, and are read-only. The command cannot make one that is missing.
	Sealed []string
	Mounts []Mount
	// Home is the folder that is shown as HOME. By default it is a new one, which Close removes.
	// Cache, if set, is shown as ~/.cache, and may be in use by other commands.
	Home, Cache string
	Network     Network
	Services    *Services
	// Redirect is set for a command in a worktree.
	Redirect Redirect

	// login is the folder of the kept login, for the agent's own program to make or renew it. No session has it.
	login string
}

// Command is a command in its sandbox. Set its streams, then Start it.
type Command struct {
	proc.Cmd
	box        Sandbox
	spec       Spec
	env        []string // as the confined command gets it
	program    string   // the agent's, if the command names it by an absolute path
	mounts     []Mount
	login      *login
	access     *agent.Access
	image      image
	registries Registries
	out        *wayOut // nil if it has no proxy
	srt        *srtRun // nil in any other sandbox
	seals      []*os.File
	scratch    *flock.Flock // set if HOME is a scratch one
}

// Wrap confines cmd. Of the variables that cmd.Env shares with our own
// environment, only the allowed ones go in; those that the caller added all do.
// Wrap changes nothing, so it also serves as a preflight and as a dry run.
func (s Sandbox) Wrap(spec Spec, cmd proc.Cmd) (*Command, error) {
	if spec.Redirect == nil {
		spec.Redirect = noRedirect{}
	}
	env := cmd.Env
	if env == nil {
		env = os.Environ()
	}
	passed, err := s.passedEnv()
	if err != nil {
		return nil, cannotStart(err)
	}
	if len(passed) > 0 {
		text.Hide(passed)
	}
	c := &Command{Cmd: cmd, box: s, spec: spec}
	if s.On() {
		return c, cannotStart(c.confine(env, passed))
	}
	c.Env = append(spec.Redirect.Environ(slices.Concat(env, passed)), c.serviceOrders()...)
	c.Argv, err = c.withServices()
	return c, cannotStart(err)
}

// programOf is the name of the program that starts a kind of sandbox.
func programOf(kind string) string {
	if kind == config.Bubblewrap {
		return "bwrap"
	}
	return kind
}

// checkInstalled fails unless the sandbox's own program is on PATH, and outside the checkout.
func (s Sandbox) checkInstalled() error {
	kind := s.Config.Sandbox
	switch {
	case kind == config.AutoSandbox:
		return errNotChosen
	case s.ownProgram() != "":
		return nil
	case kind == config.SRT:
		return errors.New("srt is not installed outside the project: type npm install -g " + srtPackage)
	}
	return fmt.Errorf("%s is not installed: install %s, or change the sandbox setting", programOf(kind), kind)
}

// confine turns the command into one that starts the sandbox, and runs the original there.
func (c *Command) confine(env, passed []string) error {
	state, err := StateDir()
	if err != nil {
		return err
	}
	extra, err := c.box.extraMounts()
	if err != nil {
		return err
	}
	if err := c.box.checkInstalled(); err != nil {
		return err
	}
	scratch := scratchHome(state, c.spec.Owner)
	if c.spec.Home == "" || c.spec.Home == scratch { // Fault wraps a spec whose Home is filled in already
		c.spec.Home = scratch
		c.scratch = flock.New(scratch + ".flock")
	}
	if c.box.Registries != nil && c.spec.Network != NetworkNone {
		c.registries = c.box.Registries()
	}
	c.login = c.box.findLogin(state, c.spec)
	c.env = append(c.spec.Redirect.Environ(c.environ(env, passed, extra)), c.serviceOrders()...)
	if err := c.holdKeys(passed); err != nil {
		return err
	}
	c.mounts = slices.Concat(c.ownMounts(), extra)
	if err := c.planNetwork(state); err != nil {
		return err
	}
	c.program = c.agentProgram()
	c.Argv, err = c.withServices()
	if err != nil {
		return err
	}
	if c.box.InContainer() {
		return c.container()
	}
	if c.box.Config.Sandbox == config.SRT {
		return c.underSRT(state)
	}
	return c.bubblewrap(state)
}

// Getenv is a variable's value as the command gets it.
func (c *Command) Getenv(name string) string {
	if c.box.On() {
		return proc.Getenv(c.env, name)
	}
	return proc.Getenv(c.Env, name)
}

// String is the command as a shell would take it, with secrets masked.
func (c *Command) String() string {
	words := []string{"env"}
	env := c.env
	if !c.box.On() {
		env = slices.DeleteFunc(slices.Clone(c.Env), inherited())
	} else if !c.box.InContainer() {
		words = append(words, "-i")
	}
	for _, entry := range env {
		name, value, _ := strings.Cut(masked(entry), "=")
		words = append(words, name+"="+text.Quote(value))
	}
	argv := slices.Clone(c.Argv)
	if c.box.On() {
		argv[0] = programOf(c.box.Config.Sandbox)
	}
	for _, word := range argv {
		words = append(words, text.Quote(word))
	}
	return text.Redact(strings.Join(words, " "))
}
