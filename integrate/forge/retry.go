package forge

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// newWaits gives the waits between tries: 250 ms, doubling up to 4 s.
//
// The loops that use it are not backoff.Retry. That would start the waits afresh after a
// rate limit, and would end with a context's cause where callers test for its error.
func newWaits() backoff.BackOff {
	return &backoff.ExponentialBackOff{
		InitialInterval: 250 * time.Millisecond,
		Multiplier:      2,
		MaxInterval:     4 * time.Second,
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

// once makes a write that must not happen twice. It looks for the write's
// effect first, and again after any failure, since only the reply may be lost.
func (r repo) once(ctx context.Context, isDone func() (bool, error), write func() error) error {
	if done, err := isDone(); done || err != nil {
		return err
	}
	waits := newWaits()
	for try := 0; ; try++ {
		failure := write()
		if failure == nil {
			return nil
		}
		if mayHaveHappened(failure) {
			// Give a write that is still under way the time to show.
			if err := sleep(ctx, waits.NextBackOff()); err != nil {
				return err
			}
		}
		if done, err := isDone(); done || err != nil {
			return err
		}
		if !mayHaveHappened(failure) || try >= r.retries {
			return failure
		}
	}
}

func mayHaveHappened(err error) bool {
	temporary, ok := errors.AsType[*TemporaryError](err)
	return ok && temporary.unsure
}
