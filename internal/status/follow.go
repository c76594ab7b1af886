package status

import (
	"context"
	"os"
	"slices"
	"time"

	"autobuild/backlog/store"
	"autobuild/internal/workspace"
)

// Follow returns a function that reads the status of the committed tasks again and again.
// While no record is written, a call starts no process. It is for one goroutine.
func Follow(ctx context.Context, p *workspace.Project) func() (*Overview, error) {
	cache := &recordCache{p: p}
	return func() (*Overview, error) { return read(ctx, p, false, cache.records) }
}

// recordCache reads the records again only when git's files of refs have changed.
type recordCache struct {
	p      *workspace.Project
	known  map[string]*store.Record
	readAt time.Time
}

func (c *recordCache) records(ctx context.Context) (map[string]*store.Record, error) {
	if !c.stale() {
		return c.known, nil
	}
	now := time.Now()
	fresh, err := c.p.Records(ctx, c.known)
	if err != nil {
		return nil, err
	}
	c.known = fresh
	c.readAt = now
	return fresh, nil
}

func (c *recordCache) stale() bool {
	const (
		lag    = 2 * time.Second  // the most by which a file's time may lag
		maxAge = 30 * time.Second // for a file system whose clock is not ours
	)
	if time.Since(c.readAt) > maxAge {
		return true
	}
	written := func(name string) bool {
		info, err := os.Stat(c.p.Repo.Path(name))
		return err == nil && info.ModTime().After(c.readAt.Add(-lag))
	}
	return slices.ContainsFunc([]string{"refs/autobuild/tasks", "packed-refs", "reftable"}, written)
}
