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
	Driver
	retries int
}

func (r repo) FindPR(ctx context.Context, head string) (PR, error) {
	numbers, err := r.Driver.ListPRs(ctx, head)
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
		pr, err = r.Driver.CreatePR(ctx, want)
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
	return r.Driver.EditPR(ctx, number, edit)
}

func (r repo) Comment(ctx context.Context, number int, body string) error {
	if err := r.fits(body); err != nil {
		return err
	}
	return r.once(ctx, func() (bool, error) {
		comments, err := r.Driver.Comments(ctx, number)
		return slices.ContainsFunc(comments, func(c Feedback) bool {
			return strings.TrimSpace(c.Body) == strings.TrimSpace(body)
		}), err
	}, func() error { return r.Driver.Comment(ctx, number, body) })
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
	checks, err := r.Driver.Checks(ctx, sha)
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

func (r repo) Feedback(ctx context.Context, number int) ([]Feedback, error) {
	all, err := r.Driver.Reviews(ctx, number)
	if err != nil {
		return nil, err
	}
	comments, err := r.Driver.Comments(ctx, number)
	if err != nil {
		return nil, err
	}
	all = append(all, comments...)
	verdicts, writers := map[string]Feedback{}, map[string]bool{}
	for _, f := range all {
		if f.Verdict {
			verdicts[f.Author] = f
		}
		writers[f.Author] = writers[f.Author] || f.Writer
	}
	for author, known := range writers {
		if known || author == "" {
			continue
		}
		if writers[author], err = r.Driver.CanWrite(ctx, author); err != nil && !errors.Is(err, ErrNotFound) {
			return nil, err
		}
	}
	for i, f := range all {
		last := verdicts[f.Author]
		all[i].AsksChanges = last.AsksChanges && last.Review == f.Review
		all[i].Writer = writers[f.Author]
	}
	slices.SortStableFunc(all, func(a, b Feedback) int { return a.Time.Compare(b.Time) })
	return all, nil
}

func (r repo) Merge(ctx context.Context, number int, testedHead string, style Style) error {
	allowed, err := r.Driver.Styles(ctx)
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
		case pr.Held != "":
			return false, fmt.Errorf("%w: %s", ErrNotYet, pr.Held)
		}
		return false, nil
	}, func() error {
		tried = true
		return r.Driver.Merge(ctx, number, testedHead, order[choice])
	})
	if refusal, ok := errors.AsType[*StatusError](err); ok && (refusal.Code == http.StatusMethodNotAllowed || refusal.Code == http.StatusConflict) {
		return fmt.Errorf("%w: %s", ErrNotYet, refusal.Message)
	}
	return err
}
