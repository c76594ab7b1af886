package runner

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"sync"
	"syscall"

	"autobuild/internal/git"
	"autobuild/internal/proc"
)

// Command is the argument with which the binary becomes a runner.
const Command = "internal-runner"

// runnerGCPercent keeps a runner small, since there is one for each session.
// Under a fixed limit it would do nothing but collect once a large tree's listing was in memory.
const runnerGCPercent = 40

// Serve is the runner process. It carries out each Spec on input, and writes
// a byte to done after each. It exits once input has ended, which is also how it
// learns that the supervisor died, or after a signal has stopped its session.
func Serve(input io.Reader, done io.Writer) error {
	stop, cancel := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	defer cancel()
	debug.SetGCPercent(runnerGCPercent)
	runtime.GOMAXPROCS(1) // a runner mostly waits, and a second thread would only spin
	proc.AdoptOrphans()
	specs := make(chan Spec)
	go func() {
		defer close(specs)
		for decoder, tethered := json.NewDecoder(input), false; ; {
			var spec Spec
			if decoder.Decode(&spec) != nil {
				if tethered {
					cancel()
				}
				return
			}
			tethered = spec.Tethered
			specs <- spec
		}
	}()
	var repo *git.Repo
	for {
		select {
		case <-stop.Done():
			return nil
		case spec, ok := <-specs:
			if !ok || stop.Err() != nil {
				return nil
			} else if repo == nil {
				repo = git.Open(spec.Repo)
				defer repo.Close()
			}
			if err := carryOut(stop, repo, spec); err != nil || stop.Err() != nil {
				return err
			}
			_, _ = done.Write([]byte{'\n'})
		}
	}
}

// Launcher runs one repository's attempts, each in a runner process that outlives
// us. A runner that has finished one attempt takes the next, which saves its start.
type Launcher struct {
	Runners

	mu   sync.Mutex
	idle []*process
}

// process is a runner process.
type process struct {
	process *proc.Process
	specs   io.WriteCloser
	done    io.ReadCloser
}

func (h *process) close() error {
	_ = h.specs.Close()
	defer h.done.Close()
	return h.process.Wait()
}

func (c *Launcher) acquire(dir string) (h *process, err error) {
	c.mu.Lock()
	if n := len(c.idle); n > 0 {
		h, c.idle = c.idle[n-1], c.idle[:n-1]
	}
	c.mu.Unlock()
	if h != nil {
		return h, nil
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	h = &process{}
	h.process, h.specs, h.done, err = proc.StartPiped(proc.Cmd{Argv: []string{self, Command}, Dir: dir})
	return h, err
}

// Run runs one attempt, and returns once its end is recorded. If another
// runner has the task, it waits for that one instead.
func (c *Launcher) Run(ctx context.Context, spec Spec) error {
	h, err := c.acquire(spec.Repo.Root)
	if err != nil {
		return err
	}
	var failure error
	_ = json.NewEncoder(h.specs).Encode(spec) // a failed write shows as a failed read
	if _, err := h.done.Read(make([]byte, 1)); err != nil {
		failure = h.close()
	} else {
		c.mu.Lock()
		c.idle = append(c.idle, h)
		c.mu.Unlock()
	}
	if err := c.Adopt(ctx, spec.Task.ID); err != nil || failure == nil || git.Killed(failure) {
		return err
	}
	if record, err := c.Store.Record(spec.Task.ID); err != nil || record == nil || record.ID == spec.After {
		return fmt.Errorf("the runner of %s failed: %w", spec.Task.ID, failure)
	}
	return nil
}

// Close ends the idle runners. A busy one carries on, and ends after its attempt.
func (c *Launcher) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, h := range c.idle {
		_ = h.close()
	}
	c.idle = nil
}
