package watch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"

	"autobuild/backlog/store"
	"autobuild/internal/event"
	"autobuild/internal/proc"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/session/sandbox"
)

// worker is the process that works on one job.
type worker struct {
	workerInput
	p       *workspace.Project // the clone, once it is open
	events  event.Sink
	signals chan os.Signal
}

// Serve is a worker's life. It carries on if its watcher is killed, and the next watcher's worker waits for it.
func Serve(ctx context.Context, in io.Reader, out io.Writer, signals <-chan os.Signal) error {
	w := worker{signals: make(chan os.Signal, 1)}
	if err := json.NewDecoder(in).Decode(&w.workerInput); err != nil {
		return err
	}
	text.Hide([]string{"TOKEN=" + w.Token, "TOKEN=" + w.basicAuth()})

	var writing sync.Mutex
	send := func(m workerMessage) {
		writing.Lock()
		defer writing.Unlock()
		_ = json.NewEncoder(out).Encode(m) // the watcher may be gone, and the work goes on
	}
	w.events = func(e event.Event) { send(workerMessage{Event: &e}) }

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		<-signals
		w.signals <- syscall.SIGTERM
		stop()
	}()

	o, err := w.run(ctx)
	if err != nil {
		o.Trouble = err.Error()
	}
	o.Trouble = text.Redact(withoutTerminalAdvice(o.Trouble))
	send(workerMessage{Outcome: &o})
	return nil
}

// withoutTerminalAdvice shortens a message of `do` for readers on the forge, who cannot type its commands.
// It only changes wording: nothing is decided by it.
func withoutTerminalAdvice(message string) string {
	for _, advice := range []string{"; nothing is lost", "; resume gives", "; or pass --no-push", "; type: git push"} {
		message, _, _ = strings.Cut(message, advice)
	}
	return message
}

// run does the job. Beside an error, the outcome says what is known of the cost.
func (w *worker) run(ctx context.Context) (outcome, error) {
	lock := jobLock(w.Dir, w.Job.ID)
	lease, err := awaitLock(ctx, lock)
	if err != nil { // an earlier worker that still has the job must stop too
		lock.Signal(syscall.SIGTERM)
		lock.Await()
		return outcome{}, err
	}
	defer lease.Release()
	owner := proc.NewOwner()
	if err := takeOver(lease, owner); err != nil {
		return outcome{}, err
	}

	// Until the clone is open, the cost is known only if no earlier worker can have added to it.
	notBegun := outcome{CostUSD: w.Job.CostUSD, Priced: !w.Job.Dispatched}
	w.p, err = w.openClone(ctx, owner)
	if err != nil {
		return notBegun, err
	}
	defer w.p.Close()
	if err := w.p.Configure(ctx, w.Settings); err != nil {
		return notBegun, err
	}
	if err := w.checkSandbox(); err != nil {
		return notBegun, err
	}
	if w.Job.Role == roleReview {
		return w.review(ctx)
	}
	return w.implement(context.WithoutCancel(ctx)) // it reads the signals
}

// awaitLock takes a lock, however long another process has it.
func awaitLock(ctx context.Context, lock store.Lock) (*store.Lease, error) {
	for ctx.Err() == nil {
		lease, err := lock.Take(0)
		if !errors.Is(err, store.ErrHeld) {
			return lease, err
		}
		time.Sleep(50 * time.Millisecond)
	}
	return nil, ctx.Err()
}

// takeOver ends the processes that a lock's last holder left running, and names the new holder.
func takeOver(lease *store.Lease, owner proc.Owner) error {
	lease.Holder().Owner.End(time.Second)
	return lease.Sign(store.Holder{Owner: owner})
}

// checkSandbox refuses a sandbox in which a token could be read.
func (w *worker) checkSandbox() error {
	spec := sandbox.Spec{Owner: w.p.Owner, Agent: w.p.Config.Agent}
	box, err := w.p.Pool.Sandbox().Wrap(spec, proc.Cmd{Argv: []string{"true"}, Dir: w.p.Repo.Dir})
	if err != nil {
		return err
	}
	for _, file := range w.SecretFiles {
		if box.Shows(file) {
			return fmt.Errorf("the sandbox would show %s, which holds a token; mount less, or keep it elsewhere", file)
		}
	}
	return nil
}
