package fleet

import (
	"context"
	"fmt"
	"time"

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
	for n := 0; ; n++ {
		failure := try()
		if failure == nil {
			return nil
		}
		if tip, err := r.tip(ctx, ref); err == nil {
			switch judge(tip) {
			case succeeded:
				return nil
			case jobLost:
				return ErrLost
			}
		}
		if n == transferTries-1 || ctx.Err() != nil {
			return fmt.Errorf("the remote %s: %s", r.name, text.Head(text.Line(text.Redact(failure.Error())), 500))
		}
		time.Sleep(firstWait << n)
	}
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
