package issues

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"autobuild/integrate/forge"
	"autobuild/internal/watch"
	"autobuild/internal/workspace"
)

// source is what the forge says.
type source struct {
	Options
	tracker forge.Tracker
	remote  forge.Remote

	// threads are the labelled issues, those that they depend on, and those that had the label before.
	// One that does not exist has no URL.
	threads map[int]forge.Thread
	issues  []*issue // those that are open and have the label, in order
}

// issue is an open issue with the label.
type issue struct {
	thread  forge.Thread
	reading watch.Reading
	needs   needs
}

// read asks the forge for all that the import needs, given the tasks that earlier ones wrote.
func (s *source) read(ctx context.Context, tasks []*taskFile) error {
	labelled, err := s.tracker.Labelled(ctx, s.Label)
	if err != nil {
		return err
	}
	numbers := slices.Clone(labelled)
	for _, t := range tasks {
		if t.follows(s.Label) {
			numbers = append(numbers, t.issue.Number)
		}
	}
	if err := s.readThreads(ctx, numbers); err != nil {
		return err
	}
	for _, number := range labelled {
		if t := s.threads[number]; t.Open && hasLabel(t, s.Label) { // it may have changed since it was listed
			s.issues = append(s.issues, &issue{thread: withForgottenEditors(t, taskOf(tasks, t))})
		}
	}
	allow, err := s.allowed(ctx)
	if err != nil {
		return err
	}
	err = inParallel(ctx, len(s.issues), func(ctx context.Context, n int) error {
		i := s.issues[n]
		i.reading = watch.Read(i.thread, s.Label, allow)
		blockers, err := s.tracker.Blockers(ctx, i.thread.Number)
		i.needs = findNeeds(i.thread.URL, i.reading.Words, blockers)
		return err
	})
	if err != nil {
		return err
	}
	var needed []int
	for _, i := range s.issues {
		needed = append(needed, i.needs.numbers...)
	}
	return s.readThreads(ctx, needed)
}

func hasLabel(t forge.Thread, name string) bool {
	return slices.ContainsFunc(t.Labels, func(l forge.Label) bool { return strings.EqualFold(l.Name, name) })
}

// readThreads reads those that have not been read.
func (s *source) readThreads(ctx context.Context, numbers []int) error {
	slices.Sort(numbers)
	numbers = slices.DeleteFunc(slices.Compact(numbers), func(number int) bool {
		_, known := s.threads[number]
		return known
	})
	threads := make([]forge.Thread, len(numbers))
	err := inParallel(ctx, len(numbers), func(ctx context.Context, n int) (err error) {
		threads[n], err = s.tracker.Thread(ctx, numbers[n])
		if err != nil && !errors.Is(err, forge.ErrNotFound) {
			return fmt.Errorf("cannot read #%d: %w", numbers[n], err)
		}
		return nil
	})
	for n, number := range numbers {
		s.threads[number] = threads[n]
	}
	return err
}

// inParallel calls do with 0 to count-1, a few at a time, since forges limit clients that ask for much at once.
func inParallel(ctx context.Context, count int, do func(context.Context, int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(4)
	for n := range count {
		group.Go(func() error { return do(ctx, n) })
	}
	return group.Wait()
}

// allowed lists whose words count: the user's, and those of the people in Allow,
// or else in watch's list for this repository, or else with write access.
func (s *source) allowed(ctx context.Context) ([]string, error) {
	if len(s.issues) == 0 {
		return nil, nil
	}
	me, err := s.tracker.Whoami(ctx)
	if err != nil && !forge.Refused(err) { // a workflow's token is nobody's
		return nil, err
	}
	others, err := s.othersAllowed(ctx)
	if me != "" {
		others = append(others, me)
	}
	return others, err
}

func (s *source) othersAllowed(ctx context.Context) (allow []string, err error) {
	for _, login := range s.Allow {
		if login = strings.Trim(login, "@ "); login != "" {
			allow = append(allow, login)
		}
	}
	if len(allow) > 0 {
		return allow, nil
	}
	first, _ := forge.ParseIssue(s.issues[0].thread.URL)
	allow, found, err := watch.AllowedIn(first)
	if err != nil {
		return nil, workspace.Refuse("%w\nits allow list says whose words count; fix it, or pass --allow", err)
	}
	if found {
		return allow, nil
	}
	people := s.people()
	isWriter := make([]bool, len(people))
	err = inParallel(ctx, len(people), func(ctx context.Context, n int) (err error) {
		isWriter[n], err = s.tracker.CanWrite(ctx, people[n])
		return err
	})
	for n, login := range people {
		if isWriter[n] {
			allow = append(allow, login)
		}
	}
	return allow, err
}

// people are all who wrote, edited or labelled the issues.
func (s *source) people() (logins []string) {
	for _, i := range s.issues {
		for _, post := range append([]forge.Post{i.thread.Post}, i.thread.Posts...) {
			logins = append(append(logins, post.Author), post.Editors...)
		}
		for _, label := range i.thread.Labels {
			logins = append(logins, label.By)
		}
	}
	slices.Sort(logins)
	return slices.DeleteFunc(slices.Compact(logins), func(login string) bool { return login == "" })
}
