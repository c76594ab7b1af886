package sandbox

import (
	"context"
	"errors"
	"strings"
	"syscall"
	"time"

	"autobuild/internal/proc"
)

// Process is a started Command. Close it once it has exited.
type Process struct {
	*proc.Process
	cmd    *Command
	closed bool
}

// Start makes the sandbox's folders and, if need be, its image, and starts the command.
func (c *Command) Start(ctx context.Context) (*Process, error) {
	if err := c.spec.Services.open(); err != nil {
		return &Process{cmd: c}, cannotStart(err)
	}
	if !c.box.On() {
		p, err := proc.Start(c.Cmd)
		return &Process{Process: p, cmd: c}, err
	}
	p, err := c.startConfined(ctx)
	if err != nil {
		c.release()
	}
	return &Process{Process: p, cmd: c}, cannotStart(err)
}

func (c *Command) startConfined(ctx context.Context) (*proc.Process, error) {
	if err := c.serveProxyOnHost(); err != nil { // first, since the agent's settings name its port
		return nil, err
	}
	if err := c.prepare(ctx); err != nil {
		return nil, err
	}
	if c.srt != nil {
		return c.startSRT()
	}
	if err := c.out.open(); err != nil {
		return nil, err
	}
	return proc.Start(c.Cmd)
}

func (c *Command) prepare(ctx context.Context) error {
	if c.scratch != nil {
		if err := c.claimScratch(); err != nil {
			return err
		}
	}
	if c.box.InContainer() {
		if err := c.box.ensureImage(ctx, c.image, false, nil); err != nil {
			return err
		}
		if err := c.noteEngine(); err != nil {
			return err
		}
	}
	if err := errors.Join(c.seal(), c.writeSettings(), c.makeHome()); err != nil {
		return err
	}
	c.configureManagers()
	c.lend()
	return nil
}

// release undoes prepare.
func (c *Command) release() {
	c.srt.close()
	c.out.close()
	c.login.awaitRenewal()
	if c.box.InContainer() {
		c.takeBack()
		forgetEngine(c.spec.Owner)
	}
	c.unseal()
	if c.scratch != nil {
		dropScratch(c.spec.Home, c.scratch)
	}
}

// Stop sends sig to the confined command, kills it after grace, and waits for it.
func (p *Process) Stop(sig syscall.Signal, grace time.Duration) {
	if !p.cmd.box.On() {
		p.Process.Stop(sig, grace)
		return
	}
	select {
	case <-p.Done():
		return
	default:
	}
	switch {
	case p.cmd.box.InContainer():
		p.cmd.signalContainer(sig)
	case p.cmd.srt != nil:
		p.cmd.srt.signal(sig)
	default:
		p.SignalBelow(sig) // bwrap itself would die of it, and take the command along
	}
	select {
	case <-p.Done():
	case <-time.After(grace):
		p.Process.Stop(syscall.SIGKILL, 0)
	}
}

// Close ends what is left of the sandbox, and gives its files back to the user.
func (p *Process) Close() {
	if !p.cmd.box.On() || p.closed {
		return
	}
	p.closed = true
	p.Process.Stop(syscall.SIGKILL, 0)
	if p.cmd.box.InContainer() && p.Wait() != nil { // the client may have died before its container
		p.cmd.box.removeContainers(p.cmd.spec.Owner)
	}
	p.cmd.release()
}

// Run runs the command to its end, or stops it when ctx ends.
func (c *Command) Run(ctx context.Context) error {
	p, err := c.Start(ctx)
	if err != nil {
		return err
	}
	defer p.Close()
	select {
	case <-p.Done():
		return p.Wait()
	case <-ctx.Done():
		p.Stop(syscall.SIGTERM, 2*time.Second)
		return ctx.Err()
	}
}

// Fault, asked after the command has failed, is ErrCannotStart if the same
// sandbox cannot run even a command that does nothing. An exit status proves
// nothing, since the command can give any.
func (c *Command) Fault(ctx context.Context) error {
	if !c.box.On() {
		return nil
	}
	spec := c.spec
	spec.Services = nil
	probe, err := c.box.Wrap(spec, proc.Cmd{Argv: []string{"true"}, Dir: c.Dir})
	if err == nil {
		err = probe.Run(ctx)
	}
	if e, ok := errors.AsType[*proc.Error](err); ok {
		e.Stderr = strings.TrimPrefix(e.Stderr, e.Name+": ")
	}
	if ctx.Err() != nil {
		return nil //nolint:nilerr // an interrupted probe shows no fault
	}
	return cannotStart(err)
}
