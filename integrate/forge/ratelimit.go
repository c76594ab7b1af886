package forge

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	// longestWait is the most that a request sleeps; a longer wait is the caller's to schedule.
	longestWait = 5 * time.Second
	// limitDelay is the wait after a limit that does not say when it lifts.
	limitDelay = time.Minute
)

// rateLimit holds every request back until the time that the forge has asked for.
type rateLimit struct {
	mu        sync.Mutex
	notBefore time.Time
}

func (l *rateLimit) holdUntil(until time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if until.After(l.notBefore) {
		l.notBefore = until
	}
}

// wait sleeps until the limit lifts or, if that is far off, returns a *TemporaryError.
func (l *rateLimit) wait(ctx context.Context) error {
	l.mu.Lock()
	until := l.notBefore
	l.mu.Unlock()
	if time.Until(until) > longestWait {
		return &TemporaryError{RetryAt: until, Err: errors.New("it limits our requests")}
	}
	return sleep(ctx, time.Until(until))
}

// limitedUntil is when a reply allows the next request, or zero if it sets no limit.
func limitedUntil(got reply, failure error, now time.Time) time.Time {
	if wait, ok := statedWait(got.header, now); ok {
		return now.Add(wait)
	}
	// GitHub's secondary limit can be told from a plain refusal only by its words.
	refusal, refused := errors.AsType[*StatusError](failure)
	secondary := refused && refusal.Code == http.StatusForbidden && strings.Contains(refusal.Message, "rate limit")
	if secondary || got.code == http.StatusTooManyRequests {
		return now.Add(limitDelay)
	}
	return time.Time{}
}

// statedWait reads how long a reply's headers ask us to wait.
func statedWait(header http.Header, now time.Time) (time.Duration, bool) {
	// The forge's times are by its own clock.
	theirNow, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		theirNow = now
	}
	after := header.Get("Retry-After")
	if seconds, err := strconv.Atoi(after); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	if at, err := http.ParseTime(after); err == nil {
		return at.Sub(theirNow), true
	}
	reset, err := strconv.ParseInt(header.Get("X-Ratelimit-Reset"), 10, 64)
	if err == nil && header.Get("X-Ratelimit-Remaining") == "0" {
		return time.Unix(reset, 0).Sub(theirNow), true
	}
	return 0, false
}
