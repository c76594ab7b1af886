package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/rpc"
	"net/rpc/jsonrpc"
	"os"
	"path/filepath"
	"sync"

	"autobuild/internal/config"
	"autobuild/internal/proc"
)

// Program is the binary that holds Temporal's SDK. With BridgeCommand and the
// fleet settings as JSON, it answers JSON-RPC on its standard streams until its input ends.
const (
	Program       = "autobuild-fleet"
	BridgeCommand = "internal-bridge-1"
)

// bridge is that process. It starts on first use, and again after it has died.
type bridge struct {
	settings config.Fleet
	dir      string

	mu      sync.Mutex
	process *proc.Process
	client  *rpc.Client
}

// findProgram looks beside this binary, then on PATH.
func findProgram() (string, error) {
	self, _ := os.Executable() // if that is not known, PATH is still tried
	path, err := proc.LookPath(filepath.Join(filepath.Dir(self), Program))
	if err != nil {
		path, err = proc.LookPath(Program)
	}
	if err != nil {
		return "", fmt.Errorf("%s is neither beside autobuild nor on PATH; "+
			"install it, as docs/guides/fleet.md says", Program)
	}
	return path, nil
}

// pipes joins a process's output and input into one connection.
type pipes struct {
	io.ReadCloser
	io.WriteCloser
}

func (p pipes) Close() error { return errors.Join(p.WriteCloser.Close(), p.ReadCloser.Close()) }

// connect starts the process, unless it is running.
func (b *bridge) connect(ctx context.Context) (*rpc.Client, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if b.client != nil {
		return b.client, nil
	}
	program, err := findProgram()
	if err != nil {
		return nil, err
	}
	settings, err := json.Marshal(b.settings)
	if err != nil {
		return nil, err
	}
	cmd := proc.Cmd{Argv: []string{program, BridgeCommand, string(settings)}, Dir: b.dir}
	process, in, out, err := proc.StartPiped(cmd)
	if err != nil {
		return nil, err
	}
	b.process = process
	b.client = jsonrpc.NewClient(pipes{out, in})
	return b.client, nil
}

// run has Temporal run a job, and waits for its workflow to end. problem says why that failed, if it did.
func (b *bridge) run(ctx context.Context, t Ticket) (problem string, err error) {
	return call[string](ctx, b, "Run", t)
}

// news is the last heartbeat of the worker that has a job.
func (b *bridge) news(ctx context.Context, t Ticket) (News, error) {
	return call[News](ctx, b, "News", t)
}

// end ends a job's workflow, if it has one.
func (b *bridge) end(ctx context.Context, t Ticket) error {
	_, err := call[bool](ctx, b, "End", t)
	return err
}

// workers names the workers that have lately asked for jobs of the ticket's kind.
func (b *bridge) workers(ctx context.Context, t Ticket) ([]string, error) {
	return call[[]string](ctx, b, "Workers", t)
}

// call calls a method of temporal.Bridge.
func call[Reply any](ctx context.Context, b *bridge, method string, t Ticket) (Reply, error) {
	var none, reply Reply // a call that is given up may still write to reply
	client, err := b.connect(ctx)
	if err != nil {
		return none, err
	}
	select {
	case <-ctx.Done():
		return none, ctx.Err()
	case done := <-client.Go("Bridge."+method, t, &reply, nil).Done:
		err = done.Error
	}
	if _, answered := errors.AsType[rpc.ServerError](err); err == nil || answered {
		return reply, err
	}
	err = errors.Join(b.disconnect(client), err)
	return none, fmt.Errorf("%s ended; it must be of the same release as autobuild: %w", Program, err)
}

// disconnect ends the process behind client, or for nil whichever there is. It returns how the process ended.
func (b *bridge) disconnect(client *rpc.Client) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	replaced := client != nil && client != b.client
	if b.client == nil || replaced {
		return nil
	}
	_ = b.client.Close() // if the pipes are broken, Wait says why
	b.client = nil
	return b.process.Wait()
}
