package watch

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"autobuild/backlog/store"
	"autobuild/integrate/forge"
	"autobuild/integrate/forge/hosts"
	"autobuild/internal/event"
	"autobuild/internal/proc"
	"autobuild/internal/request"
	"autobuild/internal/status"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/session/sandbox"
	"autobuild/session/worktree"
)

// WorkerCommand is the hidden argument that makes the binary a worker: the
// process of one job, since the loop of `do` owns its process's signals and orphans.
const WorkerCommand = "internal-watch"

// order is all that a worker is told. It comes on stdin, so the token is in no environment and no file.
type order struct {
	Job                    job
	Dir, URL, Forge, Base  string
	Login, Token, Guidance string
	Settings               []string
	KeepDays               int
	// SecretFiles hold tokens, and must be out of the sandbox's sight.
	SecretFiles []string
}

// outcome is how a worker ended. Started again, it gives the same at no cost, unless a trouble has passed.
type outcome struct {
	// CostUSD is of the whole job so far, and known if Priced.
	CostUSD float64
	Priced  bool

	Trouble string
	Final   bool      // trying again cannot help
	ResetAt time.Time // of a usage limit

	Questions       []request.Question
	PR              int
	Commit, Account string
	Review          *forge.NewReview
}

// report is one line of a worker's output.
type report struct {
	Event   *event.Event `json:",omitempty"`
	Outcome *outcome     `json:",omitempty"`
}

// work runs a job's worker to its end. When ctx ends, the worker stops its session and saves the work.
func (r *repo) work(ctx context.Context, j job, a account, base string) outcome {
	c := r.w.config
	o := order{Job: j, Dir: r.dir, URL: r.URL, Forge: r.Forge, Base: base, Login: a.login, Token: a.token, Guidance: a.Prompt, Settings: c.settings(r.Repository, a.Personality, &j)}
	o.KeepDays, o.SecretFiles = c.KeepDays, []string{filepath.Join(filepath.Dir(ConfigPath()), "watch.env")} // the service's
	env := worktree.Environ()
	for _, p := range c.Personalities {
		env = proc.Without(env, func(name string) bool { return name == p.TokenEnv })
		if file := cmp.Or(p.TokenFile, p.TeaConfig); file != "" {
			o.SecretFiles = append(o.SecretFiles, file)
		}
	}
	host, _, _ := strings.Cut(r.host, ":")
	for _, role := range []string{"GIT_AUTHOR_", "GIT_COMMITTER_"} {
		env = append(env, role+"NAME="+cmp.Or(a.GitName, a.login), role+"EMAIL="+cmp.Or(a.GitEmail, a.login+"@users.noreply."+host))
	}
	self, err1 := os.Executable()
	input, err2 := json.Marshal(o)
	if err := errors.Join(err1, err2); err != nil {
		return outcome{Trouble: err.Error()}
	}
	worker, stdin, stdout, err := proc.StartPiped(proc.Cmd{Argv: []string{self, WorkerCommand}, Dir: r.dir, Env: env})
	if err != nil {
		return outcome{Trouble: err.Error()}
	}
	defer stdout.Close()
	defer context.AfterFunc(ctx, func() { worker.Signal(syscall.SIGTERM) })()
	_, _ = io.Copy(stdin, bytes.NewReader(input)) // if it has died, Wait says why
	_ = stdin.Close()
	for lines := json.NewDecoder(stdout); ; {
		var line report
		if lines.Decode(&line) != nil {
			return outcome{Trouble: fmt.Sprintf("the job's process ended early: %v", worker.Wait())}
		}
		if line.Outcome != nil {
			_ = worker.Wait()
			return *line.Outcome
		} else if line.Event != nil {
			line.Event.Task = r.label(j.Thread)
			r.w.say(*line.Event)
		}
	}
}

