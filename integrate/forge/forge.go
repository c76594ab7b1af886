// Package forge opens, reads and merges pull requests on GitHub, Gitea and Forgejo.
//
// It holds what all forges share: the types, the retries and the transport. Each forge
// is a Host, in a package below this one. Package hosts opens the right one for a remote.
//
// Every text that it returns is as people wrote it: pass it through
// internal/text before showing it.
//
// It is not part of autobuild's library: its names may change in any release.
package forge

import (
	"context"
	"fmt"
	"time"
)

// Forge is one repository on a forge. It is safe for concurrent use. Any
// request can fail with a *TemporaryError or a *LoginError, and any may be
// repeated after a failure or a kill without happening twice.
type Forge interface {
	// Whoami returns the login that the token belongs to.
	Whoami(ctx context.Context) (string, error)
	// FindPR returns the open pull request from a branch of this repository,
	// else the newest in any state, else ErrNotFound.
	FindPR(ctx context.Context, head string) (PR, error)
	// PR returns a pull request, or ErrNotFound.
	PR(ctx context.Context, number int) (PR, error)
	// CreatePR opens a pull request, or returns the one already open for its head.
	CreatePR(ctx context.Context, pr NewPR) (PR, error)
	// EditPR changes the base, the title or the body of a pull request.
	EditPR(ctx context.Context, number int, edit Edit) error
	// CI sums up the checks that have reported on a commit.
	CI(ctx context.Context, sha string) (CI, error)
	// Feedback returns all that was said on a pull request, oldest first, our own comments included.
	Feedback(ctx context.Context, number int) ([]Feedback, error)
	// Comment posts body, unless the pull request has a comment with that very text.
	Comment(ctx context.Context, number int, body string) error
	// Merge merges a pull request whose head is still testedHead, and asks for
	// no branch to be deleted. It uses style if the repository allows it, else
	// the first allowed of Merge, Squash and Rebase. It refuses with
	// ErrHeadMoved, ErrNotYet, ErrMerged or ErrClosed.
	Merge(ctx context.Context, number int, testedHead string, style Style) error
	// Protected reports whether a branch has rules that may refuse this account's push.
	Protected(ctx context.Context, branch string) (bool, error)
	// BodyLimit is the most bytes that a body or a comment may have.
	BodyLimit() int
}

// State is where a pull request stands.
type State string

// The states of a pull request. Closed means closed without being merged.
const (
	StateOpen   State = "open"
	StateMerged State = "merged"
	StateClosed State = "closed"
)

// Conflict says whether a pull request conflicts with its base.
type Conflict string

// Gitea gives one answer for "conflicts", "still looking" and "draft", so it
// is never reported as ConflictYes. Settle ConflictUnknown with git.
const (
	ConflictUnknown Conflict = "unknown"
	ConflictNo      Conflict = "no"
	ConflictYes     Conflict = "yes"
)

// PR is a pull request. Head and Base are branch names.
type PR struct {
	Number              int
	URL, Body           string
	State               State
	Head, HeadSHA, Base string
	Draft               bool
	Conflict            Conflict

	// Held is why the forge would not merge it now, where it says so in advance.
	Held string
}

// NewPR describes a pull request to open.
type NewPR struct {
	Head, Base, Title, Body string
	Draft                   bool
}

// Edit is a change to a pull request. An empty field is left as it is.
type Edit struct{ Base, Title, Body string }

// CIState is the outcome of one check, or of all those on a commit.
type CIState string

// One failure makes a commit CIFailed, even while other checks run. CINone is
// also what a commit has just after a push, before its checks have begun.
const (
	CINone    CIState = "none"
	CIPending CIState = "pending"
	CIPassed  CIState = "passed"
	CIFailed  CIState = "failed"
)

// CI is what the forge's checks say of a commit.
type CI struct {
	State  CIState
	Failed []Check // by name
}

// Check is a commit status or a check run.
type Check struct {
	Name, Description, URL string
	State                  CIState
}

// CheckState reads a forge's word for the state of a status or the conclusion of a check run.
func CheckState(word string) CIState {
	switch word {
	case "success", "neutral", "skipped", "warning":
		return CIPassed
	case "", "pending", "action_required", "stale":
		return CIPending
	}
	return CIFailed
}

// Kind is a kind of Feedback.
type Kind string

// The kinds of Feedback.
const (
	KindReview      Kind = "review"
	KindLineComment Kind = "line-comment"
	KindComment     Kind = "comment"
)

// Feedback is a review, a comment on a line, or a comment on the whole pull request.
type Feedback struct {
	ID           string // stable, and unique across kinds
	Kind         Kind
	Author, Body string
	Time         time.Time
	Path         string // of a line comment
	Line         int    // of a line comment; 0 if it has none
	// AsksChanges marks a review that asks for changes, and its line comments,
	// until it is dismissed or its author gives another verdict.
	AsksChanges bool
	// Writer says that the author is known to have write access.
	Writer bool

	// Review is the number of the review that this is, or is part of.
	Review int64
	// Verdict marks a review that approves or asks for changes, or once did.
	Verdict bool
}

// FeedbackID makes the ID of a Feedback or a Post from the forge's number for it.
func FeedbackID(kind Kind, id int64) string { return fmt.Sprintf("%s-%d", kind, id) }

// Style is a way to merge.
type Style string

// The ways to merge.
const (
	Merge  Style = "merge"
	Squash Style = "squash"
	Rebase Style = "rebase"
)
