package runner

import (
	"context"
	"encoding/json"
	"io"
	"os/signal"
	"runtime"
	"runtime/debug"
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
	go readSpecs(input, specs, cancel)
	var repo *git.Repo
	for {
		var spec Spec
		var more bool
		select {
		case <-stop.Done():
		case spec, more = <-specs:
		}
		if !more || stop.Err() != nil {
			return nil
		}
		if repo == nil {
			repo = git.Open(spec.Repo)
			defer repo.Close()
		}
		if err := carryOut(stop, repo, spec); err != nil || stop.Err() != nil {
			return err
		}
		_, _ = done.Write([]byte{'\n'}) // the supervisor may be gone
	}
}

// readSpecs passes on each Spec on input. When that ends, it stops a session that is tethered.
func readSpecs(input io.Reader, specs chan<- Spec, stopSession func()) {
	defer close(specs)
	decoder := json.NewDecoder(input)
	tethered := false
	for {
		var spec Spec
		if decoder.Decode(&spec) != nil {
			break
		}
		tethered = spec.Tethered
		specs <- spec
	}
	if tethered {
		stopSession()
	}
}