// Serve is a worker's life. It carries on if its watcher is killed, and the next watcher's worker waits for it.
func Serve(ctx context.Context, in io.Reader, out io.Writer, signals <-chan os.Signal) error {
	var o order
	if err := json.NewDecoder(in).Decode(&o); err != nil {
		return err
	}
	text.Hide([]string{"TOKEN=" + o.Token, "TOKEN=" + o.credentials()})
	var writing sync.Mutex
	send := func(line report) {
		writing.Lock()
		defer writing.Unlock()
		_ = json.NewEncoder(out).Encode(line)
	}
	w := worker{order: o, events: func(e event.Event) { send(report{Event: &e}) }, signals: make(chan os.Signal, 1)}
	stoppable, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		<-signals
		w.signals <- syscall.SIGTERM
		stop()
	}()
	result, err := w.run(stoppable)
	if err != nil {
		result.Trouble = err.Error()
	}
	for _, advice := range []string{"; nothing is lost", "; resume gives", "; or pass --no-push", "; type: git push"} { // which is for someone at a terminal
		result.Trouble, _, _ = strings.Cut(result.Trouble, advice)
	}
	result.Trouble = text.Redact(result.Trouble)
	send(report{Outcome: &result})
	return nil
}

type worker struct {
	order
	p       *workspace.Project
	events  event.Sink
	signals chan os.Signal
}

func (w *worker) run(ctx context.Context) (o outcome, err error) {
	lock := jobLock(w.Dir, w.Job.ID)
	lease, err := await(ctx, lock)
	if err != nil {
		lock.Signal(syscall.SIGTERM)
		lock.Await()
		return o, err
	}
	defer lease.Release()
	owner := proc.NewOwner()
	lease.Holder().Owner.End(time.Second)
	if err := lease.Sign(store.Holder{Owner: owner}); err != nil {
		return o, err
	}
	// Until the clone is open, the cost is known only if no earlier worker can have added to it.
	o.CostUSD, o.Priced = w.Job.CostUSD, !w.Job.Dispatched
	if w.p, err = w.openClone(ctx, owner); err != nil {
		return o, err
	}
	defer w.p.Close()
	if err := w.checkSandbox(ctx); err != nil {
		return o, err
	} else if w.Job.Role == roleReview {
		return w.review(ctx)
	}
	return w.implement(context.WithoutCancel(ctx)) // it reads the signals
}

// await takes a lock, however long another process has it.
func await(ctx context.Context, lock store.Lock) (*store.Lease, error) {
	for ctx.Err() == nil {
		if lease, err := lock.Take(0); !errors.Is(err, store.ErrHeld) {
			return lease, err
		}
		time.Sleep(50 * time.Millisecond)
	}
	return nil, ctx.Err()
}

// checkSandbox refuses a sandbox in which a token could be read.
func (w *worker) checkSandbox(ctx context.Context) error {
	if err := w.p.Configure(ctx, w.Settings); err != nil {
		return err
	}
	box, err := w.p.Pool.Sandbox().Wrap(sandbox.Spec{Owner: w.p.Owner, Agent: w.p.Config.Agent}, proc.Cmd{Argv: []string{"true"}, Dir: w.p.Repo.Dir})
	if err != nil {
		return err
	} else if i := slices.IndexFunc(w.SecretFiles, box.Shows); i >= 0 {
		return fmt.Errorf("the sandbox would show %s, which holds a token; mount less, or keep it elsewhere", w.SecretFiles[i])
	}
	return nil
}

func (w *worker) implement(ctx context.Context) (o outcome, err error) {
	tracker, err := hosts.OpenTracker(ctx, w.URL, w.Forge, w.Token, "give the personality a valid one")
	if err != nil {
		return o, err
	}
	q := *w.Job.Request
	q.From, q.Guidance = cmp.Or(q.From, w.Base), w.Guidance
	s, err := request.Start(ctx, w.p, q, request.Options{Settings: w.Settings, Events: w.events, Signals: w.signals, Answers: w.Job.Answers, Forge: tracker, Again: true})
	if err != nil {
		all, listErr := request.List(ctx, w.p.Store)
		if i := slices.IndexFunc(all, func(l request.Listing) bool { return l.ID == q.ID }); i >= 0 {
			o.CostUSD = all[i].CostUSD
		}
		o.Priced = listErr == nil
		return o, err
	}
	o = outcome{CostUSD: s.CostUSD, Priced: true, ResetAt: s.ResetAt}
	switch s.State {
	case request.Done:
		o.PR, o.Commit, o.Account = s.PR, s.Commit, cmp.Or(s.Reason, s.Account)
	case request.Asking:
		o.Questions = s.Questions
	default:
		o.Trouble = cmp.Or(s.Reason, "it was interrupted")
		o.Final = s.State == request.Failed || s.State == request.Stopped &&
			(strings.Contains(s.Reason, "_budget_usd") || slices.ContainsFunc(s.Tasks, func(t status.Row) bool { return t.State.Failed() }))
	}
	return o, nil
}
