package forge

import (
	"context"
	"errors"
	"fmt"
	"slices"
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
	// Labelled lists the open issues that have a label, ignoring its case, in order. It leaves pull requests out.
	Labelled(ctx context.Context, label string) ([]int, error)
	// Blockers returns the addresses of the issues that the forge lists as blocking one, if it keeps such a list.
	Blockers(ctx context.Context, number int) ([]string, error)
	// CanWrite reports whether a login is known to have write access.
	CanWrite(ctx context.Context, login string) (bool, error)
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
	URL    string // of its page
	Title  string
	Open   bool
	Labels []Label // those that it has now
	Posts  []Post  // comments, reviews and line comments, oldest first
	Pull   *Pull   // nil for an issue
	// Writers, on a forge that forgets edits of the opening text, are all who could have made one.
	Writers []string
}

// OpeningID is the ID of a thread's opening post.
const OpeningID = "opened"

// SetLabel records that a label was set, if the thread still has it.
func (t *Thread) SetLabel(id int64, name, by string, at time.Time) {
	for i, label := range t.Labels {
		if label.Name == name {
			t.Labels[i] = Label{ID: fmt.Sprint("label-", id), Name: name, By: by, Time: at}
		}
	}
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
	// Where the Host GuessesEditors, it is everyone who could have.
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

// tracker keeps the promises of Tracker, in the same way for every driver.
type tracker struct{ repo }

func (t tracker) DefaultBranch(ctx context.Context) (string, error) {
	return t.driver.DefaultBranch(ctx)
}

func (t tracker) Changed(ctx context.Context, since time.Time) (Changes, error) {
	return t.driver.Changed(ctx, since)
}

func (t tracker) Thread(ctx context.Context, number int) (Thread, error) {
	thread, err := t.driver.Thread(ctx, number)
	if errors.Is(err, ErrMoved) { // perhaps only the issue has, to another repository
		return Thread{}, ErrNotFound
	}
	if err != nil {
		return Thread{}, err
	}
	slices.SortStableFunc(thread.Posts, func(a, b Post) int { return a.Time.Compare(b.Time) })
	return thread, nil
}

func (t tracker) Labelled(ctx context.Context, label string) ([]int, error) {
	numbers, err := t.driver.Labelled(ctx, label)
	slices.Sort(numbers)
	return slices.Compact(numbers), err // a new issue can push another onto a second page
}

func (t tracker) Blockers(ctx context.Context, number int) ([]string, error) {
	addresses, err := t.driver.Blockers(ctx, number)
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	return addresses, err
}

func (t tracker) CanWrite(ctx context.Context, login string) (bool, error) {
	canWrite, err := t.driver.CanWrite(ctx, login)
	if Refused(err) { // no such user, or this account may not ask
		return false, nil
	}
	return canWrite, err
}

func (t tracker) Review(ctx context.Context, number int, review NewReview) error {
	me, err := t.Whoami(ctx)
	if err != nil {
		return err
	}
	if err := t.checkSize(review.Body); err != nil {
		return err
	}
	isThisReview := func(f Feedback) bool {
		return f.Kind == KindReview && f.Author == me && sameText(f.Body, review.Body)
	}
	isPosted := func() (bool, error) {
		reviews, err := t.driver.Reviews(ctx, number)
		return slices.ContainsFunc(reviews, isThisReview), err
	}
	return t.once(ctx, isPosted, func() error { return t.driver.Review(ctx, number, review) })
}
