package fleet

import (
	"context"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"

	"autobuild/internal/text"
)

// A transfer is tried so often, with a wait that doubles each time.
const (
	transferTries = 4
	firstWait     = 200 * time.Millisecond
)

// verdict is what became of one try at a transfer.
type verdict int

const (
	tryAgain verdict = iota
	succeeded
	jobLost
)

// transfer tries a fetch or a push of ref a few times. After each failure judge is shown where the ref is on the
// remote, since a push may have arrived although it failed, and the ref may have gone or been moved.
func (r *Remote) transfer(ctx context.Context, ref string, try func() error, judge func(tip string) verdict) error {
	var failure error // the latest, which says more than the end of ctx
	tryOnce := func() (verdict, error) {
		failure = try()
		if failure == nil {
			return succeeded, nil
		}
		if tip, err := r.tip(ctx, ref); err == nil {
			if v := judge(tip); v != tryAgain {
				return v, nil
			}
		}
		return tryAgain, failure
	}
	waits := &backoff.ExponentialBackOff{InitialInterval: firstWait, Multiplier: 2, MaxInterval: time.Second}
	v, err := backoff.Retry(ctx, tryOnce,
		backoff.WithBackOff(waits),
		backoff.WithMaxTries(transferTries),
		backoff.WithMaxElapsedTime(0)) // each try has its own limit
	switch {
	case err != nil:
		return fmt.Errorf("the remote %s: %s", r.name, text.Head(text.Line(text.Redact(failure.Error())), 500))
	case v == jobLost:
		return ErrLost
	}
	return nil
}

// ifGone is a judge for transfer that gives v once the remote has no such ref.
func ifGone(v verdict) func(tip string) verdict {
	return func(tip string) verdict {
		if tip == "" {
			return v
		}
		return tryAgain
	}
}
