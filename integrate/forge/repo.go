package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// repo keeps the promises of Forge, in the same way for every driver.
type repo struct {
	driver  Driver
	retries int
}

func (r repo) Whoami(ctx context.Context) (string, error) { return r.driver.Whoami(ctx) }

func (r repo) PR(ctx context.Context, number int) (PR, error) { return r.driver.PR(ctx, number) }

func (r repo) BodyLimit() int { return r.driver.BodyLimit() }

func (r repo) Protected(ctx context.Context, branch string) (bool, error) {
	return r.driver.Protected(ctx, branch)
}

func (r repo) FindPR(ctx context.Context, head string) (PR, error) {
	numbers, err := r.driver.ListPRs(ctx, head)
	if errors.Is(err, ErrNotFound) {
		// Not wrapped: a repository that cannot be seen must not pass for one with no such pull request.
		return PR{}, errors.New("cannot list pull requests: " +
			"check that the repository exists, has them turned on, and is open to your token")
	}
	if err != nil {
		return PR{}, err
	}
	if len(numbers) == 0 {
		return PR{}, fmt.Errorf("pull request from %s: %w", head, ErrNotFound)
	}
	var newest PR
	for _, number := range numbers {
		pr, err := r.PR(ctx, number)
		if err != nil {
			return PR{}, err
		}
		if pr.State == StateOpen {
			return pr, nil
		}
		if pr.Number > newest.Number {
			newest = pr
		}
	}
	return newest, nil
}

func (r repo) CreatePR(ctx context.Context, want NewPR) (PR, error) {
	if err := r.checkSize(want.Body); err != nil {
		return PR{}, err
	}
	var pr PR
	isOpen := func() (done bool, err error) {
		pr, err = r.FindPR(ctx, want.Head)
		if errors.Is(err, ErrNotFound) {
			return false, nil
		}
		return pr.State == StateOpen, err
	}
	create := func() (err error) {
		pr, err = r.driver.CreatePR(ctx, want)
		return err
	}
	if err := r.once(ctx, isOpen, create); err != nil {
		return PR{}, fmt.Errorf("open a pull request from %s: %w", want.Head, err)
	}
	return pr, nil
}

func (r repo) EditPR(ctx context.Context, number int, edit Edit) error {
	if err := r.checkSize(edit.Body); err != nil {
		return err
	}
	return r.driver.EditPR(ctx, number, edit)
}

func (r repo) Comment(ctx context.Context, number int, body string) error {
	if err := r.checkSize(body); err != nil {
		return err
	}
	isPosted := func() (bool, error) {
		comments, err := r.driver.Comments(ctx, number)
		return slices.ContainsFunc(comments, func(c Feedback) bool { return sameText(c.Body, body) }), err
	}
	return r.once(ctx, isPosted, func() error { return r.driver.Comment(ctx, number, body) })
}

func sameText(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) }

func (r repo) checkSize(body string) error {
	if len(body) > r.BodyLimit() {
		return fmt.Errorf("the text has %d bytes, and the forge takes %d", len(body), r.BodyLimit())
	}
	return nil
}

func (r repo) CI(ctx context.Context, sha string) (CI, error) {
	checks, err := r.driver.Checks(ctx, sha)
	if err != nil {
		return CI{}, err
	}
	// The worst state of any check is the commit's.
	bestFirst := []CIState{CINone, CIPassed, CIPending, CIFailed}
	ci := CI{State: CINone}
	for _, check := range checks {
		if slices.Index(bestFirst, check.State) > slices.Index(bestFirst, ci.State) {
			ci.State = check.State
		}
		if check.State == CIFailed {
			ci.Failed = append(ci.Failed, check)
		}
	}
	slices.SortFunc(ci.Failed, func(a, b Check) int { return cmp.Compare(a.Name, b.Name) })
	return ci, nil
}

func (r repo) Feedback(ctx context.Context, number int) ([]Feedback, error) {
	all, err := r.driver.Reviews(ctx, number)
	if err != nil {
		return nil, err
	}
	comments, err := r.driver.Comments(ctx, number)
	if err != nil {
		return nil, err
	}
	all = append(all, comments...)
	writers, err := r.writersAmong(ctx, all)
	if err != nil {
		return nil, err
	}
	lastVerdict := map[string]Feedback{} // by author
	for _, f := range all {
		if f.Verdict {
			lastVerdict[f.Author] = f
		}
	}
	for i, f := range all {
		last := lastVerdict[f.Author]
		all[i].AsksChanges = last.AsksChanges && last.Review == f.Review
		all[i].Writer = writers[f.Author]
	}
	slices.SortStableFunc(all, func(a, b Feedback) int { return a.Time.Compare(b.Time) })
	return all, nil
}

// writersAmong says which authors have write access. It asks the forge only where the feedback does not show it.
func (r repo) writersAmong(ctx context.Context, feedback []Feedback) (map[string]bool, error) {
	writers := map[string]bool{}
	for _, f := range feedback {
		writers[f.Author] = writers[f.Author] || f.Writer
	}
	for author, known := range writers {
		if known || author == "" {
			continue
		}
		canWrite, err := r.driver.CanWrite(ctx, author)
		if err != nil && !errors.Is(err, ErrNotFound) {
			return nil, err
		}
		writers[author] = canWrite
	}
	return writers, nil
}

func (r repo) Merge(ctx context.Context, number int, testedHead string, wanted Style) error {
	style, err := r.allowedStyle(ctx, wanted)
	if err != nil {
		return err
	}
	tried := false
	isMerged := func() (bool, error) {
		pr, err := r.PR(ctx, number)
		if err != nil {
			return false, err
		}
		if tried && pr.State == StateMerged && pr.HeadSHA == testedHead {
			return true, nil
		}
		return false, checkMergeable(pr, testedHead)
	}
	merge := func() error {
		tried = true
		return r.driver.Merge(ctx, number, testedHead, style)
	}
	err = r.once(ctx, isMerged, merge)

	refusal, refused := errors.AsType[*StatusError](err)
	if refused && (refusal.Code == http.StatusMethodNotAllowed || refusal.Code == http.StatusConflict) {
		return fmt.Errorf("%w: %s", ErrNotYet, refusal.Message)
	}
	return err
}

// allowedStyle returns the wanted style if the repository allows it, else the first that it does allow.
func (r repo) allowedStyle(ctx context.Context, wanted Style) (Style, error) {
	allowed, err := r.driver.Styles(ctx)
	if err != nil {
		return "", err
	}
	for _, style := range []Style{wanted, Merge, Squash, Rebase} {
		if allowed[style] {
			return style, nil
		}
	}
	return "", errors.New("cannot merge: " +
		"the repository allows none of merge, squash and rebase, or your token has no write access")
}

func checkMergeable(pr PR, testedHead string) error {
	switch {
	case pr.State == StateMerged:
		return ErrMerged
	case pr.State == StateClosed:
		return ErrClosed
	case pr.HeadSHA != testedHead:
		return ErrHeadMoved
	case pr.Held != "":
		return fmt.Errorf("%w: %s", ErrNotYet, pr.Held)
	}
	return nil
}
