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

// driver is what differs between forges: bare requests, with no second try.
type driver interface {
	Whoami(ctx context.Context) (string, error)
	PR(ctx context.Context, number int) (PR, error)
	BodyLimit() int
	// numbers lists the pull requests from a branch of the repository itself.
	numbers(ctx context.Context, head string) ([]int, error)
	create(ctx context.Context, pr NewPR) (PR, error)
	edit(ctx context.Context, number int, edit Edit) error
	// checks returns the latest result of each check.
	checks(ctx context.Context, sha string) ([]Check, error)
	comments(ctx context.Context, number int) ([]Feedback, error)
	// reviews returns the submitted reviews, oldest first, and their line comments.
	reviews(ctx context.Context, number int) ([]Feedback, error)
	canWrite(ctx context.Context, login string) (bool, error)
	comment(ctx context.Context, number int, body string) error
	styles(ctx context.Context) (map[Style]bool, error)
	merge(ctx context.Context, number int, head string, style Style) error
}

// repo keeps the promises of Forge, in the same way for every driver.
type repo struct {
	driver
	retries int
}

func (r repo) FindPR(ctx context.Context, head string) (PR, error) {
	numbers, err := r.numbers(ctx, head)
	if errors.Is(err, ErrNotFound) {
		// Not wrapped: a repository that cannot be seen must not pass for one with no such pull request.
		return PR{}, errors.New("cannot list pull requests: check that the repository exists, has them turned on, and is open to your token")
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
		if err != nil || pr.State == StateOpen {
			return pr, err
		}
		if pr.Number > newest.Number {
			newest = pr
		}
	}
	return newest, nil
}

func (r repo) CreatePR(ctx context.Context, want NewPR) (PR, error) {
	if err := r.fits(want.Body); err != nil {
		return PR{}, err
	}
	var pr PR
	err := r.once(ctx, func() (done bool, err error) {
		pr, err = r.FindPR(ctx, want.Head)
		if errors.Is(err, ErrNotFound) {
			return false, nil
		}
		return pr.State == StateOpen, err
	}, func() (err error) {
		pr, err = r.create(ctx, want)
		return err
	})
	if err != nil {
		return PR{}, fmt.Errorf("open a pull request from %s: %w", want.Head, err)
	}
	return pr, nil
}

func (r repo) EditPR(ctx context.Context, number int, edit Edit) error {
	if err := r.fits(edit.Body); err != nil {
		return err
	}
	return r.edit(ctx, number, edit)
}

func (r repo) Comment(ctx context.Context, number int, body string) error {
	if err := r.fits(body); err != nil {
		return err
	}
	return r.once(ctx, func() (bool, error) {
		comments, err := r.comments(ctx, number)
		return slices.ContainsFunc(comments, func(c Feedback) bool {
			return strings.TrimSpace(c.Body) == strings.TrimSpace(body)
		}), err
	}, func() error { return r.comment(ctx, number, body) })
}

func (r repo) fits(body string) error {
	if len(body) > r.BodyLimit() {
		return fmt.Errorf("the text has %d bytes, and the forge takes %d", len(body), r.BodyLimit())
	}
	return nil
}

// once makes a write that must not happen twice. It looks for the write's
// effect first, and again after any failure, since only the reply may be lost.
func (r repo) once(ctx context.Context, done func() (bool, error), write func() error) error {
	var failure error
	for try := 0; ; try++ {
		if ok, err := done(); ok || err != nil {
			return err
		}
		if failure != nil && (!unsure(failure) || try > r.retries) {
			return failure
		}
		if failure = write(); failure == nil {
			return nil
		}
		// Give a write that is still under way the time to show.
		if unsure(failure) {
			if err := sleep(ctx, backoff(try)); err != nil {
				return err
			}
		}
	}
}

func unsure(err error) bool {
	temporary, ok := errors.AsType[*TemporaryError](err)
	return ok && temporary.unsure
}

func (r repo) CI(ctx context.Context, sha string) (CI, error) {
	checks, err := r.checks(ctx, sha)
	if err != nil {
		return CI{}, err
	}
	rank := []CIState{CINone, CIPassed, CIPending, CIFailed}
	ci := CI{State: CINone}
	for _, check := range checks {
		if slices.Index(rank, check.State) > slices.Index(rank, ci.State) {
			ci.State = check.State
		}
		if check.State == CIFailed {
			ci.Failed = append(ci.Failed, check)
		}
	}
	slices.SortFunc(ci.Failed, func(a, b Check) int { return cmp.Compare(a.Name, b.Name) })
	return ci, nil
}

// checkState reads either forge's word for the state of a status or the conclusion of a check run.
func checkState(word string) CIState {
	switch word {
	case "success", "neutral", "skipped", "warning":
		return CIPassed
	case "", "pending", "action_required", "stale":
		return CIPending
	}
	return CIFailed
}

func (r repo) Feedback(ctx context.Context, number int) ([]Feedback, error) {
	all, err := r.reviews(ctx, number)
	if err != nil {
		return nil, err
	}
	comments, err := r.comments(ctx, number)
	if err != nil {
		return nil, err
	}
	all = append(all, comments...)
	verdicts, writers := map[string]Feedback{}, map[string]bool{}
	for _, f := range all {
		if f.verdict {
			verdicts[f.Author] = f
		}
		writers[f.Author] = writers[f.Author] || f.Writer
	}
	for author, known := range writers {
		if known || author == "" {
			continue
		}
		if writers[author], err = r.canWrite(ctx, author); err != nil && !errors.Is(err, ErrNotFound) {
			return nil, err
		}
	}
	for i, f := range all {
		last := verdicts[f.Author]
		all[i].AsksChanges = last.AsksChanges && last.review == f.review
		all[i].Writer = writers[f.Author]
	}
	slices.SortStableFunc(all, func(a, b Feedback) int { return a.Time.Compare(b.Time) })
	return all, nil
}

func feedbackID(kind Kind, id int64) string { return fmt.Sprintf("%s-%d", kind, id) }

func (r repo) Merge(ctx context.Context, number int, testedHead string, style Style) error {
	allowed, err := r.styles(ctx)
	if err != nil {
		return err
	}
	order := []Style{style, Merge, Squash, Rebase}
	choice := slices.IndexFunc(order, func(s Style) bool { return allowed[s] })
	if choice < 0 {
		return errors.New("cannot merge: the repository allows none of merge, squash and rebase, or your token has no write access")
	}
	tried := false
	err = r.once(ctx, func() (bool, error) {
		pr, err := r.PR(ctx, number)
		switch {
		case err != nil:
			return false, err
		case pr.State == StateMerged && tried && pr.HeadSHA == testedHead:
			return true, nil
		case pr.State == StateMerged:
			return false, ErrMerged
		case pr.State == StateClosed:
			return false, ErrClosed
		case pr.HeadSHA != testedHead:
			return false, ErrHeadMoved
		case pr.held != "":
			return false, fmt.Errorf("%w: %s", ErrNotYet, pr.held)
		}
		return false, nil
	}, func() error {
		tried = true
		return r.merge(ctx, number, testedHead, order[choice])
	})
	if refusal, ok := errors.AsType[*statusError](err); ok && (refusal.code == http.StatusMethodNotAllowed || refusal.code == http.StatusConflict) {
		return fmt.Errorf("%w: %s", ErrNotYet, refusal.message)
	}
	return err
}
