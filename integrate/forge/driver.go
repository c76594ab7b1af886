package forge

import (
	"context"
	"time"
)

// Driver is what differs between forges: bare requests to one repository, with no second try.
// This package adds the retries, and makes sure that no write happens twice.
//
// A driver sends every request through the transport that it was made with, which turns each
// refusal into a typed error.
type Driver interface {
	// Whoami returns the login that the token belongs to.
	Whoami(ctx context.Context) (string, error)
	// BodyLimit is the most bytes that a body or a comment may have.
	BodyLimit() int
	// DefaultBranch is the branch that a clone checks out.
	DefaultBranch(ctx context.Context) (string, error)
	// CanWrite reports whether a login is known to have write access.
	CanWrite(ctx context.Context, login string) (bool, error)
	// Protected reports whether a branch has rules that may refuse this account's push.
	Protected(ctx context.Context, branch string) (bool, error)
	// Styles says which ways to merge the repository allows.
	Styles(ctx context.Context) (map[Style]bool, error)
	// Checks returns the latest result of each check on a commit.
	Checks(ctx context.Context, sha string) ([]Check, error)

	// ListPRs returns the numbers of the pull requests from a branch of the repository itself.
	ListPRs(ctx context.Context, head string) ([]int, error)
	PR(ctx context.Context, number int) (PR, error)
	CreatePR(ctx context.Context, pr NewPR) (PR, error)
	EditPR(ctx context.Context, number int, edit Edit) error
	// Merge must fail unless the pull request's head is still this commit.
	Merge(ctx context.Context, number int, head string, style Style) error

	// Comments returns the comments on the whole of an issue or a pull request.
	Comments(ctx context.Context, number int) ([]Feedback, error)
	Comment(ctx context.Context, number int, body string) error
	// Reviews returns the submitted reviews, oldest first, and their line comments.
	Reviews(ctx context.Context, number int) ([]Feedback, error)
	// Review posts a review that neither approves nor asks for changes.
	Review(ctx context.Context, number int, review NewReview) error

	// Changed lists the issues and pull requests that changed at or after since.
	Changed(ctx context.Context, since time.Time) (Changes, error)
	// Thread reads one of them in full. Its posts may be in any order.
	Thread(ctx context.Context, number int) (Thread, error)
	// Labelled lists the open issues that have a label, ignoring its case.
	Labelled(ctx context.Context, label string) ([]int, error)
	// Blockers returns the addresses of the issues that the forge lists as blocking one.
	Blockers(ctx context.Context, number int) ([]string, error)
}
