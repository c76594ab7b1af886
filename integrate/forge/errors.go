package forge

import (
	"errors"
	"fmt"
	"net/http"
	"time"
)

// Errors to test for with errors.Is.
var (
	ErrUnknownHost = errors.New("the remote is not on a known GitHub, Gitea or Forgejo host")
	ErrNotFound    = errors.New("not found on the forge")
	ErrMoved       = errors.New("the repository has moved: update the remote's URL")
	ErrHeadMoved   = errors.New("the pull request's head is not the commit that was tested")
	ErrNotYet      = errors.New("the forge does not allow the merge yet")
	ErrMerged      = errors.New("the pull request is already merged")
	ErrClosed      = errors.New("the pull request is closed")
)

// LoginError reports that there is no token for a host, or that the host refused it.
type LoginError struct{ Host, Fix string }

func (e *LoginError) Error() string { return fmt.Sprintf("not logged in to %s: %s", e.Host, e.Fix) }

// TemporaryError reports a forge that is down, or that limits our requests.
type TemporaryError struct {
	RetryAt time.Time
	Err     error

	// unsure marks a write that was not retried because it may have happened.
	unsure bool
}

func (e *TemporaryError) Error() string { return "the forge is unavailable for now: " + e.Err.Error() }

func (e *TemporaryError) Unwrap() error { return e.Err }

// StatusError is a reply that says no.
type StatusError struct {
	Code    int
	Message string
}

func (e *StatusError) Error() string { return fmt.Sprintf("HTTP %d: %s", e.Code, e.Message) }

// Is makes a 404 or a 410 count as ErrNotFound.
func (e *StatusError) Is(target error) bool {
	return target == ErrNotFound && (e.Code == http.StatusNotFound || e.Code == http.StatusGone)
}

// HasStatus reports whether err is a refusal with this HTTP status.
func HasStatus(err error, code int) bool {
	refusal, ok := errors.AsType[*StatusError](err)
	return ok && refusal.Code == code
}

// Refused reports whether the forge understood a request and said no, so that asking again will not help.
func Refused(err error) bool {
	if _, temporary := errors.AsType[*TemporaryError](err); temporary {
		return false
	}
	refusal, ok := errors.AsType[*StatusError](err)
	return ok && refusal.Code < http.StatusInternalServerError && refusal.Code != http.StatusTooManyRequests
}
