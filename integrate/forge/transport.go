package forge

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/cli/go-gh/v2/pkg/api"

	"autobuild/internal/text"
)

const (
	requestTimeout = time.Minute
	// longestWait is the most that a request sleeps; a longer wait is the caller's to schedule.
	longestWait = 5 * time.Second
	downDelay   = 15 * time.Second
	limitDelay  = time.Minute
	replyLimit  = 32 << 20
	cacheLimit  = 32 << 20
)

// transport carries every request to one forge. It talks to no other host,
// revalidates by ETag, obeys rate limits, retries what is safe to retry, and
// turns every refusal into a typed error.
type transport struct {
	base        http.RoundTripper
	origin      *url.URL
	retries     int
	login       *LoginError
	noRedirects bool // a read that is redirected is ErrMoved too

	mu        sync.Mutex
	notBefore time.Time
	cache     map[string]reply
	cached    int // bytes
}

func newTransport(site Site, retries int) *transport {
	refused := &LoginError{Host: site.Login.Host, Fix: "the token was refused; " + site.Login.Fix}
	return &transport{base: http.DefaultTransport, origin: site.API, retries: retries, login: refused}
}

type reply struct {
	code   int
	header http.Header
	body   []byte
}

func (r reply) response(req *http.Request) *http.Response {
	return &http.Response{
		StatusCode: r.code, Status: http.StatusText(r.code), Header: r.header.Clone(),
		Body: io.NopCloser(bytes.NewReader(r.body)), Request: req,
	}
}

// StatusError is a reply that says no.
type StatusError struct {
	Code    int
	Message string
}

func (e *StatusError) Error() string { return fmt.Sprintf("HTTP %d: %s", e.Code, e.Message) }

func (e *StatusError) Is(target error) bool {
	return target == ErrNotFound && (e.Code == http.StatusNotFound || e.Code == http.StatusGone)
}

// HasStatus reports whether err is a refusal with this HTTP status.
func HasStatus(err error, code int) bool {
	refusal, ok := errors.AsType[*StatusError](err)
	return ok && refusal.Code == code
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Body != nil {
		defer req.Body.Close()
	}
	if req.URL.Scheme != t.origin.Scheme || !strings.EqualFold(req.URL.Host, t.origin.Host) {
		return nil, fmt.Errorf("%s redirects to another address, which is not sent its token: update the remote's URL", t.origin.Host)
	}
	ctx := req.Context()
	for try := 0; ; try++ {
		if err := t.awaitLimit(ctx); err != nil {
			return nil, err
		}
		got, err := t.send(req)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
			return nil, err
		}
		if err == nil && got.code >= http.StatusBadRequest {
			err = refusal(got.response(req))
		}
		until := limitedUntil(got, err, time.Now())
		t.holdUntil(until)
		limited := !until.IsZero() && (got.code == http.StatusForbidden || got.code == http.StatusTooManyRequests)
		down := got.code == 0 || got.code >= http.StatusInternalServerError
		switch {
		case t.noRedirects && got.code/100 == 3:
			return nil, ErrMoved
		case err == nil && req.Method != http.MethodGet && got.code >= http.StatusMovedPermanently && got.code <= http.StatusSeeOther:
			// net/http would follow with a GET, and its success would pass for the write's.
			return nil, ErrMoved
		case err == nil:
			return got.response(req), nil
		case got.code == http.StatusUnauthorized:
			return nil, t.login
		case !limited && !down:
			return nil, err
		}
		unsure := down && req.Method != http.MethodGet && req.Method != http.MethodPatch
		if unsure || try >= t.retries {
			if until.IsZero() {
				until = time.Now().Add(downDelay)
			}
			return nil, &TemporaryError{RetryAt: until, Err: err, unsure: unsure}
		}
		if until.IsZero() {
			if err := sleep(ctx, backoff(try)); err != nil {
				return nil, err
			}
		}
	}
}

// send makes one request and reads all of its reply.
func (t *transport) send(req *http.Request) (reply, error) {
	ctx, cancel := context.WithTimeout(req.Context(), requestTimeout)
	defer cancel()
	req = req.Clone(ctx)
	if req.GetBody != nil {
		body, err := req.GetBody()
		if err != nil {
			return reply{}, err
		}
		req.Body = body
	}
	key := req.Method + " " + req.URL.String()
	t.mu.Lock()
	old, known := t.cache[key]
	t.mu.Unlock()
	if known {
		req.Header.Set("If-None-Match", old.header.Get("ETag"))
	}
	resp, err := t.base.RoundTrip(req)
	if err != nil {
		return reply{}, err
	}
	defer resp.Body.Close()
	if known && resp.StatusCode == http.StatusNotModified {
		old.header = old.header.Clone()
		old.header.Del("X-Ratelimit-Remaining")
		if date := resp.Header.Get("Date"); date != "" {
			old.header.Set("Date", date)
		}
		return old, nil
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, resp.Body, replyLimit))
	if err != nil {
		return reply{}, err
	}
	got := reply{resp.StatusCode, resp.Header, body}
	if req.Method == http.MethodGet && got.code == http.StatusOK && got.header.Get("ETag") != "" {
		t.remember(key, got)
	}
	return got, nil
}

func (t *transport) remember(key string, got reply) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.cache == nil || t.cached > cacheLimit {
		t.cache, t.cached = map[string]reply{}, 0
	}
	t.cached += len(got.body) - len(t.cache[key].body)
	t.cache[key] = got
}

// refusal reads an error reply; Gitea's have the shape of GitHub's.
func refusal(resp *http.Response) error {
	parsed, _ := errors.AsType[*api.HTTPError](api.HandleHTTPError(resp))
	return &StatusError{resp.StatusCode, text.Head(text.Line(parsed.Message), 500)}
}

// limitedUntil is when a reply allows the next request, or zero if it sets no limit.
func limitedUntil(got reply, err error, now time.Time) time.Time {
	// The forge's times are by its own clock.
	theirs, dateErr := http.ParseTime(got.header.Get("Date"))
	if dateErr != nil {
		theirs = now
	}
	after := got.header.Get("Retry-After")
	if seconds, err := strconv.Atoi(after); err == nil {
		return now.Add(time.Duration(seconds) * time.Second)
	}
	if at, err := http.ParseTime(after); err == nil {
		return now.Add(at.Sub(theirs))
	}
	if reset, err := strconv.ParseInt(got.header.Get("X-Ratelimit-Reset"), 10, 64); err == nil && got.header.Get("X-Ratelimit-Remaining") == "0" {
		return now.Add(time.Unix(reset, 0).Sub(theirs))
	}
	if got.code == http.StatusTooManyRequests || (got.code == http.StatusForbidden && strings.Contains(err.Error(), "rate limit")) {
		return now.Add(limitDelay)
	}
	return time.Time{}
}

func (t *transport) holdUntil(until time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if until.After(t.notBefore) {
		t.notBefore = until
	}
}

func (t *transport) awaitLimit(ctx context.Context) error {
	t.mu.Lock()
	until := t.notBefore
	t.mu.Unlock()
	if time.Until(until) > longestWait {
		return &TemporaryError{RetryAt: until, Err: errors.New("it limits our requests")}
	}
	return sleep(ctx, time.Until(until))
}

func backoff(try int) time.Duration { return 250 * time.Millisecond << min(try, 4) }

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
