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
	"strings"
	"sync"
	"time"

	"github.com/cli/go-gh/v2/pkg/api"

	"autobuild/internal/text"
)

const (
	requestTimeout = time.Minute
	downDelay      = 15 * time.Second // how long callers are told to leave a forge that is down
	replyLimit     = 32 << 20
	cacheLimit     = 32 << 20
)

// transport carries every request to one forge. It talks to no other host,
// revalidates by ETag, obeys rate limits, retries what is safe to retry, and
// turns every refusal into a typed error.
type transport struct {
	base        http.RoundTripper
	origin      *url.URL
	retries     int
	login       *LoginError // the answer to a refused token
	noRedirects bool        // a read that is redirected is ErrMoved too

	limit rateLimit
	cache replyCache
}

func newTransport(site Site, retries int) *transport {
	return &transport{
		base:    http.DefaultTransport,
		origin:  site.API,
		retries: retries,
		login:   &LoginError{Host: site.Login.Host, Fix: "the token was refused; " + site.Login.Fix},
	}
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Body != nil {
		defer req.Body.Close()
	}
	if req.URL.Scheme != t.origin.Scheme || !strings.EqualFold(req.URL.Host, t.origin.Host) {
		return nil, fmt.Errorf("%s redirects to another address, which is not sent its token: update the remote's URL",
			t.origin.Host)
	}
	ctx := req.Context()
	waits := newWaits()
	for try := 0; ; try++ {
		if err := t.limit.wait(ctx); err != nil {
			return nil, err
		}
		resp, err := t.try(req)
		temporary, ok := errors.AsType[*TemporaryError](err)
		if !ok {
			return resp, err
		}
		forgeSaidWhen := !temporary.RetryAt.IsZero()
		if temporary.unsure || try >= t.retries {
			if !forgeSaidWhen {
				temporary.RetryAt = time.Now().Add(downDelay)
			}
			return nil, temporary
		}
		wait := waits.NextBackOff() // it grows with every try, used or not
		if forgeSaidWhen {
			continue // t.limit does the waiting
		}
		if err := sleep(ctx, wait); err != nil {
			return nil, err
		}
	}
}

// try makes a request once, and says what came of it. A failure that may pass is
// a *TemporaryError, whose RetryAt is zero unless the forge gave a time.
func (t *transport) try(req *http.Request) (*http.Response, error) {
	got, err := t.send(req)
	if err := req.Context().Err(); err != nil {
		return nil, err
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return nil, err
	}
	if got.code >= http.StatusBadRequest {
		err = readRefusal(got.response(req))
	}
	until := limitedUntil(got, err, time.Now())
	t.limit.holdUntil(until)

	switch {
	case t.isMove(req.Method, got.code):
		return nil, ErrMoved
	case err == nil:
		return got.response(req), nil
	case got.code == http.StatusUnauthorized:
		return nil, t.login
	}
	limited := !until.IsZero() && (got.code == http.StatusForbidden || got.code == http.StatusTooManyRequests)
	down := got.code == 0 || got.code >= http.StatusInternalServerError
	if !limited && !down {
		return nil, err
	}
	repeatable := req.Method == http.MethodGet || req.Method == http.MethodPatch
	return nil, &TemporaryError{RetryAt: until, Err: err, unsure: down && !repeatable}
}

// isMove reports whether a status is a redirect that must not be followed.
func (t *transport) isMove(method string, code int) bool {
	if t.noRedirects {
		return code/100 == 3
	}
	// net/http would follow these with a GET, and its success would pass for the write's.
	becomesGet := code >= http.StatusMovedPermanently && code <= http.StatusSeeOther
	return becomesGet && method != http.MethodGet
}

// send makes one request and reads all of its reply. With an error, the reply is zero.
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
	old, cached := t.cache.get(key)
	if cached {
		req.Header.Set("If-None-Match", old.header.Get("ETag"))
	}
	resp, err := t.base.RoundTrip(req)
	if err != nil {
		return reply{}, err
	}
	defer resp.Body.Close()
	if cached && resp.StatusCode == http.StatusNotModified {
		return old.renewed(resp.Header.Get("Date")), nil
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, resp.Body, replyLimit))
	if err != nil {
		return reply{}, err
	}
	got := reply{code: resp.StatusCode, header: resp.Header, body: body}
	if req.Method == http.MethodGet && got.code == http.StatusOK && got.header.Get("ETag") != "" {
		t.cache.put(key, got)
	}
	return got, nil
}

// readRefusal reads an error reply; Gitea's have the shape of GitHub's.
func readRefusal(resp *http.Response) error {
	parsed, _ := errors.AsType[*api.HTTPError](api.HandleHTTPError(resp)) // it returns no other type
	return &StatusError{Code: resp.StatusCode, Message: text.Head(text.Line(parsed.Message), 500)}
}

// reply is a response that has been read to its end.
type reply struct {
	code   int
	header http.Header
	body   []byte
}

func (r reply) response(req *http.Request) *http.Response {
	return &http.Response{
		StatusCode: r.code,
		Status:     http.StatusText(r.code),
		Header:     r.header.Clone(),
		Body:       io.NopCloser(bytes.NewReader(r.body)),
		Request:    req,
	}
}

// renewed is a cached reply as of date, without the rate limit that held back then.
func (r reply) renewed(date string) reply {
	r.header = r.header.Clone()
	r.header.Del("X-Ratelimit-Remaining")
	if date != "" {
		r.header.Set("Date", date)
	}
	return r
}

// replyCache keeps replies that have an ETag. Once it is full it starts again.
type replyCache struct {
	mu      sync.Mutex
	replies map[string]reply
	size    int // bytes
}

func (c *replyCache) get(key string) (reply, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	r, ok := c.replies[key]
	return r, ok
}

func (c *replyCache) put(key string, r reply) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.replies == nil || c.size > cacheLimit {
		c.replies = map[string]reply{}
		c.size = 0
	}
	c.size += len(r.body) - len(c.replies[key].body)
	c.replies[key] = r
}
