package runner

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"sync"

	"autobuild/internal/git"
	"autobuild/internal/proc"
)

// Launcher runs one repository's attempts, each in a runner process that outlives
// us. A runner that has finished one attempt takes the next, which saves its start.
type Launcher struct {
	Runners

	mu   sync.Mutex
	idle []*process
}

// process is a runner process. Serve is its other end.
type process struct {
	child *proc.Process
	specs io.WriteCloser
	done  io.ReadCloser
}

// run hands over one attempt, and reports whether the runner is still there after it.
func (p *process) run(spec Spec) bool {
	_ = json.NewEncoder(p.specs).Encode(spec) // a failed write shows as a failed read
	_, err := p.done.Read(make([]byte, 1))
	return err == nil
}

// close tells the runner that no more will come, and returns how it exited.
func (p *process) close() error {
	_ = p.specs.Close() // it fails only if the runner is gone
	defer p.done.Close()
	return p.child.Wait()
}

// acquire takes an idle runner, or starts one.
func (l *Launcher) acquire(dir string) (*process, error) {
	if p := l.takeIdle(); p != nil {
		return p, nil
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	p := &process{}
	p.child, p.specs, p.done, err = proc.StartPiped(proc.Cmd{Argv: []string{self, Command}, Dir: dir})
	return p, err
}

func (l *Launcher) takeIdle() *process {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.idle) == 0 {
		return nil
	}
	last := len(l.idle) - 1
	p := l.idle[last]
	l.idle = l.idle[:last]
	return p
}

func (l *Launcher) release(p *process) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.idle = append(l.idle, p)
}

// Run runs one attempt, and returns once its end is recorded. If another
// runner has the task, it waits for that one instead.
func (l *Launcher) Run(ctx context.Context, spec Spec) error {
	p, err := l.acquire(spec.Repo.Root)
	if err != nil {
		return err
	}
	spec.Registries = l.Pool.Registries()
	var failure error
	if p.run(spec) {
		l.release(p)
	} else {
		failure = p.close()
	}
	if err := l.Adopt(ctx, spec.Task.ID); err != nil {
		return err
	}
	if failure == nil || git.Killed(failure) {
		return nil
	}
	record, err := l.Store.Record(spec.Task.ID)
	recordedSomething := err == nil && record != nil && record.ID != spec.After
	if !recordedSomething {
		return fmt.Errorf("the runner of %s failed: %w", spec.Task.ID, failure)
	}
	return nil
}

// Close ends the idle runners. A busy one carries on, and ends after its attempt.
func (l *Launcher) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, p := range l.idle {
		_ = p.close() // an idle runner has nothing to lose
	}
	l.idle = nil
}
