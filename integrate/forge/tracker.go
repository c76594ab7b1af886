package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// Tracker is a repository's issues and pull requests, as one account sees them. It keeps the promises of Forge.
// Once the repository has another address, every request fails with ErrMoved.
type Tracker interface {
	Forge
	// DefaultBranch is the branch that a clone checks out.
	DefaultBranch(ctx context.Context) (string, error)
	// Changed lists the issues and pull requests that changed at or after since.
	Changed(ctx context.Context, since time.Time) (Changes, error)
	// Thread reads one of them in full, or returns ErrNotFound.
	Thread(ctx context.Context, number int) (Thread, error)
	// Review posts a review that neither approves nor asks for changes, unless
	// this account has posted one with that very body.
	Review(ctx context.Context, number int, review NewReview) error
}

// Changes is the reply to Changed.
type Changes struct {
	Now     time.Time         // by the forge's clock
	Updated map[int]time.Time // by number
}

// Thread is an issue or a pull request. Its Post is the opening one, and its Editors include those of the title.
type Thread struct {
	Post
	Number int
	Title  string
	Open   bool
	Labels []Label // those that it has now
	Posts  []Post  // comments, reviews and line comments, oldest first
	Pull   *Pull   // nil for an issue
	// Writers, on a forge that forgets edits of the opening text, are all who could have made one.
	Writers []string
}

// Post is something that a person wrote.
type Post struct {
	ID           string // stable, and unique in its thread
	Author, Body string
	Time         time.Time
	Path         string // of a line comment
	Line         int
	Approves     bool
	// Editors are those who have changed the text; "" is a person who cannot be named.
	// Gitea does not say who edited, so there it is everyone who could have.
	Editors []string
}

// Label is the latest setting of a label.
type Label struct {
	ID, Name, By string
	Time         time.Time
}

// Pull is what a pull request has and an issue does not.
type Pull struct {
	Draft bool
	// Fork says that the commits come from another repository. ForkOwner is "" if that is gone.
	Fork      bool
	ForkOwner string
}

// NewReview is a review of one commit.
type NewReview struct {
	Commit, Body string
	Lines        []LineComment
}

// LineComment is about a line of a file's new version, which must be in the diff.
type LineComment struct {
	Path string `json:"path"`
	Line int    `json:"line"`
	Body string `json:"body"`
}

type tracker struct {
	repo
}

func (t tracker) DefaultBranch(ctx context.Context) (string, error) {
	return t.Driver.DefaultBranch(ctx)
}

func (t tracker) Thread(ctx context.Context, number int) (Thread, error) {
	thread, err := t.Driver.Thread(ctx, number)
	if errors.Is(err, ErrMoved) { // or only the issue has, to another repository
		err = ErrNotFound
	}
	slices.SortStableFunc(thread.Posts, func(a, b Post) int { return a.Time.Compare(b.Time) })
	return thread, err
}

func (t tracker) Review(ctx context.Context, number int, review NewReview) error {
	me, err := t.Whoami(ctx)
	if err = cmp.Or(err, t.fits(review.Body)); err != nil {
		return err
	}
	return t.once(ctx, func() (bool, error) {
		reviews, err := t.Driver.Reviews(ctx, number)
		return slices.ContainsFunc(reviews, func(f Feedback) bool {
			return f.Kind == KindReview && f.Author == me && strings.TrimSpace(f.Body) == strings.TrimSpace(review.Body)
		}), err
	}, func() error { return t.Driver.Review(ctx, number, review) })
}

// Refused reports whether the forge understood a request and said no, so that asking again will not help.
func Refused(err error) bool {
	refusal, ok := errors.AsType[*StatusError](err)
	return ok && refusal.Code < http.StatusInternalServerError && refusal.Code != http.StatusTooManyRequests &&
		!errors.As(err, new(*TemporaryError))
}

// SetLabel records that a label was set, if the thread still has it.
func (t *Thread) SetLabel(id int64, name, by string, at time.Time) {
	for i, l := range t.Labels {
		if l.Name == name {
			t.Labels[i] = Label{fmt.Sprint("label-", id), name, by, at}
		}
	}
}

// OpeningID is the ID of a thread's opening post.
const OpeningID = "opened"
