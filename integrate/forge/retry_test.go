package forge

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// scripted makes a transport whose server gives these replies in turn, and then repeats the last.
// A reply is a status and headers, as in "429 Retry-After=2". sent gets the time of each request.
func scripted(retries int, sent *[]time.Duration, replies ...string) *transport {
	start := time.Now()
	site := Site{API: &url.URL{Scheme: "https", Host: "forge.example"}, Login: LoginError{"forge.example", "log in"}}
	t := newTransport(site, retries)
	t.base = roundTripper(func(*http.Request) (*http.Response, error) {
		words := strings.Fields(replies[min(len(*sent), len(replies)-1)])
		*sent = append(*sent, time.Since(start))
		code, err := strconv.Atoi(words[0])
		if err != nil {
			return nil, errors.New(words[0])
		}
		header := http.Header{"Content-Type": {"application/json"}}
		for _, word := range words[1:] {
			name, value, _ := strings.Cut(word, "=")
			header.Set(name, value)
		}
		body := io.NopCloser(strings.NewReader(`{"message":"no"}`))
		return &http.Response{StatusCode: code, Header: header, Body: body}, nil
	})
	return t
}

func request(ctx context.Context, t *transport, method string) error {
	req, err := http.NewRequestWithContext(ctx, method, "https://forge.example/x", nil)
	if err != nil {
		return err
	}
	_, err = t.RoundTrip(req)
	return err
}

func describe(err error) string {
	if temporary, ok := errors.AsType[*TemporaryError](err); ok {
		return fmt.Sprintf("%v; again in %v; unsure=%t", temporary.Err, time.Until(temporary.RetryAt), temporary.unsure)
	}
	return fmt.Sprint(err)
}

func TestTransportRetries(t *testing.T) {
	for _, c := range []struct {
		method        string
		retries       int
		replies, sent string
		want          string
	}{
		{"GET", 2, "200", "[0s]", "<nil>"},
		{"GET", 2, "reset,502,200", "[0s 250ms 750ms]", "<nil>"},
		{"GET", 0, "503", "[0s]", "HTTP 503: no; again in 15s; unsure=false"},
		{"GET", 6, "503", "[0s 250ms 750ms 1.75s 3.75s 7.75s 11.75s]", "HTTP 503: no; again in 15s; unsure=false"},
		{"GET", 3, "503,429 Retry-After=2,503,200", "[0s 250ms 2.25s 3.25s]", "<nil>"},
		{"GET", 2, "429", "[0s]", "it limits our requests; again in 1m0s; unsure=false"},
		{"GET", 0, "429 Retry-After=2", "[0s]", "HTTP 429: no; again in 2s; unsure=false"},
		{"PATCH", 2, "503,200", "[0s 250ms]", "<nil>"},
		{"POST", 2, "503", "[0s]", "HTTP 503: no; again in 15s; unsure=true"},
		{"PUT", 2, "reset", "[0s]", "reset; again in 15s; unsure=true"},
		{"POST", 2, "403 Retry-After=1,201", "[0s 1s]", "<nil>"},
		{"GET", 2, "403", "[0s]", "HTTP 403: no"},
		{"GET", 2, "401", "[0s]", "not logged in to forge.example: the token was refused; log in"},
		{"GET", 2, "301", "[0s]", "<nil>"},
		{"POST", 2, "301", "[0s]", ErrMoved.Error()},
		{"POST", 2, "307", "[0s]", "<nil>"},
	} {
		synctest.Test(t, func(t *testing.T) {
			var sent []time.Duration
			err := request(t.Context(), scripted(c.retries, &sent, strings.Split(c.replies, ",")...), c.method)
			if fmt.Sprint(sent) != c.sent || describe(err) != c.want {
				t.Errorf("%s with %s: sent at %v, got %q; want %s, %q",
					c.method, c.replies, sent, describe(err), c.sent, c.want)
			}
		})
	}
}

func TestOnce(t *testing.T) {
	lost := &TemporaryError{Err: errors.New("lost"), unsure: true}
	refused := errors.New("refused")
	for _, c := range []struct {
		name    string
		failure error // of every write
		shows   int   // the number of writes after which the effect shows
		steps   string
		want    error
	}{
		{"already done", nil, 0, "look@0s", nil},
		{"first time", nil, 9, "look@0s write", nil},
		{"only the reply was lost", lost, 1, "look@0s write look@250ms", nil},
		{"always lost", lost, 9, "look@0s write look@250ms write look@750ms write look@1.75s", lost},
		{"refused", refused, 9, "look@0s write look@0s", refused},
		{"refused because it is done", refused, 1, "look@0s write look@0s", nil},
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			var steps []string
			writes := 0
			done := func() (bool, error) {
				steps = append(steps, fmt.Sprint("look@", time.Since(start)))
				return writes >= c.shows, nil
			}
			write := func() error {
				steps = append(steps, "write")
				writes++
				return c.failure
			}
			err := repo{retries: 2}.once(t.Context(), done, write)
			if got := strings.Join(steps, " "); got != c.steps || !errors.Is(err, c.want) {
				t.Errorf("%s: got %s, %v; want %s, %v", c.name, got, err, c.steps, c.want)
			}
		})
	}
}

func TestAWaitEndsWithTheContextsOwnError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeoutCause(t.Context(), time.Millisecond, errors.New("a cause"))
		defer cancel()
		var sent []time.Duration
		err := request(ctx, scripted(2, &sent, "503"), "GET")
		if !errors.Is(err, context.DeadlineExceeded) || len(sent) != 1 {
			t.Errorf("got %v after %d requests", err, len(sent))
		}
	})
}
