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
	self, _ := os.Executable()
	path, err := proc.LookPath(filepath.Join(filepath.Dir(self), Program))
	if err != nil {
		path, err = proc.LookPath(Program)
	}
	if err != nil {
		return "", errors.New(Program + " is neither beside autobuild nor on PATH; install it, as docs/guides/fleet.md says")
	}
	return path, nil
}

type pipes struct {
	io.ReadCloser
	io.WriteCloser
}

func (p pipes) Close() error { return errors.Join(p.WriteCloser.Close(), p.ReadCloser.Close()) }

func (b *bridge) connect(ctx context.Context) (*rpc.Client, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.client != nil || ctx.Err() != nil {
		return b.client, ctx.Err()
	}
	program, err := findProgram()
	if err != nil {
		return nil, err
	}
	settings, _ := json.Marshal(b.settings)
	process, in, out, err := proc.StartPiped(proc.Cmd{Argv: []string{program, BridgeCommand, string(settings)}, Dir: b.dir})
	if err == nil {
		b.process, b.client = process, jsonrpc.NewClient(pipes{out, in})
	}
	return b.client, err
}

// ask calls a method of the bridge.
func ask[Reply any](ctx context.Context, b *bridge, method string, t Ticket) (none Reply, err error) {
	client, err := b.connect(ctx)
	if err != nil {
		return none, err
	}
	reply := new(Reply)
	select {
	case <-ctx.Done():
		return none, ctx.Err()
	case call := <-client.Go("Bridge."+method, t, reply, nil).Done:
		if _, answered := errors.AsType[rpc.ServerError](call.Error); call.Error == nil || answered {
			return *reply, call.Error
		}
		return none, fmt.Errorf("%s ended; it must be of the same release as autobuild: %w", Program, errors.Join(b.hangUp(client), call.Error))
	}
}

// hangUp ends the process behind client, or for nil whichever there is.
func (b *bridge) hangUp(client *rpc.Client) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.client == nil || client != nil && client != b.client {
		return nil
	}
	_ = b.client.Close()
	b.client = nil
	return b.process.Wait()
}
