package scheduler

import (
	"context"
	"time"
)

// pack packs the repository's loose objects if there are many, and reports whether all went well.
func (l *loop) pack(ctx context.Context) bool {
	err := l.p.Repo.Pack(ctx)
	if err != nil && ctx.Err() == nil {
		l.warn("git's loose objects could not be packed: " + err.Error())
	}
	return err == nil
}

// keepPacked packs now and then, until ctx ends or packing fails.
func (l *loop) keepPacked(ctx context.Context) {
	const longestPause = 30 * time.Second
	for pause := time.Second; ; pause = min(2*pause, longestPause) {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		if !l.pack(ctx) {
			return
		}
	}
}
