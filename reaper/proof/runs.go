package proof

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"autobuild/backlog/store"
	"autobuild/reaper"
)

// slots bounds how many checks run at once. Those that wait get a slot in the order in which they asked.
type slots chan struct{}

func (s slots) take(ctx context.Context) error {
	select {
	case s <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s slots) free() { <-s }

// run is a run of the checks, which may still be going.
type run struct {
	cancel context.CancelFunc
	begun  chan struct{} // closed once it has a slot, or needs none
	done   chan struct{}

	record store.CheckRun // zero if the result was remembered
	result reaper.Result
	took   time.Duration
	err    error
}

func (r *run) wait() (reaper.Result, error) {
	<-r.done
	return r.result, r.err
}

// memory says when a remembered result may stand for a run.
type memory int

const (
	never    memory = iota
	sameTree        // this very tree has passed, in this run. Nothing less lets a commit land
	sameCode        // a tree has been checked that differs only in its task files
)

// runs are those of one proof. They begin in the order in which they are started.
type runs struct {
	*Prover
	limit slots
	last  *run
	all   sync.WaitGroup
	made  atomic.Int32 // how many really ran
}

// start begins a run in the background.
func (rs *runs) start(ctx context.Context, c reaper.Check, m memory) *run {
	ctx, cancel := context.WithCancel(ctx)
	r := &run{cancel: cancel, begun: make(chan struct{}), done: make(chan struct{})}
	previous := rs.last
	rs.last = r
	rs.all.Go(func() {
		defer close(r.done)
		defer cancel()
		begin := sync.OnceFunc(func() { close(r.begun) })
		defer begin()
		if previous != nil {
			<-previous.begun
		}
		r.err = rs.recallOrRun(ctx, r, c, m, begin)
	})
	return r
}

// giveUp cancels a run that goes on for longer than patience, from its start or from now if that is later.
func (rs *runs) giveUp(r *run, patience time.Duration) {
	rs.all.Go(func() {
		<-r.begun
		timer := time.AfterFunc(patience, r.cancel)
		defer timer.Stop()
		<-r.done
	})
}

func (rs *runs) recallOrRun(ctx context.Context, r *run, c reaper.Check, m memory, begin func()) error {
	code, err := codeID(rs.p, c.Commit)
	if err != nil {
		return err
	}
	switch m {
	case sameTree:
		commit, err := rs.p.Repo.ReadCommit(c.Commit)
		if err != nil {
			return err
		}
		if rs.passes.Has(commit.Tree, c.Commands) && rs.recall(r, code, c) && r.result.Failure == nil {
			return nil
		}
	case sameCode:
		release, err := rs.claim(ctx, rs.results.file(code, c.Commands), begin)
		if err != nil {
			return err
		}
		defer release()
		if rs.recall(r, code, c) {
			return nil
		}
	case never:
	}
	if err := rs.limit.take(ctx); err != nil {
		return err
	}
	defer rs.limit.free()
	begin()
	rs.made.Add(1)
	r.record, r.result, err = rs.Check(ctx, c)
	r.took = r.record.End.Sub(r.record.Start)
	return err
}

func (rs *runs) recall(r *run, code string, c reaper.Check) bool {
	known, found := rs.results.get(code, c.Commands)
	r.result, r.took = known.Result, known.Took
	return found
}

// claim waits until no other proof is making the same run, so that its result can be shared.
func (p *Prover) claim(ctx context.Context, key string, waiting func()) (release func(), err error) {
	ours := make(chan struct{})
	for {
		theirs, taken := p.running.LoadOrStore(key, ours)
		if !taken {
			return func() {
				p.running.Delete(key)
				close(ours)
			}, nil
		}
		waiting()
		select {
		case <-theirs.(chan struct{}):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
