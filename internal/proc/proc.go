// Package proc is the only place that starts, finds and ends processes.
package proc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	stderrLimit = 8 << 10
	// pipeDelay bounds the wait for a pipe that an orphaned grandchild keeps open.
	pipeDelay = 2 * time.Second
	// cancelGrace is how long a cancelled command has between SIGTERM and SIGKILL.
	cancelGrace = 2 * time.Second
)

// Cmd describes a process to start.
type Cmd struct {
	Argv           []string
	Dir            string
	Env            []string // nil inherits ours
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Interactive keeps the command on our terminal. Every other command gets
	// a process session of its own, so Ctrl-C does not reach it and a password
	// prompt fails instead of hanging.
	Interactive bool
	User        User
	// DiesWithUs has Linux kill the process when we end, even if we are killed.
	DiesWithUs bool
}

// Error reports a command that ran and did not exit with 0.
type Error struct {
	Name     string
	Code     int // 128+N after signal N
	Signaled bool
	Stderr   string // its end, unless the caller took the stream
}

func (e *Error) Error() string {
	if e.Stderr == "" {
		return fmt.Sprintf("%s: exit status %d", e.Name, e.Code)
	}
	return e.Name + ": " + e.Stderr
}

// ExitCode is 0 for nil, the status of an *Error, and -1 for anything else.
func ExitCode(err error) int {
	if err == nil {
		return 0
	}
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code
	}
	return -1
}

// LookPath finds a program as a shell would.
func LookPath(name string) (string, error) { return exec.LookPath(name) }

// Process is a started command.
type Process struct {
	cmd  *exec.Cmd
	done chan struct{}
	err  error
}

// started holds the children that a Process waits for; any other child is an adopted orphan.
// Its read lock spans a start, so that whoever has the write lock sees no child that is not yet listed.
var started = struct {
	sync.RWMutex
	pids sync.Map
}{}

// Start starts c and returns at once.
func Start(c Cmd) (*Process, error) {
	cmd := exec.Command(c.Argv[0], c.Argv[1:]...)
	cmd.Dir = c.Dir
	cmd.Env = c.Env
	cmd.WaitDelay = pipeDelay
	cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Stdin, c.Stdout, c.Stderr
	cmd.SysProcAttr = startOptions(c)
	stderr := &Tail{Limit: stderrLimit}
	if c.Stderr == nil {
		cmd.Stderr = stderr
	}
	started.RLock()
	defer started.RUnlock()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Process{cmd: cmd, done: make(chan struct{})}
	started.pids.Store(p.PID(), true)
	sessionEnded := func() {}
	if hidesEnvironments && !c.Interactive {
		sessionEnded = noteSession(p.PID(), c.Env)
	}
	go func() {
		defer close(p.done)
		defer started.pids.Delete(p.PID())
		defer sessionEnded()
		p.err = exitError(cmd.Wait(), c.Argv[0], stderr)
	}()
	return p, nil
}

// exitError turns what exec says of a program's end into an *Error, or nil if the program itself did well.
func exitError(err error, program string, stderr *Tail) error {
	if errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok {
		return err
	}
	e := &Error{Name: filepath.Base(program), Code: exit.ExitCode(), Stderr: strings.TrimSpace(stderr.String())}
	if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		e.Code = 128 + int(status.Signal())
		e.Signaled = true
	}
	return e
}

// PID is the process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Done is closed once the process has exited.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait waits for the process to exit.
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

// Signal signals the process alone, if it still runs.
func (p *Process) Signal(sig syscall.Signal) { _ = p.cmd.Process.Signal(sig) }

// Stop sends sig to the process's group, then SIGKILL after grace, and waits for the process.
func (p *Process) Stop(sig syscall.Signal, grace time.Duration) {
	p.signalGroup(sig)
	select {
	case <-p.done:
	case <-time.After(grace):
		p.signalGroup(syscall.SIGKILL)
		<-p.done
	}
}

// running reports whether the process has not been waited for yet.
func (p *Process) running() bool { return p.cmd.Process.Signal(syscall.Signal(0)) == nil }

// signalGroup signals the process alone if it leads no group.
func (p *Process) signalGroup(sig syscall.Signal) {
	// While the leader is ours to wait for, its group id cannot be anyone else's.
	if !p.running() {
		return
	}
	if !p.cmd.SysProcAttr.Setsid || syscall.Kill(-p.PID(), sig) != nil {
		p.Signal(sig)
	}
}

// SignalBelow signals the process groups that the process's children lead, and spares the process itself.
func (p *Process) SignalBelow(sig syscall.Signal) {
	for _, e := range table() {
		if e.parent == p.PID() && p.running() {
			_ = syscall.Kill(-e.PID, sig) // the child may lead no group, or have just ended
		}
	}
}

// Run runs c to its end, or stops it when ctx ends.
func Run(ctx context.Context, c Cmd) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	p, err := Start(c)
	if err != nil {
		return err
	}
	select {
	case <-p.done:
		return p.err
	case <-ctx.Done():
		p.Stop(syscall.SIGTERM, cancelGrace)
		return ctx.Err()
	}
}

// Output runs c and returns what it wrote to stdout, also when it fails.
func Output(ctx context.Context, c Cmd) ([]byte, error) {
	var out bytes.Buffer
	c.Stdout = &out
	err := Run(ctx, c)
	return out.Bytes(), err
}

// StartPiped starts c with pipes to its stdin and from its stdout. The caller closes both.
func StartPiped(c Cmd) (p *Process, stdin io.WriteCloser, stdout io.ReadCloser, err error) {
	inRead, inWrite, err := os.Pipe()
	if err != nil {
		return nil, nil, nil, err
	}
	defer inRead.Close()
	outRead, outWrite, err := os.Pipe()
	if err != nil {
		return nil, nil, nil, errors.Join(err, inWrite.Close())
	}
	defer outWrite.Close()
	c.Stdin, c.Stdout = inRead, outWrite
	p, err = Start(c)
	if err != nil {
		return nil, nil, nil, errors.Join(err, inWrite.Close(), outRead.Close())
	}
	return p, inWrite, outRead, nil
}

// Without returns env less the variables for which drop reports true.
func Without(env []string, drop func(name string) bool) []string {
	kept := make([]string, 0, len(env)+8)
	for _, entry := range env {
		if name, _, _ := strings.Cut(entry, "="); !drop(name) {
			kept = append(kept, entry)
		}
	}
	return kept
}

// Getenv is a variable's value in env, where later entries win.
func Getenv(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}
